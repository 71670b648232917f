"""The lines of the table: for each kind of search, what is measured, and on which of its trials."""

from typing import NamedTuple

from ddm_vtg.results import ABSENT, FOUND

from . import figures
from .figures import Measure


class Line(NamedTuple):
    title: str
    measure: Measure
    groups: tuple[str, ...] = ()
    """Empty takes every trial of the kind."""


VERDICTS = (
    Line('"Found" is right, %', figures.verdict_right(FOUND)),
    Line('"Absent" is right, %', figures.verdict_right(ABSENT)),
    Line('"Unsure", %', figures.unsure),
    Line("Calibration error of relevance", figures.relevance_error),
)
TOLD_APART = Line("True told from absent, AUROC", figures.told_apart)
BANDS = (Line("90% bands hold, %", figures.band_cover), Line("Their median width, s", figures.band_width))
RECALLS = (Line("R1@0.5", figures.recall_at_one(0.5)), Line("R1@0.7", figures.recall_at_one(0.7)))
LONG = (
    Line("F1 by second", figures.f1_by_second),
    Line("True queries found, %", figures.found, ("shown",)),
    Line("Absent things that suit it: found, %", figures.found, ("suiting",)),
    Line('The same, with the verdict "found", %', figures.surely_found, ("suiting",)),
    TOLD_APART,
    *BANDS,
    *VERDICTS,
)


def _folder(size: str) -> tuple[Line, ...]:
    return (
        Line(f"{size}: the first hit is right, %", figures.first_hit, (size,)),
        Line(f"{size}: mean average precision", figures.average_precision, (size,)),
        Line(f"{size}: true videos found, %", figures.true_videos_found, (size,)),
        Line(f"{size}: false videos for each of those", figures.false_for_each_true, (size,)),
        Line(f"{size}: found where no video has it, %", figures.found, (f"{size}, absent",)),
    )


def _rejected(*groups: str) -> tuple[Line, ...]:
    return tuple(Line(f"Rejected: {group}, %", figures.rejected, (group,)) for group in groups)


def _worded(group: str) -> tuple[Line, ...]:
    return (
        Line(f"{group.capitalize()}: right, %", figures.answered_rightly, (group,)),
        Line(f"{group.capitalize()}: wrong, and not unsure, %", figures.surely_wrong, (group,)),
    )


def _sensed(*groups: str) -> tuple[Line, ...]:
    """For a sense other than the picture's."""
    measures = {
        "found in place, %": figures.found_in_place,
        "absent ones rejected, %": figures.absent_rejected,
    }
    lines = [Line(f"{x.capitalize()}: {name}", measures[name], (x,)) for x in groups for name in measures]
    return (*lines, Line("F1 by second", figures.f1_by_second), TOLD_APART, *BANDS, *VERDICTS)


LINES: dict[str, tuple[Line, ...]] = {
    "slide shows": (
        Line("Large things found, %", figures.found, ("large",)),
        Line("Small things found, %", figures.found, ("small",)),
        Line("Absent things found, %", figures.found, ("absent",)),
        TOLD_APART,
        Line("The box's middle is on the thing, %", figures.box_on_thing),
        *VERDICTS,
    ),
    "things in clips": LONG,
    "people's sentences": (
        *(Line(f"{x}: AUROC", figures.told_apart, (x,)) for x in ("rated", "e-SNLI-VE", "swapped verbs")),
        *VERDICTS,
    ),
    "folders": (*_folder("50 videos"), *_folder("500 videos"), *VERDICTS),
    "long takes": LONG,
    "real footage": LONG,
    "misleading": (
        *_rejected("blank", "caption", "night", "look-alike"),
        *(
            Line(f"Found: {x}, %", figures.found, (x,))
            for x in ("blank, shown", "caption, shown", "night, shown")
        ),
        *VERDICTS,
    ),
    "clips": (
        *RECALLS,
        Line("True queries found, %", figures.found, ("shown",)),
        *_rejected("other video", "far topic", "cut out", "plausible", "twin"),
        TOLD_APART,
        *BANDS,
        *VERDICTS,
    ),
    "reels": (
        *RECALLS,
        Line("True queries found, %", figures.found, ("shown",)),
        *_rejected("other reel"),
        TOLD_APART,
        *BANDS,
        *VERDICTS,
    ),
    "wording": (*_worded("written blind"), *_worded("as typed"), *_worded("as asked")),
    "order": (
        *(line for x in ("order", "time", "before and after", "absence") for line in _worded(x)),
        Line("How many times: right, %", figures.counted_rightly, ("count",)),
        Line("How long: right to a quarter, %", figures.length_right, ("length",)),
    ),
    "events": _sensed(
        *("staged arrivals", "staged postures", "staged takings", "arrivals in clips", "changes in clips"),
        *("timed postures", "in the dark", "fixed cameras"),
    ),
    "motion": _sensed(
        *("staged camera", "staged, fixed camera", "staged, moving camera", "timed walks"),
        *("fixed cameras", "fixed cameras, unnamed", "edited clips", "edited clips, unnamed"),
    ),
    "speech": _sensed("sentences", "a few words", "topics", "real speech"),
    "writing": _sensed("titles", "typed bare"),
    "photos": _sensed("a cropped frame", "a large thing", "a small thing", "in another place"),
    "marks": _sensed(
        *("a name, same clip", "a name, fixed camera", "a name, another place"),
        *("words, unmarked", "words, one right", "words, one wrong"),
    ),
}
