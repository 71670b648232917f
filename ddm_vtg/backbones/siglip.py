"""SigLIP through `transformers`."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoTokenizer, SiglipModel

from .base import Backbone, EncodedText

TEXT_LENGTH = 64  # SigLIP pools its last position, so it only works at the length it was trained on.


class Siglip(Backbone):
    def __init__(self, name: str, device: torch.device) -> None:
        self.name = name
        self.device = device
        self.model = SiglipModel.from_pretrained(name).eval().to(device)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.dim = self.model.config.text_config.projection_size

    @torch.inference_mode()
    def encode_frames(self, frames: np.ndarray) -> np.ndarray:
        pixels = torch.from_numpy(frames).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1
        return self.model.vision_model(pixel_values=pixels).pooler_output.float().cpu().numpy()

    @torch.inference_mode()
    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        whole = [self.tokenizer(text, verbose=False)["input_ids"][:-1] for text in texts]
        kept = [ids[: TEXT_LENGTH - 1] for ids in whole]
        end, pad = self.tokenizer.eos_token_id, self.tokenizer.pad_token_id
        padded = [[*ids, end] + [pad] * (TEXT_LENGTH - 1 - len(ids)) for ids in kept]
        tower = self.model.text_model
        states = tower(input_ids=torch.tensor(padded, device=self.device)).last_hidden_state
        vectors = tower.head(states).float().cpu().numpy()
        return [
            EncodedText(
                sentence=rows[-1].copy(),
                tokens=rows[: max(len(ids), 1)].copy(),
                pieces=tuple(p.replace("▁", " ") for p in self.tokenizer.convert_ids_to_tokens(ids)) or ("",),
                truncated=len(full) > len(ids),
            )
            for rows, ids, full in zip(vectors, kept, whole, strict=True)
        ]
