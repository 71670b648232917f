"""Peak memory of `ddm-vtg-train fit` on some videos, and on ten times as many. Linux and macOS.

    python -m benchmarks.fit_memory [--videos 200] [--folder DIR]

The features are made up, with QVHighlights' shapes: 0.46 MB a video on disk. The network is narrow, so that
its own memory does not hide that of the data. Each run reads every video, for one epoch.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

CLIPS, TOKENS = 75, 16
STREAMS = {"slowfast": 2304, "clip": 512}
SETTINGS = (
    "model={width=16, heads=2, blocks=1, input_dropout=0}",
    "reconstruction.epochs=0",
    "schedule.epochs=1",
)


def write_videos(folder: Path, count: int) -> list[str]:
    """Returns the lines of their annotations."""
    rng = np.random.default_rng(0)
    for name in (*STREAMS, "text"):
        (folder / name).mkdir(parents=True)
    lines = []
    for n in range(count):
        for name, columns in STREAMS.items():
            np.savez(folder / name / f"{n}.npz", features=rng.random((CLIPS, columns), "f").astype("e"))
        np.savez(folder / "text" / f"{n}.npz", last_hidden_state=rng.random((TOKENS, 512), "f"))
        row = {"qid": n, "query": "a dog runs", "vid": str(n), "relevant_windows": [[10, 40]]}
        lines.append(json.dumps(row) + "\n")
    return lines


def peak_megabytes(data: Path, train: Path, out: Path) -> float:
    command = [sys.executable, "-m", "train", "fit", "qvhighlights", f"--data={data}", f"--out={out}"]
    process = subprocess.Popen([*command, f"--train={train}", *(f"--set={each}" for each in SETTINGS)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The run failed.")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--videos", type=int, default=200, help="in the smaller run")
    parser.add_argument("--folder", type=Path, help="where the features are written, and then removed")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.folder) as name:
        data, peaks = Path(name), []
        lines = write_videos(data / "qvhighlights", 10 * args.videos)
        for count in (args.videos, 10 * args.videos):
            (data / "train.jsonl").write_text("".join(lines[:count]))
            peaks.append(peak_megabytes(data, data / "train.jsonl", data / f"run-{count}"))
            print(f"{count} videos: {peaks[-1]:.0f} MB at the peak", flush=True)
    print(f"Ten times the videos: {peaks[1] / peaks[0]:.3f} times the memory")


if __name__ == "__main__":
    main()
