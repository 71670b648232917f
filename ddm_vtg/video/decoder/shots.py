"""Find where one shot ends and the next begins, to the frame.

A change of shot is a jump that stands out from the changes round it, so a fast pan or a fade is none, and
after which the picture does not come back, so a flash is none either.
"""

from collections import deque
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


class _Sketch(NamedTuple):
    time: float
    cells: np.ndarray
    tones: np.ndarray
    """How its points are spread over the levels of each channel, cumulatively."""
    jump: float = 0.0
    """From the frame before."""


def _distance(a: _Sketch, b: _Sketch) -> float:
    """Movement changes the cells, a change of light the tones, and a new shot both."""
    x, y = (each.cells - each.cells.mean(1, keepdims=True) for each in (a, b))
    unlike = 1 - ((x * y).sum() + 5000) / np.sqrt(((x * x).sum() + 5000) * ((y * y).sum() + 5000))
    return float(np.sqrt(max(unlike, 0) * np.abs(a.tones - b.tones).sum()))


class Shots:
    def __init__(self) -> None:
        self.found: list[float] = []
        """The time of each new shot's first frame, a little after that frame has passed."""
        self._recent: deque[_Sketch] = deque()
        self._judged = 0
        self._reformatter = VideoReformatter()

    def watching(self, frames: Iterator[tuple[float, VideoFrame]]) -> Iterator[tuple[float, VideoFrame]]:
        for time, frame in frames:
            self._add(time, frame)
            self._judge(time - REACH)
            yield time, frame
        self._judge(np.inf)

    def _add(self, time: float, frame: VideoFrame) -> None:
        small = self._reformatter.reformat(frame, WIDTH, HEIGHT, "yuv444p", interpolation="POINT", threads=1)
        points = small.to_ndarray()
        rows = np.add.reduce(points.reshape(3, HEIGHT // CELL, CELL, WIDTH), 2, np.uint16)
        cells = rows.reshape(3, -1, CELL) @ np.full(CELL, CELL**-2, np.float32)
        if self._recent and np.abs(cells[0] - self._recent[-1].cells[0]).mean() < REPEAT / 2:
            return
        spread = np.sort(cells, 1)[:, cells.shape[1] // (2 * BINS) :: cells.shape[1] // BINS]
        sketch = _Sketch(time, cells, spread * [[1], [3], [3]] / (BINS * 100))
        self._recent.append(
            sketch._replace(jump=_distance(self._recent[-1], sketch)) if self._recent else sketch
        )

    def _judge(self, until: float) -> None:
        recent = self._recent
        while self._judged < len(recent) and recent[self._judged].time <= until:
            if recent[self._judged].jump > LEAST_JUMP and self._is_new_shot(list(recent), self._judged):
                self.found.append(round(recent[self._judged].time, 6))
            self._judged += 1
        while self._judged > 2 and recent[2].time < until - REACH:
            recent.popleft()
            self._judged -= 1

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
