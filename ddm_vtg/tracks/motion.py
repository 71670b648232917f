"""Where a video's picture moves, which way, whether the camera does, and what is left changed."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..index import VideoIndex, pieces_of
from ..video import Limits, frames_from
from .store import Made, Track, Tracks, in_steps

RATE, SIDE = 4, 256  # Pictures a second, and their pixels along the longer side.
SPEEDS = ("pan", "tilt", "zoom", "right", "down", "growth")
COLUMNS = ("start", "end", "pan", "tilt", "zoom", "share", "right", "down", "growth")
STIR = 0.001  # The share of the picture that must change for anything to be moving.
REST = 2  # Steps without that, after which the picture is compared with the last one at rest.
LASTING, LONGEST = 0.002, 20.0  # The least share that is left changed, and the most seconds that it took.


@dataclass(frozen=True)
class Motion:
    steps: np.ndarray
    """(N, 9) by `COLUMNS`, as in `flow.Step`, with the speeds by the second."""
    left: np.ndarray
    """(M, 6) for each lasting change: the times of rest before and after it, and its box."""

    def __getitem__(self, column: str) -> np.ndarray:
        return self.steps[:, COLUMNS.index(column)]

    @property
    def resting(self) -> float:
        """The share of the time for which nothing moves."""
        return (
            float((self["share"] + np.abs(self.steps[:, 2:5]).sum(1) < STIR).mean())
            if len(self.steps)
            else 1.0
        )


class MotionTrack(Track[Motion]):
    suffix, version, doing = ".motion", 1, "Following the motion"

    def read(self, rows: tuple[Any, ...]) -> Motion:
        steps, left = ([row for row in rows if len(row) == n] for n in (len(COLUMNS), 6))
        return Motion(np.array(steps, float).reshape(-1, len(COLUMNS)), np.array(left, float).reshape(-1, 6))

    def make(self, video: VideoIndex, made: Made) -> Generator[Made, None, None]:
        with contextlib.closing(
            frames_from(video.file(), made.until, RATE, SIDE, Limits.admitted())
        ) as frames:
            yield from in_steps(made, _rows(frames), every=20)


def _rows(frames: Iterator[tuple[float, np.ndarray]]) -> Iterator[tuple[float, list[list[float]]]]:
    from . import flow

    last, rest, quiet = None, None, 0
    for time, picture in frames:
        now, rows = flow.grey(picture), list[list[float]]()
        if last is not None:
            step = flow.step(last[1], now)._asdict()
            rows.append(
                [last[0], time, *(x / (time - last[0]) if name in SPEEDS else x for name, x in step.items())]
            )
            quiet = quiet + 1 if sum(abs(step[name]) for name in COLUMNS[2:6]) < STIR else 0
            if quiet == REST and rest is not None and time - rest[0] < LONGEST:
                mask = flow.changed(rest[1], picture, 2 * flow.NOISE)
                rows += [[rest[0], last[0], *flow.largest_box(mask)]] if mask.mean() > LASTING else []
            if quiet >= REST:
                rest = last[0], picture
        last = time, now
        yield time, [[round(x, 4) for x in row] for row in rows]


def motion_of(tracks: Tracks, video: VideoIndex) -> Motion:
    speeds = [COLUMNS.index(name) for name in SPEEDS]
    return Motion(
        on_own_clock(video, lambda source: tracks.get(MotionTrack(), source).steps, speeds),
        on_own_clock(video, lambda source: tracks.get(MotionTrack(), source).left),
    )


def on_own_clock(
    video: VideoIndex, rows_of: Callable[[VideoIndex], np.ndarray], speeds: Sequence[int] = ()
) -> np.ndarray:
    """The rows of the files that the video plays, each of which begins with its start and its end.

    The columns of the `speeds` change sign where a file plays backwards. Nothing moves across a cut.
    """
    parts = []
    for piece in pieces_of(video):
        rows, (low, high) = rows_of(piece.source), sorted((piece.first, piece.last))
        own = rows[(rows[:, 0] >= low) & (rows[:, 1] <= high + 1e-3)][:: piece.pace].copy()
        own[:, :2] = piece.at + np.abs(own[:, :2] - piece.first)[:, :: piece.pace]
        own[:, list(speeds)] *= piece.pace
        parts.append(own)
    rows = np.concatenate(parts)
    first, last = np.searchsorted(video.known_shots, rows[:, :2] + 1e-3).T
    return rows[first == last]
