"""What people take away: lists of moments, timelines, cuts, and the spans of a reel."""

from .chapters import chapters, occurrences
from .cuts import joined, write_cut, write_reel
from .highlights import highlights, shortfall, summarise
from .lists import OUR_ENDING, check_suffix, moment_span, save_moments, subrip, write_text
from .times import format_time
