"""Small pictures from the videos. They are read in the background, and nothing waits for them."""

import contextlib
from collections.abc import Iterable, Iterator

import numpy as np

from ddm_vtg.errors import VideoError
from ddm_vtg.video import frames_at

from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot

Place = tuple[Video, float]
Stills = dict[Place, np.ndarray]
THUMBNAIL_HEIGHT = 96
AT_ONCE = 8  # So that the first of a long list show soon.


def need_stills(
    visit: Visit, slot: Slot[Stills], places: Iterable[Place], height: int = THUMBNAIL_HEIGHT
) -> None:
    """Those that the slot already has are kept, and the others are added as they are read."""
    if not (wanted := list(dict.fromkeys(places))):
        return
    known, limits = visit.work[slot].value or {}, visit.host.settings.limits

    def read(_: object) -> Iterator[Stills]:
        stills = {place: known[place] for place in wanted if place in known}
        for video in dict.fromkeys(video for video, _ in wanted):
            missing = [time for each, time in wanted if each is video and (video, time) not in stills]
            for times in (missing[first : first + AT_ONCE] for first in range(0, len(missing), AT_ONCE)):
                with contextlib.suppress(VideoError):
                    frames = frames_at(video.path, times, height, limits)
                    stills = stills | {
                        (video, time): frame for time, frame in zip(times, frames, strict=False)
                    }
                    yield stills

    visit.work.need(slot, height, read, again=frozenset(wanted))
