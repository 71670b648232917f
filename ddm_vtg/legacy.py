"""What earlier releases left: indexes by the first SigLIP, indexes without shots, and retired settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from .backbones import FIRST_SIGLIP, Backbone
from .errors import VideoError
from .index import Store, VideoIndex, with_shots
from .video import Limits

STAND_INS = {"default": "siglip1", "baseline": "siglip1-baseline"}
OLDER_MODEL = (
    "An older model gave this answer, as the video was indexed by the first release. For the present one, "
    "index the video with the cache off, or delete the cache's folder of indexes."
)
RETIRED = ("alike_share", "alike_gap")  # Of `Tuning`.

_completed: WeakKeyDictionary[VideoIndex, VideoIndex] = WeakKeyDictionary()


def stand_in(source: object, backbone: str = FIRST_SIGLIP) -> str | None:
    """The checkpoint that reads the first SigLIP's features in place of a bundled one."""
    return (
        STAND_INS.get(source or "default")
        if backbone == FIRST_SIGLIP and isinstance(source, str | None)
        else None
    )


def without_retired(tuning: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in tuning.items() if name not in RETIRED}


def first_index(store: Store, backbone: Backbone, limits: Limits) -> VideoIndex | None:
    """The whole index that the first release left of this file, if `backbone` has made none."""
    if store.find(backbone) or store.find(backbone, backbone.name):
        return None
    entry = store.find(backbone, FIRST_SIGLIP)
    return store.whole(limits) if entry is not None and entry.first_release else None


def completed(video: VideoIndex) -> VideoIndex:
    """An index that the first release pickled gains its shots, if its file is still there."""
    if video.shots is not None or video.path is None or video.partial:
        return video
    if video not in _completed:
        try:
            _completed[video] = with_shots(video, Limits.admitted())
        except VideoError:
            _completed[video] = replace(video)
    return _completed[video]
