"""A checkpoint and its backbone, with what they have worked out for each video and each sentence."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from ..backbones import LOGIT_SCALE, SIGLIP_2, Backbone, EncodedText, unit
from ..checkpoint import Checkpoint, bundled
from ..index import Rows, VideoIndex, index_frames
from ..inference import Prediction, predict
from ..model import Matcher, paired
from ..query import things_in
from ..uncertainty import VideoSigns

SENTENCES_REMEMBERED = 256
EVEN_COSINE = 0.06  # About where the backbone alone is as often right as wrong that a frame shows some words.


class Finder:
    def __init__(
        self,
        checkpoint: Checkpoint,
        backbone: Backbone,
        note: str = "",
        probes: dict[str, np.ndarray] | None = None,
    ) -> None:
        """Every answer gets the `note`. The `probes` are the checkpoint's, unless it is being calibrated."""
        self.probes = checkpoint.probes if probes is None else probes
        self.checkpoint, self.backbone, self.note = checkpoint, backbone, note
        self._signs: WeakKeyDictionary[VideoIndex, VideoSigns] = WeakKeyDictionary()
        self._photo: tuple[object, Rows] | None = None

        @lru_cache(SENTENCES_REMEMBERED)
        def encode(text: str) -> EncodedText:
            return backbone.encode_texts([text])[0]

        self.encode = encode

    def direction(self, *wordings: str) -> np.ndarray:
        """(D,) of length 1: the mean of some wordings of one thing."""
        return unit(np.mean([unit(self.encode(text).sentence) for text in wordings], 0))

    @cached_property
    def matcher(self) -> Matcher | None:
        """A checkpoint from before there were any borrows the bundled one, if it reads the same features."""
        if self.checkpoint.network.matcher is None and self.checkpoint.backbone == SIGLIP_2:
            return bundled().network.matcher
        return self.checkpoint.network.matcher

    def shown(self, rows: Rows, texts: Sequence[str]) -> np.ndarray:
        """(L, K) logits that each frame shows each text, by the frame alone."""
        directions = np.stack([self.direction(text) for text in texts])
        if self.matcher is None:
            return LOGIT_SCALE * (unit(rows.features) @ directions.T - EVEN_COSINE)
        return self.matcher.logits(paired(rows, directions))[..., 0]

    def predict(self, video: VideoIndex, description: str, attention: bool = False) -> Prediction:
        things = things_in(description) if self.checkpoint.network.matcher else ()
        encoded = [self.encode(thing) for thing in things]
        return predict(self.checkpoint, video, self.encode(description), encoded, attention)

    def encode_photo(self, photo: np.ndarray) -> Rows:
        """The last one is kept, as a folder asks each of its videos with it."""
        key, last = (photo.shape, hashlib.blake2b(photo.tobytes()).digest()), self._photo
        if last is None or last[0] != key:
            last = self._photo = key, index_frames([photo], 1, self.backbone, 1).rows
        return last[1]

    def signs(self, video: VideoIndex) -> VideoSigns:
        if video not in self._signs:
            self._signs[video] = VideoSigns(self.checkpoint, video, self.probes)
        return self._signs[video]
