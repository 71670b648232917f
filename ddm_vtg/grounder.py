"""Index a video once, then ask it many questions."""

import os
from collections.abc import Generator, Iterable
from weakref import WeakKeyDictionary

import numpy as np
from tqdm import tqdm

from .arguments import listed, path_of
from .backbones import Backbone, load_backbone
from .checkpoint import Checkpoint
from .errors import ModelError, QueryError, VideoError
from .index import IndexCache, VideoIndex, index_chunks
from .inference import Prediction, predict
from .query import normalise, query_warnings
from .results import Answer
from .uncertainty import VideoSigns, check_options, make_answer, measure
from .video import Limits


class Grounder:
    """A checkpoint and its backbone. No call changes a later one's answer, so threads can share it."""

    def __init__(self, checkpoint: Checkpoint, backbone: Backbone) -> None:
        """Use `Grounder.load`."""
        if backbone.name != checkpoint.backbone:
            raise ModelError(f"This checkpoint reads {checkpoint.backbone} features, not {backbone.name}'s.")
        self.checkpoint = checkpoint
        self.backbone = backbone
        self._signs: WeakKeyDictionary[VideoIndex, VideoSigns] = WeakKeyDictionary()

    @classmethod
    def load(
        cls, source: str | os.PathLike[str] | None = None, *, device: str | None = None, exact: bool = False
    ) -> "Grounder":
        """Open the bundled checkpoint, "baseline" (the paper's), a folder or a Hub id.

        `device` defaults to a GPU if there is one. `exact` encodes every frame in plain float32.
        """
        if source is not None:
            path_of("source", source, ModelError)
        checkpoint = Checkpoint.load(source)
        if len(checkpoint.streams) > 1 or not checkpoint.backbone:
            raise ModelError(
                f"This checkpoint needs pre-extracted {' and '.join(checkpoint.streams)} features, "
                "which cannot be made from a raw video here: use a CLIP-only or SigLIP checkpoint."
            )
        # Only the backbone goes to the GPU: the network is too small to gain, and a fork can run it as it is.
        return cls(checkpoint, load_backbone(checkpoint.backbone, device, exact))

    @property
    def clip_seconds(self) -> float:
        return self.checkpoint.clip_seconds

    def index(
        self,
        path: str | os.PathLike[str],
        *,
        cache: bool | IndexCache = True,
        limits: Limits | None = None,
        reader: str = "pyav",
        progress: bool = False,
    ) -> VideoIndex:
        """Encode a video: slow once, then read from the cache. `progress` draws a bar on stderr."""
        with tqdm(desc="Indexing", unit="s", disable=not progress, leave=False, delay=0.5) as bar:
            for video in self.index_chunks(path, cache=cache, limits=limits, reader=reader):
                bar.total = round(video.expected_duration or video.duration)
                bar.update(round(video.duration) - bar.n)
        return video

    def index_chunks(
        self,
        path: str | os.PathLike[str],
        *,
        cache: bool | IndexCache = True,
        limits: Limits | None = None,
        reader: str = "pyav",
    ) -> Generator[VideoIndex, None, None]:
        """Yield a partial index, which can be asked, after each chunk, and the whole one last.

        Closing the generator cancels; with the cache on, the next call resumes.
        """
        store = cache if isinstance(cache, IndexCache) else IndexCache() if cache else None
        return index_chunks(
            path, self.backbone, clip_seconds=self.clip_seconds, cache=store, limits=limits, reader=reader
        )

    def find(self, video: VideoIndex, query: str, *, level: float = 0.9, strictness: float = 0.0) -> Answer:
        """Find what `query` describes.

        `level` is how often a band should hold its boundary. `strictness`, from -1 to 1, moves the
        threshold for `found`, and nothing else.
        """
        level, strictness = check_options(level, strictness)
        model, prediction = self.checkpoint, self._predict(video, query)
        if (signs := self._signs.get(video)) is None:
            signs = self._signs[video] = VideoSigns.of(model, video, model.probes)
        measured, warnings = (
            measure(model, prediction, signs, model.probes),
            query_warnings(query, prediction.text),
        )
        return make_answer(query, measured, model.calibration, level, strictness, warnings)

    def find_all(
        self, video: VideoIndex, queries: Iterable[str], *, level: float = 0.9, strictness: float = 0.0
    ) -> list[Answer]:
        """One answer a query, each exactly what `find` gives."""
        if isinstance(queries, str):
            raise QueryError("find_all takes a list of queries: use find for one.")
        return [
            self.find(video, query, level=level, strictness=strictness)
            for query in listed("queries", queries, QueryError)
        ]

    def attention(self, video: VideoIndex, query: str) -> tuple[tuple[str, ...], np.ndarray]:
        """The query's tokens, and each one's attention over time as (blocks, tokens, clips)."""
        prediction = self._predict(video, query, attention=True)
        text, maps = prediction.text, prediction.scores.attention
        return text.pieces, np.zeros((0, len(text.tokens), len(video.features))) if maps is None else maps

    def _predict(self, video: VideoIndex, query: str, attention: bool = False) -> Prediction:
        if not isinstance(video, VideoIndex):
            raise VideoError("There is no video to search: pass what `Grounder.index` returns.")
        if (video.backbone, video.clip_seconds) != (self.checkpoint.backbone, self.clip_seconds):
            raise ModelError(
                f"The video was indexed by {video.backbone} every {video.clip_seconds:g} s, and this "
                f"checkpoint reads {self.checkpoint.backbone} every {self.clip_seconds:g} s: index it again."
            )
        if not isinstance(query, str):
            raise QueryError(f"A query must be a string, not {type(query).__name__}.")
        return predict(self.checkpoint, video, self.backbone.encode_texts([normalise(query)])[0], attention)
