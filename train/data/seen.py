"""Fingerprints of the rows that a checkpoint was trained on, so that it is never calibrated on them."""

import hashlib
import warnings
from collections.abc import Sequence

import numpy as np

from ddm_vtg.errors import DataError
from ddm_vtg.query import normalise

from .annotations import Row
from .corpus import Corpus


def _fingerprint(corpus: Corpus, vid: str, query: str = "") -> int:
    """The video's length tells it from another of the same name."""
    text = f"{vid}\n{len(corpus.video(vid))}\n{query and normalise(query)}"
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], signed=True)


def with_rows(seen: np.ndarray | None, rows: Sequence[Row], corpus: Corpus) -> np.ndarray:
    new = [
        _fingerprint(corpus, vid, x)
        for row in rows
        if not row.absent
        for vid in row.videos
        for x in ("", row.query)
    ]
    return np.union1d(np.array(new, np.int64), np.array([], np.int64) if seen is None else seen)


def check_unseen(seen: np.ndarray | None, rows: Sequence[Row], corpus: Corpus) -> None:
    known, true = set([] if seen is None else seen.tolist()), [row for row in rows if not row.absent]
    if trained := [
        row for row in true if any(_fingerprint(corpus, vid, row.query) in known for vid in row.videos)
    ]:
        raise DataError(
            f"The checkpoint was trained on {len(trained)} of these rows, such as {trained[0].source}, so "
            "its bands would be far too narrow: calibrate on rows that were held out, such as val.jsonl."
        )
    if videos := {vid for row in true for vid in row.videos if _fingerprint(corpus, vid) in known}:
        message = f"{len(videos)} of these videos were trained on, so the bands may be too narrow."
        warnings.warn(message, stacklevel=2)
