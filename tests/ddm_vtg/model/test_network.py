import numpy as np
import pytest
import torch

from ddm_vtg import VideoIndex
from ddm_vtg.backbones import EncodedText, unit
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import ModelError
from ddm_vtg.inference import predict
from ddm_vtg.inference.windows import windows
from ddm_vtg.model.config import ModelConfig
from ddm_vtg.model.fusion import Attention, Biases, RFFBlock
from ddm_vtg.model.inputs import make_inputs
from ddm_vtg.model.network import Network
from ddm_vtg.model.similarities import centred_cosines
from train.loop.losses import Objective, focal, saliency_loss
from train.recipes.recipe import Loss
from train.sampling.augment import Footage
from train.sampling.targets import Example, collate

DIM = 24
SMALL = {"video_dim": DIM, "text_dim": DIM, "width": 32, "blocks": 2, "bank_size": 4}
VARIANTS = {
    "default": {},
    "baseline": {"fusion": "concat", "similarities": False, "position_columns": True, "edges": False},
    "no fusion": {"fusion": "none", "presence": "concat", "presence_clips": 0},
}


def build(**changes):
    torch.manual_seed(0)
    return Network(ModelConfig(**SMALL | changes)).eval()


def made_up(rng, clips, words):
    text = EncodedText(rng.normal(size=DIM), rng.normal(size=(words, DIM)))
    return unit(rng.normal(size=(clips, DIM))), text


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("clips", [1, 7, 20])
@torch.no_grad()
def test_padding_changes_no_output(variant, clips):
    network, rng = build(**VARIANTS[variant]), np.random.default_rng(0)
    (frames, text), (longer, wordier) = made_up(rng, clips, 3), made_up(rng, 40, 11)
    alone = network(make_inputs([frames], [text]))
    padded = network(make_inputs([frames, longer], [text, wordier]))
    pairs = [
        (getattr(alone, n), getattr(padded, n)) for n in ("foreground", "distances", "saliency", "edges")
    ]
    for one, other in [*pairs, *zip(alone.belief, padded.belief, strict=True)]:
        if one is not None:
            torch.testing.assert_close(one[0], other[0, :clips], atol=2e-4, rtol=1e-3)
    torch.testing.assert_close(alone.presence[0], padded.presence[0], atol=1e-4, rtol=1e-3)
    torch.testing.assert_close(alone.tokens[0], padded.tokens[0, :3], atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("shape", [(DIM, 5), (2, DIM, 1)], ids=["shared", "one for each video"])
def test_centred_cosines_are_those_of_the_centred_frames(shape):
    torch.manual_seed(0)
    frames = torch.nn.functional.normalize(torch.randn(2, 9, DIM) + 1, dim=-1)
    frames[1, 6:] = 0  # Padding.
    mean, directions = frames[0].mean(0), torch.randn(shape)
    plain = torch.nn.functional.normalize(frames - mean, dim=-1) @ directions
    torch.testing.assert_close(centred_cosines(frames, mean, directions), plain, atol=1e-5, rtol=1e-4)


def test_centred_cosines_stay_finite_for_a_frame_at_the_mean():
    mean = torch.full((DIM,), DIM**-0.5)
    assert centred_cosines(mean[None, None], mean, torch.eye(DIM)).abs().max() < 1e-3


def test_one_cross_attention_serves_both_directions():
    torch.manual_seed(0)
    block = RFFBlock(ModelConfig(**SMALL))
    assert sum(isinstance(module, Attention) for module in block.modules()) == 3
    branches = block(torch.randn(1, 5, 32), torch.randn(1, 3, 32), Biases(*[torch.zeros(1)] * 4))[:2]
    for branch in branches:
        gradients = torch.autograd.grad(
            branch.square().sum(), list(block.cross.parameters()), retain_graph=True
        )
        assert all(gradient.abs().sum() > 0 for gradient in gradients)


@pytest.mark.parametrize("variant", ["default", "baseline"])
def test_the_network_overfits_one_batch(variant):
    network, rng = build(**VARIANTS[variant], raw_scale=1.0).train(), np.random.default_rng(0)
    spans = [(0, 4), (3, 9), (8, 12), (5, 8)]
    pairs = [made_up(rng, 12, 4) for _ in spans]
    batch = collate(
        [Example(Footage(f, np.array([s], float)), t) for (f, t), s in zip(pairs, spans, strict=True)]
    )
    objective = Objective(network, Loss(edges=4, der=0.03))
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(120):
        optimiser.zero_grad()
        sum(objective(*batch).values()).backward()
        optimiser.step()
    model = Checkpoint(network.eval(), "")
    guesses = [predict(model, VideoIndex(f, 12.0, ""), text).candidates[0] for f, text in pairs]
    np.testing.assert_allclose([(guess.start, guess.end) for guess in guesses], spans, atol=0.6)


def test_the_focal_loss_punishes_saying_yes_everywhere():
    labels = torch.tensor([True, False, False])
    assert (
        focal(torch.tensor([5.0, 5, 5]), labels).sum()
        > 100 * focal(torch.tensor([5.0, -5, -5]), labels).sum()
    )


def test_the_saliency_loss_pushes_inside_and_outside_clips_apart():
    frames, text = made_up(np.random.default_rng(0), 6, 2)
    inputs, targets = collate([Example(Footage(frames, np.array([[0.0, 3.0]])), text)])
    outputs = build()(inputs)

    def loss(sign):
        torch.manual_seed(0)
        clips = outputs.sentence[:, None] * torch.tensor([1, 1, 1, sign, sign, sign])[:, None]
        return saliency_loss(outputs._replace(clips=clips), targets, inputs.frame_mask, 3).item()

    assert loss(-1) == pytest.approx(loss(1) - 2, abs=1e-4)


@pytest.mark.parametrize("length", [1, 64, 65, 113, 1000])
def test_windows_answer_for_each_clip_once_and_away_from_their_edges(length):
    layout = windows(length, 64)
    assert [clip for _, first, last in layout for clip in range(first, last)] == list(range(length))
    for start, first, last in layout:
        assert first == 0 or first - start >= 8
        assert last == length or start + 64 - last >= 8


@pytest.mark.parametrize("change", [{"fusion": "sum"}, {"heads": 5}, {"text_dim": 8}, {"window": 2}])
def test_an_impossible_architecture_is_named(change):
    with pytest.raises(ModelError, match=next(iter(change)).replace("text_dim", "one space")):
        build(**change)
