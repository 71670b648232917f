"""Search many videos: shortlist them by a scan, and rank their moments."""

from .ranking import rank_videos, ranked
from .shortlist import directions_of
