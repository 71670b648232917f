"""Move a span's edges onto the changes of shot that lie between the frames that were read round them."""

from bisect import bisect_right
from collections.abc import Sequence

EARLY = 0.002  # Seconds. A frame that begins this little after a time counts as on show at it.


def snapped(start: float, end: float, shots: Sequence[float], clip_seconds: float) -> tuple[float, float]:
    """Of several changes there, each edge takes the innermost, so that the span holds no flash."""

    def between(edge: float) -> Sequence[float]:
        middle = round(edge / clip_seconds) * clip_seconds + EARLY
        low, high = (bisect_right(shots, middle + side * clip_seconds / 2) for side in (-1, 1))
        return shots[low:high]

    first, last = max(between(start), default=start), min(between(end), default=end)
    return (first, last) if first < last else (start, end)
