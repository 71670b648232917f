"""Answers as HTML and as Plotly charts, for the page and for the lab's report."""

from pathlib import Path

from .cards import (
    act,
    chance,
    chip,
    chips,
    counted,
    exact_time,
    filmstrip,
    hint,
    how_often,
    image,
    partial_note,
    problem,
    span,
    stretches,
    transcript_lines,
    warning,
    working,
)
from .figures import close_up, several, timeline
from .moments import chapter_list, edge_ranges, is_marked_right, moment_list
from .verdict import doubt_figures, has_parts, verdict

STYLE_SHEET = Path(__file__).with_name("cards.css")
