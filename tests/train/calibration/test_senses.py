"""The weights of the senses beside the network."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from ddm_vtg import DataError
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.uncertainty import EDGE_DEGREES, t_quantile
from train.calibration import senses
from train.calibration.senses import Labelled, fit_sense, labelled_by_sense, with_senses
from train.scoreboard.trials import of_file

TRUTH = {"the dog appears": [(7, 9)], "a bird appears": [(11, 13)], "the dog disappears": [], "a dog": []}


def made_up(count):
    """Their true logit is twice the match, less one."""
    rng = np.random.default_rng(0)
    for match in rng.normal(0, 2, count):
        relevant = rng.random() < expit(2 * match - 1)
        errors = tuple(rng.uniform(0, 2, 2)) if relevant else ()
        yield Labelled({"match": match}, relevant, float(rng.random() < 0.8), errors)


def test_the_fit_finds_the_true_chances_and_bands():
    fitted = fit_sense("quotation", list(made_up(3000)))
    assert (fitted.relevance.weights["match"], fitted.relevance.bias) == pytest.approx((2, -1), abs=0.2)
    assert fitted.timely == pytest.approx(0.8, abs=0.04)
    assert fitted.edge_scale * t_quantile(EDGE_DEGREES, 0.9) == pytest.approx(1.8, abs=0.05)


def test_too_few_examples_of_either_sort_fit_nothing():
    assert fit_sense("quotation", list(made_up(12))) is None
    assert fit_sense("quotation", [each for each in made_up(300) if each.relevant]) is None


def test_detections_are_labelled_by_the_truth_and_the_networks_are_left_out(grounder, sample):
    trials = list(of_file("events", "", "sample.mp4", TRUTH))
    labelled = labelled_by_sense(grounder, SimpleNamespace(of=lambda row: sample), trials)
    assert list(labelled) == ["arrival"] and not labelled["arrival"][-1].relevant
    assert [each.overlap for each in labelled["arrival"] if each.relevant] == pytest.approx([1, 1], abs=0.05)


def test_the_weights_are_saved_with_the_checkpoint(grounder, tmp_path, monkeypatch):
    (tmp_path / senses.FEATURES).mkdir(parents=True)
    monkeypatch.setattr(senses, "_trials", lambda data: [])
    monkeypatch.setattr(senses, "labelled_by_sense", lambda *_: {"topic": list(made_up(99)), "state": []})
    monkeypatch.setattr(senses, "Footage", lambda *_: None)
    (fitted := with_senses(grounder.checkpoint, tmp_path)).save(tmp_path / "out")
    assert list(fitted.calibration.senses) == ["topic"]
    assert Checkpoint.load(tmp_path / "out").calibration.senses == fitted.calibration.senses
    with pytest.raises(DataError, match="reads others"):
        with_senses(replace(grounder.checkpoint, backbone="another"), tmp_path)
