"""What a sentence may be asking for: its readings, each of which is a plan."""

from .events import BARE, COMES, EMPTY, GOES, POSTURE, PUT, TAKEN, THING
from .plans import (
    Beside,
    Changed,
    During,
    Lasting,
    Leaf,
    Moving,
    Nth,
    Overview,
    Pair,
    Plan,
    Said,
    Seen,
    Without,
    Written,
    leaves,
    looks_to_the_end,
    seconds_as_words,
)
from .questions import GUESS, LENGTH, TIMES, WHEN, WHETHER, wanted
from .quoting import topic_of
from .reading import Query, read, read_literally, refers_back
from .rules import Reading, Role
from .spelling import COMMON, plain_english
from .times import Dates
from .warnings import encoder_warnings, limits_of
from .wording import normalise
from .words import parts_of, things_in, uses
