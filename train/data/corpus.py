"""The features and the sentences behind labelled rows, read from disk when they are needed."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ddm_vtg.backbones import FIRST_SIGLIP, SIGLIP_2, Backbone, EncodedText, load_backbone
from ddm_vtg.errors import DataError, ModelError
from ddm_vtg.index import Rows, VideoIndex
from ddm_vtg.query import normalise, things_in

from .annotations import Row
from .features import Stored, read_features
from .problems import Problems
from .sentences import SentenceCache

FEATURES_IN_MEMORY = 48 * 2**20  # Bytes.
CELLS_IN_MEMORY = 96 * 2**20  # The same, for features that come with cells, which are four times as large.


class Corpus:
    def __init__(
        self,
        streams: Sequence[Path],
        backbone: str,
        clip_seconds: float = 1.0,
        text: Path | None = None,
        columns: Sequence[int] = (),
    ) -> None:
        """`text` is a folder of pre-extracted sentences; without it the backbone encodes them."""
        if not streams:
            raise DataError("No folder of features was named: give --features.")
        for folder in (*streams, *([text] if text else [])):
            if not folder.is_dir():
                raise DataError(f"There is no folder of features at {folder}.")
        if columns and len(columns) != len(streams):
            raise DataError(f"{len(columns)} feature streams are needed, and {len(streams)} were named.")
        self.streams = list(streams)
        self.backbone_name = backbone
        self.clip_seconds = clip_seconds
        self.text_folder = text
        self.columns = list(columns)
        self.backbone = cache(self._load_backbone)
        self.sentences = SentenceCache(backbone, self.backbone)
        self._videos: dict[str, Rows] = {}
        self._shots: dict[str, list[float]] = {}
        self._held = 0
        self._durations: dict[str, float] = {}
        self._text_columns = 0
        self._stored_text = lru_cache(maxsize=1024)(self._read_text)

    def video(self, vid: str) -> np.ndarray:
        """(L, D): the streams as stored, cut to the shortest and joined."""
        return self.rows(vid).features

    def rows(self, vid: str) -> Rows:
        """The same, with the cells if there is one stream and it has any."""
        if vid not in self._videos:
            streams = [self._read_stream(number, vid) for number in range(len(self.streams))]
            self.columns = self.columns or [stream.matrix.shape[1] for stream in streams]
            length = min(len(stream.matrix) for stream in streams)
            joined = np.hstack([stream.matrix[:length] for stream in streams]).astype(np.float32)
            rows = Rows(joined, streams[0].record.get("cells") if len(streams) == 1 else None)
            room = FEATURES_IN_MEMORY if rows.cells is None else CELLS_IN_MEMORY
            while self._videos and self._held + joined.nbytes > room:
                self._held -= self._videos.pop(next(iter(self._videos))).features.nbytes
            self._videos[vid] = rows
            self._held += joined.nbytes
        return self._videos[vid]

    def index(self, row: Row) -> VideoIndex:
        """The video that a row is about, be it whole, joined, or some of their rows in any order."""
        rows = Rows.joined([self.rows(vid) for vid in row.videos])
        if row.keep:
            rows = rows[list(row.keep)]
        duration, shots = self._duration(row, len(rows)), self._shots_of(row)
        return VideoIndex(
            rows.features, duration, self.backbone_name, self.clip_seconds, shots=shots, cells=rows.cells
        )

    def things(self, row: Row) -> list[EncodedText]:
        """Those that its sentence names, as `find` gives them to a network with a matcher."""
        named = things_in(normalise(row.query)) if self.text_folder is None else ()
        return [self.sentences.get(thing) for thing in named]

    def _duration(self, row: Row, clips: int) -> float:
        covered = clips * self.clip_seconds
        recorded = None if row.parts or row.keep else self._durations.get(row.vid)
        return min(row.duration or recorded or covered, covered + self.clip_seconds)

    def _shots_of(self, row: Row) -> tuple[float, ...] | None:
        if not all(vid in self._shots for vid in row.videos):
            return None
        shots, begins, step = list[float](), 0.0, self.clip_seconds
        for vid in row.videos:
            shots += [begins + time for time in (0.0, *self._shots[vid])]
            begins += len(self.video(vid)) * step
        if not row.keep:
            return tuple(shots[1:])
        numbers = np.searchsorted(shots, (np.array(row.keep) + 0.5) * step)
        return tuple(((np.flatnonzero(np.diff(numbers)) + 1) * step).tolist())

    def text(self, row: Row) -> EncodedText:
        if self.text_folder is None:
            return self.sentences.get(normalise(row.query))
        return self._stored_text(row.qid)

    def prepare(self, rows: Sequence[Row], overrun: float = 0.0) -> None:
        """Check the rows, then encode the sentences that are new."""
        self.check(rows, overrun)
        if self.text_folder is None:
            self.sentences.prepare(normalise(row.query) for row in rows)

    def check(self, rows: Sequence[Row], overrun: float = 0.0) -> None:
        """Report every row that cannot be used, all at once."""
        problems = Problems(f"# of {len(rows)} rows cannot be used:")
        for number in sorted(range(len(rows)), key=lambda number: rows[number].vid):
            with problems.at(number, rows[number].source or f"query {rows[number].qid}"):
                self._check(rows[number], overrun)
        problems.check()

    def _check(self, row: Row, overrun: float) -> None:
        clips = sum(len(self.video(vid)) for vid in row.videos)
        if row.keep and max(row.keep) >= clips:
            raise DataError(f"it keeps feature row {max(row.keep)}, and {row.vid} has {clips}.")
        length = self._duration(row, len(row.keep) or clips)
        for start, end in row.windows:
            if start < 0 or start >= length + overrun or end > length + self.clip_seconds + overrun:
                raise DataError(
                    f"the span {start:g}-{end:g} s is outside {row.vid}, which lasts {length:g} s."
                )
        if self.text_folder is None:
            normalise(row.query)
        else:
            self.text(row)

    def _load_backbone(self) -> Backbone:
        if not self.backbone_name:
            raise ModelError("No backbone is named to encode the sentences: give --text, a folder of them.")
        return load_backbone(self.backbone_name)

    def _read_stream(self, number: int, vid: str) -> Stored:
        path = self.streams[number] / f"{vid}.npz"
        features, record = read_features(path)
        if self.columns and features.shape[1] != self.columns[number]:
            raise DataError(
                f"{path} has {features.shape[1]} columns, where {self.columns[number]} are needed."
            )
        if self.backbone_name == SIGLIP_2:  # Its features have the same shape, so nothing else would tell.
            record.setdefault("backbone", FIRST_SIGLIP)
        for key, wanted in (("backbone", self.backbone_name), ("clip_seconds", self.clip_seconds)):
            if wanted and record.get(key, wanted) != wanted:
                raise DataError(f"{path} was extracted with {key} {record[key]}, not {wanted}.")
        if "duration" in record:
            self._durations[vid] = record["duration"]
        if "shots" in record:
            self._shots[vid] = record["shots"].tolist()
        return Stored(features, record)

    def _read_text(self, qid: int | str) -> EncodedText:
        assert self.text_folder is not None
        path = self.text_folder / f"{qid}.npz"
        path = path if path.exists() else path.with_name(f"qid{path.name}")
        tokens, record = read_features(path, "last_hidden_state")
        self._text_columns = self._text_columns or tokens.shape[1]
        if tokens.shape[1] != self._text_columns:
            raise DataError(
                f"{path} has {tokens.shape[1]} columns, and other sentences {self._text_columns}."
            )
        pooled = record.get("pooler_output")
        sentence = pooled if pooled is not None and np.shape(pooled) == tokens.shape[1:] else tokens[-1]
        return EncodedText(sentence=sentence.astype(np.float32), tokens=tokens.astype(np.float32))
