"""Index a video once, then ask it many questions."""

import os
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from . import stored
from .answers import (
    Among,
    Marked,
    Marking,
    Options,
    Question,
    Spans,
    answer_of,
    directions_of,
    rank_videos,
    ranked,
    read_query,
)
from .arguments import count_of, instance, listed, path_of
from .backbones import FIRST_SIGLIP, Backbone, load_backbone
from .checkpoint import Checkpoint
from .errors import ModelError, QueryError, VideoError
from .index import IndexCache, RememberingCache, VideoIndex, index_chunks, skim
from .query import normalise
from .results import Answer, Hit
from .runtime import Shared
from .second_look import DEFAULT_VERIFIER, SecondLook, Verifier
from .senses import Context, Finder, Photo, Senses, open_photo, sense_photo
from .speech import Speech, Transcript
from .tracks import bars
from .video import Limits


class Grounder:
    """A checkpoint and its backbone. No call changes a later one's answer, so threads can share it."""

    def __init__(self, checkpoint: Checkpoint, backbone: Backbone) -> None:
        """Use `Grounder.load`."""
        if backbone.name != checkpoint.backbone:
            raise ModelError(f"This checkpoint reads {checkpoint.backbone} features, not {backbone.name}'s.")
        self.checkpoint, self.senses = checkpoint, Senses()
        self._finder = Finder(checkpoint, backbone)
        self._stand_in: tuple[str, str | None] | None = None  # Its name and device.
        self._older: Shared[Finder] = Shared()

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str] | None = None,
        *,
        device: str | None = None,
        exact: bool = False,
        verifier: str | Verifier | None = None,
    ) -> "Grounder":
        """Open the bundled checkpoint, "baseline" (the paper's), "siglip1", a folder or a Hub id.

        `device` defaults to a GPU if there is one. `exact` encodes every frame in plain float32. `verifier`
        names the model of the second look.
        """
        if source is not None:
            path_of("source", source, ModelError)
        if not isinstance(verifier, Verifier):
            verifier = instance(
                "verifier", verifier or os.environ.get("DDM_VTG_VERIFIER") or DEFAULT_VERIFIER, str
            )
        checkpoint = Checkpoint.load(source)
        if len(checkpoint.streams) > 1 or not checkpoint.backbone:
            raise ModelError(
                f"This checkpoint needs pre-extracted {' and '.join(checkpoint.streams)} features, "
                "which cannot be made from a raw video here: use a CLIP-only or SigLIP checkpoint."
            )
        # Only the backbone goes to the GPU: the network is too small to gain, and a fork can run it as it is.
        grounder = cls(checkpoint, load_backbone(checkpoint.backbone, device, exact, checkpoint.pin))
        grounder.senses = Senses(SecondLook(verifier, device, exact), Speech(device))
        if name := stored.stand_in(source):
            grounder._stand_in = name, device
        return grounder

    @property
    def backbone(self) -> Backbone:
        return self._finder.backbone

    @backbone.setter
    def backbone(self, backbone: Backbone) -> None:
        """A host puts one here that shares the encoder out. Every sense then goes through it."""
        self._finder = Finder(self.checkpoint, backbone)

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
        query: str | None = None,
    ) -> Generator[VideoIndex, None, None]:
        """Yield a partial index, which can be asked, after each chunk, and the whole one last.

        Closing the generator cancels; with the cache on, the next call resumes. Given the `query` that is
        waiting, a long video is skimmed, and a partial index may then span all of it.
        """
        directions = None if query is None else aim(self, query)
        return index_chunks(path, aim=lambda: directions, **self._reading(cache, limits, reader))

    def skim(
        self,
        path: str | os.PathLike[str],
        *,
        cache: bool | IndexCache = True,
        limits: Limits | None = None,
        reader: str = "pyav",
        query: str | None = None,
    ) -> VideoIndex:
        """An index of all of a video in about a tenth of the time: a rough one, from its key frames.

        It is `skimmed`, and so are its answers. Given a `query`, more frames are read round its best matches.
        If the cache has a better index, that is returned at once.
        """
        directions = None if query is None else aim(self, query)
        return skim(path, directions=directions, **self._reading(cache, limits, reader))

    def _reading(self, cache: bool | IndexCache, limits: Limits | None, reader: str) -> dict[str, Any]:
        return {
            "backbone": self.backbone,
            "clip_seconds": self.clip_seconds,
            "cache": cache if isinstance(cache, IndexCache) else RememberingCache() if cache else None,
            "limits": limits,
            "reader": reader,
            "elsewhere": stored.first_index if self._stand_in else None,
        }

    def find(
        self,
        video: VideoIndex,
        query: str,
        *,
        level: float = 0.9,
        strictness: float = 0.0,
        verify: bool = False,
        literal: bool = False,
        everywhere: bool | Among = False,
        right: Spans = (),
        wrong: Spans = (),
    ) -> Answer:
        """Find what `query` describes.

        `level` is how often a band should hold its boundary. `strictness`, from -1 to 1, moves the
        relevance that an occurrence needs. `verify` takes the second look. `literal` takes the
        sentence whole, as a description of the picture. `everywhere` searches the speech and the writing too,
        and makes those tracks if need be. `right` and `wrong` are spans that the user has marked, as
        (start, end), or as {index: spans} to bring in marks from other videos.
        """
        options = Options.checked(level, strictness, verify, literal, everywhere)
        [(_, answer)] = self.answers([video], query, options, right, wrong)
        return answer

    def find_all(
        self,
        video: VideoIndex,
        queries: Iterable[str],
        *,
        level: float = 0.9,
        strictness: float = 0.0,
        verify: bool = False,
        literal: bool = False,
        everywhere: bool | Among = False,
    ) -> list[Answer]:
        """One answer a query, each exactly what `find` gives."""
        if isinstance(queries, str):
            raise QueryError("find_all takes a list of queries: use find for one.")
        return [
            self.find(
                video,
                query,
                level=level,
                strictness=strictness,
                verify=verify,
                literal=literal,
                everywhere=everywhere,
            )
            for query in listed("queries", queries, QueryError)
        ]

    def find_like(
        self, video: VideoIndex, picture: Photo, *, level: float = 0.9, strictness: float = 0.0
    ) -> Answer:
        """Find what looks like `picture`: a file, a Pillow image, or an (H, W, 3) array of uint8."""
        question = Question(self.context(video), Options.checked(level, strictness))
        name = Path(picture).name if isinstance(picture, str | os.PathLike) else "a picture"
        evidence = question.weigh(sense_photo(question.context, open_photo(picture)))
        return answer_of(evidence, question, f"like {name}", f"what looks like: {name}")

    def search(
        self,
        videos: Iterable[VideoIndex],
        query: str,
        *,
        level: float = 0.9,
        strictness: float = 0.0,
        verify: bool = False,
        literal: bool = False,
        everywhere: bool | Among = False,
        right: Spans = (),
        wrong: Spans = (),
        top: int | None = None,
    ) -> list[Hit]:
        """Every video's moments in one ranking, by relevance.

        With `top`, only that many of the likeliest videos are answered for. Marks are {index: spans}.
        """
        options = Options.checked(level, strictness, verify, literal, everywhere)
        if not (videos := listed("videos", videos, VideoError)):
            raise VideoError("There is no video to search: videos is empty.")
        top = None if top is None else count_of("top", top)
        return ranked(self.answers(videos, query, options, right, wrong, top))

    def transcribe(self, video: VideoIndex, *, progress: bool = False) -> Transcript:
        """What is said: from the video's subtitles, or else from Whisper, which is slow once."""
        with bars(progress):
            return self.senses.speech.transcript(self.senses.tracks, _checked(video))

    def attention(self, video: VideoIndex, query: str) -> tuple[tuple[str, ...], np.ndarray]:
        """The query's tokens, and each one's attention over time as (blocks, tokens, clips)."""
        finder = self._finder_for(video)
        prediction = finder.predict(video, normalise(_sentence(query)), attention=True)
        text, maps = prediction.text, prediction.scores.attention
        return text.pieces, np.zeros((0, len(text.tokens), len(video.features))) if maps is None else maps

    def answers(
        self,
        videos: Sequence[VideoIndex],
        query: str,
        options: Options,
        right: Spans = (),
        wrong: Spans = (),
        top: int | None = None,
        only: VideoIndex | None = None,
    ) -> list[tuple[VideoIndex, Answer]]:
        """The one way in, for `find`, `search` and the page. With `only`, just that video is answered for."""
        contexts = [replace(self.context(video), alone=len(videos) == 1) for video in videos]
        given = {context.video: video for context, video in zip(contexts, videos, strict=True)}
        marked = Marked.each(right, wrong, videos[0] if len(videos) == 1 else None)
        marking = Marking(
            [replace(each, video=stored.completed(each.video)) for each in marked], self.context
        )
        with bars():
            wanted = only and stored.completed(only)
            answers = rank_videos(contexts, _sentence(query), options, marking, top, wanted)
        return [(given[video], answer) for video, answer in answers]

    def context(self, video: VideoIndex) -> Context:
        finder = self._finder_for(video)
        return Context(stored.completed(video), finder, self.senses)

    def _finder_for(self, video: VideoIndex) -> Finder:
        """This one's, or for an index by the first SigLIP, that of the bundled checkpoint for those."""
        finder = self._finder
        if _checked(video).backbone == FIRST_SIGLIP != self.backbone.name and self._stand_in:
            name, device = self._stand_in

            def load() -> Finder:
                backbone = load_backbone(FIRST_SIGLIP, device, self.backbone.exact)
                return Finder(Checkpoint.load(name), backbone, stored.OLDER_MODEL)

            finder = self._older.get(name, load)
        if (video.backbone, video.clip_seconds) != (
            finder.checkpoint.backbone,
            finder.checkpoint.clip_seconds,
        ):
            raise ModelError(
                f"The video was indexed by {video.backbone} every {video.clip_seconds:g} s, and this "
                f"checkpoint reads {self.checkpoint.backbone} every {self.clip_seconds:g} s: index it again."
            )
        return finder


def aim(grounder: Grounder, query: str, literal: bool = False) -> np.ndarray | None:
    """Where a query points, for a skim. None if the picture cannot tell."""
    plan = read_query(_sentence(query), Options(literal=literal), grounder._finder).readings[0].plan
    return directions_of(plan, grounder._finder)


def _checked(video: VideoIndex) -> VideoIndex:
    if not isinstance(video, VideoIndex):
        raise VideoError("There is no video to search: pass what `Grounder.index` returns.")
    return video


def _sentence(query: str) -> str:
    if not isinstance(query, str):
        raise QueryError(f"A query must be a string, not {type(query).__name__}.")
    return query
