"""What is written in a video's picture, and when. RapidOCR reads only the regions that change."""

import contextlib
import itertools
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ModelError
from ..index import VideoIndex
from ..runtime import LOADING, Shared, Turns, onnx_runtime
from ..video import Limits, frames_from
from .store import Made, Track, in_steps

RATE, SIDE, LEAST_SIDE = 1, 1600, 640  # Pictures a second, and the bounds of their longer side in pixels.
CELL, INK = 8, 40  # Pixels a side of what is compared, and the levels by which changed writing differs.
MOST_REGIONS, MOST_CHANGED = 6, 0.5  # Past either, the whole picture is read again.
SURE = 0.7  # RapidOCR's own score. What is under it is mostly a pattern that looks like letters.

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""
Row = tuple[str, Box]


@dataclass(frozen=True)
class Writing:
    passages: dict[str, list[tuple[float, float]]]
    """For each block of rows, the time of the first picture that shows it, and of the first that does not."""


class WritingTrack(Track[Writing]):
    """A row is a picture's time, and the passages that it shows."""

    suffix, version, doing = ".writing", 1, "Reading the writing on screen"

    def __init__(self) -> None:
        self._engine: Shared[Any] = Shared()
        self._turns = Turns()

    def read(self, rows: tuple[Any, ...]) -> Writing:
        passages: dict[str, list[tuple[float, float]]] = {}
        for (start, texts), (end, _) in itertools.pairwise([*rows, (np.inf, ())]):
            for spans in (passages.setdefault(str(text), []) for text in dict.fromkeys(texts)):
                spans.append((spans.pop()[0] if spans and spans[-1][1] == start else float(start), end))
        return Writing(passages)

    def make(self, video: VideoIndex, made: Made) -> Generator[Made, None, None]:
        with contextlib.closing(
            frames_from(video.file(), made.until, RATE, SIDE, Limits.admitted())
        ) as frames:
            yield from in_steps(made, self._screens(frames), every=2)

    def _screens(self, frames: Iterator[tuple[float, np.ndarray]]) -> Iterator[tuple[float, list[Any]]]:
        import cv2

        known: np.ndarray | None = None
        rows, shown = list[Row](), None
        for time, picture in frames:
            if (scale := LEAST_SIDE / max(picture.shape)) > 1:
                picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
            grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
            regions = _changed(known, grey, [box for _, box in rows])
            known = grey if known is None else known
            for left, top, right, bottom in regions:
                rows = [row for row in rows if not _meet(row[1], (left, top, right, bottom))]
                rows += self._rows(picture[top:bottom, left:right], left, top)
                known[top:bottom, left:right] = grey[top:bottom, left:right]
            passages = _passages(rows) if regions else shown
            yield time, [[round(time, 3), passages]] * (passages != shown)
            shown = passages

    def _rows(self, picture: np.ndarray, left: int, top: int) -> list[Row]:
        if min(picture.shape[:2]) < CELL or np.ptp(picture) < INK:
            return []
        engine = self._engine.get(None, _load)
        with self._turns:
            result = engine(np.ascontiguousarray(picture[..., ::-1]))
        rows = []
        for text, corners in (
            zip(result.txts, result.boxes, strict=True) if getattr(result, "txts", 0) else ()
        ):
            (x0, y0), (x1, y1) = corners.min(0).astype(int).tolist(), corners.max(0).astype(int).tolist()
            rows.append((" ".join(text.split()), (left + x0, top + y0, left + x1, top + y1)))
        return rows


def _load() -> Any:
    onnx_runtime()
    import torch

    options = {"Global.use_cls": False, "Global.log_level": "critical", "Global.text_score": SURE}
    options |= {"Global.use_vertical_padding": False, "Det.limit_side_len": 32, "Rec.rec_batch_num": 1}
    options |= {"EngineConfig.onnxruntime.intra_op_num_threads": torch.get_num_threads()}
    options |= {"EngineConfig.onnxruntime.enable_cpu_mem_arena": True}
    try:
        with LOADING:
            from rapidocr import RapidOCR

            return RapidOCR(params=options)
    except (ImportError, OSError) as error:
        raise ModelError(f"RapidOCR, which reads the writing, cannot be loaded: {error}") from error


def _meet(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _changed(known: np.ndarray | None, grey: np.ndarray, boxes: list[Box]) -> list[Box]:
    """Regions that are apart, and that hold whole every row that they touch. One changed digit counts."""
    import cv2

    height, width = grey.shape
    if known is None:
        return [(0, 0, width, height)]
    mask = cv2.threshold(cv2.absdiff(known, grey), INK, 255, cv2.THRESH_BINARY)[1]
    if not cv2.countNonZero(mask):
        return []
    cells = cv2.resize(mask, (-(-width // CELL), -(-height // CELL)), interpolation=cv2.INTER_AREA) > 16
    joined = cv2.dilate(cells.astype(np.uint8), np.ones((5, 11), np.uint8))
    regions: list[Box] = []
    for x, y, wide, tall in (cv2.connectedComponentsWithStats(joined)[2][1:, :4] * CELL).tolist():
        box, grown = (0, 0, 0, 0), (x, y, x + wide, y + tall)
        while grown != box:
            box = grown
            touched = np.array([box, *(other for other in (*boxes, *regions) if _meet(box, other))])
            grown = (*touched[:, :2].min(0).tolist(), *touched[:, 2:].max(0).tolist())
        regions = [*(other for other in regions if not _meet(box, other)), box]
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in regions)
    return (
        [(0, 0, width, height)] if len(regions) > MOST_REGIONS or area > MOST_CHANGED * grey.size else regions
    )


def _passages(rows: list[Row]) -> list[str]:
    """A row goes on from the one just before it on its line, or else from the line just above."""
    lines: list[Row] = []
    for text, box in sorted(rows, key=lambda row: row[1]):
        tall, middle = box[3] - box[1], (box[1] + box[3]) / 2
        for n, (words, (left, top, right, bottom)) in enumerate(lines):
            if top < middle < bottom and box[0] - right < tall:
                lines[n] = f"{words} {text}", (left, min(top, box[1]), box[2], max(bottom, box[3]))
                break
        else:
            lines.append((text, box))
    blocks: list[Row] = []
    for text, box in sorted(lines, key=lambda row: row[1][1]):
        reach = (box[0], box[1] - round(0.8 * (box[3] - box[1])), box[2], box[3])
        if above := next((block for block in reversed(blocks) if _meet(block[1], reach)), None):
            blocks.remove(above)
            text = f"{above[0]}\n{text}"
        blocks.append((text, box))
    return [text for text, _ in blocks]
