"""The two promises. Add to what is listed here; never take from it or remake a fixture."""

import inspect
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import ddm_vtg
from app import main as app_main
from ddm_vtg import Grounder, ModelError, VideoIndex
from ddm_vtg.backbones import Backbone, EncodedText
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.cli.arguments import main as ddm_vtg_main
from ddm_vtg.inference import Tuning
from tests.helpers.surface import command_arguments
from train.cli import main as train_main

ROOT = Path(__file__).resolve().parents[1]
STORED = ROOT / "tests" / "stored" / "checkpoint-v1"
ERRORS = {"DDMError", "DataError", "ModelError", "QueryError", "VideoError"}
CALLS = {
    "Grounder.load": "source=None, *, device=None, exact=False, verifier=None",
    "Grounder.index": "self, path, *, cache=True, limits=None, reader='pyav', progress=False",
    "Grounder.index_chunks": "self, path, *, cache=True, limits=None, reader='pyav'",
    "Grounder.find": "self, video, query, *, level=0.9, strictness=0.0, verify=False",
    "Grounder.find_all": "self, video, queries, *, level=0.9, strictness=0.0, verify=False",
    "Grounder.find_like": "self, video, picture, *, level=0.9, strictness=0.0",
    "Grounder.search": "self, videos, query, *, level=0.9, strictness=0.0, verify=False",
    "Grounder.transcribe": "self, video, *, progress=False",
    "Transcript.save": "self, out, *, overwrite=False",
    "Grounder.attention": "self, video, query",
    "Answer.to_dict": "self",
    "highlights": "answer, seconds",
    "summarise": "video, seconds",
    "moment_span": "moment, duration, *, nudge_start=0, nudge_end=0, pad_to_bands=False",
    "save_moments": "answers, out, *, overwrite=False",
    "write_cut": "path, spans, out, overwrite=False, limits=None",
}
FIELDS = {
    "Answer": "query duration found presence threshold moments level aleatoric epistemic warnings "
    "clip_seconds saliency aleatoric_curve epistemic_curve head_aleatoric head_epistemic partial calibrated "
    "occurrences understood verified shots",
    "Moment": "start end confidence start_band end_band",
    "VideoIndex": "features duration backbone clip_seconds path partial expected_duration warnings shots",
    "Hit": "video answer moment",
    "Transcript": "lines source",
    "Limits": "max_bytes max_seconds max_pixels decode_seconds",
}
SURFACE = json.loads((ROOT / "tests" / "stored" / "surface-1.json").read_text())
FOLLOWS_THE_BUNDLED_MODEL = {"extract --backbone"}
COMMANDS = {"ddm-vtg": ddm_vtg_main, "ddm-vtg-app": app_main, "ddm-vtg-train": train_main}


def test_the_public_names_are_these():
    assert set(ddm_vtg.__all__) == {name.split(".")[0] for name in (*ERRORS, *CALLS, *FIELDS)}
    assert all(issubclass(getattr(ddm_vtg, name), ddm_vtg.DDMError) for name in ERRORS)


@pytest.mark.parametrize("name", CALLS)
def test_calls_keep_their_arguments(name):
    function = ddm_vtg
    for part in name.split("."):
        function = getattr(function, part)
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    assert str(inspect.Signature(bare)) == f"({CALLS[name]})"


@pytest.mark.parametrize("name", FIELDS)
def test_values_keep_their_fields_in_order(name):
    promised = FIELDS[name].split()
    assert list(getattr(ddm_vtg, name).__dataclass_fields__)[: len(promised)] == promised


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_keep_their_arguments_and_need_no_new_one(command):
    now = command_arguments(COMMANDS[command])
    for name, then in SURFACE[command].items():
        assert set(then["choices"]) <= set(now[name]["choices"]), name
        assert now[name]["values"] == then["values"] and now[name]["required"] <= then["required"], name
        assert now[name]["default"] == then["default"] or name in FOLLOWS_THE_BUNDLED_MODEL, name
    commands = {name.partition(" ")[0] for name in SURFACE[command]}
    added = [name for name in now.keys() - SURFACE[command].keys() if now[name]["required"]]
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
    "stored", [STORED, STORED.with_name("checkpoint-v2")], ids=lambda folder: folder.name
)


@each_version
def test_a_stored_checkpoint_gives_the_answer_that_it_gave(stored):
    then, now = json.loads((stored / "answer.json").read_text()), stored_answer(stored)
    for key in ("presence", "aleatoric", "epistemic", "saliency", "head_aleatoric", "head_epistemic"):
        np.testing.assert_allclose(now[key], then[key], atol=2e-3, err_msg=key)
    for key in FIELDS["Moment"].split():
        np.testing.assert_allclose(now["moments"][0][key], then["moments"][0][key], atol=0.02, err_msg=key)


@each_version
def test_a_stored_checkpoint_opens_whole(stored, tmp_path):
    Checkpoint.load(stored).save(tmp_path)
    before, after = (load_file(folder / "model.safetensors") for folder in (stored, tmp_path))
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[key], after[key]) for key in before)
    then, now = (json.loads((folder / "config.json").read_text()) for folder in (stored, tmp_path))
    assert now["model"].items() >= then.pop("model").items()
    assert now.items() >= (then | {"format_version": 2}).items()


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
