"""Index a video once, then ask it many questions."""

import contextlib
import logging
import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from tqdm import tqdm

from .arguments import instance, listed, path_of
from .backbones import FIRST_SIGLIP, Backbone, load_backbone
from .checkpoint import EARLIER, Checkpoint
from .errors import ModelError, QueryError, VideoError
from .index import IndexCache, VideoIndex, index_chunks, precision_of, with_shots
from .inference import predict
from .query import normalise
from .results import Answer, Hit
from .runtime import Shared
from .search import Finder, Picture, Question, Senses, find_like, judged, open_picture, rank_videos
from .speech import Listener, Report, Transcript
from .uncertainty import check_options
from .verify import DEFAULT_VERIFIER, Looker, Verifier
from .video import Limits


class Grounder:
    """A checkpoint and its backbone. No call changes a later one's answer, so threads can share it."""

    def __init__(self, checkpoint: Checkpoint, backbone: Backbone) -> None:
        """Use `Grounder.load`."""
        if backbone.name != checkpoint.backbone:
            raise ModelError(f"This checkpoint reads {checkpoint.backbone} features, not {backbone.name}'s.")
        self.checkpoint, self.backbone, self.senses = checkpoint, backbone, Senses()
        self._finder = Finder(checkpoint, backbone)
        self._stand_in: tuple[str, str | None] | None = None  # Its name and device.
        self._loaded: Shared[Grounder] = Shared()
        self._completed: WeakKeyDictionary[VideoIndex, VideoIndex] = WeakKeyDictionary()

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
        grounder = cls(checkpoint, load_backbone(checkpoint.backbone, device, exact))
        grounder.senses = Senses(Looker(verifier, device, exact), Listener(device))
        if isinstance(source, str | None) and (name := EARLIER.get(source or "default")):
            grounder._stand_in = name, device
        return grounder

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
        backbone, seconds = self.backbone, self.clip_seconds
        earlier = (FIRST_SIGLIP, precision_of(backbone.precision, backbone.exact)) if self._stand_in else None
        return index_chunks(
            path, backbone, clip_seconds=seconds, cache=store, limits=limits, reader=reader, earlier=earlier
        )

    def find(
        self,
        video: VideoIndex,
        query: str,
        *,
        level: float = 0.9,
        strictness: float = 0.0,
        verify: bool = False,
    ) -> Answer:
        """Find what `query` describes.

        `level` is how often a band should hold its boundary. `strictness`, from -1 to 1, moves the
        threshold for `found`, and nothing else. `verify` takes the second look.
        """
        level, strictness = check_options(level, strictness)
        question = self._question(video, level, verify)
        with _progress(video, None) as question.report:
            return question.answer(_sentence(query), strictness)

    def find_all(
        self,
        video: VideoIndex,
        queries: Iterable[str],
        *,
        level: float = 0.9,
        strictness: float = 0.0,
        verify: bool = False,
    ) -> list[Answer]:
        """One answer a query, each exactly what `find` gives."""
        if isinstance(queries, str):
            raise QueryError("find_all takes a list of queries: use find for one.")
        return [
            self.find(video, query, level=level, strictness=strictness, verify=verify)
            for query in listed("queries", queries, QueryError)
        ]

    def find_like(
        self, video: VideoIndex, picture: Picture, *, level: float = 0.9, strictness: float = 0.0
    ) -> Answer:
        """Find what looks like `picture`: a file, a Pillow image, or an (H, W, 3) array of uint8."""
        level, strictness = check_options(level, strictness)
        reader = self._reader(video)
        name = Path(picture).name if isinstance(picture, str | os.PathLike) else "a picture"
        answer = find_like(
            reader.checkpoint, reader.backbone, self._with_shots(video), open_picture(picture), level
        )
        return judged(answer, f"like {name}", f"what looks like: {name}", strictness)

    def search(
        self,
        videos: Iterable[VideoIndex],
        query: str,
        *,
        level: float = 0.9,
        strictness: float = 0.0,
        verify: bool = False,
    ) -> list[Hit]:
        """Every video's moments in one ranking: those that are found first, and then by confidence."""
        level, strictness = check_options(level, strictness)
        videos, verify = listed("videos", videos, VideoError), _flag(verify)
        questions = [self._question(video, level, False) for video in videos]
        if not questions:
            raise VideoError("There is no video to search: videos is empty.")
        given = {question.video: video for question, video in zip(questions, videos, strict=True)}
        return [
            replace(hit, video=given[hit.video])
            for hit in rank_videos(questions, _sentence(query), strictness, verify)
        ]

    def transcribe(self, video: VideoIndex, *, progress: bool = False) -> Transcript:
        """What is said: from the video's subtitles, or else from Whisper, which is slow once."""
        with _progress(_checked(video), progress) as report:
            return self.senses.listener.transcript(video, report)

    def attention(self, video: VideoIndex, query: str) -> tuple[tuple[str, ...], np.ndarray]:
        """The query's tokens, and each one's attention over time as (blocks, tokens, clips)."""
        finder = self._reader(video)._finder
        text = finder.encode(normalise(_sentence(query)))
        maps = predict(finder.checkpoint, video, text, attention=True).scores.attention
        return text.pieces, np.zeros((0, len(text.tokens), len(video.features))) if maps is None else maps

    def _question(self, video: VideoIndex, level: float, verify: bool) -> Question:
        finder = self._reader(video)._finder
        return Question(self._with_shots(video), finder, self.senses, level, _flag(verify))

    def _reader(self, video: VideoIndex) -> "Grounder":
        """This one, or for an index by the first SigLIP, the bundled checkpoint that reads those."""
        if (_checked(video).backbone, video.clip_seconds) == (self.checkpoint.backbone, self.clip_seconds):
            return self
        if video.backbone == FIRST_SIGLIP and self._stand_in:
            name, device = self._stand_in
            logging.getLogger("ddm_vtg").info("This index is the first SigLIP's, so %s reads it.", name)
            earlier = self._loaded.get(
                name, lambda: self.load(name, device=device, exact=self.backbone.exact)
            )
            return earlier._reader(video)
        raise ModelError(
            f"The video was indexed by {video.backbone} every {video.clip_seconds:g} s, and this "
            f"checkpoint reads {self.checkpoint.backbone} every {self.clip_seconds:g} s: index it again."
        )

    def _with_shots(self, video: VideoIndex) -> VideoIndex:
        """An index that the first release pickled gains its shots, if its file is still there."""
        if video.shots is not None or video.path is None or video.partial:
            return video
        if video not in self._completed:
            try:
                self._completed[video] = with_shots(video, Limits.admitted())
            except VideoError:
                self._completed[video] = replace(video)
        return self._completed[video]


@contextlib.contextmanager
def _progress(video: VideoIndex, shown: bool | None) -> Iterator[Report]:
    """A bar that appears only once Whisper runs. None shows it on a terminal alone."""
    with contextlib.ExitStack() as stack:
        bars: list[tqdm] = []

        def report(seconds: float) -> None:
            if not bars:
                total, hidden = (
                    round(video.expected_duration or video.duration),
                    None if shown is None else not shown,
                )
                bars.append(
                    stack.enter_context(
                        tqdm(desc="Transcribing", total=total, unit="s", disable=hidden, leave=False)
                    )
                )
            bars[0].update(round(seconds) - bars[0].n)

        yield report


def _checked(video: VideoIndex) -> VideoIndex:
    if not isinstance(video, VideoIndex):
        raise VideoError("There is no video to search: pass what `Grounder.index` returns.")
    return video


def _sentence(query: str) -> str:
    if not isinstance(query, str):
        raise QueryError(f"A query must be a string, not {type(query).__name__}.")
    return query


def _flag(verify: bool) -> bool:
    return instance("verify", bool(verify) if isinstance(verify, int | np.bool_) else verify, bool)
