"""Three charts of whether the uncertainty means what it says."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from ddm_vtg.uncertainty import Calibration

from ..studies.output import COLOURS, plain
from ..studies.stats import risk_by_coverage
from . import metrics
from .cases import Case

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
FEWEST_IN_A_BIN = 5
AXES = (
    ("Confidence claimed", "Share of spans right"),
    ("Share answered, surest first", "Share of those wrong"),
    ("Level asked for", "Share of boundaries held"),
)


def uncertainty_figure(files: Mapping[str, Sequence[Case]], calibration: Calibration | None) -> go.Figure:
    figure = make_subplots(
        1, 3, horizontal_spacing=0.1, subplot_titles=("Reliability", "Risk against coverage", "Bands")
    )
    for column in (1, 3):
        figure.add_scatter(
            x=[0, 1],
            y=[0, 1],
            mode="lines",
            line={"color": "#bbb", "dash": "dot"},
            showlegend=False,
            row=1,
            col=column,
        )
    for number, (name, cases) in enumerate(files.items()):
        claimed, right = metrics.chances(metrics.ask(cases, calibration))
        if not len(claimed):
            continue
        bins = metrics.reliability(claimed, right)
        bins = bins[bins[:, 2] >= FEWEST_IN_A_BIN]
        answered = np.arange(1, len(right) + 1)
        risk = risk_by_coverage(~right, -claimed)
        held = [
            metrics.bands(metrics.ask(cases, calibration, level)).get("cover", np.nan) for level in LEVELS
        ]
        curves = ((bins[:, 0], bins[:, 1]), (answered / len(right), risk), (LEVELS, np.array(held) / 100))
        for column, (x, y) in enumerate(curves, 1):
            figure.add_scatter(
                x=x,
                y=y,
                name=plain(name),
                legendgroup=str(number),
                showlegend=column == 1,
                mode="lines" if column == 2 else "lines+markers",
                line_color=COLOURS[number % len(COLOURS)],
                row=1,
                col=column,
            )
    for column, (across, up) in enumerate(AXES, 1):
        low = 0.45 if column == 3 else 0
        figure.update_xaxes(title=across, range=[low, 1], tickformat=".0%", row=1, col=column)
        figure.update_yaxes(
            title=up, range=[low, None if column == 2 else 1], tickformat=".0%", row=1, col=column
        )
    return figure.update_layout(
        template="simple_white",
        height=400,
        margin={"t": 40, "r": 30},
        legend={"orientation": "h", "y": -0.25},
    )
