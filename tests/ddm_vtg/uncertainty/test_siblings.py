"""Another thing of the same kind counts against a sentence."""

import numpy as np
import pytest

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.uncertainty.siblings import outdone, sibling_contrasts

DOG, CAT, HORSE, RED, BLUE, ROAD = np.eye(6, dtype=np.float32)
PROBES = {"siblings.animal": np.stack([DOG, CAT, HORSE]), "siblings.colour": np.stack([RED, BLUE])}


@pytest.mark.parametrize(
    ("sentence", "frame", "against"),
    [
        (CAT, DOG, True),
        (RED + DOG, BLUE + DOG, True),
        (DOG, DOG + 0.9 * CAT, False),
        (DOG, ROAD, False),
        (ROAD, DOG + RED, False),
        (DOG + CAT, DOG + 0.5 * CAT, False),
        (DOG + CAT, CAT + 0.5 * DOG, False),
    ],
)
def test_only_a_sibling_that_is_seen_better_and_not_named_counts(sentence, frame, against):
    cue = outdone(sibling_contrasts(sentence, PROBES), frame)
    assert cue > 1 if against else cue == pytest.approx(0, abs=1e-4)


def test_a_checkpoint_without_the_words_has_no_such_cue():
    assert sibling_contrasts(CAT, Checkpoint.load("siglip1").probes) is None


@pytest.mark.parametrize(
    ("true", "false"),
    [("a dog", "a cat"), ("a white dog", "a black dog"), ("a parrot", "an owl"), ("un chien", "un chat")],
)
def test_a_thing_is_found_and_its_sibling_is_not(grounder, sample, true, false):
    assert grounder.find(sample, true).found
    assert not grounder.find(sample, false).found
