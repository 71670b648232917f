"""Measure whether the head's own epistemic value rises under the lab's noise, in frames and in words.

python benchmarks/noise.py ANNOTATIONS VIDEOS
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import read_rows, share

from ddm_vtg import Answer, Grounder
from ddm_vtg.index import index_frames
from ddm_vtg.lab import FRAME_HEIGHT, filtered
from ddm_vtg.lab.probes import STRENGTHS, garble
from ddm_vtg.video import frames_at, probe


def at_best_clip(answer: Answer) -> float:
    return answer.head_epistemic[int(np.argmax(answer.saliency))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("annotations", "videos"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--clips", type=int, default=30, help="the first this many camera clips")
    args = parser.parse_args()

    queries, grounder = defaultdict(list), Grounder.load()
    for row in read_rows(args.annotations):
        if row["style"] == "real":
            queries[row["vid"]].append(row["query"])
    values, step = defaultdict(list), grounder.clip_seconds
    for vid in list(queries)[: args.clips]:
        path = args.videos / f"{vid}.mp4"
        if not (duration := probe(path).duration):
            parser.error(f"{path} states no length.")
        frames = frames_at(path, np.arange(step / 2, duration, step).tolist(), FRAME_HEIGHT)
        videos = [
            index_frames(filtered(frames, "noise", strength), duration, grounder.backbone, step)
            for strength in STRENGTHS
        ]
        for query in queries[vid]:
            garbled = [garble(query, strength, draw=0) for strength in STRENGTHS]
            values["frames"].append([at_best_clip(grounder.find(video, query)) for video in videos])
            values["words"].append([at_best_clip(grounder.find(videos[0], words)) for words in garbled])
    for modality, rows in values.items():
        for strength, level in zip(STRENGTHS, table := np.array(rows).T, strict=True):
            higher = share(list(level > table[0]))
            print(
                f"Noise of {strength:.0%} in the {modality}: median {np.median(level):.2f} s, up on {higher}"
            )


if __name__ == "__main__":
    main()
