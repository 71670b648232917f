"""Measure indexing and searching in core-seconds, as ratios in one run.

    OMP_NUM_THREADS=1 python benchmarks/speed.py DATA [ROW ...] [--against PYTHON]

`ddm-vtg-train data` makes DATA. It needs decord, psutil, the `ffmpeg` command, and 7 GB of disk for the row
"library". `--against` names the Python of an environment that holds an earlier release.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import torch
from common import ffmpeg, processor, read_rows, share, timed
from library import HOUR, open_index, write_hours, write_joined
from plain import Baseline
from rough import KEY_FRAME_SECONDS, is_right, rough_index

from ddm_vtg import Grounder, Limits
from ddm_vtg.video import frames_at
from ddm_vtg.video.decoder.source import Source

SMALL = "scale=298:224,setsar=1"
# The clips have 3 frames a second. Blending and grain make all 30 differ, so that decoding costs its usual.
LARGE = "scale=640:360,setsar=1,framerate=30:scene=100,noise=alls=4:allf=t,scale={}:flags=bilinear"
HOURS, TOP = 100, 10
OTHER_KINDS = ("no cars", "someone comes in")
PLAIN_SECONDS = 16  # Of the half hour, which the plain pipeline is timed on. Its cost is the same throughout.


class Bench:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder, self.moments = args, folder, args.data / "moments"
        self.val = read_rows(self.moments / "val.jsonl")
        self.val_clips = sorted({row["vid"] for row in self.val})
        every = sorted({row["vid"] for row in self.val + read_rows(self.moments / "train.jsonl")})
        self.features = [self.moments / f"features/{vid}.npz" for vid in every]

    @cached_property
    def grounder(self) -> Grounder:
        grounder = Grounder.load(device="cpu")
        grounder.backbone.encode_texts(["warm"])
        grounder.backbone.encode_frames(np.zeros((1, *grounder.backbone.frame_size, 3), np.uint8))
        return grounder

    @cached_property
    def baseline(self) -> Baseline:
        backbone: Any = self.grounder.backbone
        return Baseline(str(backbone.folder))

    @cached_property
    def queries(self) -> list[str]:
        """By turns, the name of a thing that some val clip shows, and a val sentence."""
        labels = [row for row in read_rows(self.moments / "things.jsonl") if row["vid"] in self.val_clips]
        things = sorted({thing for row in labels for thing in row["shows"]})
        rng, count = np.random.default_rng(self.args.seed), self.args.queries
        sentences = rng.permutation([row["query"] for row in self.val]).tolist()
        pairs = zip(rng.permutation(things).tolist()[:count], sentences[:count], strict=True)
        return [query for pair in pairs for query in pair][:count]

    def run(self, earlier: Path | None = None, **job: Any) -> Any:
        """One job of `library.py`, in a new process of this Python, or of the `earlier` release's."""
        command = [str(earlier or sys.executable), str(Path(__file__).with_name("library.py"))]
        environment = dict(os.environ)
        if earlier:  # In one cache, each release would replace the other's converted encoder.
            environment["DDM_VTG_CACHE"] = str(self.folder / "earlier")
        text = json.dumps(job, default=str)
        return json.loads(subprocess.check_output(command, input=text, text=True, env=environment))

    def joined(self, name: str, picture: str, *options: object) -> Path:
        """Some val clips, evenly spread through the list, end to end."""
        count = self.args.clips
        path = self.folder / f"{name}-{count}.mp4"
        if not path.exists():
            chosen = [self.val_clips[n * len(self.val_clips) // count] for n in range(count)]
            inputs = [part for vid in chosen for part in ("-i", self.moments / f"videos/{vid}.mp4")]
            each = "".join(f"[{n}:v]{SMALL}[v{n}];" for n in range(count))
            graph = each + "".join(f"[v{n}]" for n in range(count)) + f"concat={count},fps=3,{picture}"
            ffmpeg(path, *inputs, "-filter_complex", graph, "-preset", "veryfast", *options)
        return path

    def library(self) -> None:
        hours, queries = write_hours(self.features, HOURS, self.folder), self.queries
        ours = self.run(indexes=hours, queries=[*queries, *OTHER_KINDS], top=TOP)
        first, *later = ours["seconds"][: len(queries)]
        print(f"{HOURS} one-hour videos, top={TOP}: opening them takes {ours['opening']:.2f}")
        print(f"  the first search {first:.2f}; later ones {_spread(later)}")
        for query, seconds in zip(OTHER_KINDS, ours["seconds"][len(queries) :], strict=True):
            print(f'  "{query}": {seconds:.2f}, or {seconds / median(later):.2f} times the median')
        few = queries[: self.args.few]
        if self.args.against:
            theirs = self.run(self.args.against, indexes=hours, queries=few, top=TOP)["seconds"]
            _compare("the first search", first, theirs[0])
            _compare(
                f"the median of the next {len(few) - 1}", median(later[: len(few) - 1]), median(theirs[1:])
            )
        tenfold = self.run(indexes=hours * 10, queries=few, top=TOP)
        times = sum(tenfold["seconds"]) / sum(ours["seconds"][: len(few)])
        print(f"  ten times as many: {times:.2f} times the time, and {tenfold['memory'] / 1e9:.2f} GB")
        print(f"  an hour's index takes {hours[0].stat().st_size / 1e6:.1f} MB")

    def first_ten(self) -> None:
        hours = write_hours(self.features, HOURS, self.folder)
        quick, full = (self.run(indexes=hours, queries=self.queries, top=top) for top in (TOP, None))
        pairs = list(zip(quick["hits"], full["hits"], strict=True))
        print(f"The same first ten with top={TOP} as without: {share([a == b for a, b in pairs])}")
        print(f"  the same first hit: {share([a[0] == b[0] for a, b in pairs])}")
        print(f"  of the full search's first ten: {share([hit in a for a, b in pairs for hit in b])}")
        print(f"  a search takes {_spread(quick['seconds'])}, and without top {_spread(full['seconds'])}")

    def one_video(self) -> None:
        for name, seconds in (("six-hours", 6 * HOUR), ("ten-minutes", 600)):
            clips = (self.features + self.features[::-1])[: seconds // 10]
            job: dict[str, Any] = {"indexes": [write_joined(clips, seconds, self.folder, name)], "top": None}
            ours = self.run(queries=self.queries, **job)["seconds"]
            print(f"A question on {name.replace('-', ' ')}: {_spread(ours)}")
            if self.args.against:
                theirs = self.run(self.args.against, queries=self.queries, **job)["seconds"]
                _compare("the median", median(ours), median(theirs))
                _compare("the mean", mean(ours), mean(theirs))

    def first_answer(self) -> None:
        frames = 30 * KEY_FRAME_SECONDS
        options = ("-b:v", "6M", "-g", frames, "-sc_threshold", 0, "-t", PLAIN_SECONDS)
        piece, query = self.joined("1080p", LARGE.format("1920:1080"), *options), self.val[0]["query"]
        if not (path := self.folder / "half-hour.mp4").exists():
            ffmpeg(path, "-stream_loop", -1, "-i", piece, "-t", HOUR // 2, "-c", "copy")
        grounder, baseline = self.grounder, self.baseline
        across, _ = timed(lambda: grounder.find(grounder.skim(path, cache=False), query))
        closer, _ = timed(lambda: grounder.find(grounder.skim(path, cache=False, query=query), query))
        plain = timed(lambda: baseline.index(piece, PLAIN_SECONDS))[0] * HOUR / 2 / PLAIN_SECONDS
        print(f"The first answer from across 30 minutes at 1080p. The plain pipeline takes {plain:.0f}")
        print(f"  from one key frame in eight seconds: {across:.1f}, or {plain / across:.1f} times sooner")
        print(f"  read closer where the query points: {closer:.1f}, or {plain / closer:.1f} times sooner")

    def rough_accuracy(self) -> None:
        grounder, clips = self.grounder, [self.moments / f"features/{vid}.npz" for vid in self.val_clips]
        starts = np.cumsum([0, *(len(np.load(clip)["features"]) for clip in clips)]).tolist()
        whole = open_index(write_joined(clips, starts[-1], self.folder, "val"))
        across = rough_index(grounder, whole, None)
        rights: dict[str, list[bool]] = {"key frames alone": [], "read closer": [], "the whole index": []}
        for row in self.val[:: self.args.every]:
            windows = np.add(row["relevant_windows"], starts[self.val_clips.index(row["vid"])])
            videos = across, rough_index(grounder, whole, row["query"]), whole
            for own, video in zip(rights.values(), videos, strict=True):
                own.append(is_right(grounder, video, row["query"], windows))
        print(f"R1@0.5 on the val clips, joined into {whole.duration / 60:.0f} minutes")
        for name, own in rights.items():
            print(f"  {name}: {share(own)}")

    def large(self) -> None:
        if not (path := self.folder / "4k.mp4").exists():
            surf = self.args.data / "footage/videos/surf.mp4"
            # The piece begins on a key frame, as a camera's file does, and has no hidden frames before it.
            ffmpeg(path, "-i", surf, "-ss", 40, "-t", 26, "-an", "-c", "copy", "-avoid_negative_ts", 2)
        grounder, side = self.grounder, self.grounder.backbone.frame_size[0]
        ours, video = timed(lambda: grounder.index(path, cache=False))
        decoding, _ = timed(lambda: deque(Source(path, Limits()).frames(), maxlen=0))
        frames = np.resize(frames_at(path, [0.5], side)[0], (len(video.features), side, side, 3))
        encoding, _ = timed(lambda: grounder.backbone.encode_frames(frames))
        print(f"Indexing {video.duration:.0f} s of 4K: {ours / (decoding + encoding):.2f} times these two")
        print(f"  {ours:.1f}, against {decoding:.1f} to decode every frame and {encoding:.1f} to encode")

    def indexing(self) -> None:
        files = {
            "small edited footage": self.joined("edited", "null", "-crf", 20),
            "720p": self.joined("720p", LARGE.format("1280:720"), "-b:v", "2500k"),
        }
        for name, path in files.items():
            ours = self._against_plain(name, path)
            if self.args.against:
                _compare("indexing", ours, self.run(self.args.against, files=[path])["seconds"][0])

    def _against_plain(self, name: str, path: Path) -> float:
        grounder, baseline = self.grounder, self.baseline
        ours, video = timed(lambda: grounder.index(path, cache=False))
        plain, exact = timed(lambda: baseline.index(path, len(video.features)))
        cosines = torch.cosine_similarity(torch.from_numpy(exact), torch.from_numpy(video.features))
        print(f"Indexing {video.duration:.0f} s of {name}: {plain / ours:.2f} times as fast as the plain way")
        print(f"  {ours:.1f} against {plain:.1f}; the features' mean cosine is {cosines.mean():.3f}")
        return ours


def _spread(seconds: list[float]) -> str:
    return f"a median of {median(seconds):.3f} (mean {mean(seconds):.3f}, most {max(seconds):.3f})"


def _compare(what: str, ours: float, theirs: float) -> None:
    print(f"  {what}: {ours:.3f} against the earlier release's {theirs:.3f}, or {ours / theirs:.2f} times")


ROWS = {
    "library": Bench.library,
    "first-ten": Bench.first_ten,
    "one-video": Bench.one_video,
    "first-answer": Bench.first_answer,
    "rough-accuracy": Bench.rough_accuracy,
    "4k": Bench.large,
    "indexing": Bench.indexing,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, metavar="DATA")
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    add("--against", type=Path, metavar="PYTHON", help="an earlier release's, to compare with")
    add("--keep", type=Path, metavar="FOLDER", help="keep the joined videos and indexes here, for reuse")
    add("--clips", type=int, default=3, help="clips to join for indexing (default: 3)")
    add("--queries", type=int, default=20, help="for each search (default: 20)")
    add("--few", type=int, default=5, help="of those, for an earlier release's library and 1,000 hours")
    add("--every", type=int, default=5, help="ask one in so many val sentences roughly (default: 5)")
    add("--seed", type=int, default=0, help="chooses the queries")
    args = parser.parse_intermixed_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"there is no row named {unknown.pop()}")

    print(f"{processor()}, {torch.get_num_threads()} threads. All times are in core-seconds.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(args, folder)
        for row in args.rows or ROWS:
            ROWS[row](bench)


if __name__ == "__main__":
    main()
