"""A checkpoint and its backbone, with what they have worked out for each video and each sentence."""

import hashlib
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from ..backbones import Backbone, EncodedText
from ..checkpoint import Checkpoint
from ..index import VideoIndex, index_frames
from ..inference import predict
from ..uncertainty import Measurements, VideoSigns, measure

SENTENCES_REMEMBERED = 256


class Finder:
    def __init__(self, checkpoint: Checkpoint, backbone: Backbone, note: str = "") -> None:
        """Every answer gets the `note`."""
        self.checkpoint, self.backbone, self.note = checkpoint, backbone, note
        self._signs: WeakKeyDictionary[VideoIndex, VideoSigns] = WeakKeyDictionary()
        self._photo: tuple[object, np.ndarray] | None = None

        @lru_cache(SENTENCES_REMEMBERED)
        def encode(text: str) -> EncodedText:
            return backbone.encode_texts([text])[0]

        self.encode = encode

    def look_at(self, photo: np.ndarray) -> np.ndarray:
        """Its features. The last one's are kept, as a folder asks each of its videos with it."""
        key, last = (photo.shape, hashlib.blake2b(photo.tobytes()).digest()), self._photo
        if last is None or last[0] != key:
            last = self._photo = key, index_frames([photo], 1, self.backbone, 1).features[0]
        return last[1]

    def signs(self, video: VideoIndex) -> VideoSigns:
        if (signs := self._signs.get(video)) is None:
            model = self.checkpoint
            signs = self._signs[video] = VideoSigns.of(model, video, model.probes)
        return signs

    def measure(self, video: VideoIndex, description: str) -> Measurements:
        model = self.checkpoint
        return measure(
            model, predict(model, video, self.encode(description)), self.signs(video), model.probes
        )
