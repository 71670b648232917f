"""What a sentence asks for, as a plan."""

from .grammar import parse
from .plans import Beside, During, Leaf, Nth, Plan, Said, Seen, Without, leaves, looks_to_the_end
from .spelling import mend, plain_english
from .warnings import limit_warnings, query_warnings, symbol_warnings
from .wording import normalise
