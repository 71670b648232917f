"""Choose a few seconds of a video: the best for a query, or, with no query, those that best cover it."""

import math

import numpy as np

from ..arguments import instance, number
from ..backbones import unit
from ..errors import DDMError
from ..index import VideoIndex
from ..results import Answer
from .chapters import occurrences

Span = tuple[float, float]

MATCHING = 0.5  # Of saliency, which is a clip's chance of being in a moment.
SHORTEST_STRETCH = 2.0  # Seconds. Anything shorter plays as a flicker.
MOST_STRETCHES = 40  # A longer summary has longer stretches, not more of them.
MOST_COMPARED = 2000  # Frames, and stretches, in the similarity table: it must not grow with the video.


def highlights(answer: Answer, seconds: float) -> list[Span]:
    """Up to `seconds` that best match the answer's query, as (start, end) spans in time order.

    Nothing is added to make up the length. If the query was not found, these are the nearest seconds.
    """
    seconds, step = _checked(seconds), instance("answer", answer, Answer).clip_seconds
    smooth = np.convolve(np.pad(answer.saliency, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    matching = (np.array(answer.saliency) >= MATCHING) | (not answer.found)
    for moment in occurrences(answer):
        first = min(round(moment.start / step), len(matching) - 1)
        matching[first : max(round(moment.end / step), first + 1)] = True
    order = [n for n in np.argsort(-smooth, kind="stable").tolist() if matching[n]]
    return _take(order, len(smooth), step, answer.duration, seconds)


def shortfall(spans: list[Span], seconds: float, duration: float) -> list[str]:
    """A sentence if highlights are shorter than was asked for."""
    length = sum(end - start for start, end in spans)
    if length > min(seconds, duration) - 1:
        return []
    return [
        f"Only {length:.3g} s of the video match, so the reel is shorter than the {seconds:g} s asked for."
    ]


def summarise(video: VideoIndex, seconds: float) -> list[Span]:
    """The `seconds` that best cover the video's frames, as (start, end) spans in time order.

    Greedy facility location: each new stretch is the one that most raises the similarity of every frame to
    its nearest chosen stretch.
    """
    seconds = _checked(seconds)
    if seconds >= instance("video", video, VideoIndex).duration:
        return [(0.0, video.duration)]
    frames = unit(video.features)
    frames = unit(frames - frames.mean(axis=0))
    clips = math.ceil(max(SHORTEST_STRETCH, seconds / MOST_STRETCHES) / video.clip_seconds)
    stretches = unit(np.add.reduceat(frames, np.arange(0, len(frames), clips)))
    stride = math.ceil(len(stretches) / MOST_COMPARED)
    similarity = stretches[::stride] @ frames[:: math.ceil(len(frames) / MOST_COMPARED)].T

    order: list[int] = []
    covered = np.zeros(similarity.shape[1], np.float32)
    length = clips * video.clip_seconds
    for _ in range(min(math.ceil(seconds / length) + 1, len(similarity))):  # The last may be a short one.
        gain = np.maximum(similarity - covered, 0).sum(axis=1)
        gain[order] = -1
        order.append(int(gain.argmax()))
        covered = np.maximum(covered, similarity[order[-1]])
    return _take([n * stride for n in order], len(stretches), length, video.duration, seconds)


def _checked(seconds: float) -> float:
    if (seconds := number("seconds", seconds)) <= 0:
        raise DDMError(f"The length must be a number of seconds above zero, not {seconds}.")
    return seconds


def _take(order: list[int], cells: int, length: float, duration: float, seconds: float) -> list[Span]:
    """Take cells of `length` seconds in `order` until they add up to `seconds`, and join those that touch."""
    taken: dict[int, Span] = {}
    for n in order:
        start, end = n * length, duration if n == cells - 1 else min((n + 1) * length, duration)
        part = min(end - start, seconds)
        if part > 1e-6:
            taken[n] = (end - part, end) if n + 1 in taken else (start, start + part)
            seconds -= part
    spans: list[Span] = []
    for start, end in sorted(taken.values()):
        if spans and start - spans[-1][1] < 1e-6:
            start = spans.pop()[0]
        spans.append((round(start, 6), min(round(end, 6), duration)))
    return spans
