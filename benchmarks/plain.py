"""The plain pipeline that `speed.py` measures against."""

from pathlib import Path

import numpy as np
import torch
from common import timed


class Baseline:
    """What a user would write: decord, then SigLIP in float32, one frame a second, in batches of 16."""

    def __init__(self, name: str, device: torch.device) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        self.model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).eval().to(device)
        self.processor, self.device = transformers.AutoProcessor.from_pretrained(name), device
        self.encode([np.zeros((224, 224, 3), np.uint8)])

    @torch.inference_mode()
    def encode(self, frames: list[np.ndarray]) -> np.ndarray:
        inputs = self.processor(images=frames, return_tensors="pt").to(self.device)
        return self.model.vision_model(**inputs).pooler_output.cpu().numpy()

    def index(self, path: Path, rows: int) -> tuple[np.ndarray, float]:
        """The features, and the seconds that the encoder took."""
        import decord

        reader = decord.VideoReader(str(path))
        starts = reader.get_frame_timestamp(range(len(reader)))[:, 0]
        frames = list(reader.get_batch(np.searchsorted(starts, np.arange(rows) + 0.502) - 1).asnumpy())
        del reader  # An open reader goes on decoding in the background, which would slow the encoder.
        seconds, parts = timed(lambda: [self.encode(frames[n : n + 16]) for n in range(0, rows, 16)])
        return np.concatenate(parts), seconds

    @torch.inference_mode()
    def read(self, query: str) -> None:
        inputs = self.processor(text=[query], padding="max_length", max_length=64, return_tensors="pt")
        self.model.text_model(**inputs.to(self.device)).pooler_output.cpu()
