"""Marked spans as examples: how far each clip of any video looks like one."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from ..arguments import listed, span_of
from ..backbones import unit
from ..checkpoint import Checkpoint
from ..errors import DDMError
from ..export import format_time
from ..index import VideoIndex
from ..senses import Span, particular

Spans = Sequence[Span] | Mapping[VideoIndex, Sequence[Span]]

# These likenesses are cosines of `particular` rows, chosen with `python benchmarks/many.py DATA --split val`.
ALIKE, SLOPE = 0.37, 20.0  # Where a clip is as likely as not to show what a right example does.
TWIN = 0.6  # The same for a wrong one, which says less of its neighbours.
FIXED_VIEW = 0.9  # The plain cosine of most frames with their median, before a camera that stays put.
MOST_ROWS = 24  # Of one span.


@dataclass(frozen=True)
class Marked:
    """One video's spans, in order and apart. On a partial index, only as far as it has been read."""

    video: VideoIndex
    right: tuple[Span, ...] = ()
    wrong: tuple[Span, ...] = ()

    @classmethod
    def each(cls, right: Spans, wrong: Spans, own: VideoIndex | None) -> list["Marked"]:
        """From a caller's arguments. A plain list is of the `own` video."""
        given = {"right": _by_video("right", right, own), "wrong": _by_video("wrong", wrong, own)}
        every = [
            cls(video, *(_checked(name, spans.get(video, ()), video) for name, spans in given.items()))
            for video in dict.fromkeys((*given["right"], *given["wrong"]))
        ]
        for each in every:
            for start, end in each.right:
                if overlapping(each.wrong, start, end):
                    raise DDMError(
                        f"Part of {format_time(start)}-{format_time(end)} is marked both right and wrong."
                    )
        return [each for each in every if each.right or each.wrong]


def _by_video(name: str, spans: Spans, own: VideoIndex | None) -> Mapping[VideoIndex, Sequence[Span]]:
    if isinstance(spans, Mapping):
        if all(isinstance(video, VideoIndex) for video in spans):
            return spans
    elif not (spans := listed(name, spans)) or own is not None:
        return {own: spans} if own else {}
    raise DDMError(f"{name} must say which video each span is of, as in {{index: [(15, 19)]}}.")


def _checked(name: str, spans: Sequence[Span], video: VideoIndex) -> tuple[Span, ...]:
    ordered = sorted(span_of(f"A {name} span", span) for span in listed(name, spans))
    if ordered and ordered[-1][0] >= video.duration and not video.partial:
        raise DDMError(
            f"A {name} span starts at {ordered[-1][0]:g} s, and the video lasts only {video.duration:.1f} s."
        )
    apart: list[Span] = []
    for start, end in ((start, min(end, video.duration)) for start, end in ordered if start < video.duration):
        apart[-1:] = (
            [(apart[-1][0], max(end, apart[-1][1]))]
            if apart and start < apart[-1][1]
            else [*apart[-1:], (start, end)]
        )
    return tuple(apart)


def overlapping(spans: Sequence[Span], start: float, end: float) -> Sequence[Span]:
    """Those of `spans`, which are in order and apart, that share some time with `start` to `end`."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    return spans[first : bisect_left(spans, end, key=lambda span: span[0])]


def clips_of(span: Span, video: VideoIndex) -> slice:
    """Those whose frame is in the span, or else the nearest."""
    first = min(round(span[0] / video.clip_seconds), len(video.features) - 1)
    return slice(first, max(min(round(span[1] / video.clip_seconds), len(video.features)), first + 1))


class Pull(NamedTuple):
    """(L,) each, from 0 to 1."""

    up: np.ndarray
    down: np.ndarray


class Examples:
    def __init__(self, model: Checkpoint, marked: Sequence[Marked]) -> None:
        self.model = model
        own = [each for each in marked if each.video.backbone == model.backbone]
        self.right = self._rows([_sampled(x.video, span) for x in own for span in x.right])
        self.wrong = self._rows([_sampled(x.video, span) for x in own for span in x.wrong])
        self.usual = self._rows([_background(x) for x in own])

    def _rows(self, parts: list[np.ndarray]) -> np.ndarray:
        return particular(self.model, np.vstack([np.empty((0, self.model.network.config.video_dim)), *parts]))

    def pull(self, video: VideoIndex) -> Pull:
        """A clip that is nearer to an example of the other kind, or to an empty view, goes with that."""
        rows = particular(self.model, video.features)
        right, wrong, usual = ((rows @ x.T).max(1, initial=-1) for x in (self.right, self.wrong, self.usual))
        up = expit(SLOPE * np.minimum(right - ALIKE, 2 * (right - np.maximum(wrong, usual))))
        down = expit(SLOPE * np.minimum(wrong - TWIN, 2 * (wrong - np.maximum(right, usual))))
        return Pull(median_filter(up, 3, mode="nearest"), down)


def _sampled(video: VideoIndex, span: Span) -> np.ndarray:
    """A frame at an edge may belong to what comes next, so a long span does without those."""
    rows = unit(video.features[clips_of(span, video)])
    rows = rows[1:-1] if len(rows) > 5 else rows
    return np.vstack([rows[:: -(-len(rows) // MOST_ROWS)], rows.mean(0)])


def _background(marked: Marked) -> np.ndarray:
    """(0 or 1, D). Before a fixed camera every frame is like an example, and only what is added counts."""
    rest = np.ones(len(marked.video.features), bool)
    for span in (*marked.right, *marked.wrong):
        rest[clips_of(span, marked.video)] = False
    rows = unit(marked.video.features[rest])
    if 2 * len(rows) < len(rest):
        return rows[:0]
    usual = unit(np.median(rows, 0, keepdims=True))
    return usual if np.median(rows @ usual[0]) >= FIXED_VIEW else rows[:0]
