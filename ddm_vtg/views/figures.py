"""The timelines. page.js reads their x axis, which is in seconds, to seek and to draw the playhead."""

import html
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..export import format_time
from ..results import FOUND, Answer, by_network, on_show
from ..spans import Span
from ..speech import Line
from .cards import chance, data_address, span

# Okabe and Ito's hues, which colour-blind people can tell apart. Lines differ in their dashes as well.
BLUE, ORANGE, PINK, GREEN, GREY = "#1f83c4", "#e69f00", "#cc79a7", "#009e73", "#8a929e"
GRID = "rgba(138,146,158,0.22)"
MOST_POINTS = 1000  # About one a pixel, however long the video.
LANES = 3
MOST_NUMBERED = 24
TICK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
UNIT_AXIS = {"range": [-0.03, 1.05], "zeroline": True, "zerolinecolor": GRID}

Spec = dict[str, Any]
Row = tuple[str, int, Spec]
"""A title, a height in pixels, and a y axis."""


def text(words: str, length: int = 48) -> str:
    """A visitor's words, safe in Plotly's small dialect of HTML, its templates and its TeX."""
    shown = words if len(words) <= length else words[: length - 1] + "…"
    return html.escape(shown, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def time_axis(start: float, end: float) -> Spec:
    step = next((s for s in TICK_STEPS if (end - start) / s <= 6.5), TICK_STEPS[-1])
    ticks = [n * step for n in range(math.ceil(start / step), math.floor(end / step) + 1)]
    return {"range": [start, end], "tickvals": ticks, "ticktext": [format_time(t) for t in ticks]}


def stack(traces: list[Spec], rows: Sequence[Row], x: Spec, **layout: Any) -> go.Figure:
    """Rows over one x axis. Row n's traces use `axis(n)`."""
    gaps, foot = [28 if title else 2 for title, _, _ in rows], 28
    total = sum(gaps) + sum(height for _, height, _ in rows)
    top, titles = float(total), []
    for n, (title, height, y) in enumerate(rows):
        top -= gaps[n]
        quiet = {"fixedrange": True, "showticklabels": False, "showgrid": False, "zeroline": False}
        layout[f"yaxis{axis(n)[1:]}"] = quiet | y | {"domain": [(top - height) / total, top / total]}
        place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        titles.append({"text": title, "x": 0, "y": top / total, "showarrow": False, "yshift": 2} | place)
        top -= height
    frame = {
        "template": "none",
        "height": total + foot,
        "margin": {"l": 22, "r": 22, "t": 0, "b": foot},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "IBM Plex Sans, system-ui, sans-serif", "size": 12, "color": GREY},
        "xaxis": {"fixedrange": True, "gridcolor": GRID, "zeroline": False, "anchor": axis(len(rows) - 1)}
        | x,
        "annotations": titles,
        "showlegend": False,
        "dragmode": False,
        "hovermode": "x",
        "hoverlabel": {"bgcolor": "#1e293b", "bordercolor": "#1e293b", "font": {"color": "white"}},
    }
    return go.Figure(traces, frame | layout)


def axis(row: int) -> str:
    return f"y{row + 1}" if row else "y"


def key(colour: str, mark: str, label: str) -> str:
    return f'<span style="color:{colour}"><b>{mark}</b></span> {label}'


def timeline(answer: Answer, shown: Span | None = None, lanes: int = 1, doubts: bool = False) -> go.Figure:
    """The moments with their bands, over the saliency curve, and if asked for, both uncertainties.

    The stretch that is `shown`, and `lanes`, put several timelines on one scale.
    """
    start, end = shown or (0, answer.duration)
    colour, lanes = BLUE if answer.found else GREY, max(lanes, lanes_needed(answer))
    area = {"fill": "tozeroy", "fillcolor": tint(colour, 0.16)}
    traces = [*_moments(answer, colour, 0), _curve(answer, answer.saliency, "Match", 1, colour) | area]
    bands = key(_band_colour(answer), "⊢⊣", f"{answer.level:.0%} range of each edge")
    rows = [(f"{key(colour, '━', 'match to your words')}   {bands}", 24 * lanes, _lane_axis(lanes))]
    rows.append(("", 56, UNIT_AXIS))
    if doubts:
        _add_doubts(answer, traces, rows)
    return stack(traces, rows, time_axis(start, end), shapes=_unread(answer, end), meta=_starts([answer]))


def close_up(answer: Answer, end: float, strip: Sequence[np.ndarray], lines: Sequence[Line]) -> go.Figure:
    """What the timeline leaves out: a `strip` of frames with the cuts, both uncertainties, and the speech."""
    width, place = end / max(len(strip), 1), {"xref": "x", "yref": axis(0), "y": 1, "sizey": 1}
    look = place | {"sizex": width, "sizing": "fill", "layer": "below"}
    images = [look | {"source": data_address(frame), "x": n * width} for n, frame in enumerate(strip)]
    traces = [_cuts(answer.shots, 0)]
    rows: list[Row] = [(f"<b>Shots</b>  {key(ORANGE, '┃', 'a cut')}", 44, {"range": [-0.15, 1.15]})]
    _add_doubts(answer, traces, rows)
    if lines:
        traces += _bars([(line.start, line.end, text(line.text, 80)) for line in lines], GREEN, len(rows))
        rows.append(("<b>Speech</b>", 14, _lane_axis(1)))
    return stack(traces, rows, time_axis(0, end), images=images)


def _add_doubts(answer: Answer, traces: list[Spec], rows: list[Row]) -> None:
    """Only the network has them."""
    if by_network(answer):
        traces.append(_curve(answer, answer.aleatoric_curve, "Fuzzy edges", len(rows), ORANGE))
        traces.append(_curve(answer, answer.epistemic_curve, "Unfamiliar", len(rows), PINK, "dot"))
        title = f"<b>Doubt</b>  {key(ORANGE, '━', 'fuzzy edges')}  {key(PINK, '•••', 'unfamiliar')}"
        rows.append((title, 52, UNIT_AXIS))


def _bars(spans: Sequence[tuple[float, float, str]], colour: str, row: int) -> list[Spec]:
    """Each with its text, which shows under the pointer."""
    x = [edge for start, end, _ in spans for edge in (start, end, None)]
    shared = {
        "yaxis": axis(row),
        "mode": "lines",
        "line": {"color": colour, "width": 12},
        "hoverinfo": "skip",
    }
    middles = {"x": [(start + end) / 2 for start, end, _ in spans], "y": [0] * len(spans), "mode": "markers"}
    hover = {
        "hoverinfo": "text",
        "hovertext": [words for *_, words in spans],
        "marker": {"color": colour, "size": 3},
    }
    return [shared | {"x": x, "y": [0] * len(x), "name": "bars"}, shared | middles | hover]


def _cuts(shots: Sequence[float], row: int) -> Spec:
    x, y = [at for time in shots for at in (time, time, None)], [-0.15, 1.15, None] * len(shots)
    line = {"color": ORANGE, "width": 2 if len(shots) < 100 else 0.5}
    return {
        "x": x or [None],
        "y": y or [None],
        "yaxis": axis(row),
        "name": "cuts",
        "mode": "lines",
        "line": line,
        "hoverinfo": "skip",
    }


def several(answers: Sequence[Answer], duration: float | None = None) -> go.Figure:
    """One row a query: its moments over its saliency."""
    end = max(duration or 0, answers[0].duration)
    traces: list[Spec] = []
    rows = []
    for n, answer in enumerate(answers):
        colour = BLUE if answer.found else GREY
        spans = _moments(answer, colour, 2 * n, most_lanes=1)
        area = {"fill": "tozeroy", "fillcolor": tint(colour, 0.16)}
        traces += [*spans, _curve(answer, answer.saliency, "Match", 2 * n + 1, colour) | area]
        title = f"<b>{text(answer.query, 42)}</b>"
        if answer.verdict != FOUND:
            title += "  unsure" if answer.found else "  not found"
        rows += [(title, 24, _lane_axis(1)), ("", 30, {"range": [0, 1.05]})]
    return stack(traces, rows, time_axis(0, end), shapes=_unread(answers[0], end), meta=_starts(answers))


def pool(values: np.ndarray, clip_seconds: float, duration: float) -> tuple[np.ndarray, np.ndarray]:
    """Times, and at most MOST_POINTS values along the last axis. Maxima, so that a short peak survives."""
    clips = values.shape[-1]
    size = math.ceil(clips / MOST_POINTS)
    starts = np.arange(0, clips, size)
    times = (starts * clip_seconds + np.minimum((starts + size) * clip_seconds, duration)) / 2
    return times, np.maximum.reduceat(values, starts, axis=-1)


def _curve(
    answer: Answer,
    values: Sequence[float],
    name: str,
    row: int,
    colour: str,
    dash: str = "solid",
) -> Spec:
    times, pooled = pool(np.asarray(values), answer.clip_seconds, answer.duration)
    x = [0, *times.round(2).tolist(), answer.duration]
    return {
        "x": x,
        "y": np.pad(pooled, 1, mode="edge").round(3).tolist(),
        "text": [format_time(t) for t in x],
        "name": name,
        "yaxis": axis(row),
        "mode": "lines",
        "line": {"color": colour, "width": 2 if len(x) < 300 else 1, "dash": dash},
        "hovertemplate": f"%{{text}}  {name}: %{{y:.2f}}<extra></extra>",
    }


def lanes_needed(answer: Answer) -> int:
    return max(_lanes(answer, LANES)) + 1


def _lanes(answer: Answer, most: int) -> list[int]:
    """A moment whose bands reach into an earlier one's goes in a lower lane."""
    listed, reached, lanes = on_show(answer), [-math.inf] * most, {}
    for m in sorted(listed, key=lambda m: m.start):
        lanes[m] = next((lane for lane in range(most) if reached[lane] <= m.start_band[0]), most - 1)
        reached[lanes[m]] = m.end_band[1]
    return [lanes[m] for m in listed]


def _band_colour(answer: Answer) -> str:
    return ORANGE if answer.found else GREY


def _moments(answer: Answer, colour: str, row: int, most_lanes: int = LANES) -> list[Spec]:
    """Bands, bars, whiskers and numbers, each as one trace however many moments there are."""
    listed, lanes = on_show(answer), _lanes(answer, most_lanes)
    shared = {"yaxis": axis(row), "hoverinfo": "skip", "mode": "lines"}
    bands = [(*band, y) for m, y in zip(listed, lanes, strict=True) for band in (m.start_band, m.end_band)]
    bars = [(m.start, m.end, y) for m, y in zip(listed, lanes, strict=True)]
    whiskers = {
        "x": [x for low, high, _ in bands for x in (low, high, None)],
        "y": [each for *_, y in bands for each in (y, y, None)],
        "mode": "lines+markers",
        "line": {"color": _band_colour(answer), "width": 2},
        "marker": {"symbol": "line-ns-open", "size": 9, "line": {"width": 2}},
        "cliponaxis": False,
    }
    numbered = len(listed) <= MOST_NUMBERED
    numbers = {
        "x": [(m.start + m.end) / 2 for m in listed],
        "y": lanes,
        "mode": "markers+text" if numbered else "markers",
        "text": [str(n + 1) for n in range(len(listed))],
        "textfont": {"color": "white", "size": 11},
        "marker": {"color": colour, "size": 16 if numbered else 4},
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [f"{span(m.start, m.end)}, {chance(answer, m)}" for m in listed],
    }
    boxes = _boxes("band", bands, 0.46, tint(colour, 0.2)), _boxes("moment", bars, 0.3, tint(colour, 1.0))
    return [shared | trace for trace in (*boxes, *[whiskers] * numbered, numbers)]


def _boxes(name: str, boxes: Sequence[tuple[float, float, int]], half: float, colour: str) -> Spec:
    x = [each for left, right, _ in boxes for each in (left, right, right, left, None)]
    y = [each for *_, y in boxes for each in (y - half, y - half, y + half, y + half, None)]
    return {"name": name, "x": x, "y": y, "fill": "toself", "fillcolor": colour, "line": {"width": 0}}


def _lane_axis(lanes: int) -> Spec:
    return {"range": [lanes - 0.5, -0.5]}


def _unread(answer: Answer, end: float) -> list[Spec]:
    if not answer.partial or end <= answer.duration:
        return []
    label = {"text": "not read yet", "font": {"color": GREY}}
    area = {"type": "rect", "x0": answer.duration, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
    return [area | {"fillcolor": tint(GREY, 0.12), "line": {"width": 0}, "label": label, "layer": "below"}]


def _starts(answers: Sequence[Answer]) -> Spec:
    """page.js snaps a click to a moment that is too narrow to hit."""
    return {"spans": [[m.start, m.end] for answer in answers for m in on_show(answer)]}
