"""Each sense turns one leaf of a plan into `Evidence`: by the network, by speech, by writing and so on."""

from .asked import Asked, Senses
from .changes import changed
from .closer import seen_closely
from .evidence import EVEN, Doubts, Evidence, Span, exact, nothing
from .finder import Finder
from .likeness import Photo, like, open_photo, particular
from .moving import moving
from .network import evidence_of, guessed, looks_at, seen
from .spoken import heard, in_speech
from .written import in_writing, written
