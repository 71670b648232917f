"""Move a span's edges onto the changes of shot that lie between the frames that were read round them."""

from bisect import bisect_right
from collections.abc import Sequence

from ..backbones import unit
from .video_index import VideoIndex

SAME = 0.93  # The cosine of two frames that show the same thing.
EARLY = 0.002  # Seconds. A frame that begins this little after a time counts as on show at it.


def snapped(start: float, end: float, shots: Sequence[float], clip_seconds: float) -> tuple[float, float]:
    """Of several changes there, each edge takes the innermost, so that the span holds no flash."""

    def between(edge: float) -> Sequence[float]:
        middle = round(edge / clip_seconds) * clip_seconds + EARLY
        low, high = (bisect_right(shots, middle + side * clip_seconds / 2) for side in (-1, 1))
        return shots[low:high]

    first, last = max(between(start), default=start), min(between(end), default=end)
    return (first, last) if first < last else (start, end)


def to_shots(start: float, end: float, video: VideoIndex) -> tuple[float, float]:
    """As `snapped`, but an edge one frame short of a change goes on to it, if that frame looks the same."""
    shots, step = video.known_shots, video.clip_seconds
    if not shots:
        return start, end
    edges = list(snapped(start, end, shots, step))
    for side, by in enumerate((-1, 1)):
        inner = round(edges[side] / step) - side
        if edges[side] not in shots and 0 <= min(inner, inner + by) <= len(video.features) - 2:
            further = snapped(edges[0] - step * (not side), edges[1] + step * side, shots, step)[side]
            if further in shots and unit(video.features[inner]) @ unit(video.features[inner + by]) >= SAME:
                edges[side] = further
    return edges[0], edges[1]
