"""SigLIP through `transformers`."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from ..errors import ModelError
from .base import EncodedText
from .hub import WEIGHTS, model_folder
from .lazy import ForkSafeLock
from .runtime import RuntimeFrames, converted
from .siglip_int8 import PRECISION, Shape, convert
from .towers import LOADING, FrameEncoder, TextEncoder, TorchFrames, TwoTowers

TEXT_LENGTH = 64  # SigLIP pools its last position, so it only works at the length it was trained on.
FRAMES_PER_THREAD = 4
FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "spiece.model")


class Siglip(TwoTowers):
    def __init__(self, name: str, device: torch.device, exact: bool) -> None:
        super().__init__(name, device, exact)
        self.folder = model_folder(name, FILES)
        try:
            config = json.loads((self.folder / "config.json").read_bytes())
            vision = config["vision_config"] if config["model_type"] == "siglip" else None
        except (ValueError, KeyError, TypeError):
            vision = None
        if vision is None:
            raise ModelError(f"{name} is not a SigLIP model; name any other as open_clip:ARCH:PRETRAINED.")
        self.shape = Shape.of(vision)
        self.dim = self.shape.hidden_size
        self.frame_size = (self.shape.image_size, self.shape.image_size)
        self.int8 = device.type == "cpu" and not exact and self.shape.hidden_act == Shape.hidden_act
        if self.int8:
            self.batch_size = min(max(FRAMES_PER_THREAD * torch.get_num_threads(), self.batch_size), 64)

    @property
    def precision(self) -> str:
        return PRECISION if self.int8 else super().precision

    def _load_frames(self) -> FrameEncoder:
        if self.int8:
            weights = self.folder / WEIGHTS
            with self._reporting_damage():
                recipe = f"{PRECISION} {self.shape}"
                return RuntimeFrames(converted(weights, recipe, lambda: convert(weights, self.shape)))
        with self._loading() as transformers:
            model = transformers.SiglipVisionModel.from_pretrained(self.folder, dtype=self.dtype)
        model = model.eval().to(self.device)

        def tower(pixels: torch.Tensor) -> torch.Tensor:
            return model(pixel_values=(pixels / 127.5 - 1).to(self.dtype)).pooler_output

        return TorchFrames(tower, self.device, self.batch_size)

    def _load_texts(self) -> TextEncoder:
        with self._loading() as transformers:
            model = transformers.SiglipTextModel.from_pretrained(self.folder, dtype=torch.float32)
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder)
        return _Texts(model.eval().to(self.device), tokenizer, self.device)

    @contextlib.contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise ModelError(
                f"The backbone {self.name} cannot be loaded ({type(error).__name__}): "
                f"its files in {self.folder} may be damaged."
            ) from error

    @contextlib.contextmanager
    def _loading(self) -> Iterator[Any]:
        """`transformers`, kept from reporting the other tower's weights and the config's unused token ids."""
        with LOADING, self._reporting_damage():
            import transformers
            from transformers.utils import logging

            verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
            logging.set_verbosity_error()
            logging.disable_progress_bar()
            try:
                yield transformers
            finally:
                logging.set_verbosity(verbosity)
                if bars:
                    logging.enable_progress_bar()


class _Texts:
    def __init__(self, tower: Any, tokenizer: Any, device: torch.device) -> None:
        self.tower, self.tokenizer, self.device = tower, tokenizer, device
        self.tokenizing = ForkSafeLock()

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[EncodedText]:
        with self.tokenizing:
            whole = [self.tokenizer(text, verbose=False)["input_ids"][:-1] for text in texts]
            kept = [ids[: TEXT_LENGTH - 1] for ids in whole]
            pieces = [self.tokenizer.convert_ids_to_tokens(ids) for ids in kept]
            end, pad = self.tokenizer.eos_token_id, self.tokenizer.pad_token_id
        padded = [[*ids, end] + [pad] * (TEXT_LENGTH - 1 - len(ids)) for ids in kept]
        states = self.tower(input_ids=torch.tensor(padded, device=self.device)).last_hidden_state
        vectors: np.ndarray = self.tower.head(states).float().cpu().numpy()
        return [
            EncodedText(
                sentence=rows[-1].copy(),
                tokens=rows[: max(len(names), 1)].copy(),
                pieces=tuple(name.replace("▁", " ") for name in names) or ("",),
                truncated=len(full) > len(names),
            )
            for rows, names, full in zip(vectors, pieces, whole, strict=True)
        ]
