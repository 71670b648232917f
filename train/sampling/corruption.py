"""Frames and words with their content taken away, on which the evidential head learns to doubt."""

from dataclasses import replace

import numpy as np

from ddm_vtg.backbones import EncodedText, unit

from .augment import Footage
from .targets import Example


def swap_words(text: EncodedText, other: EncodedText, order: np.ndarray, share: float) -> EncodedText:
    """With that share of its tokens, and of its pooled vector, taken from another sentence."""
    places = order[: round(share * len(order))]
    tokens = text.tokens.copy()
    tokens[places] = other.tokens[places % len(other.tokens)]
    return EncodedText((1 - share) * unit(text.sentence) + share * unit(other.sentence), tokens)


def corrupt(example: Example, others: list[Example], noise: np.ndarray, rng: np.random.Generator) -> Example:
    """`noise` holds the features of pictures of noise.

    Strengths are graded, so that doubt grows with them.
    """
    frames, text, strength = example.footage.frames, example.text, rng.uniform(0.3, 1)
    kind, other = rng.integers(6), others[rng.integers(len(others))]
    if kind == 0:
        frames = unit(frames + strength * unit(rng.standard_normal(frames.shape)))
    elif kind == 1:
        frames = unit(frames + 0.8 * strength * (noise[rng.integers(len(noise))] - frames))
    elif kind == 2:  # What tells one picture from another is scrambled, and what all share is left.
        shared = np.mean([each.footage.frames.mean(0) for each in others], 0)
        frames = unit(
            frames + 0.8 * strength * ((frames - shared)[:, rng.permutation(len(shared))] + shared - frames)
        )
    elif kind == 3:
        text = swap_words(text, other.text, rng.permutation(len(text.tokens)), strength)
    elif kind == 4:
        blur = np.mean([unit(each.text.sentence) for each in others], 0)
        text = swap_words(
            text, replace(other.text, sentence=blur), rng.permutation(len(text.tokens)), strength
        )
    else:
        text = replace(
            text,
            sentence=unit(text.sentence) + 0.3 * strength * unit(rng.standard_normal(len(text.sentence))),
        )
    footage = Footage(frames, np.zeros((0, 2)))
    return Example(footage, text, with_raw=example.with_raw, corrupted=True)
