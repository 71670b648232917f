"""Lab results in words and tables."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np

from ..results import Answer
from ..views import cards
from .probes import Word
from .runs import Run

NOTICEABLE = 0.05  # A smaller change in a figure from 0 to 1 is called no change.
NOTICEABLE_RATIO = 1.1  # The same for a standard deviation.
TELLING_RATIO = 1.5  # From here on, the headline names it.


def _outcome(answer: Answer) -> str:
    best = answer.moments[0]
    return f"found at {cards.span(best.start, best.end)}" if answer.found else "not found"


def _head_epistemic(answer: Answer) -> float:
    best, step = answer.moments[0], answer.clip_seconds
    first = min(int(best.start / step), len(answer.head_epistemic) - 1)
    return float(np.mean(answer.head_epistemic[first : max(round(best.end / step), first + 1)]))


MEASURES: dict[str, Callable[[Run], str]] = {
    "Verdict": lambda run: _outcome(run.answer),
    "Presence": lambda run: f"{run.answer.presence:.2f}",
    "Aleatoric": lambda run: f"{run.answer.aleatoric:.2f}",
    "Epistemic, from the added signs": lambda run: f"{run.answer.epistemic:.2f}",
    "Epistemic, the head's own (the paper's)": lambda run: f"{_head_epistemic(run.answer):.2f} s",
}


def video_title(run: Run) -> str:
    return ", ".join(filter(None, (run.footage.title, run.setup.effect)))


def run_heading(name: str, run: Run) -> str:
    footage, details = run.footage, []
    if run.excerpt:
        stretch = cards.span(*footage.stretch)
        details.append(f"only {stretch} is used")
    if footage.credit:
        details.append(footage.credit)
    title = f"{video_title(run)} · {run.setup.model}"
    return (
        f'<div class="run"><h3><span class="letter">{name}</span> {escape(title)}</h3>'
        f"{cards.hint(' · '.join(details))}</div>"
    )


def what_changed(a: Run, b: Run) -> str:
    fields = {"video": "video", "query": "query", "model": "model", "effect": "filter"}
    differ = [word for field, word in fields.items() if getattr(a.setup, field) != getattr(b.setup, field)]
    if not differ:
        return "A and B are the same run: change B's video, query, model or filter."
    before, after = _outcome(a.answer), _outcome(b.answer)
    outcome = f"the moment is still {after}" if before == after else f"“{before}” becomes “{after}”"
    measures = {"presence": "presence", "epistemic": "unfamiliarity", "aleatoric": "fuzziness"}
    moves = [
        f"{word} {'rises' if y > x else 'falls'} from {x:.2f} to {y:.2f}"
        for field, word in measures.items()
        for x, y in [(getattr(a.answer, field), getattr(b.answer, field))]
        if abs(y - x) >= NOTICEABLE
    ]
    x, y = _head_epistemic(a.answer), _head_epistemic(b.answer)
    if max(x, y) > TELLING_RATIO * min(x, y):
        moves.append(f"the head's own doubt {'rises' if y > x else 'falls'} from {x:.2f} s to {y:.2f} s")
    return f"With the other {_listed(differ)}, {outcome}; {_listed(moves) or 'the model is about as sure'}."


def against_paper(claim: str, a: Run, b: Run) -> str:
    """Each case is set up so that the paper expects more uncertainty in B.

    Only the head's value is its own.
    """
    x, y = _head_epistemic(a.answer), _head_epistemic(b.answer)
    if max(x, y) <= NOTICEABLE_RATIO * min(x, y):
        verdict, move = "Here it does not", "hardly moves"
    else:
        verdict, move = ("Here it does", "rises") if y > x else ("Here the opposite happens", "falls")
    before, after = a.answer.epistemic, b.answer.epistemic
    added = "hardly moves" if abs(after - before) < NOTICEABLE else "rises" if after > before else "falls"
    return (
        f"The paper says that {claim}. {verdict}: the paper's own quantity, the evidential head's epistemic "
        f"uncertainty, {move}, from {x:.2f} s to {y:.2f} s. The “Unfamiliar” gauge, which comes from "
        f"signs that are not the paper's, {added}, from {before:.2f} to {after:.2f}."
    )


def finding_card(runs: Sequence[Run], claim: str, stand_in: str) -> str:
    paper = f"<p>{escape(against_paper(claim, *runs))}</p>" if claim else ""
    warning = cards.warning(stand_in) if stand_in else ""
    return f'<div class="finding"><p><b>{escape(what_changed(*runs))}</b></p>{paper}</div>{warning}'


def figure_table(runs: Sequence[Run]) -> str:
    rows = "".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{measure(run)}</td>' for run in runs)}</tr>"
        for name, measure in MEASURES.items()
    )
    return f'<table class="figures"><tr><th></th><th>A</th><th>B</th></tr>{rows}</table>'


def word_table(weighed: Sequence[Word]) -> str:
    rows = "".join(
        f"<tr><th>{escape(word.text)}</th>"
        f'<td><div class="bar"><i style="width:{word.weight:.0%}"></i></div></td>'
        f"<td>{word.weight:.2f}</td><td>{_outcome(word.without)}</td></tr>"
        for word in weighed
    )
    head = '<tr><th>Word</th><th colspan="2">How much it mattered</th><th>Without it</th></tr>'
    return f'<table class="figures words">{head}{rows}</table>'


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
