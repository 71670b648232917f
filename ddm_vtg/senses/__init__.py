"""Each sense turns one leaf of a plan into `Evidence`: by the network, by what is said, by a likeness."""

from .asked import Asked, Senses
from .evidence import EVEN, Doubts, Evidence, Span, exact, nothing
from .finder import Finder
from .likeness import Photo, like, open_photo
from .network import evidence_of, guessed, looks_at, seen
from .spoken import heard
