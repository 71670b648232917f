"""Pieces of HTML. Whatever a visitor wrote is escaped here."""

import base64
import io
import json
import math
from collections.abc import Callable, Mapping, Sequence
from html import escape

import numpy as np
from PIL import Image

from ..export import chapters, format_time
from ..index import VideoIndex
from ..results import Answer, Moment, in_part, on_show
from ..speech import WHISPER, Transcript


def percent(share: float) -> str:
    """Never 0% or 100%: the model is not that sure of anything."""
    return f"{min(max(share, 0.01), 0.99):.0%}"


def chance(answer: Answer, moment: Moment) -> str:
    if answer.marked and moment.relevance >= 1:
        return "marked right"
    share = percent(moment.relevance)
    return f"{share} likely" if answer.calibrated else f"a rough score of {share}"


def span(start: float, end: float) -> str:
    return f"{format_time(start)}\N{EN DASH}{format_time(end)}"


def band(low: float, high: float) -> str:
    """Rounded outwards, so that it promises no more than it holds."""
    return span(math.floor(low), math.ceil(high))


def problem(text: str) -> str:
    return f'<p class="note problem" role="alert">{escape(text)}</p>'


def warning(text: str) -> str:
    return f'<p class="note warning">{escape(text)}</p>'


def partial_note(index: VideoIndex | Answer) -> str:
    if index.skimmed:
        return ""  # The answer's own warning says so.
    return (
        warning(f"Partial: only the first {format_time(index.duration)} has been read.")
        if index.partial
        else ""
    )


def hint(text: str) -> str:
    return f'<p class="hint">{escape(text)}</p>'


def working(text: str) -> str:
    return f'<p class="note working" role="status">{escape(text)}</p>'


def act(name: str, *values: object) -> str:
    """The attributes by which page.js sends the `values` to the page's action of that name."""
    return f'data-act="{name}" data-values="{escape(json.dumps(values))}"'


def chip(label: str, name: str, *values: object, pressed: bool | None = None) -> str:
    state = "" if pressed is None else f' aria-pressed="{str(pressed).lower()}"'
    return f'<button class="chip" {act(name, *values)}{state}>{escape(label)}</button>'


def chips(*parts: str) -> str:
    return f'<div class="chips">{"".join(parts)}</div>' if any(parts) else ""


def data_address(frame: np.ndarray) -> str:
    data = io.BytesIO()
    Image.fromarray(frame).save(data, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def image(frame: np.ndarray | None) -> str:
    return "" if frame is None else f'<img alt="" src="{data_address(frame)}">'


def still(frame: np.ndarray | None, label: str, time: float) -> str:
    return f'<div class="still">{image(frame)}</div>{hint(f"{label} at {int(time // 60)}:{time % 60:06.3f}")}'


def transcript_lines(said: Transcript) -> str:
    rows = (
        "<button "
        f'data-seek="{line.start}"><small>{format_time(line.start)}</small>{escape(line.text)}</button>'
        for line in said.lines
    )
    source = (
        "Transcribed by Whisper, which mishears some words." if said.source == WHISPER else "From subtitles."
    )
    return (
        f'{"".join(map(warning, said.warnings))}{hint(source)}<div class="lines">{"".join(rows)}</div>'
        if said.lines
        else hint("No speech was found.")
    )


def filmstrip(frames: Sequence[np.ndarray]) -> str:
    return f'<div class="filmstrip">{"".join(map(image, frames))}</div>'


def middle(moment: Moment) -> float:
    return round((moment.start + moment.end) / 2, 1)


def moment_list(
    answer: Answer,
    thumbnails: Mapping[float, np.ndarray] | None = None,
    beside: Callable[[Moment], str] = lambda _: "",
) -> str:
    """`thumbnails` are by each moment's `middle`. page.js makes the first button go to the next moment."""
    listed, frames = on_show(answer), thumbnails or {}
    rows = (
        f'<div class="row-of">{_moment(m, n, image(frames.get(middle(m))), answer)}{beside(m)}</div>'
        for n, m in enumerate(listed, 1)
    )
    step = '<button class="next" data-next>Next time</button>' * (len(answer.occurrences) > 1)
    return f'<div class="moments">{step}{"".join(rows)}</div>'


def _moment(moment: Moment, number: int, thumbnail: str, answer: Answer) -> str:
    found, line = answer.found, f"<q>{escape(moment.line)}</q>" if moment.line else ""
    sure = chance(answer, moment) if found else "Nearest guess"
    best = ' <i class="badge">best</i>' * (len(answer.occurrences) > 1 and moment == answer.moments[0])
    return (
        f'<button class="moment{"" if found else " guess"}" data-seek="{moment.start}">'
        f'<span class="thumb">{thumbnail}<span class="rank">{number}</span></span>'
        f"<span><b>{span(moment.start, moment.end)}</b> <span>{sure}</span>{best}{line}"
        f"<small>starts {band(*moment.start_band)}, ends {band(*moment.end_band)}</small></span></button>"
    )


def chapter_list(answers: Sequence[Answer]) -> str:
    """The chapters that a saved file holds, then the queries that were not found.

    Each warning stands once.
    """
    rows = [
        f'<button class="moment" data-seek="{start}"><span><b>{span(start, end)}</b> '
        f"<span>{escape(answer.query)}</span>"
        f"<small>{chance(answer, moment)}. {escape(answer.reply)}</small></span></button>"
        for start, end, answer, moment in chapters(answers)
    ]
    rows += [
        f'<button class="moment guess" data-seek="{answer.moments[0].start}"><span><b>Not found</b> '
        f"<span>{escape(answer.query)}</span><small>{escape(in_part(answer))}</small></span></button>"
        for answer in answers
        if not answer.found
    ]
    notes = [] if any(answer.found for answer in answers) else ["None was found, so there is no chapter."]
    for text in dict.fromkeys(text for answer in answers for text in answer.warnings):
        about = [f"“{answer.query}”" for answer in answers if text in answer.warnings]
        notes.append(text if len(about) == len(answers) else f"{text} ({', '.join(about)})")
    return f'<div class="moments">{"".join(rows)}</div>{"".join(map(warning, notes))}'


def stretches(spans: Sequence[tuple[float, float]], duration: float) -> str:
    """Where in the video a reel comes from. Each button moves the reel's player."""
    marks, buttons, clock = [], [], 0.0
    for start, end in spans:
        marks.append(f'<i style="left:{start / duration:.2%};width:{(end - start) / duration:.2%}"></i>')
        buttons.append(f'<button data-seek="{clock}">{span(start, end)}</button>')
        clock += end - start
    return (
        f'<div class="strip">{"".join(marks)}</div>'
        f'<p class="ends"><span>0:00</span><span>{format_time(duration)}</span></p>'
        f'<div class="stretches">{"".join(buttons)}</div>'
    )
