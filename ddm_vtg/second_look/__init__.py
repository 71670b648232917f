"""The second look: a model that reads pictures and text is shown the best frames, and asked."""

from .looks import SecondLook
from .verifier import DEFAULT_VERIFIER, Verifier
