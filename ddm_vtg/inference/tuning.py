"""The tuned numbers that turn a network's outputs into an answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """A checkpoint stores these, and a recipe's `[tuning]` table sets them.

    The defaults are what a checkpoint gets that does not store one, so they must never change.
    """

    match_sharpness: float = 50.0
    """How strongly the backbone's score ranks spans from different windows."""
    longest: int = 48
    """The edge head votes for spans of up to this many clips. A longer one is found as a run of clips."""
    run_floor: float = 0.15
    run_mean: float = 0.35
    """Such a run never stays under the first chance, and averages at least the second."""
    boundary_share: float = 0.1
    """The boundary head's part of the vote, beside the edge head's."""
    hit_weight: float = 0.5
    """What reaching IoU 0.5, and again 0.7, adds to a span's worth."""
    concrete_weight: float = 0.7
    """How much a sentence's likeness to plain nouns counts against its likeness to empty words."""
    clips_a_scene: int = 8
    most_scenes_by_length: int = 20
    """Even a fixed camera counts as one more scene every so many clips, up to this many."""
    occurrence: float = 0.35
    """For a calibration of formats 1 to 3: a runner-up this confident is an occurrence."""
