"""What every way of combining needs: the video, and the relevance from which a moment is an occurrence."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...index import VideoIndex
from ...results import Moment
from ..evidence import SHORTEST, Evidence, at_most, exact, separate_times

FLASH = SHORTEST / 2  # Seconds. People do not count anything shorter as a shot, or as a moment.


@dataclass(frozen=True)
class Scope:
    video: VideoIndex
    threshold: float

    def shot_edges(self) -> list[float]:
        """When each shot begins, and then the video's end. A flash belongs to the shot beside it."""
        edges = [0.0]
        for time in self.video.known_shots:
            if min(time - edges[-1], self.video.duration - time) >= FLASH:
                edges.append(time)
        return [*edges, self.video.duration]

    def shots(self) -> Evidence:
        return Evidence(tuple(exact(*span) for span in itertools.pairwise(self.shot_edges())))

    def times(self, evidence: Evidence) -> list[Moment]:
        """Each time that it happens, in order."""
        return separate_times(evidence.occurrences(self.threshold), self.video.known_shots)

    def ordered(self, moments: Sequence[Moment], key: Callable[[Moment], float]) -> list[Moment]:
        """The occurrences by that key, and then the guesses.

        An answer ranks its moments by relevance, so each is made no likelier than the one before it.
        """
        evidence = Evidence().with_moments(moments)
        in_order = sorted(evidence.occurrences(self.threshold), key=key) + evidence.guesses(self.threshold)
        limits = itertools.accumulate((moment.relevance for moment in in_order), min)
        return list(map(at_most, in_order, limits))

    def joined(self, moments: Iterable[Moment], main: Evidence, *others: Evidence) -> Evidence:
        """These moments, with all that is known of the evidence that they come from. Its curve ends at them.

        No weights were fitted to joined answers, so they are not calibrated.
        """
        sources, evidence = (main, *others), main.with_moments(moments)
        inside = np.zeros(len(self.video.features))
        for moment in evidence.moments:
            inside[self.video.clips_in(moment.span)] = 1
        return replace(
            evidence,
            saliency=main.curve(self.video) * inside,
            doubts=next(filter(None, (each.doubts for each in sources)), None),
            notes=tuple(dict.fromkeys(note for each in sources for note in each.notes)),
            parts=tuple(dict.fromkeys(part for each in sources for part in each.parts)),
            calibrated=False,
            verified=any(each.verified for each in sources),
            may_miss=any(each.may_miss for each in sources),
            may_mislead=any(each.may_mislead for each in sources),
            reading="",
        )
