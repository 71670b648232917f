"""Labelled rows put to `find`, as people get it: with the grammar, and given the videos, with their shots."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from tqdm import tqdm

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.grounder import Grounder
from ddm_vtg.index import Edited, Outline, Piece, VideoIndex, with_shots
from ddm_vtg.results import Answer
from ddm_vtg.second_look import SecondLook

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.extract import find_videos
from .cases import Case, Sentences

SHORT_VIDEOS_KEPT, LONG_VIDEOS_KEPT, LONG_CLIPS = 1024, 2, 200


class Videos:
    """The index that each row is about. If its files are in the `folders`, they can be read too."""

    def __init__(self, corpus: Corpus, folders: Sequence[Path] = ()) -> None:
        self.corpus = corpus
        self.files = {vid: path for folder in folders for vid, path in find_videos(folder).items()}
        self._whole = cache(self._with_file)
        self._short, self._long = (
            lru_cache(kept)(self._outlined) for kept in (SHORT_VIDEOS_KEPT, LONG_VIDEOS_KEPT)
        )

    def of(self, row: Row) -> VideoIndex:
        index = self._long if len(row.keep) > LONG_CLIPS else self._short
        return index(Row(0, "", row.vid, row.duration, (), parts=row.parts, keep=row.keep))

    def _outlined(self, row: Row) -> VideoIndex:
        """As indexing leaves a whole video."""
        video = self._index(row)
        return video if video.cells is None else replace(video, outline=Outline.of(video.features))

    def _index(self, row: Row) -> VideoIndex:
        if not self.files.keys() >= set(row.videos) or len(row.keep) > LONG_CLIPS:
            return self.corpus.index(row)
        if not row.parts and not row.keep:
            return self._whole(row.vid)
        plain, shots, pieces = self.corpus.index(row), list[float](), list[Piece]()
        step = plain.clip_seconds
        for whole in map(self._whole, row.videos):
            begins = sum(piece.last for piece in pieces)
            shots += [begins + time for time in (0, *whole.known_shots)]
            pieces.append(Piece(begins, whole, 0, len(whole.features) * step))
        if not row.keep:
            return Edited(**vars(replace(plain, shots=tuple(shots[1:]))), pieces=tuple(pieces))
        frames = [(piece.source, n * step) for piece in pieces for n in range(len(piece.source.features))]
        kept = (frames[number] for number in row.keep)
        return Edited(
            **vars(plain), pieces=tuple(Piece(n * step, x, at, at + step) for n, (x, at) in enumerate(kept))
        )

    def _with_file(self, vid: str) -> VideoIndex:
        video = replace(self.corpus.index(Row(0, "", vid, None, ())), path=self.files[vid].absolute())
        return with_shots(video) if video.shots is None else video


class Asker:
    def __init__(self, checkpoint: Checkpoint, corpus: Corpus, videos: Path | None = None) -> None:
        self.corpus, self.videos = corpus, Videos(corpus, [videos] if videos else [])
        self.grounder = Grounder(checkpoint, Sentences(corpus))

    def use(self, second_look: SecondLook) -> None:
        self.grounder.senses.second_look = second_look

    def answers(
        self, cases: Sequence[Case], level: float = 0.9, verify: bool = False
    ) -> list[tuple[Case, Answer]]:
        """Pre-extracted sentences have no words to read, so they go straight to the network."""
        if self.corpus.text_folder is not None:
            return [(case, case.answer(self.grounder.checkpoint.calibration, level)) for case in cases]
        return [
            (case, self.grounder.find(self.videos.of(case.row), case.row.query, level=level, verify=verify))
            for case in tqdm(cases, "Finding", leave=False, delay=2, disable=None)
        ]
