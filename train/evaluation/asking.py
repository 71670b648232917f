"""Labelled rows put to `find`, as people get it: with the grammar, and given the videos, with their shots."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ddm_vtg.backbones import Backbone, EncodedText
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.grounder import Grounder
from ddm_vtg.index import Edited, Piece, VideoIndex, with_shots
from ddm_vtg.results import Answer
from ddm_vtg.second_look import SecondLook

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.extract import find_videos
from .cases import Case


class Sentences(Backbone):
    """The corpus's sentences, which are encoded once and kept."""

    def __init__(self, corpus: Corpus) -> None:
        self.name, self.corpus = corpus.backbone_name, corpus

    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        return self.corpus.backbone().encode_frames(frames)

    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        return [self.corpus.sentences.get(text) for text in texts]


class Asker:
    def __init__(self, checkpoint: Checkpoint, corpus: Corpus, videos: Path | None = None) -> None:
        self.corpus, self.videos, self.files = corpus, videos, find_videos(videos) if videos else {}
        self.grounder = Grounder(checkpoint, Sentences(corpus))
        self._whole, self.index = cache(self._with_file), cache(self._index)

    def use(self, second_look: SecondLook) -> None:
        self.grounder.senses.second_look = second_look

    def answers(
        self, cases: Sequence[Case], level: float = 0.9, verify: bool = False
    ) -> list[tuple[Case, Answer]]:
        """Pre-extracted sentences have no words to read, so they go straight to the network."""
        if self.corpus.text_folder is not None:
            return [(case, case.answer(self.grounder.checkpoint.calibration, level)) for case in cases]
        return [
            (case, self.grounder.find(self.video(case.row), case.row.query, level=level, verify=verify))
            for case in tqdm(cases, "Finding", leave=False, delay=2, disable=None)
        ]

    def video(self, row: Row) -> VideoIndex:
        return self.index(Row(0, "", row.vid, row.duration, (), parts=row.parts, keep=row.keep))

    def _index(self, row: Row) -> VideoIndex:
        plain = self.corpus.index(row)
        if self.videos is None:
            return plain
        if not row.parts and not row.keep:
            return self._whole(row.vid)
        step, at, shots, pieces = plain.clip_seconds, 0.0, list[float](), list[Piece]()
        for whole in map(self._whole, row.videos):
            shots += [at + time for time in (0, *whole.known_shots)]
            pieces.append(Piece(at, whole, 0, length := len(whole.features) * step))
            at += length
        if row.keep:
            shots, pieces = (
                [],
                [Piece(n * step, whole, x * step, (x + 1) * step) for n, x in enumerate(row.keep)],
            )
        return Edited(
            plain.features, plain.duration, plain.backbone, step, shots=tuple(shots[1:]), pieces=tuple(pieces)
        )

    def _with_file(self, vid: str) -> VideoIndex:
        if vid not in self.files:
            raise DataError(f"{self.videos} has no video named {vid}.")
        plain = self.corpus.index(Row(0, "", vid, None, ()))
        return with_shots(replace(plain, path=self.files[vid].absolute()))
