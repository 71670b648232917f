import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from accelerate.state import AcceleratorState
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ddm_vtg import DataError, Grounder, ModelError
from ddm_vtg.files import DRAFT_SUFFIX
from ddm_vtg.model import ModelConfig, Network
from tests.helpers import ROOT
from tests.helpers.made_up import (
    ALONE,
    launch,
    one_cpu_thread,  # noqa: F401
    same_weights,
    write_data,
    write_lines,
)
from train.data import corpus as corpus_module
from train.loop.fit import fit
from train.loop.schedule import Plan
from train.loop.setup import load_data
from train.loop.state import RunState, Snapshot
from train.recipes.recipe import load_recipe
from train.sampling.batches import Batches

STORED = ROOT / "tests" / "stored" / "training-state-1"


@pytest.fixture
def rows(tmp_path):
    return write_data(tmp_path)


@pytest.fixture
def run(tmp_path, rows):
    def run(*settings, out="run", **options):
        return fit(load_recipe(tmp_path / "tiny.toml", settings), tmp_path, tmp_path / out, **options)

    return run


def saved_facts(out):
    with safe_open(out / "state" / "state.safetensors", "pt") as file:
        return json.loads(file.metadata()["run"])


def test_it_learns_and_logs_to_tensorboard(run, tmp_path):
    _, before = run("schedule.rate=0", "schedule.epochs=1", out="untrained")
    _, after = run("schedule.epochs=20", "schedule.validate_every=10")
    assert after["val.jsonl"]["mean IoU"] > max(70, before["val.jsonl"]["mean IoU"] + 20)
    log = EventAccumulator(str(tmp_path / "run" / "logs")).Reload()
    losses = log.Scalars("loss/giou")
    assert [event.step for event in losses] == [0, 20, 40, 60, 80] and losses[-1].value < losses[0].value
    _, last = log.Scalars("val.jsonl/mean IoU")
    assert last.value == pytest.approx(after["val.jsonl"]["mean IoU"])
    assert "`val.jsonl: mean IoU`" in (tmp_path / "run" / "README.md").read_text()


def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(run, tmp_path):
    settings = ["reconstruction.epochs=1", "schedule.epochs=12", "schedule.save_every=7"]
    out, steps = tmp_path / "killed", 65
    command = [sys.executable, "-m", "train", "fit", tmp_path / "tiny.toml", "--data", tmp_path, "--out", out]
    with subprocess.Popen([*command, *(f"--set={each}" for each in settings)], env=ALONE) as process:
        while not (out / "state" / "state.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    done = saved_facts(out)["step"]
    assert 0 < done < steps and not (out / "config.json").exists()
    draft = out / "state" / f"1{DRAFT_SUFFIX}"
    draft.write_bytes(b"half written")

    epochs = []
    run(*settings, out="killed", after_epoch=lambda epoch, _: epochs.append(epoch))
    run(*settings, out="unbroken")
    assert epochs == list(range(done // 5, 13)) and saved_facts(out)["step"] == steps
    assert same_weights(out, tmp_path / "unbroken") and not draft.exists()


@pytest.mark.slow
def test_two_processes_end_alike_and_count_each_val_row_once(run, tmp_path):
    (tmp_path / "launched.py").write_text(
        """
import json, os, sys
from pathlib import Path
from safetensors.torch import save_file
import train.loop.fit
from train.recipes.recipe import load_recipe

data, rank, asked, trained = Path(sys.argv[1]), os.environ["RANK"], [], []
row_scores, footage = train.loop.fit.row_scores, train.loop.fit.Batches._true
train.loop.fit.row_scores = lambda *args: asked.append(args[2].qid) or row_scores(*args)
train.loop.fit.Batches._true = lambda *args: trained.append(args[1].qid) or footage(*args)
recipe = load_recipe(data / "tiny.toml", ["reconstruction.epochs=1"])
# Each process has its own folder, as on machines that share no disk.
checkpoint, scores = train.loop.fit.fit(recipe, data, data / f"out{rank}")
again, _ = train.loop.fit.fit(recipe, data, data / f"out{rank}")
save_file(checkpoint.network.state_dict(), data / f"weights{rank}")
save_file(again.network.state_dict(), data / f"resumed{rank}")
(data / f"seen{rank}").write_text(json.dumps([asked[: len(asked) // 2], trained, scores]))
"""
    )
    launch(tmp_path / "launched.py", tmp_path)
    first, *others = (
        load_file(tmp_path / f"{name}{rank}") for name in ("weights", "resumed") for rank in "01"
    )
    assert all(torch.equal(first[key], other[key]) for other in others for key in first)
    untrained, _ = run("schedule.rate=0")
    assert not torch.equal(first["clip_norm.weight"], untrained.network.clip_norm.weight)
    (asked0, trained0, scores0), (asked1, trained1, scores1) = (
        json.loads((tmp_path / f"seen{rank}").read_text()) for rank in "01"
    )
    assert asked0 and asked1 and sorted(asked0 + asked1) == list(range(23, 30))
    assert trained0 and trained1 and sorted(trained0 + trained1) == sorted([*range(23)] * 3)
    assert scores0 == scores1 and scores0["val.jsonl"]["rows"] == 7
    assert (tmp_path / "out0" / "config.json").exists() and not (tmp_path / "out1").exists()


def test_workers_and_the_saved_recipe_repeat_a_run_and_a_seed_does_not(run, tmp_path):
    run("loss.giou=3")
    run("loss.giou=3", "schedule.workers=2", out="workers")
    run("loss.giou=3", "seed=1", out="seed")
    fit(load_recipe(tmp_path / "run" / "state" / "recipe.toml"), tmp_path, tmp_path / "again")
    assert [same_weights(tmp_path / "run", tmp_path / name) for name in ("workers", "again", "seed")] == [
        True,
        True,
        False,
    ]


def test_mixed_precision_changes_the_arithmetic_and_saves_float32(run, tmp_path):
    run("schedule.epochs=1", out="plain")
    AcceleratorState._reset_state(reset_partial_state=True)
    checkpoint, _ = run("schedule.epochs=1", mixed_precision="bf16")
    assert all(p.dtype == torch.float32 and p.isfinite().all() for p in checkpoint.network.parameters())
    assert not same_weights(tmp_path / "run", tmp_path / "plain")


def test_the_loss_scale_is_resumed(tmp_path):
    module, state = torch.nn.Linear(1, 1), RunState(tmp_path, {})
    optimiser, fresh = torch.optim.AdamW(module.parameters()), torch.amp.GradScaler("cpu")
    with state.held():
        state.save(Snapshot.take(3, module, optimiser, torch.amp.GradScaler("cpu", init_scale=8.0)))
    state.load().apply(module, optimiser, fresh)
    assert fresh.get_scale() == 8


def test_stage_two_leaves_the_reconstruction_head_alone(run):
    heads = []
    untrained, _ = run("schedule.max_steps=1", out="no stage 1")
    run(
        "reconstruction.epochs=1",
        after_epoch=lambda _, c: heads.append(c.network.reconstruction.weight.clone()),
    )
    assert torch.equal(*heads) and not torch.equal(heads[0], untrained.network.reconstruction.weight)


def test_the_schedule_warms_up_drops_and_stretches(tmp_path, rows):
    def plan(*settings):
        recipe = load_recipe(tmp_path / "tiny.toml", ["schedule={epochs=4, warm_up=1, drop=3}", *settings])
        corpus, train, _ = load_data(recipe, tmp_path)
        return Plan(Batches(train, corpus, recipe, tmp_path, Network(ModelConfig(similarities=False))))

    plain, stretched = plan(), plan("schedule.min_steps=50")
    assert (len(plain), len(stretched), len(plan("schedule.max_steps=3"))) == (20, 60, 3)
    assert [plain.rate(step) for step in (0, 5, 14, 15)] == pytest.approx([1e-4, 1e-2, 1e-2, 1e-3])
    assert [stretched.rate(3 * step) for step in range(20)] == pytest.approx(list(map(plain.rate, range(20))))


def test_a_state_of_the_first_format_still_resumes(tmp_path, rows):
    shutil.copytree(STORED, tmp_path / "run" / "state")
    assert saved_facts(tmp_path / "run")["format_version"] == 1
    epochs = []
    fit(load_recipe(STORED / "recipe.toml"), tmp_path, tmp_path / "run", None, lambda n, _: epochs.append(n))
    assert epochs == [2] and (tmp_path / "run" / "config.json").exists()


def test_a_folder_is_never_taken_over(run, tmp_path, rows):
    run()
    out, state = tmp_path / "run", tmp_path / "run" / "state" / "state.safetensors"
    config = (out / "config.json").read_text() + " "  # As if it had been calibrated since.
    (out / "config.json").write_text(config)
    run("schedule.save_every=3")
    with pytest.raises(DataError, match=r"other settings \(loss.giou\)"):
        run("loss.giou=1")
    with RunState(out, {}).held(), pytest.raises(DataError, match="Another run is using"):
        run()
    write_lines(tmp_path / "fewer.jsonl", rows[:20])
    with pytest.raises(DataError, match=r"other settings \(training rows\)"):
        run("data.train=fewer.jsonl")
    save_file({}, state, {"run": json.dumps({"format_version": 2})})
    with pytest.raises(DataError, match="later release"):
        run()
    state.write_bytes(b"nonsense")
    with pytest.raises(DataError, match="damaged"):
        run()
    state.unlink()
    with pytest.raises(DataError, match="already holds a checkpoint"):
        run()
    assert (out / "config.json").read_text() == config


def test_every_bad_row_is_reported_before_training(run, tmp_path, rows):
    features = tmp_path / "features"
    (features / "v1.npz").unlink()
    rows[2]["relevant_windows"] = [[10, 14]]
    (features / "v3.npz").write_bytes(b"PK\x03\x04 cut short")
    np.savez(features / "v4.npz", features=np.full((12, 16), np.nan))
    np.savez(features / "v5.npz", features=np.zeros((12, 16)))
    np.savez(features / "v6.npz", features=np.ones((12, 9)))
    np.savez(features / "v7.npz", feats=np.ones((12, 16)))
    np.savez(features / "v8.npz", features=np.ones((12, 16)), clip_seconds=2.0)
    np.savez(features / "v9.npz", features=np.ones((12, 16)), format_version=2)
    (tmp_path / "text" / "qid10.npz").unlink()
    np.savez(tmp_path / "text" / "qid11.npz", last_hidden_state=np.ones((3, 9)))
    write_lines(tmp_path / "train.jsonl", rows[:23])
    with pytest.raises(DataError) as caught:
        run()
    heading, *lines = str(caught.value).splitlines()
    causes = ["is missing", "10-14 s is outside v2", "cannot be read", "not finite", "zeros", "9 columns"]
    causes += ["no matrix", "clip_seconds 2", "later release", "qid10.npz is missing", "9 columns"]
    assert heading == "11 of 30 rows cannot be used:" and not (tmp_path / "run").exists()
    for number, (line, cause) in enumerate(zip(lines, causes, strict=True), 2):
        assert f"train.jsonl, line {number}: " in line and cause in line


def test_val_videos_that_are_trained_on_get_a_warning(tmp_path, rows):
    write_lines(tmp_path / "val.jsonl", rows[20:])
    with pytest.warns(UserWarning, match="3 of the videos in val.jsonl are also trained on"):
        load_data(load_recipe(tmp_path / "tiny.toml"), tmp_path)


def test_features_are_read_when_needed_and_not_kept(tmp_path, rows, monkeypatch):
    monkeypatch.setattr(corpus_module, "FEATURES_IN_MEMORY", 3 * 12 * 16 * 4)
    corpus, _, _ = load_data(load_recipe(tmp_path / "tiny.toml"), tmp_path)
    for row in rows:
        np.savez(tmp_path / "features" / f"{row['vid']}.npz", features=np.ones((12, 16)))
    kept = [(corpus.video(row["vid"]) != 1).any() for row in sorted(rows, key=lambda row: row["vid"])[::-1]]
    assert sum(kept) == 3


def test_a_run_starts_from_a_checkpoint_that_fits(run, tmp_path):
    run()
    start = f"init={json.dumps(str(tmp_path / 'run'))}"
    run(start, "schedule.rate=0", "model.width=16", out="still")
    networks = [load_file(tmp_path / name / "model.safetensors") for name in ("run", "still")]
    assert all(
        torch.equal(x, networks[1][key]) for key, x in networks[0].items() if key.startswith("network.")
    )
    with pytest.raises(ModelError, match="every 1 s, but these are"):
        run(start, "data.clip_seconds=2", out="slower")
    with pytest.raises(ModelError, match="needs pre-extracted"):
        Grounder.load(tmp_path / "run")
