"""Choose a few seconds of a video: the best for a query, or, with no query, those that best cover it."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..arguments import instance, number
from ..backbones import load_sights, unit
from ..errors import DDMError
from ..index import VideoIndex, snapped
from ..results import Answer
from .chapters import occurrences
from .cuts import joined

Span = tuple[float, float]

MATCHING = 0.5  # Of saliency, which is a clip's chance of being in a moment.
SHORTEST_STRETCH = 2.0  # Seconds. Anything shorter plays as a flicker.
SHORTEST_PIECE = 0.4  # Seconds. What is left of the length is not spent on a lone piece shorter than this.
ALIKE, SHARING = 0.7, 0.5  # n frames above this cosine have n to this power times less say each.
MOSTLY = 0.9
CLEARLY = 0.02  # The cosine by which a blank screen or credits lead every other sight.
TITLE_CARD = "a title card"  # Of the everyday sights, this is no rival to credits: it describes them too.
MOST_STRETCHES = 40  # A longer summary has longer stretches, not more of them.
MOST_COMPARED = 2000  # Frames, and stretches, in the similarity table: it must not grow with the video.


def highlights(answer: Answer, seconds: float) -> list[Span]:
    """Up to `seconds` that best match the answer's query, as (start, end) spans in time order.

    They lie within its occurrences, and nothing is added to make up the length. If the query was not found,
    these are the nearest seconds.
    """
    seconds, step = _checked(seconds), instance("answer", answer, Answer).clip_seconds
    smooth = np.convolve(np.pad(answer.saliency, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    cells: list[tuple[int, Span]] = []  # Each after the number of its clip.
    for start, end in _matching(answer):
        first = min(round(start / step), len(smooth) - 1)
        clips = range(first, min(max(round(end / step), first + 1), len(smooth)))
        edges = [start, *(n * step for n in clips[1:]), end]
        for n, cell in zip(clips, itertools.pairwise(edges), strict=True):
            low, high = snapped(*cell, answer.shots, step)
            cells.append((n, (max(low, start), min(high, end))))
    return _take([cell for n, cell in sorted(cells, key=lambda x: -smooth[x[0]])], seconds, answer.shots)


def _matching(answer: Answer) -> list[Span]:
    """The saliency alone cannot say: it is also high on look-alikes that the answer has turned down."""
    if not answer.found:
        return [(0.0, answer.duration)]
    spans = [(moment.start, moment.end) for moment in occurrences(answer)]
    if not answer.occurrences:  # One that the first release stored lists none, and has only its saliency.
        edges = [*(n * answer.clip_seconds for n in range(len(answer.saliency))), answer.duration]
        spans += [(edges[n], edges[n + 1]) for n, match in enumerate(answer.saliency) if match >= MATCHING]
    return joined((start, min(end, answer.duration)) for start, end in spans if start < answer.duration)


def shortfall(spans: list[Span], seconds: float, duration: float) -> list[str]:
    """A sentence if a reel is shorter than was asked for."""
    length = sum(end - start for start, end in spans)
    if length > seconds - 1:
        return []
    why = (
        f"The video lasts only {duration:.3g} s"
        if length > duration - 1
        else f"Only {length:.3g} s of the video match"
    )
    return [f"{why}, so the reel is shorter than the {seconds:g} s asked for."]


def summarise(video: VideoIndex, seconds: float) -> list[Span]:
    """The `seconds` that best cover the video's frames, as (start, end) spans in time order.

    Greedy facility location: each new stretch is the one that most raises the similarity of every frame to
    its nearest chosen stretch. Frames that look alike share one vote, and those that show only the usual
    scene have next to none, so what happens counts and not how long the camera waited for it. Blank
    screens and credits are taken only when nothing else is left.
    """
    seconds = _checked(seconds)
    if seconds >= instance("video", video, VideoIndex).duration:
        return [(0.0, video.duration)]
    frames, cells = unit(video.features), _stretches(video, max(SHORTEST_STRETCH, seconds / MOST_STRETCHES))
    filler = _filler(video)
    usual = np.median(frames[~filler], axis=0)
    rows = [min(round(start / video.clip_seconds), len(frames) - 1) for start, _ in cells]
    stride, every = math.ceil(len(cells) / MOST_COMPARED), math.ceil(len(frames) / MOST_COMPARED)
    stretches, compared = unit(np.add.reduceat(frames - usual, rows))[::stride], frames[::every] - usual
    votes = (
        np.linalg.norm(compared, axis=1) ** 2
        / np.maximum((unit(compared) @ unit(compared).T > ALIKE).sum(1), 1) ** SHARING
    )
    similarity, votes = stretches @ unit(compared).T, votes * ~filler[::every]
    idle = np.maximum.reduceat(filler, rows)

    order: list[int] = []
    covered, length = np.zeros(len(compared), np.float32), 0.0
    while length < seconds and len(order) < len(similarity):
        gain = np.maximum(similarity - covered, 0) @ votes - idle[::stride] * (votes.sum() + 1)
        gain[order] = -np.inf
        order.append(int(gain.argmax()))
        covered = np.maximum(covered, similarity[order[-1]])
        length += cells[order[-1] * stride][1] - cells[order[-1] * stride][0]
    chosen = [cells[n * stride] for n in order]
    return _take(list(dict.fromkeys(chosen + cells)), seconds, video.known_shots)


def _filler(video: VideoIndex) -> np.ndarray:
    """(L,) which frames are a blank screen or credits. None is, in a video that is mostly those."""
    if (sights := load_sights(video.backbone)) is None:
        return np.zeros(len(video.features), bool)
    scenes = sights.everyday[np.array(sights.sentences) != TITLE_CARD]
    filler, others, everyday = (
        (unit(video.features) @ vectors.T).max(1) for vectors in (sights.filler, sights.others, scenes)
    )
    blank = filler > np.maximum(others, everyday) + CLEARLY
    return blank & (blank.mean() < MOSTLY)


def _stretches(video: VideoIndex, length: float) -> list[Span]:
    """The video in pieces of about `length`, none of which crosses from one shot into the next."""
    length = math.ceil(length / video.clip_seconds) * video.clip_seconds
    cells: list[Span] = []
    for start, end in itertools.pairwise([0.0, *video.known_shots, video.duration]):
        inner = [start + n * length for n in range(1, round((end - start) / length))]
        cells += itertools.pairwise([start, *inner, end])
    return cells


def _checked(seconds: float) -> float:
    if (seconds := number("seconds", seconds)) <= 0:
        raise DDMError(f"The length must be a number of seconds above zero, not {seconds}.")
    return seconds


def _take(cells: list[Span], seconds: float, shots: Sequence[float]) -> list[Span]:
    """Take cells in order until they add up to `seconds`, and join those that touch.

    A short piece is taken only to lengthen a stretch within its shot: anywhere else it would be a flash.
    """
    taken: dict[float, Span] = {}
    for start, end in cells:
        part = min(end - start, seconds)
        joins = {edge for span in taken.values() for edge in span} & {start, end}
        if part > 1e-6 and (part >= SHORTEST_PIECE or not taken or joins.difference(shots)):
            backwards = end in joins and (end not in shots or start not in joins)
            taken[start] = (end - part, end) if backwards else (start, start + part)
            seconds -= part
    return joined(taken.values())
