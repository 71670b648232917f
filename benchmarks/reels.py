"""Measure edges at cuts, and pictures as queries, on reels that are joined from val clips.

    python benchmarks/reels.py DATA FOLDER [cuts|bunny|pictures|val|test ...]

FOLDER keeps the reels. Needs the `ffmpeg` command. `cuts` also asks PySceneDetect, if it is installed.
"""

import argparse
import contextlib
import io
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from common import ffmpeg, read_rows, share
from PIL import Image

from ddm_vtg import Grounder, VideoIndex
from ddm_vtg.spans import iou
from ddm_vtg.video import frames_at

RATES = (Fraction(24), Fraction(25), Fraction(30000, 1001))
REELS, PIECES = 6, 10
BUNNY = (
    *("the stream", "a bird on a branch", "a meadow under a pink sky", "the title", "a burrow under a tree"),
    *(
        "a rabbit asleep in the dark",
        "a rabbit stretches",
        "a rabbit's face",
        "trees",
        "a low shot of a rabbit",
    ),
)


class Bench:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder, self.grounder = data, folder, Grounder.load()

    def reels(self) -> Iterator[tuple[VideoIndex, float, list[dict[str, Any]], np.ndarray]]:
        """Each piece is the inside of one labelled moment, and ends off the whole second."""
        rows = [
            row
            for row in read_rows(self.data / "moments/val.jsonl")
            if np.ptp(row["relevant_windows"][0]) >= 5
        ]
        rng = np.random.default_rng(0)
        rows = list({rows[n]["vid"]: rows[n] for n in rng.permutation(len(rows))}.values())
        for number in range(REELS):
            rate, chosen = RATES[number % len(RATES)], rows[number * PIECES :][:PIECES]
            path, inputs, graph, counts = self.folder / f"reel-{number}.mp4", list[object](), "", []
            for n, row in enumerate(chosen):
                start, end = row["relevant_windows"][0]
                counts.append(int((min(end - start, 9) - 1 - rng.random()) * rate))
                inputs += ["-ss", start + 0.4, "-i", self.data / f"moments/videos/{row['vid']}.mp4"]
                graph += f"[{n}:v]scale=320:240,setsar=1,framerate={rate},fps={rate},"
                graph += f"trim=end_frame={counts[-1]}[v{n}];"
            if not path.exists():
                graph += (
                    "".join(f"[v{n}]" for n in range(PIECES)) + f"concat={PIECES},settb=1/({rate}),setpts=N"
                )
                ffmpeg(path, *inputs, "-filter_complex", graph, "-r", rate, "-preset", "veryfast")
            yield self.grounder.index(path), float(rate), chosen, np.cumsum([0, *counts]) / float(rate)

    def cuts(self) -> None:
        exact, found, theirs, extra = list[bool](), list[bool](), list[bool](), 0
        for video, rate, rows, edges in self.reels():
            cuts = set(np.round(edges[1:-1] * rate))
            ours = set(np.round(np.array(video.shots) * rate))
            found += [cut in ours for cut in cuts]
            extra += len(ours - cuts)
            with contextlib.suppress(ImportError):
                import scenedetect

                scenes = scenedetect.detect(str(video.path), scenedetect.ContentDetector())
                theirs += [cut in {start.frame_num for start, _ in scenes} for cut in cuts]
            for row, span in zip(rows, np.stack([edges[:-1], edges[1:]], 1), strict=True):
                answer = self.grounder.find(video, row["query"])
                best = np.array([answer.moments[0].start, answer.moments[0].end])
                if answer.found and iou(best[None], span[None]).max() >= 0.5:
                    exact += [
                        round(a * rate) == round(b * rate)
                        for a, b in zip(best, span, strict=True)
                        if round(b * rate) in cuts
                    ]
        print(f"Joins found on their very frame: {share(found)}, with {extra} other cuts inside the pieces")
        print(f"The same by PySceneDetect: {share(theirs) if theirs else 'not installed'}")
        print(f"Right answers' edges on the very frame of their cut: {share(exact)}")

    def bunny(self) -> None:
        """A flash is under a second of the neighbouring shot."""
        video = self.grounder.index(self.data / "footage/videos/big_buck_bunny.mp4")
        print("Cuts:", video.shots)
        for query in BUNNY:
            best = self.grounder.find(video, query).moments[0]
            flash = any(0 < cut - best.start < 1 or 0 < best.end - cut < 1 for cut in video.known_shots)
            print(f"  {query}: {best.start}-{best.end}" + ", with a flash" * flash)

    def clips(self, split: str) -> None:
        """The labels fall on whole seconds, so edges are also scored after rounding to those."""
        rows, scores = read_rows(self.data / f"moments/{split}.jsonl"), dict[str, list[bool]]()
        videos = {
            vid: self.grounder.index(self.data / f"moments/videos/{vid}.mp4")
            for vid in {x["vid"] for x in rows}
        }
        for row in rows:
            video, windows = videos[row["vid"]], np.array(row["relevant_windows"], float)
            for name, index in (("without shots", replace(video, shots=())), ("with shots", video)):
                best = self.grounder.find(index, row["query"]).moments[0]
                span = np.array([[best.start, best.end]])
                if np.ptp(windows, axis=1).sum() < 0.8 * video.duration:
                    scores.setdefault(f"R1@0.7 {name}", []).append(iou(span, windows).max() >= 0.7)
                    scores.setdefault(f"R1@0.7 {name}, rounded", []).append(
                        iou(span.round(), windows.round()).max() >= 0.7
                    )
                if (overlaps := iou(span, windows)[0]).max() > 0:
                    truth = np.minimum(windows[overlaps.argmax()], video.duration)
                    held = [
                        low - 1e-3 <= x <= high + 1e-3
                        for (low, high), x in zip((best.start_band, best.end_band), truth, strict=True)
                    ]
                    scores.setdefault(f"Bands hold {name}", []).extend(held)
        print(*(f"{name}: {share(each)}" for name, each in sorted(scores.items())), sep="\n")

    def pictures(self) -> None:
        """A random 60 to 90% of each side of a frame, at half its size, as a JPEG of quality 50."""
        reels, rng, placed, rejected = list(self.reels()), np.random.default_rng(0), [], []
        for number, (video, *_) in enumerate(reels):
            times = rng.uniform(0, video.duration, 25).tolist()
            for time, frame in zip(times, frames_at(video.file(), times, 240), strict=True):
                image, size = Image.fromarray(frame), np.array([320, 240]) * rng.uniform(0.6, 0.9, 2)
                left, top = (np.array([320, 240]) - size) * rng.random(2)
                small = image.resize(
                    (round(size[0] / 2), round(size[1] / 2)), box=(left, top, left + size[0], top + size[1])
                )
                small.save(data := io.BytesIO(), "JPEG", quality=50)
                answer = self.grounder.find_like(video, Image.open(data))
                placed.append(
                    answer.found and answer.moments[0].start - 1 <= time <= answer.moments[0].end + 1
                )
                rejected.append(not self.grounder.find_like(reels[number - 1][0], Image.open(data)).found)
        print(
            f"Found in place, within a second: {share(placed)}\nRejected on another reel: {share(rejected)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("rows", nargs="*", default=["cuts", "bunny", "pictures"])
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.data, args.folder)
    for row in args.rows:
        bench.clips(row) if row in ("val", "test") else getattr(bench, row)()


if __name__ == "__main__":
    main()
