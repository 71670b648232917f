"""Whether a frame shows another thing of the kind that a sentence names: a dog, where it says "a cat".

A half-true sentence still matches well as a whole. This compares vectors and looks up no word, so it needs no
further pass of the text encoder.
"""

import numpy as np

from ..backbones import unit

SIBLINGS = "siblings."
"""What the names of these probes begin with. Each is (N, D): one word for each thing of a kind."""
NAMED = 0.1  # The cosine from which a sentence starts to name a thing. Part of the checkpoint format.


def sibling_cues(sentence: np.ndarray, frame: np.ndarray, probes: dict[str, np.ndarray]) -> dict[str, float]:
    kinds = [words for name, words in probes.items() if name.startswith(SIBLINGS)]
    return {"sibling": 100 * max(_outdone(sentence, frame, words) for words in kinds)} if kinds else {}


def _outdone(sentence: np.ndarray, frame: np.ndarray, words: np.ndarray) -> float:
    """How much more the sentence says one thing than another, times how much more the frame shows the other.

    It is 0 if the thing is the best seen of its kind, or if the sentence names nothing of this kind.
    """
    said, seen = unit(words - words.mean(0)) @ sentence, words @ frame
    named = said.argmax()
    return float((np.maximum(said[named] - np.maximum(said, NAMED), 0) * (seen - seen[named])).max())
