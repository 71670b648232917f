"""Time indexing and queries against the plain way, as ratios in one run. The cache is off.

    python benchmarks/speed.py DATA [ROW ...]

DATA holds `moments/` and `footage/`, as docs/speed.md describes. Needs decord, psutil and the `ffmpeg`
command, which joins the clips. Only `start` times the loading of a model.
"""

import argparse
import itertools
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from common import ffmpeg, peak_memory, processor, read_rows, timed
from ddm_vtg.train.rebuilding.data import LABELS
from ddm_vtg.train.scoreboard.staging import narrate, staged
from PIL import Image
from plain import Baseline

from ddm_vtg import Grounder, Limits, VideoIndex
from ddm_vtg.index import IndexCache
from ddm_vtg.spans import iou
from ddm_vtg.video import frames_at
from ddm_vtg.video.decoder.shots import Shots
from ddm_vtg.video.decoder.source import Source

ROWS = ("edited", "720p", "shots", "fixed", "short", "query", "search", "start", "length", "look", "speech")
SMALL = "scale=298:224,setsar=1"
# The clips have 3 frames a second. Blending and grain make all 30 differ, so that decoding costs its usual.
LARGE = "scale=640:360,setsar=1,framerate=30:scene=100,noise=alls=4:allf=t,scale=1280:720:flags=bilinear"
QUERIES = ("a dog runs on the grass", "a woman talks to the camera", "someone slices an onion in a kitchen")


class Bench:
    def __init__(self, data: Path, folder: Path, clips: int, device: str | None) -> None:
        self.data, self.folder, self.clips, self.device = data, folder, clips, device
        self.vids = sorted({row["vid"] for row in read_rows(data / "moments" / "test.jsonl")})
        self.grounder = ready(device)

    @cached_property
    def baseline(self) -> Baseline:
        backbone: Any = self.grounder.backbone
        return Baseline(str(backbone.folder), backbone.place.device)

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

    @cached_property
    def edited(self) -> VideoIndex:
        return self.grounder.index(self.joined(self.clips, "null", "edited"), cache=False)

    def indexing_time(self) -> float:
        """Seconds for each second of edited footage."""
        video = self.edited  # Made before the clock starts.
        return timed(lambda: self.grounder.index(video.file(), cache=False))[0] / video.duration

    def shots(self) -> None:
        """Without shots, frames that no other depends on could be left undecoded. That is counted too."""
        path = self.joined(self.clips, LARGE, "720p")

        def decode(watch: bool, skip: bool) -> None:
            source = Source(path, Limits())
            source.codec.skip_frame = "NONREF" if skip else "DEFAULT"
            deque(Shots().watching(source.frames()) if watch else source.frames(), maxlen=0)

        whole = core_seconds(lambda: self.grounder.index(path, cache=False))
        watched, decoded, skipped = (
            core_seconds(partial(decode, *how)) for how in ((True, False), (False, False), (False, True))
        )
        extra = watched - skipped
        print(f"Finding shots at 720p30 adds {extra / (whole - extra):.1%} to indexing")
        print(
            f"  of {whole:.1f} core-seconds, {watched - decoded:.1f} compare frames, "
            f"and {decoded - skipped:.1f} decode those that could be skipped"
        )

    def query(self) -> None:
        features = np.resize(self.edited.features, (600, self.grounder.backbone.dim))
        video = VideoIndex(features, 600.0, self.grounder.backbone.name)
        pairs = []
        for number, query in zip(range(21), itertools.cycle(QUERIES)):
            text = f"{query}, take {number}"
            pairs.append((timed(self.grounder.find, video, text)[0], timed(self.baseline.read, text)[0]))
        found, read = (statistics.median(times) * 1000 for times in zip(*pairs[1:], strict=True))
        print(f"Another query on 10 minutes: {found / read:.2f} times one float32 text pass")
        print(f"  {found:.0f} ms against {read:.0f} ms, each the median of 20")

    def search(self) -> None:
        whole = self.edited
        videos = [VideoIndex(np.roll(whole.features, n, 0)[:16], 16.0, whole.backbone) for n in range(200)]
        self.grounder.search(videos, QUERIES[0])
        once, _ = timed(self.grounder.search, videos, QUERIES[1])
        each, _ = timed(
            lambda: [(self.baseline.read(QUERIES[1]), self.grounder.find(x, QUERIES[1])) for x in videos]
        )
        print(f"Another query on 200 videos of 16 s: {each / once:.1f} times as fast as a text pass for each")
        print(f"  {once:.1f} s against {each:.1f} s")

    def start(self) -> None:
        def run(*arguments: object) -> float:
            command = [sys.executable, *map(str, arguments)]
            return timed(lambda: subprocess.run(command, check=True, capture_output=True, env=kept))[0]

        kept = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        find = ("-m", "ddm_vtg", "find", self.edited.file(), QUERIES[0])
        pairs = [(run(*find), run("-c", "import torch")) for _ in range(8)][1:]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"`ddm-vtg find` on an indexed video: {ours / theirs:.2f} times `import torch`")
        print(f"  {ours:.2f} s against {theirs:.2f} s, each the median of 7")

    def look(self) -> None:
        verifier, frame = self.grounder.senses.second_look.verifier(), self.indexing_time()
        frames = frames_at(self.edited.file(), [10.0 * n for n in range(1, 10)], verifier.frame_height)
        verifier.agreement(verifier.encode(frames[:1]), QUERIES[0])
        seeing, pairs = timed(lambda: [verifier.encode(frames[n : n + 2]) for n in range(1, 9, 2)])
        asking, _ = timed(lambda: [verifier.agreement([x], QUERIES[0]) for pair in pairs for x in pair])
        print(f"The second look at a frame: {(seeing + asking) / 8 / frame:.1f} times indexing one")
        print(f"  {seeing / 8:.2f} s to encode it and {asking / 8:.2f} s to ask, against {frame:.3f} s")
        asked = [QUERIES[0], "a woman", "a blue top", "a donkey"]
        parts, _ = timed(lambda: [verifier.agreements(x, asked) for pair in pairs for x in pair])
        print(f"With three parts: {(seeing + parts) / (seeing + asking):.2f} times as long, ", end="")
        print(f"or {parts / asking:.2f} once the frame is encoded")

    def speech(self) -> None:
        script = tomllib.loads((LABELS / "queries" / "narration.toml").read_text("utf-8"))["dev"]
        passages = [text for _, text in script["passages"][:24]]
        sound, _ = narrate(passages, [0.35] * len(passages), "john", music=0.3)
        grey = Image.new("RGB", (160, 120), "grey")
        path = self.folder / staged(self.folder, "steady", lambda: [grey], 5, sound=lambda: sound)
        for _ in range(2):  # The first loads the model. A copy's transcript is not in memory yet.
            with tempfile.TemporaryDirectory() as cache:
                video = self.grounder.index(shutil.copy(path, cache), cache=IndexCache(cache))
                seconds, _ = timed(self.grounder.transcribe, video)
        indexing = self.indexing_time() * video.duration
        print(f"Transcribing steady speech: {seconds / indexing:.2f} times indexing as much edited footage")
        print(f"  {seconds:.1f} s against {indexing:.1f} s, for {video.duration:.0f} s")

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


def core_seconds(call: Callable[[], object]) -> float:
    """With those of its child processes."""
    before = sum(os.times()[:4])
    call()
    return sum(os.times()[:4]) - before


def index_and_ask(path: Path, device: str | None) -> tuple[float, int]:
    """In a process of its own: the seconds taken, and the peak memory with the decoder's."""
    with peak_memory() as peaks:
        grounder = ready(device)
        seconds, _ = timed(lambda: grounder.find(grounder.index(path, cache=False), QUERIES[0]))
    return seconds, max(peaks)


def ready(device: str | None) -> Grounder:
    grounder = Grounder.load(device=device)
    grounder.backbone.encode_texts(["warm"])
    grounder.backbone.encode_frames(np.zeros((2, *grounder.backbone.frame_size, 3), np.uint8))
    return grounder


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
            f"device {backbone.place.device}, {backbone.precision}"
        )
        fixed = args.data / "footage/videos/one-by-one-person-detection.mp4"
        rows: dict[str, Callable[[], None]] = {
            "edited": lambda: bench.indexing("Edited footage", bench.joined(args.clips, "null", "edited")),
            "720p": lambda: bench.indexing("The same at 720p30", bench.joined(args.clips, LARGE, "720p")),
            "fixed": lambda: bench.indexing("Fixed camera", fixed),
        }
        for row in args.rows or ROWS:
            (rows.get(row) or getattr(bench, row))()


if __name__ == "__main__":
    main()
