"""The checkpoints on offer, and the encoder that all visitors share."""

import logging
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from ddm_vtg.backbones import Backbone, EncodedText, load_backbone
from ddm_vtg.errors import DDMError, ModelError
from ddm_vtg.grounder import Grounder
from ddm_vtg.index import Aim, IndexCache, VideoIndex, index_chunks, skim
from ddm_vtg.lab import BASELINE, DEFAULT
from ddm_vtg.senses import Senses

from .settings import Settings

GPU_FRAMES = 1024  # In one ZeroGPU call. A visitor's calls are counted, and their token soon expires.
GPU_SECONDS, GPU_FRAMES_A_SECOND = 10, 100  # What a call asks for: to start, and then by its size.
NO_GPU = "No GPU was granted, perhaps because your daily quota is spent, so this video is read more slowly."
LOG = logging.getLogger("ddm_vtg.app")

Encoded = tuple[np.ndarray, np.ndarray | None]
Encode = Callable[[np.ndarray], Encoded]


class GpuRefused(Exception):
    pass


def encode(backbone: Backbone, frames: np.ndarray) -> Encoded:
    """All that crosses a ZeroGPU call. A backbone pickles as its name, and the fork already holds it."""
    return backbone.encode_with_cells(frames)


class SharedBackbone(Backbone):
    """Sends frames through `encode`. Sentences never wait for frames."""

    def __init__(self, plain: Backbone, encode: Encode, batch_size: int = 0) -> None:
        self.plain, self._encode = plain, encode
        self.name, self.dim, self.exact = plain.name, plain.dim, plain.exact
        self.pin, self.has_cells = plain.pin, plain.has_cells
        self.frame_size, self.frame_fit = plain.frame_size, plain.frame_fit
        self.frame_resample, self.batch_size = plain.frame_resample, batch_size or plain.batch_size

    @property
    def precision(self) -> str:
        return self.plain.precision

    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        return self._encode(frames)[0]

    def encode_with_cells(self, frames: np.ndarray) -> Encoded:
        return self._encode(frames)

    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        return self.plain.encode_texts(texts)


class Models:
    """Each loads at its first use. One that fails is tried again at the next."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sources = {DEFAULT: settings.checkpoint, BASELINE: "baseline"}
        for source in settings.other_checkpoints:
            name = Path(source).name
            self._sources[f"{name} ({len(self._sources)})" if name in self._sources else name] = source
        self._locks = {name: threading.Lock() for name in self._sources}
        self._loaded: dict[str, Grounder] = {}
        self._turns = ThreadPoolExecutor(1, thread_name_prefix="encoder")
        self._senses: dict[None, Senses] = {}
        """The first model's, which the others share."""
        self._on_gpu: Backbone | None = None
        self.problem = ""
        """Why the default model could not be loaded, the last time that it was tried."""

    @property
    def names(self) -> list[str]:
        return list(self._sources)

    @property
    def ready(self) -> bool:
        return DEFAULT in self._loaded

    def get(self, name: str = DEFAULT) -> Grounder:
        if name not in self._sources:
            raise ModelError(f"This server has no model named {name!r}.")
        with self._locks[name]:
            if name not in self._loaded:
                self._loaded[name] = self._load(self._sources[name])
            return self._loaded[name]

    def forget(self, video: VideoIndex, stored: bool) -> None:
        """Drop its tracks, and the frames that the second look has in memory."""
        for grounder in list(self._loaded.values()):
            grounder.senses.tracks.forget(video, stored)

    def warm_up(self) -> None:
        """Load ahead of the first visitor, who is the one to be told of a failure."""
        try:
            self.get()
        except DDMError as error:
            self.problem = str(error)

    def claim_gpu(self) -> None:
        """For ZeroGPU, which emulates CUDA only on the main thread and before the launch.

        So this is never tried again: after a failure, and for everything but indexing, the CPU does the work.
        """
        import spaces

        def seconds(_: Backbone, frames: np.ndarray) -> int:
            return GPU_SECONDS + len(frames) // GPU_FRAMES_A_SECOND

        call = spaces.GPU(encode, duration=seconds)  # A Space does not start without one such function.
        try:
            shared = self.get().backbone
            backbone = load_backbone(shared.name, "cuda", self._settings.exact, shared.pin)
            backbone.prepare(texts=False)
        except Exception as error:
            LOG.warning("The GPU could not be prepared, so the CPU is used until a restart: %s", error)
            return

        def on_gpu(frames: np.ndarray) -> Encoded:
            try:
                return call(backbone, frames)  # On the visitor's own thread, so their wait is theirs alone.
            except Exception as error:  # A spent quota, an expired token or a closed page: each has its own.
                raise GpuRefused from error

        self._on_gpu = SharedBackbone(shared, on_gpu, batch_size=GPU_FRAMES)

    def skim(self, path: Path, cache: IndexCache) -> VideoIndex | None:
        """The stored index, or else a rough one. None on ZeroGPU, whose calls are too few to spend on it."""
        if self._on_gpu is not None:
            return None
        grounder, limits = self.get(), self._settings.limits
        return skim(path, grounder.backbone, clip_seconds=grounder.clip_seconds, cache=cache, limits=limits)

    def index_chunks(
        self,
        path: Path,
        cache: IndexCache,
        aim: Aim | None = None,
        tell: Callable[[str], None] = lambda _: None,
    ) -> Generator[VideoIndex, None, None]:
        """On the GPU for as long as it is granted, and from there on the CPU, which the visitor is told."""
        grounder = self.get()
        read = partial(
            index_chunks, path, clip_seconds=grounder.clip_seconds, cache=cache, limits=self._settings.limits
        )
        if self._on_gpu is not None:
            try:
                yield from read(self._on_gpu)
                return
            except GpuRefused as refusal:
                LOG.warning("ZeroGPU refused a call, so the CPU goes on: %s", refusal.__cause__)
                tell(NO_GPU)
        yield from read(grounder.backbone, aim=aim)

    def _load(self, source: str | None) -> Grounder:
        settings = self._settings
        grounder = Grounder.load(
            source, device="cpu" if settings.zero_gpu else settings.device, exact=settings.exact
        )
        grounder.senses = self._senses.setdefault(None, grounder.senses)
        plain = grounder.backbone
        plain.prepare()
        # One chunk at a time, first come first served, so that a long video cannot starve a short one.
        grounder.backbone = SharedBackbone(
            plain, lambda x: self._turns.submit(plain.encode_with_cells, x).result()
        )
        return grounder
