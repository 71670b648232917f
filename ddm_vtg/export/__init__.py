"""What people take away: lists of moments, timelines, cuts, pieces, and the spans of a reel."""

from .chapters import chapters, occurrences, one_line
from .cuts import joined, write_cut
from .highlights import highlights, shortfall, summarise
from .lists import OUR_ENDING, check_suffix, moment_span, save_moments, subrip, write_text
from .picks import PIECE_SUFFIXES, Pick, check_start, recording_of, save_piece, save_stretches
from .piece import Stretch
from .times import format_time
