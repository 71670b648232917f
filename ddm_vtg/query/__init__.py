"""What a sentence asks for: it is read into a plan, whose parts are asked and then combined."""

from .combining import Asker, answer_plan, shifted
from .grammar import asks_for_speech, parse
from .plans import Plan, Said, Seen, looks_to_the_end, parts_of
from .spelling import mend, plain_english
from .warnings import limit_warnings, query_warnings, symbol_warnings
from .wording import normalise
