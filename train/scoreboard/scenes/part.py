"""The train, val or test part of the scenes. No two parts share a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from tqdm import tqdm

from ddm_vtg.backbones import DEFAULT_BACKBONE, load_backbone
from ddm_vtg.errors import DataError
from ddm_vtg.index import index_chunks, index_frames

from ...data.features import read_features, write_features
from . import clips, coco, flickr, imagenet, misleading
from .scene import Scene

FEATURES = "moments/features"  # In the data folder.
MISLEADING = {"train": 300, "val": 80, "test": 80}  # Blank pictures. There are as many at night.
CAPTIONS_A_BLANK = 4


@dataclass(frozen=True)
class Part:
    name: str
    clips: list[Scene]
    photos: list[Scene]
    tours: list[Scene]
    rated: list[Scene]
    contradicted: list[Scene]
    blanks: list[Scene]
    captioned: list[Scene]
    at_night: list[Scene]
    only_trained_on: list[Scene]

    @classmethod
    def of(cls, data: Path, name: str) -> Self:
        if not (data / "photos").is_dir():
            raise DataError(f"{data / 'photos'} is missing: run `ddm-vtg-train data --out {data}`.")
        own_clips, photos, tours = clips.clips(data, name), coco.photos(data, name), coco.tours(data, name)
        count, backgrounds = MISLEADING[name], [*tours, *own_clips[: 2 * len(tours)]]
        return cls(
            name,
            own_clips,
            photos,
            tours,
            flickr.rated(data, name),
            flickr.contradicted(data, name),
            misleading.blanks(name, count // 2),
            misleading.captioned(backgrounds, CAPTIONS_A_BLANK * count),
            misleading.at_night(backgrounds, count),
            _only_trained_on(data) if name == "train" else [],
        )

    @property
    def scenes(self) -> list[Scene]:
        return [scene for each in fields(self)[1:] for scene in getattr(self, each.name)]


def _only_trained_on(data: Path) -> list[Scene]:
    captioned, named = flickr.captioned(data), imagenet.photos(data)
    return [*captioned, *named, *imagenet.insets(named, captioned)]


def encode_scenes(data: Path, scenes: Sequence[Scene]) -> None:
    """Store the features of those that have none with cells yet, as indexing makes them."""
    new = [scene for scene in scenes if not _has_cells(data / FEATURES / f"{scene.vid}.npz")]
    for scene in tqdm(new, "Encoding", unit="video", disable=not new, mininterval=5):
        backbone = load_backbone(DEFAULT_BACKBONE)
        if callable(scene.source):
            video = index_frames([np.asarray(image) for image in scene.source()], scene.length, backbone, 1)
        else:
            *_, video = index_chunks(scene.source, backbone)
        write_features(data / FEATURES / f"{scene.vid}.npz", video)


def _has_cells(path: Path) -> bool:
    if not path.exists():
        return False
    record = read_features(path).record
    if record.get("backbone") != DEFAULT_BACKBONE:
        raise DataError(f"{path} was not made by {DEFAULT_BACKBONE}: move that folder of features away.")
    return "cells" in record
