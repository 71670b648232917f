"""The card that says what was found, and how far to trust it."""

import re
from collections.abc import Mapping
from html import escape

from ..export import format_time
from ..query import normalise, parts_of
from ..results import UNSURE, Answer, by_network, in_part
from ..writing import CANNOT_READ
from .cards import hint, percent, span, warning

# Both uncertainties are ranks: one ordinary answer in ten is above 0.9.
LEVELS = ((0.9, "High"), (0.75, "Raised"), (0.35, "Usual"), (0.0, "Low"))
HOW = {"speech": "Said", "writing": "Written"}
NOWHERE = {"speech": "Not said in this video", "writing": "Not written anywhere"}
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


def verdict(
    answer: Answer,
    move: str = "",
    quick: Answer | None = None,
    looking: str = "",
    like: str = "",
    literal: bool | None = None,
    time: float | None = None,
) -> str:
    """page.js moves the player to `time`, or the best moment, once for each `move`.

    `quick` is the answer before the second look, and `looking` a notice about one that is under way.
    `like` is the address of the photo that was asked with. `literal` says whether the sentence was taken
    whole, where the reader can change that.
    """
    best = answer.moments[0]
    if answer.found:
        title = f"{HOW.get(best.source, 'Found')} at {span(best.start, best.end)}"
        if answer.verdict == UNSURE:
            title = f"Unsure: perhaps at {span(best.start, best.end)}"
        share = percent(best.relevance)
        detail = (
            f"{share} likely to be what you asked for."
            if answer.calibrated
            else f"Its rough score is {share}."
        )
        if best.line:
            detail = f"<q>{escape(best.line)}</q> {detail}"
        if answer.marked and best.relevance >= 1:
            detail = "You marked it as right."
    else:
        title, detail = NOWHERE.get(best.source, "Not in this video"), "The nearest guesses are in grey."
        if answer.verdict == UNSURE:
            title = "Not found so far" if answer.partial else "Unsure: not found, but it may be there"
        if CANNOT_READ in answer.warnings:
            title = "These words cannot be read"
        if some := in_part(answer):
            title, detail = f"Only in part<small>: {escape(some)}</small>", "The nearest moment is on show."
    badges = [f"{len(answer.occurrences)} times"] * (len(answer.occurrences) > 1)
    badges += [
        "Partial: a skim" if answer.skimmed else f"Partial: first {format_time(answer.duration)}"
    ] * answer.partial
    title += "".join(f' <span class="badge">{badge}</span>' for badge in badges)
    seek = f' data-move="{move}" data-time="{best.start if time is None else time}"' if move else ""
    other = "Look for order, time and speech in it" if literal else "Take it word for word"
    offered = literal or (literal is not None and answer.understood != normalise(answer.query))
    switch = f'<button data-press="literal">{other}</button>' * offered
    read = f'<p class="hint understood">Read as: {escape(answer.understood)}{switch}</p>' * bool(
        answer.understood
    )
    changed = f'<p class="looked">{_change(quick, answer)}</p>' if quick and answer.verified else ""
    photo = f'<img class="like" alt="The picture that you asked with" src="{like}">' if like else ""
    replied = f'<p class="reply">{escape(answer.reply)}</p>' * bool(answer.reply)
    kind = "found" if answer.found else "part" if in_part(answer) else "absent"
    fuzzy = FUZZY if answer.found else FUZZY_GUESS
    gauges = _gauge("Fuzzy edges", "aleatoric", answer.aleatoric, fuzzy)
    gauges += _gauge("Unfamiliar", "epistemic", answer.epistemic, UNFAMILIAR)
    return (
        f'<div class="verdict {kind}" role="status"{seek}>{photo}'
        f'<p class="asked">“{escape(answer.query)}”</p>{replied}<h2>{title}</h2><p>{detail}</p>'
        f"{_parts(answer)}{changed}{read}</div>"
        f"{looking}{''.join(map(warning, answer.warnings))}"
    ) + f'<div class="gauges">{gauges}</div>' * by_network(answer)


def _parts(answer: Answer) -> str:
    if not answer.verified:
        return hint("Its parts were not checked one by one.") * (answer.found and has_parts(answer))
    marks = (
        f'<span class="{kind}" title="{part.presence:.2f}">{mark} {escape(part.text)}</span>'
        for part in answer.parts
        for kind, mark in [("there", "✓") if part.presence >= answer.threshold else ("missing", "✗")]
    )
    return f'<p class="parts">{"".join(marks)}</p>' * (len(answer.parts) > 1)


def has_parts(answer: Answer) -> bool:
    """Whether the second look would have several things to check."""
    described = (re.sub(r" \(.*", "", each) for each in re.split(r"(?:, [\w ]+)?: ", answer.understood))
    return by_network(answer) and any(len(parts_of(each)) > 1 for each in described)


def _change(quick: Answer, second: Answer) -> str:
    if quick.found != second.found:
        return (
            f"<b>A closer look changed the verdict:</b> at first it was {'' if quick.found else 'not '}found."
        )
    before, after = ({span(m.start, m.end): m for m in each.occurrences} for each in (quick, second))
    if before.keys() != after.keys():
        changes = {
            "dropped": [x for x in before if x not in after],
            "added": [x for x in after if x not in before],
        }
        said = " and ".join(f"{verb} {', '.join(spans)}" for verb, spans in changes.items() if spans)
        return f"<b>A closer look {said}.</b>"
    old, new = percent(quick.presence), percent(second.presence)
    if old == new or not second.found:
        return "<b>A closer look agrees.</b>"
    return f"<b>A closer look agrees.</b> The chance went from {old} to {new}."


def _gauge(title: str, term: str, value: float, lines: Mapping[str, str]) -> str:
    level = next(name for floor, name in LEVELS if value >= floor)
    return (
        f'<div class="gauge {term}"><p><b>{title}</b> <small>{term}</small><span>{level}</span></p>'
        f'<div class="bar" role="meter" aria-label="{title}" aria-valuenow="{value * 100:.0f}" '
        f'title="{value:.2f}"><i style="width:{max(value, 0.02):.0%}"></i></div><p>{lines[level]}</p></div>'
    )
