"""What the encoder makes of some frames: a vector for each, and their cells if the backbone has any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..backbones import CELLS, Backbone
from ..errors import ModelError
from ..video import Box, Fitting, Message
from .stills import stand_ins

Places = slice | np.ndarray | list[int]


def fitting_of(backbone: Backbone) -> Fitting:
    height, width = backbone.frame_size
    return Fitting(width, height, backbone.frame_fit, backbone.frame_resample, backbone.exact)


@dataclass(frozen=True)
class Rows:
    features: np.ndarray
    """(L, D)"""
    cells: np.ndarray | None = None
    """(L,) of `CELLS`."""

    @classmethod
    def empty(cls, count: int, backbone: Backbone) -> Self:
        cells = np.empty(count, CELLS) if backbone.has_cells else None
        return cls(np.empty((count, backbone.dim), np.float32), cells)

    @classmethod
    def encoded(cls, frames: np.ndarray, boxes: Sequence[Box], backbone: Backbone) -> Self:
        """`frames` are as the backbone takes them, and `boxes` the parts of the picture that they show."""
        features, cells = backbone.encode_with_cells(frames)
        if not np.isfinite(features).all():
            raise ModelError(f"The backbone {backbone.name} gave features that are not numbers.")
        if cells is not None:
            cells["picture"] = boxes
        return cls(features, cells)

    @classmethod
    def decoded(cls, messages: Sequence[Message], backbone: Backbone) -> "Rows":
        """One row for each of the decoder's frames. Neighbours that look the same are encoded once."""
        frames = np.frombuffer(bytearray().join(pixels for _, pixels in messages), np.uint8)
        frames = frames.reshape(len(messages), *backbone.frame_size, 3)
        chosen, places = np.unique(stand_ins(frames, exact=backbone.exact), return_inverse=True)
        return cls.encoded(frames[chosen], [messages[n][0]["box"] for n in chosen], backbone)[places]

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> Self:
        """They have cells only if every part has."""
        cells = [part.cells for part in parts if part.cells is not None]
        features = np.concatenate([part.features for part in parts])
        return cls(features, np.concatenate(cells) if len(cells) == len(parts) else None)

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, places: Places) -> "Rows":
        return Rows(self.features[places], None if self.cells is None else self.cells[places])

    def __setitem__(self, places: Places, rows: "Rows") -> None:
        self.features[places] = rows.features
        if self.cells is not None:
            self.cells[places] = rows.cells
