"""How much quicker a draft of a piece is than the piece itself, in core-seconds.

python benchmarks/piece.py VIDEO [--height 360] [--seconds 17]
"""

import argparse
import os
import tempfile
from pathlib import Path

from ddm_vtg import Pick, save_piece
from ddm_vtg.video import describe

PICKS = 3


def core_seconds(picks: list[Pick], height: int | None) -> float:
    """Of this process and its decoders. Windows does not count the decoders'."""
    with tempfile.TemporaryDirectory() as folder:
        before = sum(os.times()[:4])
        save_piece(picks, Path(folder, "piece.mp4"), height=height)
        return sum(os.times()[:4]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--height", type=int, default=360)
    parser.add_argument("--seconds", type=float, default=17)
    args = parser.parse_args()
    file = describe(args.video)
    starts = [n * file.duration / (PICKS + 1) for n in range(1, PICKS + 1)]
    picks = [Pick(args.video, start, start + args.seconds / PICKS) for start in starts]
    draft, whole = core_seconds(picks, args.height), core_seconds(picks, None)
    print(f"{args.seconds:g} s at {file.size[0]} x {file.size[1]}: {whole:.1f} core-seconds")
    print(f"The same, {args.height} pixels high: {draft:.1f}, which is {whole / draft:.1f} times as quick")


if __name__ == "__main__":
    main()
