"""What is said in a video: its transcript, from subtitles or from Whisper, and the search of it."""

from .matching import READ, Match, near, quotations, topics
from .meanings import Meanings
from .spelling import letters, unaccented
from .subtitles import SUFFIXES as SUBTITLE_SUFFIXES
from .subtitles import WORDS, read_subtitles
from .track import Speech
from .transcript import WHISPER, Line, Transcript, Word
