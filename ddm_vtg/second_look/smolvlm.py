"""SmolVLM2 of any size. Its vision tower is a SigLIP, so on a processor it runs in the same 8 bits."""

import os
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
BRIEFLY, LONGEST_REPLY = "{}? Answer in a few words.", 12  # Tokens.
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
        return [self.agreements(each, [sentence])[0] for each in encoded]

    def agreements(self, encoded: np.ndarray, sentences: Sequence[str]) -> list[float]:
        """In one pass. Each question sees the picture and itself, and none of the others."""
        texts = [QUESTION.format(each[:LONGEST_SENTENCE].replace('"', "'")) for each in sentences]
        questions = [self._ids(text, plain=True) + self._ids(CLOSING) for text in texts]
        common = min(len(os.path.commonprefix(questions)), len(questions[0]) - 1)  # noqa: RUF071

        @torch.inference_mode()
        def work() -> list[float]:
            shared, own = self._prompt(encoded, questions[0][:common]), [each[common:] for each in questions]
            lengths, device = [len(shared), *map(len, own)], self.place.device
            owner = torch.repeat_interleave(torch.tensor(lengths, device=device))
            places = torch.cat([torch.arange(size) + len(shared) * bool(n) for n, size in enumerate(lengths)])
            sees = ((owner == owner[:, None]) | (owner == 0)).tril()
            states = self.model.model.text_model(
                inputs_embeds=torch.cat([shared, *map(self._embedded, own)])[None],
                attention_mask=torch.where(sees, 0, torch.finfo(shared.dtype).min).to(shared)[None, None],
                position_ids=places[None].to(device),
                use_cache=False,
            ).last_hidden_state[0, np.cumsum(lengths)[1:] - 1]
            yes, no = (
                (states.float() @ self.model.lm_head.weight[ids].float().T).logsumexp(1)
                for ids in self._answers
            )
            return (yes - no).tolist()

        return self.place.run(work)

    def reply(self, encoded: np.ndarray, question: str) -> str:
        asked = self._ids(BRIEFLY.format(question[:LONGEST_SENTENCE]), plain=True) + self._ids(CLOSING)

        @torch.inference_mode()
        def work() -> list[int]:
            rows = self._prompt(encoded, asked)[None]
            return self.model.generate(
                inputs_embeds=rows,
                attention_mask=torch.ones(rows.shape[:2], dtype=torch.long, device=rows.device),
                max_new_tokens=LONGEST_REPLY,
                do_sample=False,
                eos_token_id=self._ids(CLOSING)[:2],
                pad_token_id=self._ids(CLOSING)[0],
            )[0].tolist()

        said = self.place.run(work)
        with self._lock:
            return self.tokenizer.decode(said, skip_special_tokens=True).partition(". ")[0].strip(" .")

    def _prompt(self, encoded: np.ndarray, then: list[int]) -> torch.Tensor:
        first, last = self._embedded(self._ids(BEFORE)), self._embedded(self._ids(AFTER) + then)
        return torch.cat([first, torch.from_numpy(encoded).to(first), last])

    def _embedded(self, ids: list[int]) -> torch.Tensor:
        return self.model.model.text_model.embed_tokens(torch.tensor(ids, device=self.place.device))

    def _ids(self, text: str, plain: bool = False) -> list[int]:
        """In a visitor's `plain` text, what looks like one of the model's own marks is only letters."""
        with self._lock:
            return self.tokenizer(text, add_special_tokens=False, split_special_tokens=plain)["input_ids"]
