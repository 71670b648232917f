"""From a query to an answer: ask the senses for its plan's leaves, combine their evidence, and judge it."""

from .aiming import aim_of
from .combining import only, trimmed
from .everywhere import AT_HAND, Among, Offer, check_everywhere, offers
from .examples import Marked, Spans
from .judging import Judge, check_options
from .marking import Marking
from .marks import Mark, Marks, MarkStep
from .question import Question, reading_of
from .ranking import rank_videos, ranked
from .suggesting import suggestions
