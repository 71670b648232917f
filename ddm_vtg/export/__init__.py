"""What people take away: lists of moments, and the spans of a reel."""

from .chapters import chapters, occurrences
from .highlights import highlights, shortfall, summarise
from .lists import check_suffix, format_time, moment_span, save_moments
