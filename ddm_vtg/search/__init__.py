"""From a query and an index to an answer: by the picture, by what is said, by a likeness, across videos."""

from .finder import Finder
from .likeness import Picture, find_like, open_picture
from .question import Question, Senses
from .ranking import rank_videos, ranked
from .verdicts import judged
