import numpy as np
import pytest
import torch
from scipy import stats

from ddm_vtg.model.evidential import NIG, geom_regulariser, min_max, vanilla_regulariser


@pytest.fixture
def belief():
    gamma, v, alpha, beta = torch.rand(4, 50, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    return NIG(10 * gamma, 0.01 + 5 * v, 1.01 + 8 * alpha, 0.05 + 3 * beta)


def test_the_likelihood_is_students_t(belief):
    target = torch.linspace(-5, 15, 50, dtype=torch.float64)
    gamma, v, alpha, beta = (part.numpy() for part in belief)
    law = stats.t(2 * alpha, gamma, np.sqrt(beta * (1 + v) / (v * alpha)))
    np.testing.assert_allclose(belief.nll(target), -law.logpdf(target), rtol=1e-9)
    np.testing.assert_allclose(stats.t(belief.degrees, gamma, belief.scale).pdf(target), law.pdf(target))


def test_the_two_uncertainties_add_up_to_the_predictive_variance(belief):
    variance = stats.t(belief.degrees, belief.gamma, belief.scale).var()
    np.testing.assert_allclose(belief.aleatoric + belief.epistemic, variance)
    np.testing.assert_allclose(belief.aleatoric, stats.invgamma(belief.alpha, scale=belief.beta).mean())


def push_on_evidence(regulariser, error, evidence):
    """How descent moves the evidence of one item, in a batch whose errors and evidence both span 0 to 1."""
    errors = torch.tensor([error, 0.0, 1.0], requires_grad=True)
    evidences = torch.tensor([evidence, 1.0, 0.0], requires_grad=True)
    regulariser(errors, evidences).sum().backward()
    return -float(evidences.grad[0]), errors.grad


@pytest.mark.parametrize(
    ("error", "evidence", "direction"),
    [(0.1, 0.1, 1), (0.9, 0.9, -1), (0.1, 0.9, 0), (0.9, 0.1, 0)],
    ids=["right and unsure", "wrong and sure", "right and sure", "wrong and unsure"],
)
def test_geom_moves_evidence_only_where_it_disagrees_with_the_error(error, evidence, direction):
    push, on_error = push_on_evidence(geom_regulariser, error, evidence)
    assert push == pytest.approx(1.6 * direction, abs=1e-5)
    assert on_error is None


def test_the_vanilla_regulariser_lowers_even_the_evidence_of_a_good_answer():
    assert push_on_evidence(vanilla_regulariser, 0.1, 0.1)[0] < 0


def test_scaling_stays_in_range_for_any_batch():
    assert min_max(torch.tensor([5.0, 7.0, 9.0])).tolist() == [0, 0.5, 1]
    assert min_max(torch.tensor([3.0, 3.0])).tolist() == [0, 0]
    assert min_max(torch.tensor([3.0])).item() == pytest.approx(np.tanh(3))
