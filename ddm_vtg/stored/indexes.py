"""The first release's indexes: they are by the first SigLIP, and have no shots."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from ..backbones import FIRST_SIGLIP, Backbone
from ..errors import VideoError
from ..index import Store, VideoIndex, with_shots
from ..video import Limits

OLDER_MODEL = (
    "An older model gave this answer, as the video was indexed by the first release. For the present one, "
    "index the video with the cache off, or delete the cache's folder of indexes."
)

_completed: WeakKeyDictionary[VideoIndex, VideoIndex] = WeakKeyDictionary()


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
