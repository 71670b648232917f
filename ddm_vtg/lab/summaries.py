"""Lab results in words and tables."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np

from ..query import Moving, Said, Written
from ..results import ABSENT, FOUND, Answer, by_network
from ..views import cards
from .filters import BACKWARDS
from .probes import Word
from .runs import Run

NOTICEABLE = 0.05  # A smaller change in a figure from 0 to 1 is called no change.
NOTICEABLE_RATIO = 1.1  # The same for a standard deviation.
TELLING_RATIO = 1.5  # From here on, the headline names it.
MOST_NAMED = 3  # Occurrences. More are only counted.
TRACKS = {Said: "speech", Written: "writing", Moving: "motion"}
"""What is read from the video's file, which no filter changes."""
NO_FIGURE = "none"


def outcome(answer: Answer) -> str:
    if not answer.found:
        return "not found" if answer.verdict == ABSENT else "not found, but unsure"
    moments, how = answer.occurrences or answer.moments[:1], "found" if answer.verdict == FOUND else "perhaps"
    if len(moments) > MOST_NAMED:
        return f"{how} {len(moments)} times"
    return f"{how} at {_listed([cards.span(*moment.span) for moment in moments])}"


def _head_epistemic(answer: Answer) -> float:
    best, step = answer.moments[0], answer.clip_seconds
    first = min(int(best.start / step), len(answer.head_epistemic) - 1)
    return float(np.mean(answer.head_epistemic[first : max(round(best.end / step), first + 1)]))


def _of_network(figure: Callable[[Answer], str]) -> Callable[[Run], str]:
    return lambda run: figure(run.answer) if by_network(run.answer) else NO_FIGURE


MEASURES: dict[str, Callable[[Run], str]] = {
    "Verdict": lambda run: outcome(run.answer),
    "Best moment": lambda run: cards.chance(run.answer, run.answer.moments[0]),
    "Aleatoric": _of_network(lambda answer: f"{answer.aleatoric:.2f}"),
    "Epistemic, from the added signs": _of_network(lambda answer: f"{answer.epistemic:.2f}"),
    "Epistemic, the head's own (the paper's)": _of_network(lambda answer: f"{_head_epistemic(answer):.2f} s"),
}


def video_title(run: Run) -> str:
    return ", ".join(filter(None, (run.footage.title, run.setup.effect)))


def run_heading(name: str, run: Run) -> str:
    footage, details = run.footage, []
    if run.excerpt:
        details.append(f"Only {cards.span(*footage.stretch)} is used")
    if footage.credit:
        details.append(footage.credit)
    title = f"{video_title(run)} · {run.setup.model}"
    return (
        f'<div class="run"><h3><span class="letter">{name}</span> {escape(title)}</h3>'
        f"{cards.hint(' · '.join(details))}</div>"
    )


def unfiltered(run: Run, effect: str) -> str:
    """A sentence if this filter never reaches what the query asks about, or some of it. Otherwise nothing."""
    unreached = [leaf for leaf in run.leaves if type(leaf) in TRACKS]
    if effect == BACKWARDS:  # The motion track is turned round with the pictures.
        unreached = [leaf for leaf in unreached if not isinstance(leaf, Moving)]
    if not unreached:
        return (
            ""
            if run.leaves or effect == BACKWARDS
            else "The filter plays no part: the query names only a time or a shot."
        )
    tracks = _listed(list(dict.fromkeys(TRACKS[type(leaf)] for leaf in unreached)))
    sees_pictures = by_network(run.answer) or len(unreached) < len(run.leaves)
    if sees_pictures or any(isinstance(leaf, Moving) and leaf.who for leaf in unreached):
        return (
            f"The filter reaches only a part of this query: the {tracks} is read from the unfiltered video."
        )
    return f"The filter plays no part: the {tracks} is read from the unfiltered video."


def _idle_parts(a: Run, b: Run) -> list[str]:
    """Sentences on what differs between the runs, and yet cannot change the answer."""
    sentences = []
    if a.setup.effect != b.setup.effect:
        sentences += [unfiltered(run, run.setup.filter) for run in (a, b) if run.setup.effect]
    if a.setup.model != b.setup.model and not (by_network(a.answer) or by_network(b.answer)):
        sentences.append("The model plays no part in finding this: its network is not asked.")
    return list(dict.fromkeys(filter(None, sentences)))


def what_changed(a: Run, b: Run) -> str:
    fields = {"video": "video", "query": "query", "model": "model", "effect": "filter"}
    differ = [word for field, word in fields.items() if getattr(a.setup, field) != getattr(b.setup, field)]
    if not differ:
        return "A and B are the same run: change B's video, query, model or filter."
    before, after, idle = outcome(a.answer), outcome(b.answer), _idle_parts(a, b)
    change = f"the answer is still “{after}”" if before == after else f"“{before}” becomes “{after}”"
    sentences = [*idle, f"With the other {_listed(differ)}, {change}."]
    first, second = len(a.answer.occurrences), len(b.answer.occurrences)
    if first and second and first != second:
        sentences.append(f"A finds it {cards.how_often(first)}, and B {cards.how_often(second)}.")
    if moves := _listed(_moves(a.answer, b.answer)):
        sentences.append(f"{moves[0].upper()}{moves[1:]}.")
    elif not idle:
        sentences.append("The model is about as sure.")
    return " ".join(sentences)


def _moves(a: Answer, b: Answer) -> list[str]:
    """A clause for each figure that differs noticeably."""
    moves = []
    if abs(a.presence - b.presence) >= NOTICEABLE:
        moves.append(f"relevance {_move(a.presence, b.presence, cards.percent)}")
    if not (by_network(a) and by_network(b)):
        return moves
    for name, x, y in (("unfamiliarity", a.epistemic, b.epistemic), ("fuzziness", a.aleatoric, b.aleatoric)):
        if abs(x - y) >= NOTICEABLE:
            moves.append(f"{name} {_move(x, y, '{:.2f}'.format)}")
    x, y = _head_epistemic(a), _head_epistemic(b)
    if max(x, y) > TELLING_RATIO * min(x, y) and f"{x:.2f}" != f"{y:.2f}":
        moves.append(f"the head's own doubt {_move(x, y, '{:.2f} s'.format)}")
    return moves


def _move(before: float, after: float, written: Callable[[float], str], is_noticeable: bool = True) -> str:
    if written(before) == written(after):
        return f"stays at {written(after)}"
    verb = "rises" if after > before else "falls"
    return f"{verb if is_noticeable else 'hardly moves,'} from {written(before)} to {written(after)}"


def against_paper(claim: str, a: Run, b: Run) -> str:
    """In each case the paper expects more uncertainty in B. Only the head's value is the paper's own."""
    if not (by_network(a.answer) and by_network(b.answer)):
        return f"The paper says that {claim}. That cannot be judged here: the network did not answer both."
    x, y = _head_epistemic(a.answer), _head_epistemic(b.answer)
    differs, judged = max(x, y) > NOTICEABLE_RATIO * min(x, y), "Here it does not"
    if differs:
        judged = "Here it does" if y > x else "Here the opposite happens"
    before, after = a.answer.epistemic, b.answer.epistemic
    added = _move(before, after, "{:.2f}".format, abs(after - before) >= NOTICEABLE)
    said = (
        f"The paper says that {claim}. {judged}: the head's own doubt, which is the paper's measure, "
        f"{_move(x, y, '{:.2f} s'.format, differs)}. Unfamiliarity, which is not the paper's, {added}."
    )
    if missed := [name for name, run in zip("AB", (a, b), strict=True) if not run.answer.found]:
        said += (
            f" Nothing was found in {_listed(missed)}, so the figures there are those of the nearest guess."
        )
    return said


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
        f"<td>{word.weight:.2f}</td><td>{outcome(word.without)}</td></tr>"
        for word in weighed
    )
    head = '<tr><th>Word</th><th colspan="2">How much it mattered</th><th>Without it</th></tr>'
    return f'<table class="figures words">{head}{rows}</table>'


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
