"""Whether a frame shows another thing of the kind that a sentence names: a dog, where it says "a cat".

A half-true sentence still matches well as a whole. This compares vectors and looks up no word, so it needs no
further pass of the text encoder.
"""

import numpy as np

from ..backbones import unit

SIBLINGS = "siblings."
"""What the names of these probes begin with. Each is (N, D): one word for each thing of a kind."""
NAMED = 0.1  # The cosine from which a sentence starts to name a thing. Part of the checkpoint format.


def sibling_contrasts(sentence: np.ndarray, probes: dict[str, np.ndarray]) -> np.ndarray | None:
    """(N, D) for `outdone`, or None if the probes have no siblings.

    Each row leads from the thing that the sentence names to another of its kind. It is as long as the
    sentence says the one more than the other, and so is 0 if the sentence names nothing of that kind.
    """
    contrasts = []
    for name, words in probes.items():
        if name.startswith(SIBLINGS):
            said = unit(words - words.mean(0)) @ sentence
            named = said.argmax()
            margins = np.maximum(said[named] - np.maximum(said, NAMED), 0)
            contrasts.append(margins[:, None] * (words - words[named]))
    return np.concatenate(contrasts) if contrasts else None


def outdone(contrasts: np.ndarray, look: np.ndarray) -> float:
    """How much more a frame or a cell shows another thing. It is 0 if the named one is the best seen."""
    return 100 * float((contrasts @ look).max())
