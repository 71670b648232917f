"""From a query to an answer: ask the senses for its plan's leaves, combine their evidence, and judge it."""

from .combining import only, trimmed
from .judging import Judge, check_options
from .question import Question
from .ranking import rank_videos, ranked
