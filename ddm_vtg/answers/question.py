"""One video, and the evidence for each leaf that is asked of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..query import Changed, Leaf, Moving, Overview, Said, Seen, Written, limits_of, things_in
from ..senses import (
    Context,
    Sensed,
    sense_change,
    sense_motion,
    sense_overview,
    sense_picture,
    sense_speech,
    sense_writing,
)
from .chances import Crowd, weigh
from .everywhere import surest
from .evidence import Evidence, separate_times
from .looking import looked_closer
from .options import USUAL_THRESHOLD, Options

USUAL_VERDICTS = (0.2, 0.85)  # For a checkpoint that has none fitted.
SENSES: dict[type, Callable[[Context, Any], Sensed]] = {
    Seen: sense_picture,
    Changed: sense_change,
    Moving: sense_motion,
    Said: sense_speech,
    Written: sense_writing,
    Overview: sense_overview,
}


class Question:
    """It remembers what each sense gave, so that no reading asks for it again."""

    def __init__(self, context: Context, options: Options, crowd: Crowd | None = None) -> None:
        self.context, self.video, self.options = context, context.video, options
        self.crowd = crowd or Crowd(context.finder.signs(context.video).scenes, context.video.duration)
        self._sensed: dict[object, Sensed] = {}

    def sense(self, leaf: Leaf, context: Context | None = None) -> Sensed:
        context = context or self.context
        if (leaf, context.hidden) not in self._sensed:
            self._sensed[leaf, context.hidden] = SENSES[type(leaf)](context, leaf)
        return self._sensed[leaf, context.hidden]

    def weigh(self, sensed: Sensed) -> Evidence:
        return weigh(sensed, self.context.finder.checkpoint, self.video, self.options.level, self.crowd)

    def ask(self, leaf: Leaf, context: Context | None = None) -> Evidence:
        """With the second look, and from the speech and the writing too, if the options say so."""
        evidence = self.weigh(self.sense(leaf, context))
        if not isinstance(leaf, Seen | Changed | Moving):
            return evidence
        if self.options.verify:
            evidence = looked_closer(
                evidence, self.context, subject_of(leaf), may_rise=isinstance(leaf, Seen)
            )
        if isinstance(leaf, Seen) and not things_in(leaf.text):
            evidence = self._unbroken(evidence)
        return surest(_within_limits(evidence, leaf), leaf.text, self.ask, self.context, self.options)

    def finds(self, evidence: Evidence) -> bool:
        return evidence.presence >= self.options.threshold

    def is_sure_of(self, evidence: Evidence) -> bool:
        """Whether the evidence is enough for the verdict "found"."""
        _, found_from = self._verdict_limits()
        return self.finds(evidence) and evidence.presence >= found_from and not evidence.may_mislead

    def rules_out(self, evidence: Evidence) -> bool:
        """Whether the evidence is enough for the verdict "absent"."""
        absent_under, _ = self._verdict_limits()
        recording = self.video.recording
        is_all_read = not self.video.partial and (recording is None or recording.picture_tracks == 1)
        is_low = not self.finds(evidence) and evidence.presence < absent_under
        return is_low and is_all_read and not evidence.may_miss

    def _unbroken(self, evidence: Evidence) -> Evidence:
        """A thing that stays in view through a shot is one moment. An action may repeat, so it is left.

        Only pieces that touch are joined, so that no moment takes in a second in which it was not seen.
        """
        times = separate_times(evidence.occurrences(USUAL_THRESHOLD), self.video.known_shots, gap=0)
        return evidence.with_moments([*times, *evidence.guesses(USUAL_THRESHOLD)])

    def _verdict_limits(self) -> tuple[float, float]:
        calibration = self.context.finder.checkpoint.calibration
        return (calibration and calibration.verdicts) or USUAL_VERDICTS

    def without_looks(self) -> "Question":
        """It shares what has been sensed."""
        quick = Question(self.context, replace(self.options, verify=False), self.crowd)
        quick._sensed = self._sensed
        return quick


def _within_limits(evidence: Evidence, leaf: Leaf) -> Evidence:
    """What the picture cannot tell, such as a count or a sound, is named, and leaves the verdict unsure."""
    limits = limits_of(leaf)
    may_miss = evidence.may_miss or any(limit.may_miss for limit in limits)
    evidence = replace(evidence, may_miss=may_miss, may_mislead=bool(limits))
    return evidence.noted(*(limit.warning for limit in limits))


def subject_of(leaf: Leaf) -> str:
    """What one still frame must show for the leaf to be true. It is empty if nothing need be."""
    if isinstance(leaf, Changed):
        return leaf.needs[0]
    if isinstance(leaf, Moving):
        return leaf.who
    return leaf.text if isinstance(leaf, Seen) else ""
