"""Copy what a Hugging Face Space needs out of this checkout, and upload it."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.repocard import metadata_load
from huggingface_hub.utils import validate_repo_id

ROOT = Path(__file__).resolve().parents[1]
FILES = ("README.md", "LICENSE", "requirements.txt", "app.py")
FOLDERS = ("app", "ddm_vtg", "assets", "docs")
ZERO_GPU_TORCH = "torch>=2.8,<2.12"
HARDWARE = {"zerogpu": SpaceHardware.ZERO_A10G, "cpu": SpaceHardware.CPU_BASIC}


class Refusal(Exception):
    """Its message is one sentence."""


def stage(out: Path, root: Path = ROOT) -> Path:
    """Fill `out`, which must be new or empty."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Refusal(f"{out} is not an empty folder.")
    if any(out.resolve().is_relative_to(root / name) for name in FOLDERS):
        raise Refusal(f"{out} is inside a folder that is to be copied.")
    if (metadata_load(root / "README.md") or {}).get("sdk") != "gradio":
        raise Refusal("README.md has no front matter with `sdk: gradio`, so it would not make a Space.")
    for name in FOLDERS:
        shutil.copytree(root / name, out / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in FILES:
        shutil.copyfile(root / name, out / name)
    with (out / "requirements.txt").open("a", encoding="utf-8") as requirements:
        requirements.write(f"\n{ZERO_GPU_TORCH}  # What ZeroGPU offers.\n")
    return out


def deploy(space: str, hardware: str, private: bool, root: Path = ROOT) -> str:
    """Create the Space if it is new, and replace its code in one commit. Returns its address."""
    try:
        validate_repo_id(space)
    except HFValidationError:
        raise Refusal(f"{space!r} is not a Hub id: write it as owner/name.") from None
    if not get_token():
        raise Refusal("You are not logged in to the Hub: run `hf auth login`, or set HF_TOKEN.")
    with tempfile.TemporaryDirectory() as folder:
        stage(Path(folder), root)
        try:
            return _upload(Path(folder), space, HARDWARE[hardware], private)
        except Refusal:
            raise
        except Exception as error:  # The Hub's client lets its HTTP library's own errors through.
            cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            raise Refusal(f"The upload to {space} failed: {cause}.") from error


def _upload(folder: Path, space: str, hardware: SpaceHardware, private: bool) -> str:
    api = HfApi()
    url = api.create_repo(
        space, repo_type="space", space_sdk="gradio", space_hardware=hardware, private=private, exist_ok=True
    )
    if private and not api.space_info(url.repo_id).private:
        raise Refusal(f"{url.repo_id} exists and is public, so nothing was uploaded: make it private first.")
    # `upload_folder` would split the files among commits, and the Space would be built from half of them.
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    operations: list[CommitOperationAdd | CommitOperationDelete] = [
        CommitOperationAdd(name, path) for name, path in sorted(files.items())
    ]
    for name in api.list_repo_files(url.repo_id, repo_type="space"):
        if name.partition("/")[0] in FOLDERS and name not in files:
            operations.append(CommitOperationDelete(name))
    api.create_commit(url.repo_id, operations, repo_type="space", commit_message="Deploy DDM-VTG")
    return str(url)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("space", nargs="?", help="the Space, as owner/name")
    target.add_argument("--stage", type=Path, metavar="FOLDER", help="only copy the files, to this folder")
    parser.add_argument("--hardware", choices=HARDWARE, default="zerogpu", help="for a new Space")
    parser.add_argument("--private", action="store_true")
    args = parser.parse_args(argv)
    try:
        print(
            stage(args.stage, ROOT) if args.stage else deploy(args.space, args.hardware, args.private, ROOT)
        )
    except (Refusal, OSError) as error:
        sys.exit(f"deploy_space: {error}")


if __name__ == "__main__":
    main()
