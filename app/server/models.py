"""The checkpoints on offer, and the encoder that all visitors share."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import gradio as gr
import numpy as np

from ddm_vtg.backbones import Backbone, EncodedText, load_backbone
from ddm_vtg.errors import DDMError, ModelError
from ddm_vtg.grounder import Grounder

from .settings import Settings

DEFAULT, BASELINE = "DDM-VTG", "The paper's baseline"
GPU_SECONDS = 20  # Asked of ZeroGPU for one chunk. A shorter request waits less.

Encode = Callable[[Backbone, np.ndarray], np.ndarray]


def encode(backbone: Backbone, frames: np.ndarray) -> np.ndarray:
    """All that crosses a ZeroGPU call. A backbone pickles as its name, and the fork already holds it."""
    return backbone.encode_frames(frames)


def in_turns(encode: Encode) -> Encode:
    """One chunk at a time, first come first served, so that a long video cannot starve a short one."""
    worker = ThreadPoolExecutor(1, thread_name_prefix="encoder")
    return lambda backbone, frames: worker.submit(copy_context().run, encode, backbone, frames).result()


class SharedBackbone(Backbone):
    """Sends frames through `encode`. Sentences never wait for frames, and never need ZeroGPU."""

    def __init__(self, frames: Backbone, texts: Backbone, encode: Encode) -> None:
        self._frames, self._texts, self._encode = frames, texts, encode
        self.name, self.dim, self.exact = frames.name, frames.dim, frames.exact
        self.frame_size, self.frame_fit = frames.frame_size, frames.frame_fit
        self.frame_resample, self.batch_size = frames.frame_resample, frames.batch_size

    @property
    def precision(self) -> str:
        return self._frames.precision

    def prepare(self, frames: bool = True, texts: bool = True) -> None:
        self._frames.prepare(frames=frames, texts=False)
        self._texts.prepare(frames=False, texts=texts)

    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        try:
            return self._encode(self._frames, frames)
        except gr.Error as error:  # How ZeroGPU reports a spent quota.
            raise ModelError(f"The host's GPU could not be used ({error.title}): try again later.") from error

    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        return self._texts.encode_texts(texts)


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
        self._encode: Encode = encode
        if settings.zero_gpu:
            import spaces

            self._encode = spaces.GPU(encode, duration=GPU_SECONDS)
        self._encode = in_turns(self._encode)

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

    def warm_up(self, names: Sequence[str] = (DEFAULT,)) -> None:
        """Load ahead of the first visitor, who is the one to be told of a failure."""
        for name in names:
            with contextlib.suppress(DDMError):
                self.get(name)

    def _load(self, source: str | None) -> Grounder:
        settings = self._settings
        plain = Grounder.load(
            source, device="cpu" if settings.zero_gpu else settings.device, exact=settings.exact
        )
        frames = plain.backbone
        if settings.zero_gpu:
            frames = load_backbone(frames.name, settings.device, settings.exact)
        backbone = SharedBackbone(frames, plain.backbone, self._encode)
        backbone.prepare()
        return Grounder(plain.checkpoint, backbone)
