"""Answers as HTML and as Plotly charts, for the page and for the lab's report."""

from pathlib import Path

from .cards import (
    act,
    chance,
    chapter_list,
    chip,
    chips,
    filmstrip,
    hint,
    image,
    middle,
    moment_list,
    partial_note,
    problem,
    span,
    still,
    stretches,
    transcript_lines,
    warning,
    working,
)
from .figures import several, timeline
from .verdict import has_parts, verdict

STYLE_SHEET = Path(__file__).with_name("cards.css")
