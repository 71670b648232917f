"""New videos from old ones, made on the features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from ddm_vtg.backbones import unit
from ddm_vtg.index import Rows

SAME_SHOT = 0.8  # Neighbouring frames above this cosine are taken to have no cut between them.


class Footage(NamedTuple):
    frames: np.ndarray
    """(L, D), normalised."""
    windows: np.ndarray
    """(K, 2), in clips."""
    cells: np.ndarray | None = None
    """(L,). Footage whose frames are blended has none."""

    def unlabelled(self) -> "Footage":
        return self._replace(windows=np.zeros((0, 2)))

    def only(self, clips: slice | np.ndarray, windows: np.ndarray) -> "Footage":
        """Those clips, whose moments are then these."""
        return Footage(self.frames[clips], windows, None if self.cells is None else self.cells[clips])


def covered(footage: Footage, margin: float = 0.0) -> np.ndarray:
    """(L,): which clips touch a window that is widened by `margin` clips on each side."""
    starts = np.arange(len(footage.frames))[:, None]
    return ((starts + 1 > footage.windows[:, 0] - margin) & (starts < footage.windows[:, 1] + margin)).any(1)


def crop(footage: Footage, start: int, end: int) -> Footage:
    windows = np.clip(footage.windows, start, min(end, len(footage.frames))) - start
    return footage.only(slice(start, end), windows[windows[:, 1] > windows[:, 0]])


def crop_round_moment(footage: Footage, length: int, rng: np.random.Generator) -> Footage:
    """A random stretch of at most `length` clips that holds some of a moment, if there is one."""
    start = start_round_moment(footage, length, rng)
    return footage if len(footage.frames) <= length else crop(footage, start, start + length)


def start_round_moment(footage: Footage, length: int, rng: np.random.Generator) -> int:
    spare = len(footage.frames) - length
    if spare <= 0:
        return 0
    inside = np.flatnonzero(covered(footage))
    clip = rng.choice(inside) if len(inside) else rng.integers(len(footage.frames))
    return int(rng.integers(max(clip - length + 1, 0), min(clip, spare) + 1))


def reverse(footage: Footage) -> Footage:
    return footage.only(slice(None, None, -1), len(footage.frames) - footage.windows[:, ::-1])


def join(parts: Sequence[Footage]) -> Footage:
    offsets = np.cumsum([0, *(len(part.frames) for part in parts[:-1])])
    windows = [part.windows + offset for part, offset in zip(parts, offsets, strict=True)]
    rows = Rows.joined([Rows(part.frames, part.cells) for part in parts])
    return Footage(rows.features, np.concatenate(windows), rows.cells)


def cut_out(footage: Footage) -> Footage:
    """Without its moments and a clip either side of each."""
    return footage.only(~covered(footage, 1), np.zeros((0, 2)))


def cut_elsewhere(footage: Footage, rng: np.random.Generator) -> Footage:
    """Remove a stretch that holds no moment, so that a splice does not give a cut-out away."""
    busy = covered(footage, 1)
    if busy.all():
        return footage
    start = end = int(rng.choice(np.flatnonzero(~busy)))
    limit = min(start + int(rng.integers(3, 10)), len(busy))
    while end < limit and not busy[end]:
        end += 1
    return join([crop(footage, 0, start), crop(footage, end, len(busy))])


def linger(footage: Footage, rng: np.random.Generator) -> Footage:
    """Play one stretch back and forth, so that it lasts several times as long.

    It is a moment or a gap between moments, as chance has it, so that repetition does not give a moment away.
    """
    inside = covered(footage)
    seams = [0, *(np.flatnonzero(np.diff(inside)) + 1).tolist(), len(inside)]
    number = int(rng.integers(len(seams) - 1))
    start, end = seams[number : number + 2]
    there_and_back = np.r_[end - 1 : start : -1, start:end]
    extra = np.resize(there_and_back, int((end - start) * rng.uniform(1, 5)))
    starts, ends = footage.windows.T
    moved = np.stack([starts >= end, np.ceil(ends) >= end], 1)
    return footage.only(np.r_[:end, extra, end : len(inside)], footage.windows + moved * len(extra))


def slow_down(footage: Footage, factor: float) -> Footage:
    """Frames are blended within a shot, and repeated up to a cut."""
    frames = footage.frames
    length = round(len(frames) * factor)
    factor = length / len(frames)
    place = np.clip((np.arange(length) + 0.5) / factor - 0.5, 0, len(frames) - 1)
    before, after = frames[np.floor(place).astype(int)], frames[np.ceil(place).astype(int)]
    share = (place % 1).astype(np.float32)
    share = np.where((before * after).sum(1) > SAME_SHOT, share, share.round())[:, None]
    windows = (footage.windows * factor).round()
    windows[:, 0] = np.minimum(windows[:, 0], length - 1)
    windows[:, 1] = np.maximum(windows[:, 1], windows[:, 0] + 1)
    return Footage(before + share * (after - before), windows)


def drift(source: np.ndarray, length: int, memory: float, rng: np.random.Generator) -> np.ndarray:
    """(length, D) noise of about unit length, along the directions in which `source` frames differ."""
    deviations = source - source.mean(0)
    white = rng.standard_normal((length + 20, len(source)))
    weights = lfilter([(1 - memory**2) ** 0.5], [1, -memory], white, axis=0)[20:].astype(np.float32)
    return weights @ deviations / max(float(np.linalg.norm(deviations)), 1e-6)


def one_shot(footage: Footage, other: np.ndarray, rng: np.random.Generator) -> Footage:
    """Imitate a long unbroken shot: one scene, in which the moment is a small change among others.

    The change runs from plain, as under a fixed camera, to lost in the noise, as when only an action
    tells the moment apart. The second kind teaches the network to hedge.
    """
    slowed = slow_down(footage, rng.uniform(1.2, 3.5))
    scene, length = slowed.frames.mean(0), len(slowed.frames)
    source = np.concatenate([footage.frames - footage.frames.mean(0), other - other.mean(0)])
    if rng.random() < 0.5:
        signal, noise = rng.uniform(0.3, 0.9), rng.uniform(0.03, 0.15)
    else:
        signal, noise = rng.uniform(0.03, 0.35), rng.uniform(0.15, 0.3)
    wander = drift(source, length, rng.uniform(0.7, 0.95), rng) + 0.5 * drift(source, length, 0.0, rng)
    return Footage(unit(scene + signal * (slowed.frames - scene) + noise * wander), slowed.windows)
