"""Measure marks, `top`, the skim and fine-tuning, through `find`. DATA must hold `moments/features`.

python benchmarks/many.py DATA [wrong|names|top|skim|finetune ...] [--split val]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import ffmpeg, share
from ddm_vtg.train.data.annotations import Row, read_annotations
from ddm_vtg.train.data.splits import as_json_lines
from ddm_vtg.train.evaluation.asking import Asker
from ddm_vtg.train.evaluation.commands import Source
from ddm_vtg.train.loop.fit import fit
from ddm_vtg.train.recipes.recipe import load_recipe

from ddm_vtg import Answer, Grounder, Limits, VideoIndex
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.files import cache_dir
from ddm_vtg.grounder import aim
from ddm_vtg.index.skim import Skim
from ddm_vtg.spans import iou

NAMES = ("Zorblat", "Quenby", "Rex", "the old Marlow", "Tibbet")


def right(answer: Answer, windows: object, rank: int = 0) -> bool:
    spans = [(m.start, m.end) for m in answer.moments[rank : rank + 1]]
    return bool(spans) and bool(iou(np.array(spans), np.array(windows, float)).max() >= 0.5)


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.moments = args, args.data / "moments"
        self.source = Source(args.checkpoint, [self.moments / "features"], None, 0.0)
        self.asker, self.rng = Asker(self.source.checkpoint, self.source.corpus), np.random.default_rng(0)
        self.grounder, self.rows = self.asker.grounder, self.read(args.split)
        self.clips = {row.vid: self.asker.video(row) for row in self.rows}

    def read(self, name: str) -> list[Row]:
        self.source.corpus.prepare(rows := read_annotations(self.moments / f"{name}.jsonl"))
        return rows

    def wrong(self) -> None:
        """The mark is on the best moment. One that overlaps the truth forbids part of it."""
        after, runner_up, apart = [], [], []
        for row in self.read(f"{self.args.split}_reels"):
            if not right(
                answer := self.grounder.find(video := self.asker.video(row), row.query), row.windows
            ):
                span = (answer.moments[0].start, answer.moments[0].end)
                after.append(right(self.grounder.find(video, row.query, wrong=[span]), row.windows))
                runner_up.append(right(answer, row.windows, 1))
                apart.append(not iou(np.array([span]), np.array(row.windows, float)).any())
        print(f'Wrong answers that one "Not this" mends: {share(after)}; the runner-up: {share(runner_up)}')
        own = [[x for x, off in zip(each, apart, strict=True) if off] for each in (after, runner_up)]
        print(f"  of those wholly in the wrong place: {share(own[0])}; the runner-up: {share(own[1])}")

    def names(self) -> None:
        """Each clip is cut in three, and the pieces of ten clips are shuffled. The first piece is marked."""
        found, false, clips = [], [], list(self.clips.values())
        for group in (clips[n : n + 10] for n in range(0, len(clips), 10)):
            pieces = [(n, x) for n, clip in enumerate(group) for x in np.array_split(clip.features, 3)]
            pieces = [pieces[n] for n in self.rng.permutation(len(pieces))]
            edges = np.cumsum([0.0, *(len(rows) for _, rows in pieces)]).tolist()
            video = replace(
                group[0],
                features=np.vstack([x for _, x in pieces]),
                duration=edges[-1],
                shots=tuple(edges[1:-1]),
            )
            for n in range(len(group)):
                first = next(k for k, (clip, _) in enumerate(pieces) if clip == n)
                answer = self.grounder.find(
                    video, NAMES[n % len(NAMES)], right=[(edges[first], edges[first + 1])]
                )
                covered = [
                    sum(max(min(m.end, b) - max(m.start, a), 0) for m in answer.occurrences) >= (b - a) / 2
                    for a, b in pairwise(edges)
                ]
                found += [covered[k] for k, (clip, _) in enumerate(pieces) if clip == n and k != first]
                false += [
                    any(covered[k] for k, (x, _) in enumerate(pieces) if x == other)
                    for other in range(len(group))
                    if other != n
                ]
        print(f"Other pieces found from a made-up name: {share(found)}; other clips found: {share(false)}")

    def top(self) -> None:
        """The indexes are joined from stretches of all the clips."""
        clips = [np.load(path)["features"] for path in sorted((self.moments / "features").glob("*.npz"))]

        def stretch() -> np.ndarray:
            rows = clips[self.rng.integers(len(clips))]
            return rows[(at := self.rng.integers(len(rows) - 7)) : at + 8].astype(np.float32)

        videos = [
            VideoIndex(np.vstack([stretch(), stretch()]), 16.0, self.grounder.backbone.name, shots=(8.0,))
            for _ in range(2000)
        ]
        self.grounder.search(videos, self.rows[0].query, top=1)
        seconds, same, shared = np.zeros(2), [], []
        for row in self.rows[:: len(self.rows) // self.args.queries][: self.args.queries]:
            firsts = []
            for n, top in enumerate((None, self.args.top)):
                began = time.process_time()
                firsts.append(
                    [(x.video, x.moment) for x in self.grounder.search(videos, row.query, top=top)[:10]]
                )
                seconds[n] += (time.process_time() - began) / self.args.queries
            same.append(firsts[0] == firsts[1])
            shared += [hit in firsts[1] for hit in firsts[0]]
        print(f"2,000 indexes: {seconds[0]:.1f} core-seconds, and {seconds[1]:.1f} with top={self.args.top}.")
        print(f"  the same first ten: {share(same)}; of those hits: {share(shared)}")

    def skim(self) -> None:
        """One query is timed. The others are answered from the rows that their own skims would read."""
        grounder, offsets, clock = Grounder.load(self.args.checkpoint), dict[str, int](), 0
        for vid, clip in self.clips.items():
            if clock < 60 * self.args.minutes:
                offsets[vid], clock = clock, clock + len(clip.features)
        (folder := cache_dir() / "benchmarks").mkdir(parents=True, exist_ok=True)
        if not (path := folder / f"joined-{self.args.split}-{self.args.minutes}.mp4").exists():
            even = "[{}]scale=320:240,setsar=1,fps=3,tpad=stop=9:stop_mode=clone,trim=0:{}[v{}];"
            graph = "".join(even.format(n, len(self.clips[vid].features), n) for n, vid in enumerate(offsets))
            graph += "".join(f"[v{n}]" for n in range(len(offsets))) + f"concat={len(offsets)}"
            inputs = (x for vid in offsets for x in ("-i", self.moments / f"videos/{vid}.mp4"))
            ffmpeg(path, *inputs, "-filter_complex", graph, "-an", "-preset", "veryfast", "-g", 30)
        rows = [row for row in self.rows if row.vid in offsets][::3]
        grounder.backbone.prepare()
        began, whole = time.perf_counter(), grounder.index(path, cache=False)
        plain, began, first = time.perf_counter() - began, time.perf_counter(), 0.0
        for video in grounder.index_chunks(path, cache=False, query=rows[len(rows) // 2].query):
            first = first or (video.skimmed and time.perf_counter() - began)
        same = np.array_equal(video.features, whole.features) and video.shots == whole.shots
        print(
            f"{clock / 60:.0f} minutes take {plain:.0f} s. The skim comes after {first / plain:.0%}, ",
            end="",
        )
        print(f"and the whole after {(time.perf_counter() - began) / plain:.0%}. The same index: {same}.")

        early, late = [], []
        for row in rows:
            (
                skim := Replayed(grounder.backbone, partial(aim, grounder, row.query), Limits())
            ).whole = whole.features
            begun = replace(
                whole, features=whole.features[:32], partial=True, expected_duration=whole.duration, shots=()
            )
            *_, skimmed = [begun, *skim.across(begun, len(whole.features))]
            windows = np.add(row.windows, offsets[row.vid])
            early.append(skimmed.skimmed and right(grounder.find(skimmed, row.query), windows))
            late.append(right(grounder.find(whole, row.query), windows))
        print(f"R1@0.5 from the skim: {share(early)}; in the end: {share(late)}")

    def finetune(self) -> None:
        """Ten val rows a draw, of which five were wrong. The cost is measured on `--split`."""

        def rights(checkpoint: Checkpoint, rows: list[Row]) -> list[bool]:
            finder = Asker(checkpoint, self.source.corpus).grounder
            return [right(finder.find(self.asker.video(row), row.query), row.windows) for row in rows]

        val, start = self.read("val"), self.source.checkpoint
        mended, kept, scores = list[bool](), list[bool](), list[list[np.floating]]()
        was = np.array(rights(start, val))
        for seed in range(self.args.draws):
            rng = np.random.default_rng(seed)
            rows = [
                val[n] for x in (False, True) for n in rng.choice(np.flatnonzero(was == x), 5, replace=False)
            ]
            with tempfile.TemporaryDirectory() as scratch:
                (file := Path(scratch, "train.jsonl")).write_bytes(as_json_lines(rows))
                settings = [
                    f"data.train='{file}'",
                    "data.val=[]",
                    f"init='{self.args.checkpoint}'",
                    *self.args.set,
                ]
                tuned, _ = fit(load_recipe("finetune", settings), self.moments, Path(scratch, "run"))
            own, others = (
                rights(tuned, rows),
                [x for x in self.rows if x.vid not in {row.vid for row in rows}],
            )
            mended, kept = mended + own[:5], kept + own[5:]
            scores.append([100 * np.mean(rights(each, others)) for each in (start, tuned)])
        print(
            f"Mended: {share(mended)}; still right: {share(kept)}; R1@0.5 before and after:",
            np.mean(scores, 0).round(1),
        )


class Replayed(Skim):
    """It takes each row that it would read from the whole index."""

    whole: np.ndarray

    def _read(self, read: VideoIndex, rows: range | list[int]) -> Iterator[VideoIndex]:
        self._rows |= {row: self.whole[row] for row in rows}
        yield read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["wrong", "names", "top", "skim", "finetune"])
    parser.add_argument("--split", default="test")
    parser.add_argument("--checkpoint", default="default")
    parser.add_argument("--set", action="append", default=[], help="a setting of the fine-tuning recipe")
    for name, default in {"top": 100, "queries": 20, "minutes": 30, "draws": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    bench = Bench(args := parser.parse_args())
    for part in args.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
