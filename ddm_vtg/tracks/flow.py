"""How the camera, and what is before it, move between two pictures."""

from typing import NamedTuple

import cv2
import numpy as np

NOISE = 12  # Levels out of 255 by which a pixel may differ and count as unchanged.
FEWEST_POINTS, SPREAD = 8, 0.25  # That agree on how the camera moves, and the share that they must span.
SMALLEST_SIDE = 16  # Pixels. No flow can be found in a smaller picture.
SPECK = np.ones((2, 2), np.uint8)


class Step(NamedTuple):
    """Lengths are shares of the picture's longer side. Right, down and nearer are positive."""

    pan: float = 0.0
    tilt: float = 0.0
    zoom: float = 0.0
    share: float = 0.0
    """Of the picture that changes, once the camera's movement is taken out. The rest is about that part."""
    right: float = 0.0
    down: float = 0.0
    growth: float = 0.0


def grey(picture: np.ndarray) -> np.ndarray:
    """Dark footage is brightened, so that one level of noise serves all."""
    plain = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (3, 3), 0)
    return cv2.convertScaleAbs(
        plain, alpha=float(np.clip(100 / (np.quantile(plain[::4, ::4], 0.98) + 1), 1, 6))
    )


def shrunk(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(
        picture, [max(side // 3, 1) for side in picture.shape[1::-1]], interpolation=cv2.INTER_AREA
    )


def changed(before: np.ndarray, after: np.ndarray, noise: float = NOISE) -> np.ndarray:
    """A mask of ones. What is only as bright or as dark as its surroundings have become is left out."""
    difference = after.astype(np.int16) - before
    mask = np.abs(difference - np.clip(np.median(difference[::4, ::4]), -NOISE, NOISE)) > noise
    return cv2.morphologyEx((mask if mask.ndim == 2 else mask.any(2)).astype(np.uint8), cv2.MORPH_OPEN, SPECK)


def largest_box(mask: np.ndarray) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of the largest patch in a mask that is not empty, as shares."""
    joined = cv2.dilate(mask, np.ones((max(mask.shape) // 40 + 1,) * 2, np.uint8))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    x, y, wide, tall = boxes[np.bincount(labels[mask > 0]).argmax(), :4].tolist()
    height, width = mask.shape
    return x / width, y / height, (x + wide) / width, (y + tall) / height


def step(before: np.ndarray, after: np.ndarray) -> Step:
    """Of two grey pictures."""
    (height, width), mask = before.shape, changed(before, after)
    side, camera = max(height, width), [0.0, 0.0, 0.0]
    if min(height, width) < SMALLEST_SIDE:
        return Step(share=float(mask.mean()))
    if (matrix := _camera(before, after)) is not None:
        moved = _warped(before, after, matrix)
        # It is the camera only if that explains most of the picture better than standing still does.
        gains = cv2.blur(cv2.absdiff(before, after).astype(np.float32) - cv2.absdiff(moved, after), (15, 15))
        if (gains > 0.3).mean() > max(1.5 * (gains < -0.3).mean(), 0.3 * (np.abs(gains) > 0.3).mean() + 0.1):
            centre = np.array([width / 2, height / 2])
            shift = (centre - matrix @ [*centre, 1]) / side
            camera = [*shift.tolist(), float(np.log(np.hypot(*matrix[:, 0])))]
            before, mask = moved, changed(moved, after)
    ys, xs = np.nonzero(mask)
    if len(xs) < FEWEST_POINTS:
        return Step(*camera)
    flow = _dense_flow(before, after)[ys, xs]
    places = np.stack([xs - xs.mean(), ys - ys.mean()], 1)
    # What comes nearer grows both ways. Someone who stands up grows only one way.
    growth = float(np.median([0, *((places * flow).sum(0) / np.maximum((places**2).sum(0), 1))]))
    return Step._make([*camera, float(mask.mean()), *(flow.mean(0) / side).tolist(), growth])


def by_region(before: np.ndarray, after: np.ndarray, grid: int) -> np.ndarray | None:
    """(3, grid, grid) of two grey pictures, or None if they look the same.

    It has how far each region goes right and down, in shares of the longer side, and how much detail it has.
    A shift that most of the picture shares may be left out, so only differences between regions tell.
    """
    if min(before.shape) < SMALLEST_SIDE or changed(before, after).sum() < FEWEST_POINTS:
        return None
    if (matrix := _camera(before, after)) is not None:
        before = _warped(before, after, matrix)
    flow = _dense_flow(before, after) / max(before.shape)
    # Where the picture is flat, the flow is only a guess from what lies beside it.
    detail = np.hypot(*np.gradient(before.astype(np.float32))) + 1e-3
    right, down, weight = (
        cv2.resize(values, (grid, grid), interpolation=cv2.INTER_AREA)
        for values in (flow[..., 0] * detail, flow[..., 1] * detail, detail)
    )
    return np.stack([right / weight, down / weight, weight])


def _dense_flow(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(H, W, 2): by how many pixels each goes right and down."""
    return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(before, after, None)  # type: ignore[call-overload]


def _warped(before: np.ndarray, after: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`before`, as the camera would see it once it has moved. What it never showed is taken from `after`."""
    return cv2.warpAffine(before, matrix, after.shape[::-1], after.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def _camera(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """The shift, turn and zoom that most of the picture's corners share. None if they stay where they are."""
    corners = cv2.goodFeaturesToTrack(before, 300, 0.003, max(before.shape) / 32)
    if corners is None or len(corners) < FEWEST_POINTS:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None, winSize=(15, 15))  # type: ignore[call-overload]
    corners, moved = corners[found > 0], moved[found > 0]
    if len(corners) < FEWEST_POINTS:
        return None
    matrix, agree = cv2.estimateAffinePartial2D(corners, moved, ransacReprojThreshold=1.0)
    if matrix is None or cv2.contourArea(cv2.convexHull(corners[agree.ravel() > 0])) < SPREAD * before.size:
        return None  # On a plain road, all the corners are the car's.
    resting = (np.linalg.norm(moved - corners, axis=1) < 0.2).sum()
    return None if agree.sum() < FEWEST_POINTS or resting > 0.5 * agree.sum() else matrix
