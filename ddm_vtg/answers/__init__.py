"""From a query to an answer: ask the senses, weigh what they detect, combine that, and decide."""

from .chances import ROUGH_WEIGHTS, Crowd, look_cues, part_cues, weigh
from .deciding import answer_of, decide, read_query
from .everywhere import Offer, offers
from .evidence import Evidence, trimmed
from .looking import looks_at
from .many import directions_of, rank_videos, ranked
from .marking import Marked, Marking, Spans
from .marks import Mark, Marks, MarkStep
from .options import AT_HAND, Among, Options
from .question import Question
from .suggesting import suggestions
