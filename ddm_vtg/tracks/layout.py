"""Where to read a picture again, and which of its rows of writing belong together."""

import numpy as np

from .ocr import Box, Reading

CELL = 8  # Pixels a side of the squares in which two pictures are compared.
INK = 40  # The levels of grey by which changed writing differs.
MAX_REGIONS, MAX_CHANGED_SHARE = 6, 0.5  # Past either, the whole picture is read again.
LINE_GAP = 0.8  # Of a line's height. Lines that are further apart are separate passages.


def meet(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def changed_regions(known: np.ndarray | None, grey: np.ndarray, rows: list[Box]) -> list[Box]:
    """Where `grey` differs from the picture that is `known`, by as little as one digit.

    The regions are apart, and each holds the whole of any of the `rows` that it touches.
    """
    import cv2

    height, width = grey.shape
    whole = [(0, 0, width, height)]
    if known is None:
        return whole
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
            grown = _around([box, *(other for other in (*rows, *regions) if meet(box, other))])
        regions = [*(other for other in regions if not meet(box, other)), box]
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in regions)
    if len(regions) > MAX_REGIONS or area > MAX_CHANGED_SHARE * grey.size:
        return whole
    return regions


def in_passages(readings: list[Reading]) -> list[list[Reading]]:
    """The rows of each block of writing, in reading order. A row that was not read stands alone."""
    passages = [[reading] for reading in readings if not reading.text]
    for turns in range(4):
        passages += _blocks(_lines([each for each in readings if each.text and each.turns == turns]))
    return passages


def _upright(reading: Reading) -> Box:
    """Its box, were the picture turned until it stood upright."""
    left, top, right, bottom = reading.box
    for _ in range(reading.turns):
        left, top, right, bottom = top, -right, bottom, -left
    return left, top, right, bottom


def _lines(readings: list[Reading]) -> list[tuple[Box, list[Reading]]]:
    """A row goes on from the one just before it on its line."""
    lines: list[tuple[Box, list[Reading]]] = []
    for reading in sorted(readings, key=_upright):
        left, top, _, bottom = box = _upright(reading)
        for n, (line, rows) in enumerate(lines):
            if line[1] < (top + bottom) / 2 < line[3] and left - line[2] < bottom - top:
                lines[n] = _around([line, box]), [*rows, reading]
                break
        else:
            lines.append((box, [reading]))
    return lines


def _blocks(lines: list[tuple[Box, list[Reading]]]) -> list[list[Reading]]:
    """A line goes on from the one just above it."""
    blocks: list[tuple[Box, list[Reading]]] = []  # Each with the box of its last line.
    for line, rows in sorted(lines, key=lambda each: each[0][1]):
        left, top, right, bottom = line
        reach = (left, top - round(LINE_GAP * (bottom - top)), right, bottom)
        above = next((block for block in reversed(blocks) if meet(block[0], reach)), None)
        if above is not None:
            blocks.remove(above)
            rows = above[1] + rows
        blocks.append((line, rows))
    return [rows for _, rows in blocks]
