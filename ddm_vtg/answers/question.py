"""One query put to one video: read it, ask the senses for each of its leaves, and combine their evidence."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..index import VideoIndex
from ..query import (
    GUESS,
    LENGTH,
    Beside,
    Changed,
    During,
    Lasting,
    Leaf,
    Moving,
    Plan,
    Said,
    Seen,
    Written,
    looks_to_the_end,
    mend,
    normalise,
    parse,
    symbol_warnings,
    wanted,
)
from ..senses import Asked, Evidence, Finder, Span, changed, guessed, heard, moving, seen_closely, written
from .combining import combine
from .everywhere import surest

SKIMMED = "This is from a skim of the whole video, which can miss a short moment."
UNFINISHED = "Only part of the video has been read, so its end, or the last time, may be still to come."
TAKEN_WHOLE = "Read as “{}”, it does not fit this video, so the sentence is taken whole, as a description."
SENSES: dict[type, Callable[[Asked, Any], Evidence]] = {
    Seen: lambda asked, leaf: seen_closely(asked, leaf.text),
    Said: heard,
    Written: written,
    Changed: changed,
    Moving: moving,
}


class Reading(NamedTuple):
    plan: Plan | None
    """None is the whole video."""
    whole: Seen
    slips: Sequence[str] = ()
    wanted: str = ""
    """The kind of reply, for a question."""


class Finding(NamedTuple):
    """All that `Judge.answer` takes."""

    evidence: Evidence
    video: VideoIndex
    query: str
    understood: str
    wanted: str


def reading_of(query: str, literal: bool, finder: Finder) -> Reading:
    if literal:
        return Reading(whole := Seen(normalise(query)), whole)
    normalise(query)  # It refuses a query that cannot be asked.
    mended, slips = mend(query, lambda text: finder.encode(normalise(text)).pieces)
    kind, about = wanted(mended)
    if not any(map(str.isalnum, about)):
        return Reading(None, Seen(normalise(mended)), slips, kind)
    plan = parse(about)
    return Reading(plan, Seen(normalise(about)), slips, kind or LENGTH * isinstance(plan, Lasting))


class Question:
    def __init__(self, asked: Asked) -> None:
        self.asked, self.video = asked, asked.video
        self._known: dict[object, Evidence] = {}

    def read(self, query: str, literal: bool = False) -> Reading:
        return reading_of(query, literal, self.asked.finder)

    def find(self, query: str, literal: bool = False) -> Finding:
        plan, whole, slips, kind = self.read(query, literal)
        evidence = combine(plan, self)
        doubtful = isinstance(plan, During | Beside) and plan.doubtful and not self.video.partial
        if doubtful and evidence.unmet and self.ask(whole).there:
            plan, evidence = whole, self.ask(whole).noted(TAKEN_WHOLE.format(plan))
        # The grammar takes a line of dialogue apart, and mends its names, so it is also tried as typed.
        if not literal and self.asked.everywhere and (plan != whole or slips or kind):
            typed = surest(replace(evidence, presence=0.0), self.asked, normalise(query))
            if typed.there and not (
                evidence.there and evidence.moments[0].confidence >= typed.moments[0].confidence
            ):
                plan, evidence, slips, kind = whole, typed, (), ""
        if kind == GUESS and evidence.there:
            evidence = guessed(self.asked, evidence, normalise(query))
        notes = [*symbol_warnings(query), UNFINISHED * (self.video.partial and looks_to_the_end(plan))]
        notes = [*symbol_warnings(query), SKIMMED] if self.video.skimmed else notes
        understood = (evidence.reading if isinstance(plan, Leaf) else "") or str(plan or "the whole video")
        evidence = replace(
            evidence, notes=tuple(filter(None, (*evidence.notes, *notes, self.asked.finder.note)))
        )
        return Finding(
            evidence, self.video, query, f"{understood} ({', '.join(slips)})" if slips else understood, kind
        )

    def ask(self, leaf: Leaf, within: Span | None = None, hidden: tuple[Span, ...] = ()) -> Evidence:
        if (key := (leaf, within, hidden)) not in self._known:
            asked = replace(self.asked, within=within or self.asked.within, hidden=hidden)
            evidence = SENSES[type(leaf)](asked, leaf)
            plain = isinstance(leaf, Seen | Changed | Moving) or (
                isinstance(leaf, Said) and leaf.speaker_seen
            )
            self._known[key] = surest(evidence, asked, leaf.text) if plain else evidence
        return self._known[key]
