"""The card that says in words what was found, and how far to trust it."""

import re
from collections.abc import Collection
from html import escape

from ..export import format_time
from ..query import normalise, parts_of
from ..results import ABSENT, FOUND, SPEECH, WRITING, Answer, by_network, in_part
from ..writing import CANNOT_READ
from .cards import act, hint, how_often, percent, span, warning
from .moments import is_marked_right

HOW = {SPEECH: "said", WRITING: "written"}
NOWHERE = {SPEECH: "Not said in this video", WRITING: "Not written anywhere"}
LONGEST_HEADLINE = 64  # Characters. A longer reply goes under the headline.

# Both uncertainties are ranks: one ordinary answer in ten is above 0.9. The wordings go with the levels.
LEVELS = (0.35, 0.75, 0.9)
EDGES = ("clear", "fairly clear", "unclear", "very unclear")
FAMILIARITY = (
    "The model knows such footage and words well.",
    "The model has met such footage and words.",
    "The footage or the words are a little new to the model.",
    "The footage or the words are new to the model, so trust it less.",
)


def verdict(
    answer: Answer,
    quick: Answer | None = None,
    like: str = "",
    literal: bool | None = None,
    said_elsewhere: Collection[str] = (),
) -> str:
    """`quick` is the answer before the second look, and `like` the address of a photo that was asked with.

    `literal` says whether the sentence was taken whole, where the reader can change that.
    """
    headline, detail = _words(answer)
    if len(answer.reply) > LONGEST_HEADLINE:
        detail = f"{answer.reply} {detail}"
    elif answer.reply:
        headline = answer.reply
    lines = [
        f'<img class="like" alt="The picture that you asked with" src="{like}">' if like else "",
        f'<p class="asked">“{escape(answer.query)}”</p>',
        f"<h2>{escape(headline)}{_badge(answer)}</h2>",
        f"<p>{escape(detail)}</p>" if detail else "",
        _parts(answer),
        f'<p class="looked">{_change(quick, answer)}</p>' if quick and answer.verified else "",
        _doubts(answer),
        _reading(answer, literal),
    ]
    warnings = "".join(warning(text) for text in answer.warnings if text not in said_elsewhere)
    return f'<div class="verdict is-{answer.verdict}" role="status">{"".join(lines)}</div>{warnings}'


def _words(answer: Answer) -> tuple[str, str]:
    """The headline, and a sentence to go under it if it needs one."""
    best, count = answer.moments[0], len(answer.occurrences)
    if answer.found:
        when = how_often(count) if count > 1 else f"at {span(*best.span)}"
        if answer.verdict != FOUND:
            words = filter(None, ("Perhaps", HOW.get(best.source), when))
            return " ".join(words), "This is not certain, so check it yourself."
        detail = "You marked it as right." if is_marked_right(answer, best) else ""
        return f"{HOW.get(best.source, 'found').capitalize()} {when}", detail
    if some := in_part(answer):
        return "Only in part", f"There is {some}."
    if CANNOT_READ in answer.warnings:
        return "These words cannot be read", ""
    if answer.verdict == ABSENT:
        return NOWHERE.get(best.source, "Not in this video"), ""
    return "Not found so far" if answer.partial else "Not found, but it may be there", ""


def _badge(answer: Answer) -> str:
    if not answer.partial:
        return ""
    extent = "Rough" if answer.skimmed else f"First {format_time(answer.duration)} only"
    return f' <span class="badge">{extent}</span>'


def _doubts(answer: Answer) -> str:
    """The two uncertainties in plain words. Only the network has them."""
    if not by_network(answer):
        return ""
    fuzzy, strange = (
        sum(value >= floor for floor in LEVELS) for value in (answer.aleatoric, answer.epistemic)
    )
    subject = "Its" if len(answer.occurrences) <= 1 else "The best one's"
    if not answer.found:
        subject = "The nearest guess's"
    return (
        '<ul class="doubts">'
        f'<li class="aleatoric level-{fuzzy}">{subject} start and end are {EDGES[fuzzy]}.</li>'
        f'<li class="epistemic level-{strange}">{FAMILIARITY[strange]}</li></ul>'
    )


def doubt_figures(answer: Answer) -> str:
    """The two uncertainties as numbers, for those who ask."""
    if not by_network(answer):
        return ""
    return hint(
        f"From 0 to 1, the fuzziness of the edges (aleatoric uncertainty) is {answer.aleatoric:.2f}, "
        f"and the unfamiliarity (epistemic uncertainty) is {answer.epistemic:.2f}."
    )


def _reading(answer: Answer, literal: bool | None) -> str:
    """How the query was read, if that was not just as it was typed."""
    if literal:
        text, offer = "Taken word for word.", "Look for order, time and speech in it"
    elif answer.understood and answer.understood != normalise(answer.query):
        text, offer = f"Read as: {answer.understood}", "Take it word for word"
    else:
        return ""
    switch = "" if literal is None else f' <button class="link" {act("literal")}>{offer}</button>'
    return f'<p class="hint understood">{escape(text)}{switch}</p>'


def _parts(answer: Answer) -> str:
    if not answer.verified:
        return hint("Its parts were not checked one by one.") if answer.found and has_parts(answer) else ""
    if len(answer.parts) < 2:
        return ""
    marks = []
    for part in answer.parts:
        look, sign = ("there", "✓") if part.presence >= answer.threshold else ("missing", "✗")
        marks.append(f'<span class="{look}">{sign} {escape(part.text)}</span>')
    return f'<p class="parts">{"".join(marks)}</p>'


def has_parts(answer: Answer) -> bool:
    """Whether the second look would have several things to check."""
    described = (re.sub(r" \(.*", "", each) for each in re.split(r"(?:, [\w ]+)?: ", answer.understood))
    return by_network(answer) and any(len(parts_of(each)) > 1 for each in described)


def _change(quick: Answer, second: Answer) -> str:
    if quick.found != second.found:
        return (
            f"A closer look changed the verdict: at first it was {'found' if quick.found else 'not found'}."
        )
    before, after = ([span(*moment.span) for moment in each.occurrences] for each in (quick, second))
    changes = {
        "dropped": [x for x in before if x not in after],
        "added": [x for x in after if x not in before],
    }
    if said := " and ".join(f"{verb} {', '.join(spans)}" for verb, spans in changes.items() if spans):
        return f"A closer look {said}."
    if quick.verdict == second.verdict or percent(quick.presence) == percent(second.presence):
        return "A closer look agrees."
    return f"A closer look made it {'more' if second.presence > quick.presence else 'less'} likely."
