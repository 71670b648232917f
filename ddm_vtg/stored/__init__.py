"""What earlier releases stored, and how it opens today. Nothing here serves what is made now."""

from .checkpoints import RETIRED, STAND_INS, OlderVerdict, stand_in, without_retired
from .indexes import OLDER_MODEL, completed, first_index
from .visits import upgraded_visit
