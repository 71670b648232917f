"""Find where one shot ends and the next begins, to the frame.

A cut is a jump that stands out from the changes round it, so a fast pan is none, and after which the picture
does not come back, so a flash is none either. A new slide replaces much of a still picture's detail. In a
dissolve each frame is a blend of two unlike pictures, and a fade comes back from a blank one.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

WIDTH, HEIGHT, CELL = 96, 64, 4  # Points are sampled on this grid, and averaged in cells.
REACH = 0.75  # Seconds either side of a jump that it is compared with.
FLASH = 0.25  # Seconds.
REPEAT = 1.0  # Levels out of 255. A frame that differs by less only repeats the last, as in animation.
LEAST_JUMP = 0.12
STANDS_OUT = 2.2
LASTS = 0.6  # The share of a jump that must remain once any flash is over.
BINS = 16
STEP, FEW = 24, 8  # Levels by which a point differs from another, and the fewest such points that count.
STILL = 1.1  # Seconds either side of a new slide in which much less changes.
REPLACED, SPREAD = (
    0.3,
    0.2,
)  # The share of a slide's detail that goes; half will do if in that share of rows.
GRID, DISSOLVES = 0.125, (0.5, 1.0, 2.0)  # Seconds between the times that are tried, and the lengths.
UNLIKE, OFF_BLEND = 0.55, 0.33  # Of the two pictures, and of the frames between from any blend of them.
BLANK = 4.0  # The deviation of a blank picture's cells, in levels.
APART, OPENING = 1.2, 2.0  # Seconds from a gradual change to any other, and from the start to a fade's end.
WAIT = 2.25  # Seconds after which a time is judged.


class _Sketch(NamedTuple):
    time: float
    cells: np.ndarray
    tones: np.ndarray
    """How its points are spread over the levels of each channel, cumulatively."""
    points: np.ndarray
    """(HEIGHT, WIDTH) of brightness."""
    jump: float = 0.0
    moved: int = 0
    """From the frame before, and how many points differ from that one's."""

    @property
    def blank(self) -> bool:
        return bool(self.cells[0].std() < BLANK and np.ptp(self.points) < 2 * STEP)


def _unlike(a: _Sketch, b: _Sketch) -> float:
    x, y = (each.cells - each.cells.mean(1, keepdims=True) for each in (a, b))
    return max(
        float(1 - ((x * y).sum() + 5000) / np.sqrt(((x * x).sum() + 5000) * ((y * y).sum() + 5000))), 0
    )


def _distance(a: _Sketch, b: _Sketch) -> float:
    """Movement changes the cells, a change of light the tones, and a new shot both.

    Two blank pictures have no pattern to compare, so they are unlike if their colours are.
    """
    if a.blank and b.blank:
        unlike = float(np.abs(a.cells.mean(1) - b.cells.mean(1)).max() > STEP)
    else:
        unlike = _unlike(a, b)
    return float(np.sqrt(unlike * np.abs(a.tones - b.tones).sum()))


def _is_new_slide(recent: list[_Sketch], at: int) -> bool:
    """Something must go as well as come, so one more line of a list is none."""
    before, here = recent[at - 1 : at + 1]
    others = sum(x.moved for x in recent if x is not here and FLASH / 2 < abs(x.time - here.time) <= STILL)
    beside = [x for x in recent if abs(x.time - here.time) <= FLASH / 2]
    if here.moved < others or here.moved <= 2 * max((x.moved for x in beside if x is not here), default=0):
        return False
    changed = np.abs(here.points - before.points) > STEP
    old, new = (np.abs(x.points - np.median(x.points, 1, keepdims=True)) > STEP for x in (before, here))
    gone, come = changed & old & ~new, changed & new & ~old
    replaced = min(gone.sum() / max(old.sum(), 1), come.sum() / max(new.sum(), 1))
    spread = min(gone.any(1).mean(), come.any(1).mean()) > SPREAD  # Then the rest may be a template.
    return bool(min(gone.sum(), come.sum()) >= FEW / 2 and replaced > REPLACED / (2 if spread else 1))


def _off_blend(shown: list[_Sketch]) -> float:
    """For five evenly spaced frames, how far the inner ones are from a dissolve between the outer ones."""
    first, *inner, last = shown
    if first is last or _unlike(first, last) < UNLIKE or any(x.blank for x in shown):
        return np.inf
    whole = (last.cells - first.cells).ravel()
    parts = np.array([(x.cells - first.cells).ravel() for x in inner])
    shares = parts @ whole / (whole @ whole)
    if not (0.25 < shares[1] < 0.75 and np.diff([0, *shares, 1]).max() < 0.6):
        return np.inf
    # Brightness alone changes as a blend does, so it is left out of the measure.
    rest, pattern = parts - shares[:, None] * whole, whole.reshape(3, -1).std(1)
    off = np.sqrt((rest**2).mean(1).max() / ((pattern**2).mean() + BLANK**2))
    return float(off + 0.2 * abs(shares[1] - 0.5))


class Shots:
    def __init__(self) -> None:
        self.found: list[float] = []
        """The time of each new shot's first frame, or of a dissolve's middle, once that is well past."""
        self._recent: list[_Sketch] = []
        self._judged, self._tried, self._last = 1, 0, -np.inf
        self._blends: dict[int, float] = {}
        self._reformatter = VideoReformatter()

    def watching(self, frames: Iterator[tuple[float, VideoFrame]]) -> Iterator[tuple[float, VideoFrame]]:
        time = 0.0
        for time, frame in frames:
            self._add(time, frame)
            self._judge(time - WAIT, time)
            yield time, frame
        self._judge(time + GRID, time)

    def _add(self, time: float, frame: VideoFrame) -> None:
        small = self._reformatter.reformat(frame, WIDTH, HEIGHT, "yuv444p", interpolation="POINT", threads=1)
        points = small.to_ndarray()
        rows = np.add.reduce(points.reshape(3, HEIGHT // CELL, CELL, WIDTH), 2, np.uint16)
        cells = rows.reshape(3, -1, CELL) @ np.full(CELL, CELL**-2, np.float32)
        bright, last = points[0].astype(np.int16), self._recent[-1] if self._recent else None
        moved = int(np.count_nonzero(np.abs(bright - last.points) > STEP)) if last else 0
        if last and moved < FEW and np.abs(cells[0] - last.cells[0]).mean() < REPEAT / 2:
            return
        spread = np.sort(cells, 1)[:, cells.shape[1] // (2 * BINS) :: cells.shape[1] // BINS]
        sketch = _Sketch(time, cells, spread * [[1], [3], [3]] / (BINS * 100), bright, moved=moved)
        self._recent.append(sketch._replace(jump=_distance(last, sketch)) if last else sketch)

    def _judge(self, until: float, now: float) -> None:
        recent = self._recent
        while self._judged < len(recent) and (here := recent[self._judged]).time <= until:
            at, near = self._judged, [x for x in recent[self._judged :] if x.time < here.time + APART]
            self._dissolves(here.time, now)
            cut = here.jump > LEAST_JUMP and self._is_new_shot(recent, at)
            if cut or (here.moved >= FEW and here.time - self._last > FLASH and _is_new_slide(recent, at)):
                self._begin(here.time)
            elif recent[at - 1].blank and here.time > max(OPENING, self._last + APART):
                self._begin(
                    here.time, not any(x.blank for x in near[:3]) and near[-1].cells[0].std() > 3 * BLANK
                )
            self._judged += 1
        self._dissolves(until, now)
        while self._judged > 2 and recent[2].time < until - WAIT:
            del recent[0]
            self._judged -= 1

    def _begin(self, time: float, indeed: bool = True) -> None:
        if indeed:
            self.found.append(round(time, 6))
            self._last = time

    def _dissolves(self, until: float, now: float) -> None:
        """Each is placed where the blend fits best."""
        reach, self._tried = round(0.5 / GRID), max(self._tried, int((until - WAIT) / GRID))
        while (time := self._tried * GRID) < until:
            if (own := self._blend(self._tried, now)) < OFF_BLEND and time - self._last > APART:
                around = range(self._tried - reach, self._tried + reach + 1)
                self._begin(time, own <= min(self._blend(n, now) for n in around))
            self._blends.pop(self._tried - reach, None)
            self._tried += 1

    def _blend(self, number: int, now: float) -> float:
        if number not in self._blends:
            time, times, offs = number * GRID, [x.time for x in self._recent], [np.inf]
            for length in (x for x in DISSOLVES if times[0] <= time - x / 2 and time + x / 2 <= now):
                places = (bisect_right(times, time + length * n / 4) - 1 for n in range(-2, 3))
                offs.append(_off_blend([self._recent[n] for n in places]))
            self._blends[number] = min(offs)
        return self._blends[number]

    @staticmethod
    def _is_new_shot(recent: list[_Sketch], at: int) -> bool:
        here = recent[at]
        others = sorted(x.jump for x in recent if x is not here and abs(x.time - here.time) <= REACH)
        # The largest may be another change of shot, unless it is next to this one.
        beside = [x.jump for x in recent[at - 1 : at + 2 : 2] if abs(x.time - here.time) < FLASH / 2]
        if here.jump < STANDS_OUT * max(others[-2:-1] + beside, default=0):
            return False
        before = [x for n, x in enumerate(recent[:at]) if recent[n + 1].time >= here.time - FLASH]
        after = [x for x in recent[at:] if x.time <= here.time + FLASH]
        return min(_distance(a, b) for a in before for b in after) > LASTS * here.jump
