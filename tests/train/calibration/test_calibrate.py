"""`calibrate` and `evaluate`, on made-up videos whose frames resemble their sentences."""

import json
from dataclasses import replace

import numpy as np
import pytest

from ddm_vtg.backbones import unit
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.uncertainty import WITH_CELLS
from ddm_vtg.uncertainty.bands import conformal_factor, t_quantile
from ddm_vtg.uncertainty.calibration import rank
from train.calibration import held_out
from train.calibration.regression import log_scale
from train.cli import main
from train.data.features import write_arrays, write_features
from train.evaluation import metrics
from train.evaluation.baselines import no_training_span


def write_rows(folder, name, count, rng):
    """Each moment fades in and out at its own pace, and is labelled loosely to match."""
    rows = []
    for number in range(count):
        vid, (sentence, scene, other) = f"{name}{number}", unit(rng.normal(size=(3, 768)))
        start, length, fade = rng.uniform(3, 8), rng.uniform(4, 8), rng.choice([0.1, 1.5])
        inside = (
            1 / (1 + np.exp((np.abs(np.arange(20) + 0.5 - start - length / 2) - length / 2) / fade))[:, None]
        )
        frames = inside * (scene + 0.2 * sentence) + (1 - inside) * other + rng.normal(0, 0.01, (20, 768))
        np.savez(folder / "features" / f"{vid}.npz", features=frames)
        np.savez(folder / "text" / f"{vid}.npz", last_hidden_state=np.tile(sentence, (3, 1)))
        window = np.clip(np.array([start, start + length]) + rng.uniform(-fade, fade, 2), 0, 20).tolist()
        rows.append({"qid": vid, "query": "it", "vid": vid, "duration": 20, "relevant_windows": [window]})
    (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("labelled"), np.random.default_rng(0)
    (folder / "features").mkdir()
    (folder / "text").mkdir()
    write_rows(folder, "val", 120, rng)
    rows = write_rows(folder, "test", 120, rng)
    absent = [row | {"vid": rows[n - 1]["vid"], "relevant_windows": []} for n, row in enumerate(rows[:40])]
    (folder / "absent.jsonl").write_text("\n".join(map(json.dumps, absent)))
    replace(Checkpoint.load("siglip1"), calibration=None).save(folder / "model")
    run(folder, "calibrate", "val.jsonl")
    return folder


def run(folder, command, *arguments, checkpoint=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(held_out, "MADE", 30)
        return main([command, checkpoint or "model", *arguments, "--features", "features", "--text", "text"])


@pytest.mark.slow
@pytest.mark.parametrize("level", [0.8, 0.9])
def test_bands_hold_on_rows_that_they_were_not_fitted_on(folder, capsys, level):
    run(folder, "evaluate", "test.jsonl", "--json", "--level", str(level))
    bands = json.loads(capsys.readouterr().out)["test.jsonl"]["bands"]
    assert bands["boundaries"] > 200
    assert bands["cover"] == pytest.approx(100 * level, abs=9)
    assert bands["median width"] < 5


def test_a_verdict_is_learnt_with_no_absent_query_given(folder, capsys):
    run(folder, "evaluate", "test.jsonl", "absent.jsonl", "--json")
    verdicts = json.loads(capsys.readouterr().out)["all files"]["verdicts"]
    assert verdicts["true kept"] >= 88
    assert verdicts["absent rejected"] >= 90


def test_calibration_leaves_the_weights_alone(folder):
    before, after = Checkpoint.load("siglip1"), Checkpoint.load(folder / "model")
    assert after.calibration.fitted_on == "val.jsonl"
    assert all(x.equal(after.network.state_dict()[name]) for name, x in before.network.state_dict().items())


@pytest.mark.slow
def test_evaluate_writes_plots_and_a_submission_that_score_reads(folder, capsys):
    run(folder, "evaluate", "test.jsonl", "--submission", "sent.jsonl", "--plots", "plots.html", "--json")
    own = json.loads(capsys.readouterr().out)["test.jsonl"]["spans"]["R1@0.5"]
    main(["score", str(folder / "sent.jsonl"), str(folder / "test.jsonl"), "--json"])
    assert json.loads(capsys.readouterr().out)["MR-full-R1@0.5"] == pytest.approx(own, abs=0.01)
    assert "Risk against coverage" in (folder / "plots.html").read_text(encoding="utf-8")
    assert run(folder, "evaluate", "test.jsonl", "--submission", "sent.jsonl") == 1
    assert "already exists" in capsys.readouterr().err


@pytest.mark.parametrize("recorded", [True, False])
def test_unfamiliar_footage_is_read_by_the_same_checkpoint_or_refused(sample, tmp_path, capsys, recorded):
    row = {"qid": 0, "query": "a white dog", "vid": "v", "duration": 23, "relevant_windows": [[7, 11]]}
    (rows := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    write_features(usual := tmp_path / "usual" / "v.npz", sample, "")
    record = {"backbone": sample.backbone} if recorded else {}
    write_arrays(odd := tmp_path / "odd" / "v.npz", features=sample.features, **record)
    arguments = ["default", rows, "--features", usual.parent, "--unfamiliar", "same", rows, odd.parent]
    status, printed = main(["evaluate", "--json", *map(str, arguments)]), capsys.readouterr()
    if recorded:
        assert json.loads(printed.out)["epistemic"]["same"]["rows"] == 1
    else:
        assert status == 1 and "was extracted with backbone" in printed.err


def test_what_cannot_be_calibrated_is_refused(folder, capsys):
    assert run(folder, "calibrate", "val.jsonl", checkpoint="default") == 1
    assert "--out" in capsys.readouterr().err
    assert run(folder, "calibrate", "absent.jsonl") == 1
    assert "labelled moments" in capsys.readouterr().err


def test_the_conformal_factor_is_the_finite_sample_quantile():
    residuals = np.stack([np.arange(1, 20) * t_quantile(4, 0.9), np.full(19, 4)], 1)
    assert conformal_factor(residuals, 0.9) == pytest.approx(18)
    assert conformal_factor(residuals, 0.96) == np.inf


def test_the_threshold_keeps_rising_past_the_longest_video_seen():
    relevance = Checkpoint.load().calibration.relevance[WITH_CELLS]
    cues = dict.fromkeys(relevance.best.weights, 0.0) | {"first": 1.0}
    logits = [relevance.logits(cues, [cues], 10**n)[0] for n in range(1, 7)]
    assert np.all(np.diff(logits) < 0)


def test_ranks_keep_their_order_past_the_last_quantile():
    ranks = rank(np.array([-1, 0.5, 1, 2, 50]), np.linspace(0, 1, 100))
    assert np.all(np.diff(ranks) > 0)
    assert ranks[1] == pytest.approx(0.495)
    assert ranks[-1] < 1


def test_the_band_scale_follows_a_cue_only_upwards():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 3000))
    fitted = log_scale([{"a": a, "b": b}], rng.exponential(np.exp(0.7 * a - 0.3 * b)), {})
    assert fitted.weights == pytest.approx({"a": 0.7, "b": 0}, abs=0.07)


def test_the_no_training_baseline_bridges_a_shallow_dip_but_not_a_deep_one():
    assert no_training_span(np.array([0.0, 0.1, 0.065, 0.1, 0.0, 0.09])) == (1, 4)
    assert no_training_span(np.array([0.2])) == (0, 1)


def test_reliability_bins_by_tenths():
    bins = metrics.reliability(np.array([0.11, 0.19, 1.0]), np.array([True, False, True]))
    np.testing.assert_allclose(bins, [[0.15, 0.5, 2], [1, 1, 1]])
