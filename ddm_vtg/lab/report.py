"""A lab finding as one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeAlias

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ..views import STYLE_SHEET, cards, figures, verdict
from . import summaries
from .runs import Run

FORMAT_VERSION = 1
POLICY = "default-src 'none'; img-src data: blob:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
STYLE = """
:root { --body-text-color: #1e293b; --body-text-color-subdued: #64748b; --border-color-primary: #e2e8f0;
        --background-fill-secondary: #f8fafc; }
body { font: 14px/1.5 system-ui, sans-serif; color: var(--body-text-color); max-width: 1100px;
       margin: 2rem auto; padding: 0 1rem; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(320px, 1fr));
        gap: 2rem; margin: 1.5rem 0; }
.pair > * { min-width: 0; }
"""

Part: TypeAlias = str | go.Figure
"""HTML or a chart."""


@dataclass(frozen=True)
class Finding:
    runs: list[Run]
    claim: str = ""
    stand_in: str = ""

    def timelines(self) -> list[go.Figure]:
        """On one scale."""
        longest = max(run.footage.stretch[1] - run.footage.stretch[0] for run in self.runs)
        lanes = max(figures.lanes_needed(run.answer) for run in self.runs)
        starts = [run.footage.stretch[0] for run in self.runs]
        return [
            figures.timeline(run.answer, (x, x + longest), lanes, doubts=True)
            for run, x in zip(self.runs, starts, strict=True)
        ]

    def html(self, sections: Mapping[str, Sequence[Part]]) -> str:
        """`sections` is what else was tried on these runs, by heading."""
        columns = "".join(
            f"<div>{summaries.run_heading(name, run)}{cards.filmstrip(run.stills())}{_html(timeline)}"
            f"{verdict(run.answer)}</div>"
            for name, run, timeline in zip("AB", self.runs, self.timelines(), strict=True)
        )
        tried = "".join(
            f"<h2>{escape(title)}</h2>{''.join(map(_html, parts))}" for title, parts in sections.items()
        )
        style = STYLE + STYLE_SHEET.read_text("utf-8")
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8"><title>A DDM-VTG lab finding</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<meta name="ddm-vtg-report-version" content="{FORMAT_VERSION}">'
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
            f"<style>{style}</style><script>{get_plotlyjs()}</script><body><h1>A DDM-VTG lab finding</h1>"
            f'{summaries.finding_card(self.runs, self.claim, self.stand_in)}<div class="pair">{columns}</div>'
            f"{summaries.figure_table(self.runs)}{tried}</body></html>"
        )


def _html(part: Part) -> str:
    if isinstance(part, str):
        return part
    return part.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
