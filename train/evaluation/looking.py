"""The second look at labelled rows. It is slow, so it takes a sample, and keeps its scores on disk."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ddm_vtg.errors import DataError
from ddm_vtg.files import cache_dir, write_whole
from ddm_vtg.query import normalise
from ddm_vtg.verify import Look, Looker, clips_to_show
from ddm_vtg.video import stamp_of

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.extract import find_videos
from ..data.joining import by_video, joined_rows
from .cases import Case

EASY_KINDS = ("other_video", "far_topic", "cut_out")  # They get a fifth as many rows.


def with_absent(rows: Sequence[Row], corpus: Corpus) -> list[Row]:
    """If no row is an absent query, each video is also asked other videos' sentences."""
    if any(row.absent for row in rows):
        return list(rows)
    made = joined_rows(by_video(rows), corpus, 1, len(rows), np.random.default_rng(0))
    return [*rows, *(row for row in made if row.absent)]


def sample(cases: Sequence[Case], count: int) -> list[Case]:
    """Up to `count` of each kind of row, on single and on joined videos, chosen by a fixed seed."""
    kinds = defaultdict(list)
    for case in cases:
        kinds[case.row.absent, case.row.kind, bool(case.row.parts)].append(case)
    chosen = []
    for (_, kind, _), group in kinds.items():
        most = -(-count // 5) if kind in EASY_KINDS else count
        chosen += [group[n] for n in sorted(np.random.default_rng(0).permutation(len(group))[:most])]
    return chosen


def with_looks(cases: Sequence[Case], corpus: Corpus, videos: Path, looker: Looker) -> list[Case]:
    files, folder = find_videos(videos), cache_dir() / "looks-v1"
    if missing := sorted({vid for case in cases for vid in case.row.videos} - files.keys()):
        raise DataError(f"The second look needs the videos, and {videos} has none named {missing[0]}.")

    def frame(row: Row, clip: int) -> tuple[Path, float]:
        clip = row.keep[clip] if row.keep else clip
        for vid in row.videos:
            if clip < (length := len(corpus.video(vid))):
                break
            clip -= length
        return files[vid], (clip + 0.5) * corpus.clip_seconds

    def score(place: tuple[Path, float], sentence: str) -> float:
        key = repr((looker.name, place[0].name, stamp_of(place[0]), place[1], sentence))
        path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
        if not path.exists():
            write_whole(path, json.dumps(looker.scores([place], sentence)[0]).encode())
        return json.loads(path.read_bytes())

    looked = []
    for case in tqdm(cases, "Looking", leave=False, delay=2, mininterval=5):
        sentence = normalise(case.row.query)
        looks = [
            Look(rank, score(frame(case.row, clip), sentence))
            for rank, clip in clips_to_show(case.prediction)
        ]
        looked.append(replace(case, measured=replace(case.measured, looks=looks)))
    return looked
