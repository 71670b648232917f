"""Measure changes and motion, through `Grounder.find`. It needs the ffmpeg command.

    python benchmarks/events.py DATA [PART ...] [--timed FOLDER] [--dark FOLDER] [--charades FOLDER]

`docs/events.md` says where the three folders come from. Timed videos 1 to 9 are for choosing, and
`--held-out` scores 10 to 18. A video that is played backwards or mirrored has exact labels for nothing.
"""

import argparse
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from common import LABELS, ffmpeg, read_rows, share
from ddm_vtg.senses.steps import steps
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from ddm_vtg import Answer, Grounder, VideoIndex
from ddm_vtg.answers import Judge
from ddm_vtg.files import cache_dir
from ddm_vtg.query import Changed, parse
from ddm_vtg.senses.changes import curves
from ddm_vtg.spans import iou

Spans = list[tuple[float, float]]
SITS, STANDS = "a person sits down", "a person stands up"
NAMED = {
    "Sit down": SITS,
    "Get up": STANDS,
    "Walk forward": "a person walks towards the camera",
    "Walk backward": "a person walks away",
}
STAYS = [(6.5, 19.5), (23, 43.5), (50.5, 69.5), (75, 86), (92.5, 119), (123.5, 135.5)]  # Model-labelled.
TAKEN: Spans = [(5.5, 7.5), (15.5, 18), (30.5, 32.5)]
PUT: Spans = [(11, 14), (22, 25), (27.5, 29), (34.5, 37)]
NEVER = {
    "timed": "someone falls over|a person lies down|a person leaves|someone opens the door|a dog enters"
    "|the lights turn off|a person picks up a box|a person starts dancing|the camera pans left",
    "one-by-one-person-detection": "someone falls over|someone sits down|a person stands up|a dog enters"
    "|someone steals the table|a package is delivered|the lights turn off|a person lies down"
    "|the camera zooms in",
    "bottle-detection": "a bottle falls over|someone takes a cup|a cat enters|the lights turn off"
    "|the door opens",
    "car-detection": "a person enters|a bus leaves|someone sits down|the camera pans left"
    "|a car drives to the left",
}
NEEDS = dict.fromkeys(("postures", "clips", "absent", "fit"), "timed") | {"charades": "charades"}
GLIDES = {  # Where the window's centre and its size go, for each unit of progress.
    "the camera pans left": (-1, 0, 0), "the camera pans right": (1, 0, 0), "the camera tilts up": (0, -1, 0),
    "the camera tilts down": (0, 1, 0), "the camera zooms in": (0, 0, -1), "the camera zooms out": (0, 0, 1),
}  # fmt: skip


def overlap(answer: Answer, spans: Spans) -> float:
    best = answer.moments[0]
    return float(iou(np.array([[best.start, best.end]]), np.array(spans)).max()) * answer.found


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.grounder, self.index = args, Grounder.load(args.checkpoint), cache(self._index)

    def _index(self, file: Path, *arguments: str) -> VideoIndex:
        """Of the file, or of what ffmpeg makes of it."""
        if arguments:
            name = "".join(filter(str.isalnum, file.stem + "".join(arguments)))[:200]
            (folder := cache_dir() / "benchmarks").mkdir(parents=True, exist_ok=True)
            if not (made := folder / f"{name}.mp4").exists():
                ffmpeg(made, "-i", file, *arguments, "-an", "-preset", "veryfast", "-crf", "20")
            file = made
        return self.grounder.index(file)

    def footage(self, name: str, *arguments: str) -> VideoIndex:
        return self.index(self.args.data / "footage/videos" / f"{name}.mp4", *arguments)

    def timed(self) -> Iterator[tuple[Path, dict[str, Spans]]]:
        for task in json.loads(next(self.args.timed.rglob("project-label-studio.json")).read_bytes()):
            number, spans = int(task["file_upload"].split("_")[-1][:-4]), dict[str, Spans]()
            for each in (x["value"] for x in task["annotations"][0]["result"]):
                first, last = each["ranges"][0]["start"] - 1, each["ranges"][0]["end"]
                spans.setdefault(NAMED.get(each["timelinelabels"][0], ""), []).append((first / 24, last / 24))
            if (number > 9) == self.args.held_out:
                yield next(self.args.timed.rglob(f"Video {number}.mp4")), spans

    def postures(self) -> None:
        for query in NAMED.values():
            rows = [(self.index(file), spans[query]) for file, spans in self.timed() if query in spans]
            for literal in False, True:
                answers = [
                    (self.grounder.find(video, query, literal=literal), spans) for video, spans in rows
                ]
                print(
                    f"{query}{', literal' * literal}: at IoU 0.3",
                    share([overlap(*x) >= 0.3 for x in answers]),
                )
                found = [
                    (a.moments[0], min(s, key=lambda x: abs(x[0] - a.moments[0].start)))
                    for a, s in answers
                    if overlap(a, s)
                ]
                held = [
                    low <= time <= high
                    for m, span in found
                    for time, (low, high) in zip(span, (m.start_band, m.end_band), strict=True)
                ]
                if held and not literal:
                    print(
                        "  edges in their 90% bands",
                        share(held),
                        "; counts right",
                        share([len(a.occurrences) == len(s) for a, s in answers]),
                    )

    def clips(self) -> None:
        def told(video: VideoIndex, query: str) -> bool:
            right, wrong = (
                self.grounder.find(video, x).presence for x in (query, SITS if query == STANDS else STANDS)
            )
            return right > wrong

        cuts = [
            (self.index(file, "-ss", f"{max(start - 0.7, 0):.2f}", "-to", f"{end + 0.7:.2f}"), query)
            for file, spans in self.timed()
            for query in (SITS, STANDS)
            for start, end in spans.get(query, [])
            if not any(
                abs(x[0] - end) < 0.7 or abs(x[1] - start) < 0.7
                for y in (SITS, STANDS)
                for x in spans.get(y, [])
                if x != (start, end)
            )
        ]
        print(
            "Sitting down told from standing up, cut from the timed videos:", share([told(*x) for x in cuts])
        )
        if self.args.dark:
            dark = [
                (file, query)
                for name, query in (("Sit", SITS), ("Stand", STANDS))
                for file in sorted(self.args.dark.rglob(f"{name}/*.mp4"))
            ]
            print("The same in the dark:", share([told(self.index(file), query) for file, query in dark]))

    def _listed(self, name: str, wanted: dict[str, Spans], reach: float) -> None:
        for backwards in False, True:
            video, found, false = self.footage(name, *("-vf", "scale=640:-2,reverse") * backwards), [], 0
            for query, spans in zip(wanted, list(wanted.values())[:: -1 if backwards else 1], strict=True):
                middles = [abs(video.duration * backwards - sum(span) / 2) for span in spans]
                given = [(m.start + m.end) / 2 for m in self.grounder.find(video, query).occurrences]
                found += [any(abs(x - y) <= reach for y in given) for x in middles]
                false += sum(all(abs(x - y) > reach for x in middles) for y in given)
            print(f"{' and '.join(wanted)}{', backwards' * backwards}: {share(found)}, and {false} false")

    def room(self) -> None:
        comes, goes = ([(x, x) for x in edges] for edges in zip(*STAYS, strict=True))
        self._listed("one-by-one-person-detection", {"a person enters": comes, "a person leaves": goes}, 2)

    def bottles(self) -> None:
        self._listed("bottle-detection", {"someone takes a bottle": TAKEN, "a bottle is put back": PUT}, 2)

    def absent(self) -> None:
        for name, queries in NEVER.items():
            videos = (
                [self.index(file) for file, _ in self.timed()] if name == "timed" else [self.footage(name)]
            )
            rows = [
                (query, self.grounder.find(video, query).found)
                for video in videos
                for query in queries.split("|")
            ]
            print(
                f"Rejected on {name}:",
                share([not found for _, found in rows]),
                [x for x, found in rows if found],
            )

    def camera(self) -> None:
        right, rng = list[bool](), np.random.default_rng(0)
        for file in sorted((self.args.data / "moments/videos").glob("*.mp4"))[self.args.held_out :: 20][:42]:
            query, far = list(GLIDES)[len(right) % 6], rng.uniform(0.05, 0.14)
            x, y, size = (f"{way * far:.3f}*(2*clip((in-25)/75,0,1)-1)" for way in GLIDES[query])
            window = f"x='iw*(0.5+{x})-iw/zoom/2':y='ih*(0.5+{y})-ih/zoom/2'"
            glide = f"zoompan=z='1/(0.7+{size})':{window}:d=1:s=480x270"
            video = self.index(
                file, "-vf", f"select='eq(n,8)',scale=1920:1080,loop=124:1,setpts=N/25/TB,{glide}", "-r", "25"
            )
            found = {each: self.grounder.find(video, each) for each in GLIDES}
            right.append(
                overlap(found.pop(query), [(1, 4)]) >= 0.5 and not any(x.found for x in found.values())
            )
        print("Pans, tilts and zooms of stills, each found and no other:", share(right))

    def mirrored(self) -> None:
        right = []
        for row in read_rows(LABELS / "directions.jsonl"):
            file = next(self.args.data.glob(f"*/videos/{row['vid']}.mp4"))
            cut = ("-ss", str(row["span"][0]), "-to", str(row["span"][1]))
            for flip, way in ("null", row["way"]), ("hflip", "left" if row["way"] == "right" else "right"):
                video = self.index(file, *cut, "-vf", flip)
                said = {
                    x: self.grounder.find(video, f"something moves to the {x}").presence
                    for x in ("left", "right")
                }
                right.append(said[way] >= 0.5 and said[way] > min(said.values()))
        print("Left against right, as filmed and mirrored:", share(right))

    def charades(self) -> None:
        scores = []
        for row in read_rows(self.args.data / "benchmarks/charades_test.jsonl"):
            if (file := self.args.charades / f"{row['vid']}.mp4").exists():
                answer, [(start, end)] = (
                    self.grounder.find(self.index(file), row["query"]),
                    row["relevant_windows"],
                )
                times = np.arange(len(answer.saliency)) + 0.5
                inside = (start <= times) & (times < end)
                scores.append(
                    (roc_auc_score(inside, answer.saliency), roc_auc_score(inside, -times), answer.found)
                )
        print(
            f"{len(scores)} Charades sentences: AUROC, that of “earlier is higher”, and found:",
            np.mean(scores, 0).round(3),
        )

    def fit(self) -> None:
        """The weights of `steps.CHANCE`. Other videos are taken to show neither posture change."""
        table, right = [], []
        videos = [(self.index(file), spans) for file, spans in self.timed()]
        videos += [(self.footage(name), {}) for name in NEVER if name != "timed"]
        for video, spans in videos:
            for query in (
                SITS,
                STANDS,
                "a person falls over",
                "a person lies down",
                "a person opens the door",
                "a person picks up a box",
            ):
                leaf = parse(query)
                assert isinstance(leaf, Changed)
                times, rows = curves(self.grounder.asked(video, Judge()), leaf)
                for low, high, cues in steps(*rows):
                    table.append(cues)
                    right.append(
                        any(a - 0.3 < times[high] and times[low] < b + 0.3 for a, b in spans.get(query, []))
                    )
        model = LogisticRegression(C=1).fit([[100 * x for x in cues.values()] for cues in table], right)
        print(
            sum(right),
            "of",
            len(right),
            dict(zip(table[0], (100 * model.coef_[0]).round().tolist(), strict=True)),
            model.intercept_,
        )


def main() -> None:
    parts = ["postures", "clips", "room", "bottles", "absent", "camera", "mirrored", "charades"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=f"{', '.join(parts)}, or fit")
    for name in ("timed", "dark", "charades"):
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--checkpoint")
    args = parser.parse_args()
    for part in args.parts:
        if (folder := NEEDS.get(part)) and getattr(args, folder) is None:
            parser.error(f"{part} needs --{folder}")
    bench = Bench(args)
    for part in args.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
