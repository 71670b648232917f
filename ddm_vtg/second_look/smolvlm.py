"""SmolVLM2 of any size. Its vision tower is a SigLIP, so on a processor it runs in the same 8 bits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from PIL import Image

from ..backbones.int8 import Shape, converted, each_on_a_thread
from ..errors import ModelError
from ..runtime import WEIGHTS, Session, Turns, loading, model_folder, reporting_damage
from ..runtime.devices import Placement, fast_dtype
from .verifier import FILES, Verifier

BEFORE, AFTER = "<|im_start|>User:<fake_token_around_image><global-img>", "<fake_token_around_image>"
QUESTION, CLOSING = 'Does this image show "{}"? Answer yes or no.', "<end_of_utterance>\nAssistant:"
LONGEST_SENTENCE = 400  # Characters.
FAST_SIDE = 448  # Pixels, in place of 512: a quarter less to encode.


class SmolVlm(Verifier):
    def __init__(self, name: str, device: str | None = None, exact: bool = False) -> None:
        self.name, self.place, self.exact = name, Placement(device), exact
        self.folder, self._lock = model_folder(name, FILES), Turns()
        self.place.load(self._load)

    def _load(self) -> None:
        device = self.place.device
        with loading(self.name, self.folder) as transformers:
            if transformers.AutoConfig.from_pretrained(self.folder).model_type not in ("smolvlm", "idefics3"):
                raise ModelError(f"{self.name} is not a SmolVLM model, so it cannot take the second look.")
            dtype = torch.float32 if self.exact else fast_dtype(device)
            model = transformers.AutoModelForImageTextToText.from_pretrained(self.folder, dtype=dtype).eval()
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder)
        shape = Shape.of(model.config.vision_config.to_dict())
        self.frame_height = shape.image_size
        self._tower: Callable[[np.ndarray], torch.Tensor] = self._torch_tower
        if (
            device.type == "cpu"
            and not self.exact
            and shape.convertible
            and (self.folder / WEIGHTS).is_file()
        ):
            session = self._session(replace(shape, image_size=min(shape.image_size, FAST_SIDE)))
            self._tower = lambda pixels: torch.from_numpy(np.stack(each_on_a_thread(session, pixels)))
            del model.model.vision_model
        self.model: Any = model.to(device)
        self._answers = [
            [self._ids(f" {each}")[0] for each in (word, word.lower())] for word in ("Yes", "No")
        ]

    def _session(self, shape: Shape) -> Session:
        def convert() -> bytes:
            from ..backbones.int8.transformer import convert_frames

            return convert_frames(self.folder / WEIGHTS, shape, "model.vision_model", pooled=False)

        self.frame_height = shape.image_size
        with reporting_damage(self.name, self.folder):
            return Session(converted(self.folder / WEIGHTS, "frames", str(shape), convert))

    def _torch_tower(self, pixels: np.ndarray) -> torch.Tensor:
        scaled = torch.from_numpy(pixels).to(self.place.device).permute(0, 3, 1, 2) / 127.5 - 1
        return self.model.model.vision_model(pixel_values=scaled.to(self.model.dtype)).last_hidden_state

    def encode(self, frames: Sequence[np.ndarray]) -> list[np.ndarray]:
        size = (self.frame_height, self.frame_height)
        pixels = np.array([Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS) for frame in frames])

        @torch.inference_mode()
        def work() -> list[np.ndarray]:
            return list(
                self.model.model.connector(self._tower(pixels).to(self.model.dtype)).half().cpu().numpy()
            )

        return self.place.run(work)

    def agreement(self, encoded: Sequence[np.ndarray], sentence: str) -> list[float]:
        question = QUESTION.format(sentence[:LONGEST_SENTENCE].replace('"', "'"))
        before, after = (
            self._ids(BEFORE),
            self._ids(AFTER) + self._ids(question, plain=True) + self._ids(CLOSING),
        )

        @torch.inference_mode()
        def work() -> list[float]:
            language, device = self.model.model.text_model, self.place.device
            first, last = (language.embed_tokens(torch.tensor(ids, device=device)) for ids in (before, after))
            prompts = torch.stack([torch.cat([first, torch.from_numpy(x).to(first), last]) for x in encoded])
            state = language(inputs_embeds=prompts, use_cache=False).last_hidden_state[:, -1].float()
            yes, no = (
                (state @ self.model.lm_head.weight[ids].float().T).logsumexp(1) for ids in self._answers
            )
            return (yes - no).tolist()

        return self.place.run(work)

    def _ids(self, text: str, plain: bool = False) -> list[int]:
        """In a visitor's `plain` text, what looks like one of the model's own marks is only letters."""
        with self._lock:
            return self.tokenizer(text, add_special_tokens=False, split_special_tokens=plain)["input_ids"]
