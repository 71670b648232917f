"""Moment queries, and fine-tuning on few labels."""

import numpy as np
import pytest
import torch

from ddm_vtg import ModelError
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.model import ModelConfig, Proposals
from tests.helpers.made_up import one_cpu_thread, write_data  # noqa: F401
from tests.helpers.videos import write_film
from train.cli import main
from train.data.features import read_features
from train.loop.fit import fit
from train.loop.matching import query_losses
from train.recipes.recipe import Loss, load_recipe

QUERIES = ("model.moment_queries=4", "model.edges=false", "model.presence=concat", "model.width=16")


def test_each_true_span_is_matched_with_its_nearest_query_and_an_absent_query_with_none():
    spans = torch.tensor([[[0.6, 0.9], [0.0, 1.0], [0.1, 0.3]]] * 2)
    logits = torch.zeros(2, 3, requires_grad=True)
    truths = [torch.tensor([[0.1, 0.3], [0.6, 0.9]]), torch.zeros(0, 2)]
    losses = query_losses(Proposals(logits, spans), truths, torch.ones(2), Loss())
    assert (losses["boundary"], losses["giou"]) == pytest.approx((0, 0), abs=1e-5)
    losses["foreground"].backward()
    assert logits.grad.sign().tolist() == [[-1, 1, -1], [1, 1, 1]]


def test_moment_queries_learn_and_their_checkpoint_opens(tmp_path):
    write_data(tmp_path, 60, 12)
    settings = (*QUERIES, "schedule.epochs=16", "augment.join=0", "schedule.rate=0.005")
    _, scores = fit(load_recipe(tmp_path / "tiny.toml", settings), tmp_path, tmp_path / "run")
    assert scores["val.jsonl"]["R1@0.5"] > 60  # A blind guess gets about 30.
    assert Checkpoint.load(tmp_path / "run").network.queries is not None
    with pytest.raises(ModelError, match="no score by clip"):
        ModelConfig(moment_queries=4)


@pytest.mark.slow
def test_two_videos_are_extracted_from_the_cache_and_fine_tuned_as_documented(
    grounder, sample, sample_path, tmp_path, capsys
):
    from ddm_vtg.video import frames_at

    (videos := tmp_path / "videos").mkdir()
    for name, times in ("a", range(4, 11)), ("b", range(14, 22)):
        write_film(videos / f"{name}.mp4", frames_at(sample_path, np.add(times, 0.5), 90), 1)
    indexed = grounder.index(videos / "a.mp4")
    (labels := tmp_path / "labels.csv").write_text("video,sentence,start,end\na,Rex,3,7\nb,Polly,0,4\n")
    assert not main(["extract", str(videos), str(labels), f"--out={tmp_path}"])
    assert np.allclose(read_features(tmp_path / "features/a.npz").matrix, indexed.features, atol=0.01)
    assert not main(
        ["fit", "finetune", f"--data={tmp_path}", f"--out={tmp_path / 'run'}", "--set=schedule.max_steps=3"]
    )
    printed = capsys.readouterr().out
    assert "Of 2 rows that it did not train on (2 folds)" in printed and "Marks" in printed
    start, tuned = grounder.checkpoint, Checkpoint.load(tmp_path / "run")
    before, after = start.network.state_dict(), tuned.network.state_dict()
    moved = [name for name in before if not torch.allclose(before[name], after[name], atol=1e-6)]
    assert moved == ["frames_in.linear.weight"] and tuned.calibration is not None
    assert ((after[moved[0]] - before[moved[0]]) @ before["similarities.frame_bank"].T).abs().max() < 1e-4
