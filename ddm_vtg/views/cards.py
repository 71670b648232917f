"""Pieces of HTML. Whatever a visitor wrote is escaped here."""

import base64
import io
import json
from collections.abc import Sequence
from html import escape

import numpy as np
from PIL import Image, ImageDraw

from ..export import format_time
from ..index import VideoIndex
from ..results import Answer, Moment
from ..speech import WHISPER, Transcript
from ..video import Box

BOX_COLOUR = "#ffb000"


def percent(share: float) -> str:
    """Never 0% or 100%: the model is not that sure of anything."""
    return f"{min(max(share, 0.01), 0.99):.0%}"


def chance(answer: Answer, moment: Moment) -> str:
    """The moment's relevance. It is called likely only if its weights were fitted to examples."""
    if answer.marked and moment.relevance >= 1:
        return "marked right"
    share = percent(moment.relevance)
    return f"{share} likely" if answer.calibrated else f"rough score {share}"


def span(start: float, end: float) -> str:
    """One time, if both round to the same second."""
    first, last = format_time(start), format_time(end)
    return first if first == last else f"{first}\N{EN DASH}{last}"


def exact_time(seconds: float, places: int) -> str:
    """Such as 1:07.25, with so many decimal places."""
    minutes, rest = divmod(round(seconds, places), 60)
    return f"{minutes:.0f}:{rest:0{places + 3}.{places}f}"


def how_often(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def problem(text: str) -> str:
    return f'<p class="note problem" role="alert">{escape(text)}</p>'


def warning(text: str) -> str:
    return f'<p class="note warning">{escape(text)}</p>'


def partial_note(index: VideoIndex | Answer) -> str:
    """A rough answer has a warning of its own."""
    if not index.partial or index.skimmed:
        return ""
    return warning(f"Only the first {format_time(index.duration)} has been read so far.")


def hint(text: str) -> str:
    return f'<p class="hint">{escape(text)}</p>'


def working(text: str) -> str:
    return f'<p class="note working" role="status">{escape(text)}</p>'


def act(name: str, *values: object) -> str:
    """The attributes by which page.js sends the `values` to the page's action of that name."""
    return f'data-act="{name}" data-values="{escape(json.dumps(values))}"'


def chip(
    label: str, name: str, *values: object, pressed: bool | None = None, look: str = "", spoken: str = ""
) -> str:
    """A button for an action. `look` is a class of the style sheet, and `spoken` a fuller name."""
    attributes = act(name, *values)
    if pressed is not None:
        attributes += f' aria-pressed="{str(pressed).lower()}"'
    if spoken:
        attributes += f' aria-label="{escape(spoken)}" title="{escape(spoken)}"'
    return f'<button class="{f"chip {look}".strip()}" {attributes}>{escape(label)}</button>'


def chips(*parts: str) -> str:
    return f'<div class="chips">{"".join(parts)}</div>' if any(parts) else ""


def data_address(frame: np.ndarray) -> str:
    data = io.BytesIO()
    Image.fromarray(frame).save(data, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def image(frame: np.ndarray | None, box: Box | None = None) -> str:
    """With an outline round the `box`."""
    if frame is None:
        return ""
    if box is not None:
        picture = Image.fromarray(frame)
        corners = np.multiply(box, (picture.width - 1, picture.height - 1) * 2).round().tolist()
        ImageDraw.Draw(picture).rectangle(corners, outline=BOX_COLOUR, width=max(picture.height // 32, 2))
        frame = np.asarray(picture)
    return f'<img alt="" src="{data_address(frame)}">'


def transcript_lines(said: Transcript) -> str:
    if not said.lines:
        return hint("No speech was found.")
    rows = (
        "<button "
        f'data-seek="{line.start}"><small>{format_time(line.start)}</small>{escape(line.text)}</button>'
        for line in said.lines
    )
    source = "These lines come from subtitles."
    if said.source == WHISPER:
        source = "Whisper wrote these lines down, and it mishears some words."
    return f'{"".join(map(warning, said.warnings))}{hint(source)}<div class="lines">{"".join(rows)}</div>'


def filmstrip(frames: Sequence[np.ndarray]) -> str:
    return f'<div class="filmstrip">{"".join(map(image, frames))}</div>'


def stretches(spans: Sequence[tuple[float, float]], duration: float) -> str:
    """Where in the video a reel comes from. Each button moves the reel's player."""
    marks, buttons, clock = [], [], 0.0
    for start, end in spans:
        marks.append(f'<i style="left:{start / duration:.2%};width:{(end - start) / duration:.2%}"></i>')
        buttons.append(f'<button class="chip" data-seek="{clock}">{span(start, end)}</button>')
        clock += end - start
    return (
        f'<div class="strip">{"".join(marks)}</div>'
        f'<p class="ends"><span>0:00</span><span>{format_time(duration)}</span></p>'
        f'<div class="stretches">{"".join(buttons)}</div>'
    )
