"""The page's pieces of HTML. Whatever a visitor wrote is escaped here."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image

from ddm_vtg.export import chapters, format_time
from ddm_vtg.index import VideoIndex
from ddm_vtg.results import Answer, Moment

WEAK_MATCH = 0.85  # Of presence, which is a score and not a chance.
# Both uncertainties are ranks: one ordinary answer in ten is above 0.9.
LEVELS = ((0.9, "High"), (0.75, "Raised"), (0.35, "Usual"), (0.0, "Low"))
FUZZY = {
    "Low": "The moment starts and ends cleanly.",
    "Usual": "Its start and end are as clear as most.",
    "Raised": "Its start or its end is unclear.",
    "High": "It fades in or out, so the times are rough.",
}
FUZZY_GUESS = dict.fromkeys(FUZZY, "How unclear the first guess's edges are.")
UNFAMILIAR = {
    "Low": "The model knows such footage and words well.",
    "Usual": "As familiar to the model as most.",
    "Raised": "The footage or the words are a little new to the model.",
    "High": "The footage or the words are new to the model: trust it less.",
}


def percent(share: float) -> str:
    """Never 0% or 100%: the model is not that sure of anything."""
    return f"{min(max(share, 0.01), 0.99):.0%}"


def span(start: float, end: float) -> str:
    return f"{format_time(start)}\N{EN DASH}{format_time(end)}"


def band(low: float, high: float) -> str:
    """Rounded outwards, so that it promises no more than it holds."""
    return span(math.floor(low), math.ceil(high))


def problem(text: str) -> str:
    return f'<p class="note problem" role="alert">{escape(text)}</p>'


def warning(text: str) -> str:
    return f'<p class="note warning">{escape(text)}</p>'


def partial(index: VideoIndex | Answer) -> str:
    return (
        warning(f"Partial: only the first {format_time(index.duration)} has been read.")
        if index.partial
        else ""
    )


def hint(text: str) -> str:
    return f'<p class="hint">{escape(text)}</p>'


def working(text: str) -> str:
    return f'<p class="note working" role="status">{escape(text)}</p>'


def revealed(content: str, stamp: float | None, block: str = "nearest") -> str:
    """page.js scrolls it into view, once for each request's `stamp`. `block` is as for `scrollIntoView`."""
    return (
        f'<div data-reveal="{stamp}" data-block="{block}">{content}</div>' if stamp and content else content
    )


def address(path: Path) -> str:
    return "gradio_api/file=" + quote(path.as_posix())


def player(path: Path | None, placeholder: str = "Your video plays here") -> str:
    if path is None:
        return f'<div class="screen empty">{escape(placeholder)}</div>'
    return f'<video class="screen" src="{address(path)}" controls playsinline preload="auto"></video>'


def download(path: Path, label: str, follow: float | None = None) -> str:
    """A link. page.js follows it once for each request's stamp that is given as `follow`."""
    token = f' data-follow="{follow}"' if follow else ""
    return f'<a class="save" href="{address(path)}" download="{escape(path.name)}"{token}>{escape(label)}</a>'


def picture(frame: np.ndarray | None) -> str:
    if frame is None:
        return ""
    data = io.BytesIO()
    Image.fromarray(frame).save(data, "JPEG", quality=80)
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}">'


def filmstrip(frames: Sequence[np.ndarray]) -> str:
    return f'<div class="filmstrip">{"".join(map(picture, frames))}</div>'


def verdict(answer: Answer, cue: str = "") -> str:
    """The answer in words. page.js moves the player to the best moment once for each `cue`."""
    best = answer.moments[0]
    if answer.found:
        title = f"Found at {span(best.start, best.end)}"
        match = "A weak match, which may be a look-alike" if answer.presence < WEAK_MATCH else "A good match"
        detail = f"{match}. {percent(best.confidence)} likely that these are the right times."
    else:
        title = "Not found so far" if answer.partial else "Not in this video"
        detail = (
            f"Its presence score is {answer.presence:.2f}, and it takes {answer.threshold:.2f} to count as "
            "found. The nearest guesses are in grey."
        )
    badge = (
        f'<span class="badge">Partial: first {format_time(answer.duration)}</span>' if answer.partial else ""
    )
    seek = f' data-cue="{cue}" data-time="{best.start}"' if cue else ""
    warnings, fuzzy = "".join(map(warning, answer.warnings)), FUZZY if answer.found else FUZZY_GUESS
    return (
        f'<div class="verdict {"found" if answer.found else "absent"}" role="status"{seek}>'
        f'<p class="asked">“{escape(answer.query)}”</p><h2>{title}{badge}</h2><p>{detail}</p></div>'
        f'{warnings}<div class="gauges">{_gauge("Fuzzy edges", "aleatoric", answer.aleatoric, fuzzy)}'
        f"{_gauge('Unfamiliar', 'epistemic', answer.epistemic, UNFAMILIAR)}</div>"
    )


def _gauge(title: str, term: str, value: float, lines: Mapping[str, str]) -> str:
    level = next(name for floor, name in LEVELS if value >= floor)
    return (
        f'<div class="gauge {term}"><p><b>{title}</b> <small>{term}</small><span>{level}</span></p>'
        f'<div class="bar" role="meter" aria-label="{title}" aria-valuenow="{value * 100:.0f}" '
        f'title="{value:.2f}"><i style="width:{max(value, 0.02):.0%}"></i></div><p>{lines[level]}</p></div>'
    )


def moments(answer: Answer, thumbnails: Sequence[np.ndarray | None] = ()) -> str:
    rows = (
        _moment(moment, f"{n + 1}", picture(thumbnails[n] if thumbnails else None), answer.found)
        for n, moment in enumerate(answer.moments)
    )
    return f'<div class="moments">{"".join(rows)}</div>'


def _moment(moment: Moment, rank: str, thumbnail: str, found: bool) -> str:
    chance = f"{percent(moment.confidence)} likely right" if found else "Nearest guess"
    return (
        f'<button class="moment{"" if found else " guess"}" data-seek="{moment.start}">'
        f'<span class="thumb">{thumbnail}<span class="rank">{rank}</span></span>'
        f"<span><b>{span(moment.start, moment.end)}</b> <span>{chance}</span>"
        f"<small>starts {band(*moment.start_band)}, ends {band(*moment.end_band)}</small></span></button>"
    )


def chapter_list(answers: Sequence[Answer]) -> str:
    """The chapters that a saved file holds, then the queries that were not found.

    Each warning stands once.
    """
    rows = [
        f'<button class="moment" data-seek="{start}"><span><b>{span(start, end)}</b> '
        f"<span>{escape(answer.query)}</span><small>{percent(moment.confidence)} likely "
        "right</small></span></button>"
        for start, end, answer, moment in chapters(answers)
    ]
    rows += [
        f'<button class="moment guess" data-seek="{answer.moments[0].start}"><span><b>Not found</b> '
        f"<span>{escape(answer.query)}</span></span></button>"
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
