"""Measure writing, real speech, one search and shots, through `Grounder.find`. It needs the ffmpeg command.

    python benchmarks/words.py DATA [PART ...] [--written LABELS] [--speech FOLDER]

`titles` and `fit` lay made-up titles over val clips. `written` takes JSON lines with a `video`, a `phrase`,
and a `time` at which it is on screen, or null. `speech` takes the resources of Picovoice/leopard.
"""

import argparse
import itertools
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import ffmpeg, read_rows, share, timed
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from ddm_vtg import Answer, Grounder, Limits, VideoIndex
from ddm_vtg.files import cache_dir
from ddm_vtg.index import IndexCache
from ddm_vtg.video import child


def holds(answer: Answer, time: float | None) -> bool:
    return not answer.found if time is None else any(m.start <= time <= m.end for m in answer.occurrences)


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.grounder, self.folder = args, Grounder.load(), cache_dir() / "benchmarks"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.rows = read_rows(args.data / "moments/val.jsonl")
        self.clips = sorted({args.data / f"moments/videos/{row['vid']}.mp4" for row in self.rows})

    def made(self, name: str, *arguments: object) -> Path:
        if not (path := self.folder / f"{name}.mp4").exists():
            ffmpeg(path, *arguments, "-pix_fmt", "yuv420p", "-preset", "veryfast")
        return path

    def _titles(self, part: int) -> Iterator[tuple[VideoIndex, str, float | None]]:
        """Small, compressed lettering. Each true phrase has a twin with one word changed."""
        twins = read_rows(self.args.data / "moments/val_twins.jsonl")[part::2]
        pairs = [[re.findall(r"[a-z]+", row[key].lower()) for key in ("original", "query")] for row in twins]
        places = [
            (a, b, next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), 0))
            for a, b in pairs
        ]
        phrases = [
            [" ".join(x[max(at - 1 - n % 3, 0) : at + 2]) for x in (a, b)]
            for n, (a, b, at) in enumerate(places)
        ]
        for n, clip in enumerate(self.clips[part::2][:12]):
            own = [pair for pair in phrases[5 * n : 5 * n + 5] if pair[0] != pair[1]]
            drawn = [
                f"drawtext=text='{true}':fontsize={11 + 4 * k}:fontcolor=white"
                f":borderw={1 + k // 3}:x=20:y={40 + 50 * k}"
                f":enable='gte(t,{2 * k})*lt(t,{2 * k + 2})'"
                for k, (true, _) in enumerate(own)
            ]
            path = self.made(
                f"titles-{part}-{n}",
                "-t",
                10,
                "-i",
                clip,
                "-vf",
                ",".join(["scale=640:360", *drawn]),
                "-crf",
                36,
            )
            for k, pair in enumerate(own):
                yield from zip([self.grounder.index(path)] * 2, pair, (2 * k + 1, None), strict=True)

    def fit(self) -> None:
        """The weights of `written.CHANCE`."""
        asked = [(self.grounder.find(video, f'the text "{x}"'), time) for video, x, time in self._titles(0)]
        asked = [(answer, time) for answer, time in asked if answer.moments[0].source == "writing"]
        scores = [[logit(np.clip(answer.presence, 1e-4, 1 - 1e-4))] for answer, _ in asked]
        right = [time is not None and a.moments[0].start <= time <= a.moments[0].end for a, time in asked]
        model = LogisticRegression().fit(scores, right)
        print(f"From {len(right)} queries:", model.coef_[0].round(2), model.intercept_.round(2))

    def titles(self) -> None:
        self._report("Made titles", list(self._titles(1)))

    def written(self) -> None:
        rows = read_rows(self.args.written)
        self._report("Labelled", [(self.grounder.index(x["video"]), x["phrase"], x["time"]) for x in rows])

    def _report(self, name: str, rows: list[tuple[VideoIndex, str, float | None]]) -> None:
        right = {row: holds(self.grounder.find(row[0], f'the text "{row[1]}"'), row[2]) for row in rows}
        true = [row for row in rows if row[2] is not None]
        print(
            f"{name}, found: {share([right[x] for x in true])}; rejected:",
            share([right[x] for x in rows if x not in true]),
        )
        for everywhere in False, True:
            bare = [self.grounder.find(video, phrase, everywhere=everywhere) for video, phrase, _ in true]
            print(
                f"  typed bare, {everywhere=}:",
                share([holds(a, x[2]) for a, x in zip(bare, true, strict=True)]),
            )
        print("  wrong:", [row[1] for row in rows if not right[row]])

    def speech(self) -> None:
        """Each sentence whole, and its two halves."""
        quoted, bare, rejected = [], [], []
        tests = json.loads((self.args.speech / ".test/test_data.json").read_bytes())["tests"][
            "language_tests"
        ]
        for n, test in enumerate(tests):
            sound = self.args.speech / "audio_samples" / test["audio_file"]
            video = self.grounder.index(
                self.made(sound.stem, "-f", "lavfi", "-i", "color=gray:64x64:2:d=10", "-i", sound)
            )
            words, space = (text.split(), " ") if " " in (text := test["transcript"]) else (list(text), "")
            for part in (words, words[: len(words) // 2], words[len(words) // 2 :]):
                quoted.append(self.grounder.find(video, f'someone says "{space.join(part)}"').found)
                answer = self.grounder.find(video, space.join(part), everywhere=True)
                bare.append(answer.found and answer.moments[0].source == "speech")
            rejected += [
                not self.grounder.find(video, f'he says "{tests[n - k]["transcript"]}"').found
                for k in (1, 2, 3)
            ]
            print(f"  {test['language']}: {sum(quoted[-3:])} of 3")
        print(f"Quotations: {share(quoted)}; typed bare: {share(bare)}; others' rejected: {share(rejected)}")

    def pictures(self) -> None:
        """On val clips that hold writing or not, as they come."""
        vids = {clip.stem: self.grounder.index(clip) for clip in self.clips[::4]}
        for everywhere in False, True:
            right = []
            for row in (row for row in self.rows if row["vid"] in vids):
                m = (
                    answer := self.grounder.find(vids[row["vid"]], row["query"], everywhere=everywhere)
                ).moments[0]
                overlaps = [
                    (min(m.end, b) - max(m.start, a)) / (max(m.end, b) - min(m.start, a))
                    for a, b in row["relevant_windows"]
                ]
                right.append(answer.found and max(overlaps) >= 0.5)
            print(f"Picture queries, {everywhere=}:", share(right))

    def _slides(self) -> Path:
        """Ten minutes, with a new one every 20 s."""
        rows = (re.sub(r"[^a-z ]", "", row["query"].lower())[:60] for row in self.rows)
        drawn = [
            f"drawtext=text='{next(rows)[: 60 if k else 25]}':fontsize={26 if k else 52}"
            f":x=90:y={70 + 110 * k}"
            f":enable='gte(t,{20 * n})*lt(t,{20 * n + 20})'"
            for n in range(30)
            for k in range(2 + n % 4)
        ]
        return self.made(
            "slides", "-f", "lavfi", "-i", "color=white:1280x720:10:d=600", "-vf", ",".join(drawn)
        )

    def slides(self) -> None:
        path = self._slides()
        self.grounder.find(self.grounder.index(self.clips[0], cache=False), 'the text "warming up"')
        with tempfile.TemporaryDirectory() as scratch:
            indexing, video = timed(lambda: self.grounder.index(path, cache=IndexCache(scratch)))
            reading, _ = timed(self.grounder.find, video, 'the text "a man"')
        found = [any(abs(time - 20 * n) < 0.11 for time in video.known_shots) for n in range(1, 30)]
        print(f"Reading takes {reading / indexing:.1f} times as long as indexing them ({indexing:.0f} s).")
        print(f"Slide changes: {share(found)}, and {len(video.known_shots) - sum(found)} false")

    def dissolves(self) -> None:
        def shots(path: Path) -> tuple[float, ...]:
            return tuple(next(child.run("shots", path.absolute(), Limits()))[0]["shots"])

        kinds, found = itertools.cycle(itertools.product((0.5, 1, 2), ("fade", "fadeblack", "fadewhite"))), []
        whole = [clip for clip in self.clips if not any(time < 6 for time in shots(clip))]
        for n, (pair, (length, kind)) in enumerate(zip(itertools.pairwise(whole[:37]), kinds, strict=False)):
            even = "trim=0:6,scale=320:180,setsar=1,framerate=24,settb=1/24"
            graph = f"[0]{even}[a];[1]{even}[b];[a][b]xfade={kind}:{length}:3"
            times = shots(
                self.made(f"dissolve-{n}", "-i", pair[0], "-i", pair[1], "-filter_complex", graph, "-an")
            )
            found.append(sum(2.95 <= time <= 3.05 + length for time in times) == 1)
        print("Dissolves and fades with one shot within their length:", share(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["titles", "pictures", "slides", "dissolves"])
    for name in ("written", "speech"):
        parser.add_argument(f"--{name}", type=Path)
    args = parser.parse_args()
    for part in {"written", "speech"} & set(args.parts):
        if getattr(args, part) is None:
            parser.error(f"{part} needs --{part}")
    bench = Bench(args)
    for part in args.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
