"""A checkpoint's model card, and its upload to the Hugging Face Hub."""

import json
import math
import re
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi, ModelCardData, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from ddm_vtg.checkpoint import CONFIG
from ddm_vtg.errors import ModelError
from ddm_vtg.files import drafted

CARD = "README.md"


def write_card(folder: str | Path, facts: dict[str, Any]) -> Path:
    """Write the folder's README.md, replacing any that is there.

    `facts` may hold `backbone` and `recipe` (text), `data` (files, named without folders),
    `scores` (name to number), `clip_seconds` and `calibrated`. What is missing is not mentioned.
    """
    backbone = str(facts.get("backbone") or "")
    front = ModelCardData(
        library_name="ddm-vtg",
        base_model=backbone if re.fullmatch(r"\w[\w.-]*/[\w.-]+", backbone) else None,
        tags=["video-temporal-grounding", "moment-retrieval", "uncertainty"],
    )
    parts = [
        f"---\n{front.to_yaml()}\n---",
        "# A DDM-VTG checkpoint",
        "It finds the moment in a video that a sentence describes. "
        "Open it with this repository's id, or with the path of a copy:",
        '```python\nfrom ddm_vtg import Grounder\n\ngrounder = Grounder.load("OWNER/NAME")\n```',
        "\n".join(_fact_lines(facts)),
    ]
    if scores := {name: value for name, value in (facts.get("scores") or {}).items() if math.isfinite(value)}:
        lines = [
            "| {} | {:.4g} |".format(_code(name).replace("|", r"\|"), value) for name, value in scores.items()
        ]
        parts += ["## Scores", "\n".join(["| Measure | Score |", "|---|---|", *lines])]
    path = Path(folder) / CARD
    try:
        with drafted(path) as draft:
            draft.write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8", errors="replace")
    except OSError as error:
        raise ModelError(f"The model card {path} cannot be written: {error.strerror}.") from error
    return path


def _fact_lines(facts: dict[str, Any]) -> list[str]:
    lines = [f"- {key.title()}: {_code(facts[key])}" for key in ("backbone", "recipe") if facts.get(key)]
    if data := facts.get("data"):
        files = [data] if isinstance(data, str | Path) else data
        lines.append("- Data: " + ", ".join(_code(Path(file).name) for file in files))
    if facts.get("clip_seconds"):
        lines.append(f"- Clip length: {_code(facts['clip_seconds'])} s")
    if "calibrated" in facts:
        lines.append(f"- Confidence and bands: {'calibrated' if facts['calibrated'] else 'not calibrated'}")
    return lines


def _code(value: object) -> str:
    """Inline code, so that a name is never read as Markdown or HTML."""
    text = " ".join(str(value).split())
    fence, gap = "`" + max(re.findall("`+", text), default=""), " " * ("`" in text)
    return f"{fence}{gap}{text}{gap}{fence}"


def push(folder: str | Path, repo_id: str, *, private: bool = False) -> str:
    """Upload a checkpoint's configuration, weights and card in one commit. Returns its Hub address."""
    folder = Path(folder)
    config = _read_config(folder)
    weights = sorted(path for path in folder.glob("*.safetensors") if path.is_file())
    if not weights:
        raise ModelError(f"{folder} is not a whole checkpoint: it has no .safetensors file.")
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise ModelError(f"{repo_id!r} is not a Hub id: write it as owner/name.") from error
    if not get_token():
        raise ModelError("You are not logged in to the Hub: run `hf auth login`, or set HF_TOKEN.")
    if not (folder / CARD).exists():
        facts = {key: config.get(key) for key in ("backbone", "clip_seconds")}
        write_card(folder, facts | {"calibrated": config.get("calibration") is not None})
    try:
        return _upload([folder / CONFIG, *weights, folder / CARD], repo_id, private)
    except ModelError:
        raise
    except Exception as error:  # The type of a network error depends on the version of huggingface_hub.
        raise ModelError(f"The upload to {repo_id} failed: {_cause(error)}.") from error


def _read_config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except OSError as error:
        raise ModelError(f"{folder} is not a checkpoint: it has no readable {CONFIG}.") from error
    except ValueError as error:
        raise ModelError(f"{folder / CONFIG} is damaged: it is not JSON.") from error
    if not isinstance(config, dict) or not {"format_version", "backbone", "model"} <= config.keys():
        raise ModelError(f"{folder / CONFIG} does not describe a DDM-VTG checkpoint.")
    return config


def _upload(files: list[Path], repo_id: str, private: bool) -> str:
    api = HfApi()
    url = api.create_repo(repo_id, private=private, exist_ok=True)
    # `private` has no effect on a repository that already exists.
    if private and not api.repo_info(url.repo_id).private:
        raise ModelError(
            f"{url.repo_id} exists and is public, so nothing was uploaded: make it private first."
        )
    operations = [CommitOperationAdd(file.name, file) for file in files]
    api.create_commit(url.repo_id, operations, commit_message="Upload a DDM-VTG checkpoint")
    return str(url)


def _cause(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status == 401:
        return "the Hub does not accept your token, so run `hf auth login` again"
    if status == 403:
        return "your token may not write there, so check the owner's name and the token's rights"
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__
