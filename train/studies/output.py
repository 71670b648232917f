"""What a study hands back, and how it is written."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import plotly.graph_objects as go

from ddm_vtg.files import write_whole

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9")  # Okabe and Ito's palette.


@dataclass(frozen=True)
class Result:
    rows: Sequence[Mapping[str, str]]
    """A table: every row has the same keys."""
    note: str
    """How to read it."""
    figure: go.Figure | None = None

    def markdown(self) -> str:
        lines = [list(self.rows[0]), ["---"] * len(self.rows[0]), *(row.values() for row in self.rows)]
        table = "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)
        return f"{table}\n\n{self.note}\n"

    def write(self, folder: Path, name: str) -> None:
        """NAME.md, and NAME.html if there is a figure. The pages share one script and work offline."""
        write_whole(folder / f"{name}.md", self.markdown().encode())
        if self.figure is not None:
            self.figure.update_layout(template="plotly_white", colorway=COLOURS)
            self.figure.write_html(folder / f"{name}.html", include_plotlyjs="directory")


def plain(text: str) -> str:
    """For a chart, which would read tags in it."""
    return html.escape(text, quote=False)


def _cell(text: str) -> str:
    return "".join(f"\\{c}" if c in "\\|<[`*" else c for c in " ".join(text.split()))


def mean_of(values: Sequence[float], places: int = 1) -> str:
    """The mean over seeds, with their standard deviation if there are several."""
    mean = f"{np.mean(values):.{places}f}"
    return f"{mean} ± {np.std(values, ddof=1):.{places}f}" if len(values) > 1 else mean
