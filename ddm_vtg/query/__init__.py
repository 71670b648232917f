"""What a sentence asks for, as a plan."""

from .grammar import parse
from .parts import parts_of, plain_parts
from .plans import (
    Beside,
    Changed,
    During,
    Lasting,
    Leaf,
    Moving,
    Nth,
    Pair,
    Plan,
    Said,
    Seen,
    Without,
    Written,
    leaves,
    looks_to_the_end,
)
from .questions import GUESS, LENGTH, TIMES, WHEN, WHETHER, wanted
from .quoting import subject_of
from .spelling import mend, plain_english
from .verbs import BARE, COMES, EMPTY, GOES, POSTURE, PUT, TAKEN, THING
from .warnings import limit_warnings, query_warnings, symbol_warnings
from .wording import normalise
