"""The second look at labelled rows. It is slow, so it takes a sample, and keeps its scores on disk."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ddm_vtg.files import cache_dir, write_whole
from ddm_vtg.index import VideoIndex
from ddm_vtg.second_look import SecondLook
from ddm_vtg.tracks import Tracks
from ddm_vtg.video import stamp_of

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.joining import by_video, joined_rows
from .cases import TWIN

EASY_KINDS = ("other_video", "far_topic", "cut_out")  # They get a fifth as many rows.


def with_absent(rows: Sequence[Row], corpus: Corpus) -> list[Row]:
    """If no row is an absent query, each video is also asked other videos' sentences."""
    if any(row.absent for row in rows):
        return list(rows)
    made = joined_rows(by_video(rows), corpus, 1, len(rows), np.random.default_rng(0))
    return [*rows, *(row for row in made if row.absent)]


def sample(rows: Sequence[Row], count: int) -> list[Row]:
    """Up to `count` of each kind of row, on single and on joined videos, chosen by a fixed seed.

    Every twin is taken, with its original.
    """
    kinds = defaultdict(list)
    for row in rows:
        kinds[row.absent, row.kind, bool(row.parts)].append(row)
    chosen = []
    for (_, kind, _), group in kinds.items():
        most = len(group) if kind == TWIN else -(-count // 5) if kind in EASY_KINDS else count
        chosen += [group[n] for n in sorted(np.random.default_rng(0).permutation(len(group))[:most])]
    wanted = {(row.vid, row.original) for row in chosen} - {(row.vid, row.query) for row in chosen}
    return chosen + [row for row in rows if row.windows and (row.vid, row.query) in wanted]


class Kept(SecondLook):
    def scores(
        self, tracks: Tracks, video: VideoIndex, time: float, sentences: tuple[str, ...]
    ) -> list[float]:
        file, at = video.place(time)
        keys = (repr((self.name, file.name, stamp_of(file), at, sentence)) for sentence in sentences)
        paths = [
            cache_dir() / "looks-v1" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json" for key in keys
        ]
        if new := {x: path for x, path in zip(sentences, paths, strict=True) if not path.exists()}:
            for path, score in zip(
                new.values(), super().scores(tracks, video, time, tuple(new)), strict=True
            ):
                write_whole(path, json.dumps(score).encode())
        return [json.loads(path.read_bytes()) for path in paths]
