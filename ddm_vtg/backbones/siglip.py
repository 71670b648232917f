"""SigLIP and SigLIP 2: in 8 bits on a processor, and otherwise through `transformers`."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open

from ..errors import ModelError
from ..runtime import WEIGHTS, Pin, Session, Shared, loading, model_folder, reporting_damage
from ..runtime.devices import Placement
from .base import SIGLIP_2, EncodedText
from .cells import token_weights
from .int8 import Shape, converted, each_on_a_thread
from .tokens import FIRST_FILE, SECOND_FILE, Tokeniser
from .towers import FrameEncoder, TextEncoder, TorchFrames, TwoTowers

PRECISION = "int8, graph 2"  # Names caches: count up whenever the graph gives other features.
DESCRIPTION, PREPROCESSOR = ("config.json", "tokenizer_config.json"), "preprocessor_config.json"
FRAMES_PER_THREAD = 4
MOST_TEXT_THREADS = 4
BILINEAR = 2  # Pillow's number for it, which a preprocessor's config uses.

TextTower = Callable[[list[list[int]]], np.ndarray]


class Siglip(TwoTowers):
    def __init__(self, name: str, place: Placement, exact: bool, pin: Pin | None = None) -> None:
        super().__init__(name, place, exact, pin)
        folder = model_folder(name, DESCRIPTION, weights=False, pin=pin)
        try:
            config, tokens = (json.loads((folder / file).read_bytes()) for file in DESCRIPTION)
            vision = config["vision_config"] if config["model_type"] == "siglip" else None
            second = str(tokens.get("tokenizer_class")).startswith("Gemma")
        except (ValueError, KeyError, TypeError, AttributeError):
            vision = None
        if vision is None:
            raise ModelError(f"{name} is not a SigLIP model; name any other as open_clip:ARCH:PRETRAINED.")
        vocabulary = SECOND_FILE if second else FIRST_FILE
        # One's own folder may do without the last.
        self.folder = model_folder(
            name, [*DESCRIPTION, vocabulary, *[PREPROCESSOR] * (not Path(name).is_dir())], pin=pin
        )
        self.weights, self.vocabulary = self.folder / WEIGHTS, self.folder / vocabulary
        self.shape, self.text_shape = Shape.of(vision), Shape.of(config.get("text_config", {}))
        if second:  # SigLIP 2's first block would make 90% of the error.
            self.shape = replace(self.shape, delicate_blocks=1)
        if name == SIGLIP_2:
            self.has_cells, self.frame_fit = True, "trim"
            self.shape = replace(self.shape, cells=True)
        self.dim = self.shape.hidden_size
        self.frame_size = (self.shape.image_size, self.shape.image_size)
        if (preprocessor := self.folder / PREPROCESSOR).is_file():
            with reporting_damage(name, self.folder):
                if json.loads(preprocessor.read_bytes()).get("resample") == BILINEAR:
                    self.frame_resample = "bilinear"
        if self.int8:
            self.batch_size = min(max(FRAMES_PER_THREAD * torch.get_num_threads(), self.batch_size), 64)

    @property
    def int8(self) -> bool:
        return self.place.device.type == "cpu" and not self.exact and self.shape.convertible

    @property
    def precision(self) -> str:
        return PRECISION if self.int8 else super().precision

    def _load_frames(self) -> FrameEncoder:
        if self.int8:
            session = self._session("frames", self.shape, threads=1)
            return lambda frames: np.stack(each_on_a_thread(session, frames))
        dtype = self.dtype
        with loading(self.name, self.folder) as transformers:
            model = transformers.SiglipVisionModel.from_pretrained(self.folder, dtype=dtype)
        model = model.eval().to(self.place.device)
        head = next(module for name, module in model.named_modules() if name.endswith("head"))

        def tower(pixels: torch.Tensor) -> torch.Tensor:
            outputs = model(pixel_values=(pixels / 127.5 - 1).to(dtype))
            vectors = [outputs.pooler_output[:, None]]
            if self.has_cells:
                vectors.append(_cells(head, outputs.last_hidden_state))
            return torch.cat(vectors, 1)

        return TorchFrames(tower, self.place.device, self.batch_size)

    def _load_texts(self) -> TextEncoder:
        with reporting_damage(self.name, self.folder):
            tokeniser = Tokeniser(self.vocabulary)
        tower = self._int8_texts() if self.texts_on_cpu else self._torch_texts()

        def encode(texts: Sequence[str]) -> list[EncodedText]:
            ids, pieces, truncated = zip(*map(tokeniser, texts), strict=True)
            return [
                EncodedText(rows[-1].copy(), rows[: len(names)].copy(), names, cut)
                for rows, names, cut in zip(tower(list(ids)), pieces, truncated, strict=True)
            ]

        return encode

    @property
    def texts_on_cpu(self) -> bool:
        """Even beside a GPU: a sentence then never waits for frames, and the card holds no word table."""
        return not self.exact and self.text_shape.convertible

    def _int8_texts(self) -> TextTower:
        """The word table is most of the file, so only the rows that a sentence needs are read."""
        sessions: Shared[Session] = Shared()
        with reporting_damage(self.name, self.folder):
            file = safe_open(self.weights, "pt")
            table = file.get_slice("text_model.embeddings.token_embedding.weight")

        def session() -> Session:  # One for each process, as a fork does not inherit its threads.
            threads = min(torch.get_num_threads(), MOST_TEXT_THREADS)
            return sessions.get(os.getpid(), partial(self._session, "texts", self.text_shape, threads))

        def one(ids: list[int]) -> np.ndarray:
            rows = {each: table[each : each + 1].float().numpy() for each in set(ids)}
            return session()(np.concatenate([rows[each] for each in ids]))

        session()
        return lambda batch: np.stack([one(ids) for ids in batch])

    def _torch_texts(self) -> TextTower:
        device = self.place.device
        with loading(self.name, self.folder) as transformers:
            model = transformers.SiglipTextModel.from_pretrained(self.folder, dtype=torch.float32)
        model = model.eval().to(device)

        @torch.inference_mode()
        def tower(batch: list[list[int]]) -> np.ndarray:
            return (
                model.head(model(input_ids=torch.tensor(batch, device=device)).last_hidden_state)
                .cpu()
                .numpy()
            )

        return tower

    def _session(self, tower: str, shape: Shape, threads: int) -> Session:
        def convert() -> bytes:
            from .int8 import transformer

            return getattr(transformer, f"convert_{tower}")(self.weights, shape)

        with reporting_damage(self.name, self.folder):
            return Session(converted(self.weights, tower, f"{PRECISION} {shape}", convert), threads)


def _cells(head: Any, tokens: torch.Tensor) -> torch.Tensor:
    """(N, tokens, D) to (N, cells, D), by the pooling head with even attention inside each cell."""
    means = torch.from_numpy(token_weights()).to(tokens) @ tokens
    _, _, weights = head.attention.in_proj_weight.chunk(3)
    _, _, biases = head.attention.in_proj_bias.chunk(3)
    summary = head.attention.out_proj(torch.nn.functional.linear(means, weights, biases))
    return summary + head.mlp(head.layernorm(summary))
