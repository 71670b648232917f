"""The plain pipeline that `speed.py` measures against."""

from pathlib import Path

import numpy as np
import torch

BATCH = 16


class Baseline:
    """What a user would write: decord, then SigLIP in float32, one frame a second, in batches."""

    def __init__(self, name: str) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).eval()
        self.processor = transformers.AutoProcessor.from_pretrained(name)
        self.encode([np.zeros((224, 224, 3), np.uint8)])

    @torch.inference_mode()
    def encode(self, frames: list[np.ndarray]) -> np.ndarray:
        inputs = self.processor(images=frames, return_tensors="pt")
        return self.model.vision_model(**inputs).pooler_output.numpy()

    def index(self, path: Path, seconds: int) -> np.ndarray:
        """The features of the first so many seconds."""
        import decord

        reader = decord.VideoReader(str(path))
        starts = reader.get_frame_timestamp(range(len(reader)))[:, 0]
        frames = list(reader.get_batch(np.searchsorted(starts, np.arange(seconds) + 0.502) - 1).asnumpy())
        del reader  # An open reader goes on decoding in the background.
        return np.concatenate([self.encode(frames[n : n + BATCH]) for n in range(0, seconds, BATCH)])
