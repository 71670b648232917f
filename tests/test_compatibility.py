"""The two promises. Add to what is listed here; never take from it or remake a fixture."""

import inspect
import json
import re
import shutil
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import ddm_vtg
from app import main as app_main
from ddm_vtg import Grounder, ModelError, VideoIndex
from ddm_vtg.backbones import Backbone, EncodedText
from ddm_vtg.checkpoint import FORMAT_VERSION, Checkpoint
from ddm_vtg.cli.arguments import main as ddm_vtg_main
from ddm_vtg.inference import Tuning
from ddm_vtg.stored import without_retired
from tests.helpers.surface import SURFACE_FILES, command_arguments, library_surface
from train.cli import main as train_main

ROOT = Path(__file__).resolve().parents[1]
STORED = ROOT / "tests" / "stored" / "checkpoint-v1"
SURFACES = [json.loads(path.read_text()) for path in SURFACE_FILES]
ADDED = {"Pick", "save_piece", "Grounder.skim"}
"""Public names that no release has pinned yet."""
UNDOCUMENTED = {"--e", "--r", "--l", "--li"}
"""Earlier releases took these for longer flags, and showed them in no doc and no help."""
FOLLOWS_THE_BUNDLED_MODEL = {"extract --backbone"}
COMMANDS = {"ddm-vtg": ddm_vtg_main, "ddm-vtg-app": app_main, "ddm-vtg-train": train_main}


def test_the_public_names_are_these():
    assert library_surface().keys() == SURFACES[-1]["library"].keys() | ADDED
    errors = [getattr(ddm_vtg, name) for name in ddm_vtg.__all__ if name.endswith("Error")]
    assert len(errors) == 5 and all(issubclass(error, ddm_vtg.DDMError) for error in errors)


def test_calls_keep_their_arguments_and_values_their_fields_in_order():
    now = library_surface()
    for name, then in SURFACES[-1]["library"].items():
        assert now[name][: len(then)] == then, name
        if inspect.isroutine(attrgetter(name)(ddm_vtg)):
            assert all("=" in added for added in now[name][len(then) :]), name


@pytest.mark.parametrize("surface", SURFACES, ids=["first", "second", "third"])
@pytest.mark.parametrize("command", COMMANDS)
def test_commands_keep_their_arguments_and_need_no_new_one(command, surface):
    now = command_arguments(COMMANDS[command])
    for name, then in surface[command].items():
        if name.partition(" ")[2] in UNDOCUMENTED:
            continue
        assert set(then["choices"]) <= set(now[name]["choices"]), name
        assert now[name]["values"] == then["values"] and now[name]["required"] <= then["required"], name
        assert now[name]["default"] == then["default"] or name in FOLLOWS_THE_BUNDLED_MODEL, name
    commands = {name.partition(" ")[0] for name in surface[command]}
    added = [name for name in now.keys() - surface[command].keys() if now[name]["required"]]
    assert not [name for name in added if name.partition(" ")[0] in commands or name.startswith("-")]


def test_the_documented_example_runs(sample, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(encoding="utf-8"), re.S)[1], {}
    )
    assert capsys.readouterr().out.startswith("7.0 11.0 ")


class Waves(Backbone):
    """Sixteen columns of sines."""

    name, dim = "waves", 16

    def encode_frames(self, frames):
        raise NotImplementedError

    def encode_texts(self, texts):
        rows = np.sin(np.arange(64, dtype=np.float32) ** 2).reshape(4, 16)
        return [EncodedText(rows[0], rows[1:], (" a", " b", " c"))]


def stored_answer(folder=STORED):
    features = np.sin(np.arange(80)[:, None] // 7 * np.arange(1, 17) + np.arange(80)[:, None] / 30)
    video = VideoIndex(features.astype(np.float32), 80.0, "waves")
    return Grounder(Checkpoint.load(folder), Waves()).find(video, "a b c").to_dict()


each_version = pytest.mark.parametrize(
    "stored", [STORED.with_name(f"checkpoint-v{n}") for n in (1, 2, 3)], ids=lambda folder: folder.name
)


@each_version
def test_a_stored_checkpoint_gives_the_answer_that_it_gave(stored):
    then, now = json.loads((stored / "answer.json").read_text()), stored_answer(stored)
    for key in ("presence", "aleatoric", "epistemic", "saliency", "head_aleatoric", "head_epistemic"):
        np.testing.assert_allclose(now[key], then[key], atol=2e-3, err_msg=key)
    for key in ("start", "end", "confidence", "start_band", "end_band"):
        np.testing.assert_allclose(now["moments"][0][key], then["moments"][0][key], atol=0.02, err_msg=key)


@each_version
def test_a_stored_checkpoint_opens_whole(stored, tmp_path):
    Checkpoint.load(stored).save(tmp_path)
    before, after = (load_file(folder / "model.safetensors") for folder in (stored, tmp_path))
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[key], after[key]) for key in before)
    then, now = (json.loads((folder / "config.json").read_text()) for folder in (stored, tmp_path))
    assert now["model"].items() >= then.pop("model").items()
    assert now["tuning"].items() >= without_retired(then.pop("tuning", {})).items()
    assert now.items() >= (then | {"format_version": FORMAT_VERSION}).items()


def test_a_checkpoint_keeps_its_own_tuning(tmp_path):
    first = Checkpoint.load(STORED)
    replace(first, tuning=Tuning(longest=2, boundary_share=0)).save(tmp_path)
    assert Checkpoint.load(tmp_path).tuning.longest == 2
    assert stored_answer(tmp_path)["moments"] != stored_answer()["moments"]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", '{"format_version": 99}', "upgrade"),
        ("config.json", "[", "damaged"),
        ("model.safetensors", "not tensors", "damaged"),
    ],
)
def test_a_newer_or_damaged_checkpoint_is_refused(tmp_path, file, content, cause):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text(content)
    with pytest.raises(ModelError, match=cause):
        Checkpoint.load(tmp_path)
