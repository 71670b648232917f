"""Lists of moments. Each moment has one percentage: its relevance."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from html import escape

import numpy as np

from ..export import chapters
from ..results import ABSENT, UNSURE, Answer, Moment, in_part, on_show
from .cards import act, chance, image, span, warning


def is_marked_right(answer: Answer, moment: Moment) -> bool:
    return answer.marked and moment.relevance >= 1


def edge_ranges(moment: Moment) -> str:
    """Its two bands in words. They are rounded outwards, so that they promise no more than they hold."""
    starts, ends = (
        span(math.floor(low), math.ceil(high)) for low, high in (moment.start_band, moment.end_band)
    )
    return f"Starts {starts}, ends {ends}"


def moment_list(
    answer: Answer,
    chosen: Moment,
    thumbnails: Mapping[float, np.ndarray],
    beside: Callable[[Moment], str],
    under_chosen: str,
) -> str:
    """`thumbnails` are by each moment's peak. `beside` gives a moment's buttons."""
    cards = []
    for number, moment in enumerate(on_show(answer), 1):
        is_chosen = moment == chosen
        button = _button(answer, moment, number, image(thumbnails.get(moment.peak), moment.box), is_chosen)
        cards.append(f'<li class="card">{button}{beside(moment)}{under_chosen if is_chosen else ""}</li>')
    return f'<ol class="cards">{"".join(cards)}</ol>'


def _button(answer: Answer, moment: Moment, number: int, thumbnail: str, is_chosen: bool) -> str:
    look, sure = "moment", chance(answer, moment)
    if not answer.found:
        look, sure = "moment guess", f"Nearest guess, {sure}"
    line = f"<q>{escape(moment.line)}</q>" if moment.line else ""
    return (
        f'<button class="{look}" data-seek="{moment.start}" data-end="{moment.end}" '
        f'aria-current="{str(is_chosen).lower()}" {act("choose", *moment.span)}>'
        f'<span class="thumb">{thumbnail}<span class="rank">{number}</span></span>'
        f"<span><b>{span(*moment.span)}</b><small>{sure}</small>{line}</span></button>"
    )


def chapter_list(
    answers: Sequence[Answer],
    beside: Callable[[Answer, Moment], str] = lambda *_: "",
    said_elsewhere: Collection[str] = (),
) -> str:
    """The chapters that a saved file holds, and then the queries that were not found."""
    cards = []
    for start, end, answer, moment in chapters(answers):
        doubt = ' <i class="badge">unsure</i>' if answer.verdict == UNSURE else ""
        about = ". ".join(filter(None, (chance(answer, moment), answer.reply)))
        cards.append(
            f'<li class="card"><button class="moment" data-seek="{start}"><span><b>{span(start, end)}</b> '
            f"{escape(answer.query)}{doubt}<small>{escape(about)}</small></span></button>"
            f"{beside(answer, moment)}</li>"
        )
    for answer in (each for each in answers if not each.found):
        about = in_part(answer) or ("" if answer.verdict == ABSENT else "It may be there all the same.")
        cards.append(
            f'<li class="card"><button class="moment guess" data-seek="{answer.moments[0].start}">'
            f"<span><b>Not found</b> {escape(answer.query)}<small>{escape(about)}</small></span>"
            "</button></li>"
        )
    notes = "".join(map(warning, _notes(answers, said_elsewhere)))
    return f'<ol class="cards">{"".join(cards)}</ol>{notes}'


def _notes(answers: Sequence[Answer], said_elsewhere: Collection[str]) -> list[str]:
    """Each warning stands once, with the queries that it is about unless it is about them all."""
    notes = [] if any(answer.found for answer in answers) else ["None was found, so there is no chapter."]
    for text in dict.fromkeys(text for answer in answers for text in answer.warnings):
        about = [f"“{answer.query}”" for answer in answers if text in answer.warnings]
        if text not in said_elsewhere:
            notes.append(text if len(about) == len(answers) else f"{text} ({', '.join(about)})")
    return notes
