"""Measure how questions are understood, through `Grounder.find`.

    python benchmarks/questions.py DATA [typed|asked|footage|joined|plain|replies|kinds|blank ...] [--verify]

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
from sklearn.metrics import roc_auc_score

from ddm_vtg import Answer, Grounder, VideoIndex
from ddm_vtg.spans import iou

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
    def __init__(self, data: Path, checkpoint: str | None, verify: bool, split: str) -> None:
        self.data, self.verify, self.split, self.grounder = data, verify, split, Grounder.load(checkpoint)
        self.video = cache(self._video)

    def _video(self, vid: str) -> VideoIndex:
        return self.grounder.index(next(self.data.glob(f"*/videos/{vid}.mp4")))

    def answers(self, file: str) -> Iterator[tuple[dict[str, Any], Answer, bool]]:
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

    def asked(self) -> None:
        self.typed("as_asked")

    def typed(self, name: str = "as_typed") -> None:
        kinds, bold = defaultdict(list), 0
        for row, answer, correct in self.answers(f"queries/{name}.jsonl"):
            kinds[row["kind"]].append(correct)
            bold += (
                not correct and answer.found and answer.moments[0].confidence > 0.5 and not answer.warnings
            )
        print(*(f"{kind}: {share(each)}" for kind, each in kinds.items()), sep="\n")
        print("All:", share([each for kind in kinds.values() for each in kind]))
        print(f"Wrong, found with confidence over 50%, and no warning: {bold}")

    def footage(self) -> None:
        asked = list(self.answers("footage/moments.jsonl"))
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

    def replies(self) -> None:
        """Each is asked of a labelled sentence. "Is there" is also asked of as many that are absent."""
        rows = read_rows(self.data / f"moments/{self.split}.jsonl")
        absent = read_rows(self.data / f"moments/{self.split}_absent.jsonl")
        absent = [row for row in absent if row["kind"] == "other_video"][: len(rows)]

        def reply(opening: str, row: dict[str, Any]) -> str:
            query = f"{opening} {row['query'].rstrip('.')}?"
            return self.grounder.find(self.video(row["vid"]), query, verify=self.verify).reply

        def number(opening: str, row: dict[str, Any]) -> float:
            return float((reply(opening, row) or "0").split()[0])

        said = [
            reply("is there", x).startswith("Yes" if x["relevant_windows"] else "No") for x in rows + absent
        ]
        print(f"Is there: {share(said)}; always yes: {len(rows) / len(said):.1%}")
        counts = [len(row["relevant_windows"]) for row in rows]
        said = [number("how many times is there", x) == n for x, n in zip(rows, counts, strict=True)]
        print(f"How many times: {share(said)}; always once: {share([n == 1 for n in counts])}")
        lengths = np.array([np.ptp(row["relevant_windows"], axis=1).sum() for row in rows])
        for name, given in (
            ("How long", [number("how long is there", row) for row in rows]),
            ("  always the median", [np.median(lengths)]),
        ):
            print(f"{name}: {share((np.abs(given - lengths) <= lengths / 4).tolist())}")

    def kinds(self) -> None:
        rows = [row for row in read_rows(self.data / f"moments/{self.split}.jsonl") if row["style"] == "real"]
        rows += [row for row in read_rows(self.data / "footage/moments.jsonl") if "bunny" not in row["vid"]]
        warned = [" ".join(self.grounder.find(self.video(x["vid"]), x["query"]).warnings) for x in rows]
        print("Camera footage called thermal or animation:", share(["looks like" in x for x in warned]))

    def blank(self) -> None:
        """Whether wording alone tells a twin from its original."""
        twins, backbone = read_rows(self.data / f"moments/{self.split}_twins.jsonl"), self.grounder.backbone
        for level in 0, 128:
            row = backbone.encode_frames(np.full((1, 224, 224, 3), level, np.uint8))
            video = VideoIndex(np.repeat(row, 12, 0), 12.0, backbone.name)
            scores = [
                self.grounder.find(video, x[key], literal=True).presence
                for key in ("original", "query")
                for x in twins
            ]
            auroc = roc_auc_score(np.arange(len(scores)) < len(twins), scores)
            print(f"Originals against twins on blank frames of level {level}: AUROC {auroc:.2f}")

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
    parser.add_argument("--split", default="val", help="for replies, kinds and blank")
    args = parser.parse_args()
    bench = Bench(args.data, args.checkpoint, args.verify, args.split)
    for row in args.rows:
        getattr(bench, row)()


if __name__ == "__main__":
    main()
