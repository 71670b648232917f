"""Time indexing and queries against the plain way, as ratios in one run. The cache is off.

    python benchmarks/speed.py DATA [ROW ...]

DATA holds `moments/` and `footage/`, as docs/speed.md describes. Needs decord, psutil and the `ffmpeg`
command, which joins the clips. Loading a model is never timed.
"""

import argparse
import contextlib
import itertools
import json
import multiprocessing
import os
import platform
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
import torch

from ddm_vtg import Grounder, VideoIndex
from ddm_vtg.inference.spans import iou

ROWS = ("edited", "720p", "fixed", "short", "query", "length")
SMALL = "scale=298:224,setsar=1"
# The clips have 3 frames a second. Blending and grain make all 30 differ, so that decoding costs its usual.
LARGE = "scale=640:360,setsar=1,framerate=30:scene=100,noise=alls=4:allf=t,scale=1280:720:flags=bilinear"
QUERIES = ("a dog runs on the grass", "a woman talks to the camera", "someone slices an onion in a kitchen")


class Baseline:
    """What a user would write: decord, then SigLIP in float32, one frame a second, in batches of 16."""

    def __init__(self, name: str, device: torch.device) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        self.model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).eval().to(device)
        self.processor, self.device = transformers.AutoProcessor.from_pretrained(name), device
        self.encode([np.zeros((224, 224, 3), np.uint8)])

    @torch.inference_mode()
    def encode(self, frames: list[np.ndarray]) -> np.ndarray:
        inputs = self.processor(images=frames, return_tensors="pt").to(self.device)
        return self.model.vision_model(**inputs).pooler_output.cpu().numpy()

    def index(self, path: Path, rows: int) -> tuple[np.ndarray, float]:
        """The features, and the seconds that the encoder took."""
        import decord

        reader = decord.VideoReader(str(path))
        starts = reader.get_frame_timestamp(range(len(reader)))[:, 0]
        frames = list(reader.get_batch(np.searchsorted(starts, np.arange(rows) + 0.502) - 1).asnumpy())
        del reader  # An open reader goes on decoding in the background, which would slow the encoder.
        seconds, parts = timed(lambda: [self.encode(frames[n : n + 16]) for n in range(0, rows, 16)])
        return np.concatenate(parts), seconds

    @torch.inference_mode()
    def read(self, query: str) -> None:
        inputs = self.processor(text=[query], padding="max_length", max_length=64, return_tensors="pt")
        self.model.text_model(**inputs.to(self.device)).pooler_output.cpu()


class Bench:
    def __init__(self, data: Path, folder: Path, clips: int, device: str | None) -> None:
        self.data, self.folder, self.clips, self.device = data, folder, clips, device
        self.vids = sorted({row["vid"] for row in read_rows(data / "moments" / "test.jsonl")})
        self.grounder = ready(device)

    @cached_property
    def baseline(self) -> Baseline:
        backbone: Any = self.grounder.backbone
        return Baseline(str(backbone.folder), backbone.device)

    def joined(self, count: int, picture: str, name: str) -> Path:
        """`count` test clips, evenly spread through the list, end to end."""
        path = self.folder / f"{name}-{count}.mp4"
        if not path.exists():
            chosen = [self.vids[n * len(self.vids) // count] for n in range(count)]
            inputs = [part for vid in chosen for part in ("-i", self.data / f"moments/videos/{vid}.mp4")]
            each = "".join(f"[{n}:v]{SMALL}[v{n}];" for n in range(count))
            graph = each + "".join(f"[v{n}]" for n in range(count)) + f"concat={count},fps=3,{picture}"
            quality = ["-b:v", "2500k"] if picture == LARGE else ["-crf", "20"]
            ffmpeg(path, *inputs, "-filter_complex", graph, "-preset", "veryfast", *quality)
        return path

    def looped(self, minutes: int) -> Path:
        """The same six minutes over and over, so that both lengths show the same footage."""
        path = self.folder / f"{minutes}-minutes.mp4"
        if not path.exists():
            six = self.joined(30, "trim=end=360", "six")
            ffmpeg(path, "-stream_loop", minutes // 6 - 1, "-i", six, "-c", "copy")
        return path

    def indexing(self, label: str, path: Path) -> None:
        baseline, backbone, calls = self.baseline, self.grounder.backbone, []
        encode = backbone.encode_frames

        def watched(frames: np.ndarray) -> np.ndarray:
            seconds, features = timed(lambda: encode(frames))
            calls.append((len(frames), seconds))
            return features

        before = os.times()
        with patch.object(backbone, "encode_frames", watched):
            fast, video = timed(lambda: self.grounder.index(path, cache=False))
        decoding = sum(os.times()[2:4]) - sum(before[2:4])
        slow, (exact, encoding) = timed(lambda: baseline.index(path, len(video.features)))
        cosines = torch.cosine_similarity(torch.from_numpy(exact), torch.from_numpy(video.features))
        frames, busy = np.sum(calls, 0)
        print(
            f"{label}, {video.duration:.0f} s: {slow / fast:.2f} times the baseline, "
            f"{video.duration / fast:.1f} times real time\n"
            f"  baseline {slow:.1f} s: {encoding:.1f} encoding, {slow - encoding:.1f} decoding\n"
            f"  DDM-VTG {fast:.1f} s: {busy:.1f} encoding {frames:.0f} of {len(exact)} frames, "
            f"{fast - busy:.1f} the rest; the decoder used {decoding:.1f} core-seconds meanwhile\n"
            f"  cosine to the baseline's features: mean {cosines.mean():.3f}, least {cosines.min():.3f}"
        )

    def short(self) -> None:
        """For each true window of a few seconds, how well the nearest listed span fits it."""
        path = self.data / "footage/videos/car-detection.mp4"
        rows = [row for row in read_rows(self.data / "footage/moments.jsonl") if row["vid"] == path.stem]
        print(f"Short moments of {path.name}: found, and the best IoU with each true window")
        exact = Grounder.load(device=self.device, exact=True)
        for name, grounder in (("fast", self.grounder), ("exact", exact)):
            video = grounder.index(path, cache=False)
            for row in rows:
                if windows := row["relevant_windows"]:
                    answer = grounder.find(video, row["query"])
                    spans = np.array([(moment.start, moment.end) for moment in answer.moments])
                    best = iou(np.array(windows), spans).max(1).round(2).tolist()
                    print(f"  {name:5} {row['query']:26} {answer.found!s:5} {best}")

    def query(self) -> None:
        parts = [np.load(self.data / f"moments/features/{vid}.npz")["features"] for vid in self.vids]
        video = VideoIndex(np.concatenate(parts)[:600].astype(np.float32), 600.0, self.grounder.backbone.name)
        pairs = []
        for number, query in zip(range(21), itertools.cycle(QUERIES)):
            text = f"{query}, take {number}"
            pairs.append((timed(self.grounder.find, video, text)[0], timed(self.baseline.read, text)[0]))
        found, read = (statistics.median(times) * 1000 for times in zip(*pairs[1:], strict=True))
        print(f"Another query on 10 minutes: {found / read:.2f} times one float32 text pass")
        print(f"  {found:.0f} ms against {read:.0f} ms, each the median of 20")

    def length(self) -> None:
        runs = []
        for minutes in (6, 60):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                runs.append(pool.submit(index_and_ask, self.looped(minutes), self.device).result())
        (short, small), (long, large) = runs
        print(
            f"60 minutes against 6: {long / short:.2f} times the time, {large / small:.2f} times the memory"
        )
        print(f"  {long:.0f} s against {short:.1f} s; {large / 1e9:.2f} GB against {small / 1e9:.2f} GB")


def index_and_ask(path: Path, device: str | None) -> tuple[float, int]:
    """In a process of its own: the seconds taken, and the peak memory with the decoder's."""
    with peak_memory() as peaks:
        grounder = ready(device)
        seconds, _ = timed(lambda: grounder.find(grounder.index(path, cache=False), QUERIES[0]))
    return seconds, max(peaks)


@contextlib.contextmanager
def peak_memory() -> Iterator[list[int]]:
    samples, done, process = [0], threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.05):
            with contextlib.suppress(psutil.Error):
                # A child that has forked but not yet started its program would count this process twice.
                children = [child for child in process.children() if child.cmdline() != process.cmdline()]
                samples.append(sum(one.memory_info().rss for one in [process, *children]))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def ready(device: str | None) -> Grounder:
    grounder = Grounder.load(device=device)
    grounder.backbone.encode_texts(["warm"])
    grounder.backbone.encode_frames(np.zeros((2, *grounder.backbone.frame_size, 3), np.uint8))
    return grounder


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - began, result


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def ffmpeg(out: Path, *arguments: object) -> None:
    draft = out.with_stem("draft")
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments), str(draft)], check=True)
    draft.replace(out)


def processor() -> str:
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return platform.processor() or platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--clips", type=int, default=8, help="test clips to join, of the 100 (default: 8)")
    parser.add_argument("--videos", type=Path, metavar="DIR", help="keep the joined videos here, for reuse")
    parser.add_argument("--device")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"there is no row named {unknown.pop()}")

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.videos or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(args.data, folder, args.clips, args.device)
        backbone: Any = bench.grounder.backbone
        print(
            f"{processor()} ({torch.backends.cpu.get_cpu_capability()}), {torch.get_num_threads()} threads, "
            f"device {backbone.device}, {backbone.precision}"
        )
        fixed = args.data / "footage/videos/one-by-one-person-detection.mp4"
        rows: dict[str, Callable[[], None]] = {
            "edited": lambda: bench.indexing("Edited footage", bench.joined(args.clips, "null", "edited")),
            "720p": lambda: bench.indexing("The same at 720p30", bench.joined(args.clips, LARGE, "720p")),
            "fixed": lambda: bench.indexing("Fixed camera", fixed),
            "short": bench.short,
            "query": bench.query,
            "length": bench.length,
        }
        for row in args.rows or ROWS:
            rows[row]()


if __name__ == "__main__":
    main()
