"""The lab's charts."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from scipy import stats

from ..export import format_time
from ..results import Answer, by_network
from ..views.figures import BLUE, GRID, ORANGE, Spec, axis, key, pool, stack, text, time_axis, tint
from .probes import Step

MOST_ROWS = 24
SWEPT = {
    "presence": "<b>Relevance</b> of the best moment",
    "epistemic": "<b>Unfamiliar</b> (epistemic)",
    "aleatoric": "<b>Fuzzy edges</b> (aleatoric)",
}


def sweep_chart(steps: Sequence[Step]) -> go.Figure:
    traces: list[Spec] = []
    swept = SWEPT if by_network(steps[0].noisy_video) else {"presence": SWEPT["presence"]}
    for row, field in enumerate(swept, 1):  # The key has the first row.
        video = [getattr(step.noisy_video, field) for step in steps]
        words = [float(np.mean([getattr(answer, field) for answer in step.noisy_words])) for step in steps]
        for name, values, colour, dash in (("Video", video, BLUE, "solid"), ("Words", words, ORANGE, "dash")):
            line = {
                "x": [step.strength for step in steps],
                "y": values,
                "line": {"color": colour, "dash": dash},
            }
            hover = f"Noisy {name.lower()}: %{{y:.2f}}<extra></extra>"
            traces.append(
                line | {"name": name, "yaxis": axis(row), "mode": "lines+markers", "hovertemplate": hover}
            )
    unit = {
        "range": [-0.06, 1.06],
        "tickvals": [0, 1],
        "showticklabels": True,
        "showgrid": True,
        "gridcolor": GRID,
    }
    legend = f"{key(BLUE, '━', 'noise in the video')}   {key(ORANGE, '╍', 'noise in the words')}"
    rows = [(legend, 1, {}), *((title, 84, unit) for title in swept.values())]
    x = {"range": [-0.02, 1.02], "tickvals": [0, 0.25, 0.5, 0.75, 1]}
    return stack(traces, rows, x | {"ticktext": ["clean", "25%", "50%", "75%", "100%"]})


def attention_chart(
    pieces: Sequence[str], maps: np.ndarray, step: float, stretch: tuple[float, float]
) -> go.Figure:
    """`maps` is (blocks, tokens, clips of the stretch).

    A word's row is its tokens' mean, scaled to its peak.
    """
    start, end = stretch
    starts = [n for n, piece in enumerate(pieces) if n == 0 or piece.startswith(" ")]
    spans = list(zip(starts, [*starts[1:], len(pieces)], strict=True))[:MOST_ROWS]
    left_out = f": the first {MOST_ROWS} of {len(starts)} words" if len(starts) > MOST_ROWS else ""
    words = [text("".join(pieces[a:b]).strip(), 12) for a, b in spans]
    times, pooled = pool(np.stack([maps[:, a:b].mean(1) for a, b in spans], 1), step, end - start)
    scaled = pooled / np.maximum(pooled.max(-1, keepdims=True), 1e-12)
    look = {"type": "heatmap", "showscale": False, "zmin": 0, "zmax": 1, "ygap": 1, "hoverinfo": "skip"}
    look["colorscale"] = [[0, tint(BLUE, 0.04)], [1, tint(BLUE, 1)]]
    traces = [
        look | {"x": (times + start).tolist(), "z": z.round(2).tolist(), "yaxis": axis(n)}
        for n, z in enumerate(scaled)
    ]
    y = {"range": [len(words) - 0.5, -0.5], "tickvals": list(range(len(words))), "ticktext": words}
    rows = [
        (f"<b>Block {n + 1}</b>{left_out}", 16 * len(words), y | {"showticklabels": True})
        for n in range(len(maps))
    ]
    return stack(traces, rows, time_axis(start, end)).update_layout(margin={"l": 84})


def density_chart(answer: Answer) -> go.Figure:
    """The best moment's two boundaries, each on its own stretch of the clock, with its band shaded."""
    best = answer.moments[0]
    edges = (
        ("Start", best.start, best.start_belief, best.start_band),
        ("End", best.end, best.end_belief, best.end_band),
    )
    reach = max(1.6 * abs(limit - time) for _, time, _, band in edges for limit in band) or 1.0
    traces: list[Spec] = []
    rows = []
    for row, (name, time, belief, band) in enumerate(edges):
        if belief is not None:
            density = stats.t(belief.degrees, belief.centre, belief.scale).pdf
            shaded = {"fill": "tozeroy", "fillcolor": tint(ORANGE, 0.3), "line": {"width": 0}}
            for x, style in (
                (np.linspace(*band, 81), shaded),
                (np.linspace(time - reach, time + reach, 201), {"line": {"color": BLUE}}),
            ):
                curve = {"x": (x - time).tolist(), "y": density(x).tolist(), "yaxis": axis(row)}
                traces.append(curve | style | {"mode": "lines", "hoverinfo": "skip"})
            shape = f"scale {belief.scale:.2f} s, {belief.degrees:.1f} degrees of freedom"
        else:
            shape = "this model gives no density"
        rows.append((f"<b>{name}</b> at {format_time(time)}: {shape}", 90, {"rangemode": "tozero"}))
    return stack(
        traces, rows, {"range": [-reach, reach], "ticksuffix": " s", "tickformat": "+~f", "nticks": 7}
    )
