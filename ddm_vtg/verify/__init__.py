"""The second look: a model that reads pictures and text is shown the best frames, and asked."""

from .looks import Look, Looker, clips_to_show
from .verifier import DEFAULT_VERIFIER, Verifier
