"""What is said in a video: its transcript, from subtitles or from Whisper, and the search of it."""

from .matching import Match, quotations, topics
from .meanings import Meanings
from .subtitles import SUFFIXES as SUBTITLE_SUFFIXES
from .subtitles import read_subtitles
from .track import Speech
from .transcript import WHISPER, Line, Transcript, Word
