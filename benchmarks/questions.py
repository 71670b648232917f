"""Measure how questions are understood, through `Grounder.find`.

    python benchmarks/questions.py DATA [typed|footage|joined|plain ...] [--verify]

DATA holds `moments/`, `footage/` and `queries/`. An answer is right if it is found with IoU 0.5 or more on a
true moment, or not found where there is none.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from common import read_rows, share

from ddm_vtg import Answer, Grounder, VideoIndex
from ddm_vtg.inference import iou

PLAIN = """
car person cat sunset dog beach tree baby bird horse kitchen road boat train mountain river crowd bicycle
guitar cake pizza laptop phone book window door bridge flower snow rain fire smoke ball goal tent plane bus
truck child woman man hand face table chair sofa bed mirror clock lamp stage microphone piano drum fish cow
sheep rabbit lion elephant forest field lake waterfall cloud sky moon city street shop office classroom map
logo chart screen keyboard bottle cup knife salad soup bread coffee hat shoe dress ring candle balloon flag
stream stairs fence roof tunnel tractor helicopter robot
"""
PAIRS = """
a car, a person, a cat, a sunset, the stream, title card, end credits, red car, old man, close up, wide shot,
drone shot, city skyline, dog running, people dancing, kids playing, birthday cake, wedding kiss, car chase,
slow pan, black screen, opening titles, news anchor, football match, ocean waves, night sky, busy street,
empty room, a hug, a smile, a handshake, the ending shot, the interview, the crowd, the kitchen, the beach,
cooking, swimming, running, dancing, laughing, crying, eating, driving, jumping, singing, typing, skiing,
fireworks, explosion, sunrise, selfie, subtitles, credits, intro, outro, whiteboard, slide, diagram, a boy,
a girl, an owl, an egg, a van, a pen, a bee, a toy, a box, a key, blue sky, green field, tall building,
man talking, woman walking, baby sleeping, cat jumping, bird flying, train station, parking lot, living room,
traffic light, coffee cup, chopping onions, pouring water, opening door, waving goodbye, high five,
team photo, product shot, aerial view, time lapse, lower third, talking head, screen recording,
sand dunes, snowy peak, tv, pov shot, skateboard trick, a deer, a kite
"""


def right(answer: Answer, windows: list[list[float]]) -> bool:
    best = np.array([[answer.moments[0].start, answer.moments[0].end]])
    return (
        answer.found and bool(iou(best, np.array(windows, float)).max() >= 0.5)
        if windows
        else not answer.found
    )


class Bench:
    def __init__(self, data: Path, checkpoint: str | None, verify: bool) -> None:
        self.data, self.verify, self.grounder = data, verify, Grounder.load(checkpoint)
        self.video = cache(self._video)

    def _video(self, vid: str) -> VideoIndex:
        return self.grounder.index(next(self.data.glob(f"*/videos/{vid}.mp4")))

    def asked(self, file: str) -> Iterator[tuple[dict[str, Any], Answer, bool]]:
        for row in read_rows(self.data / file):
            answer = self.grounder.find(self.video(row["vid"]), row["query"], verify=self.verify)
            best, correct = answer.moments[0], right(answer, row["relevant_windows"])
            if not correct or answer.found != bool(row["relevant_windows"]):
                spans = (
                    f"{best.start:.1f}-{best.end:.1f} at {best.confidence:.0%}, for {row['relevant_windows']}"
                )
                print(
                    f"  {answer.understood}: presence {answer.presence:.2f}, {spans}, "
                    f"{len(answer.warnings)} warnings"
                )
            yield row, answer, correct

    def typed(self) -> None:
        kinds, bold = defaultdict(list), 0
        for row, answer, correct in self.asked("queries/as_typed.jsonl"):
            kinds[row["kind"]].append(correct)
            bold += (
                not correct and answer.found and answer.moments[0].confidence > 0.5 and not answer.warnings
            )
        print(*(f"{kind}: {share(each)}" for kind, each in kinds.items()), sep="\n")
        print(f"Wrong, found with confidence over 50%, and no warning: {bold}")

    def footage(self) -> None:
        asked = list(self.asked("footage/moments.jsonl"))
        print(
            "Right verdicts:",
            share([answer.found == bool(row["relevant_windows"]) for row, answer, _ in asked]),
        )
        people = self.grounder.find(self.video("one-by-one-person-detection"), "a person").occurrences
        print('"a person", of six visits:', [(m.start, m.end) for m in people])

    def joined(self) -> None:
        """Reels of six val clips, with one moment of a seventh cut into three places between them."""
        rows = [row for row in read_rows(self.data / "moments/val.jsonl") if row["style"] == "real"]
        rows = [row for row in rows if np.ptp(row["relevant_windows"][0]) >= 4]
        rng, kinds = np.random.default_rng(0), defaultdict(list)
        for _ in range(40):
            target, *others = {rows[n]["vid"]: rows[n] for n in rng.permutation(len(rows))[:12]}.values()
            order = [others[0], target, others[1], others[2], target, others[3], others[4], target, others[5]]
            reel, spans = self._reel(order)
            x, y, (first, second, third) = target["query"], others[2]["query"], spans[1::3]
            middle = round(sum(second) / 2)
            for kind, query, windows in (
                ("order", f"the first time {x}", [first]),
                ("order", f"the second time {x}", [second]),
                ("order", f"{x} for the last time", [third]),
                ("too many", f"the fourth time {x}", []),
                ("time", f"{x} at {middle // 60}:{middle % 60:02}", [second]),
                ("time", f"{x} after {second[1] + 2:.0f} seconds", [third]),
                ("relation", f"{x} after {y}", [second]),
                ("relation", f"{x} before {y}", [first]),
                (
                    "absence",
                    f"everything except {x}",
                    [spans[0], [first[1], second[0]], [second[1], third[0]], spans[8]],
                ),
            ):
                kinds[kind].append(right(self.grounder.find(reel, query), windows))
        print(*(f"{kind}: {share(each)}" for kind, each in kinds.items()), sep="\n")
        print("All:", share([each for kind in kinds.values() for each in kind]))

    def _reel(self, rows: list[dict[str, Any]]) -> tuple[VideoIndex, list[list[float]]]:
        parts, shots, spans, clock = [], [], [], 0
        for row in rows:
            video, (start, end) = self.video(row["vid"]), map(round, row["relevant_windows"][0])
            parts.append(video.features[start:end])
            shots += [clock, *(time - start + clock for time in video.known_shots if start < time < end)]
            spans.append([float(clock), float(clock := clock + len(parts[-1]))])
        return VideoIndex(np.concatenate(parts), clock, video.backbone, shots=tuple(shots[1:])), spans

    def plain(self) -> None:
        video, queries = self.video("video7146"), [*PLAIN.split(), *map(str.strip, PAIRS.split(","))]
        abstract = (self.data / "queries/abstract.txt").read_text("utf-8").strip().splitlines()
        for name, asked in (("Short plain queries", queries), ("Abstract queries", abstract)):
            answers = [self.grounder.find(video, query) for query in asked]
            warned = [
                a.query for a in answers if "read as" in a.understood or any("query" in x for x in a.warnings)
            ]
            print(f"{name} warned of or mended: {len(warned)} of {len(asked)}", warned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("rows", nargs="*", default=["typed", "footage", "joined", "plain"])
    parser.add_argument("--checkpoint")
    parser.add_argument("--verify", action="store_true")
    args = parser.parse_args()
    bench = Bench(args.data, args.checkpoint, args.verify)
    for row in args.rows:
        getattr(bench, row)()


if __name__ == "__main__":
    main()
