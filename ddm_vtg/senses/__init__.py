"""Each sense turns one leaf of a plan into `Evidence`: by the network, by what is said, by a likeness."""

from .asked import Asked, Senses
from .evidence import EVEN, Doubts, Evidence, Span, exact, nothing
from .finder import Finder
from .likeness import Photo, like, open_photo
from .network import clips_to_show, evidence_of, seen
from .spoken import heard
