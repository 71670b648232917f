import numpy as np
import pytest

from train.sampling import augment
from train.sampling.augment import Footage, covered


def marked(windows, length=14):
    """Frames whose first column says whether they are in a moment."""
    footage = Footage(np.zeros((length, 2), np.float32), np.array(windows, float))
    footage.frames[:, 0], footage.frames[:, 1] = covered(footage), ~covered(footage)
    return footage


CHANGES = {
    "reverse": lambda footage, rng: augment.reverse(footage),
    "crop": lambda footage, rng: augment.crop_round_moment(footage, 5, rng),
    "join": lambda footage, rng: augment.join([footage, marked([[0, 2]]), footage]),
    "linger": augment.linger,
    "cut elsewhere": augment.cut_elsewhere,
    "slow down": lambda footage, rng: augment.slow_down(footage, 3),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("windows", [[[0, 3]], [[4, 6], [11, 14]], [[0, 14]]], ids=["first", "two", "whole"])
def test_labels_move_with_their_frames(change, windows):
    for seed in range(20):
        changed = CHANGES[change](marked(windows), np.random.default_rng(seed))
        assert covered(changed).any()
        np.testing.assert_array_equal(covered(changed), changed.frames[:, 0] > 0.5)


def test_a_cut_out_loses_its_moments_and_a_clip_either_side():
    rest = augment.cut_out(marked([[4, 6]]))
    assert (len(rest.frames), len(rest.windows), rest.frames[:, 0].sum()) == (10, 0, 0)
