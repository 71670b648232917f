"""Find the frames that need not be encoded, because an earlier one looks the same."""

import numpy as np

RUN_ROWS = 16  # Every sixteenth frame is encoded, so a result never depends on where indexing resumed.


def stand_ins(frames: np.ndarray, exact: bool) -> np.ndarray:
    """For each of the (N, H, W, 3) frames, the number of the frame whose features it takes."""
    chosen = np.arange(len(frames))
    for n in range(len(frames)):
        if n % RUN_ROWS and np.array_equal(frames[n], frames[chosen[n - 1]]):
            chosen[n] = chosen[n - 1]
    return chosen
