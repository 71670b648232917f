"""Many hours of indexes, joined from the stored features of short clips, and the time taken to ask them.

`speed.py` runs this file as a program, so that each measure has a new process, which may be an earlier
release's. It reads a job as JSON from stdin, and prints the result as JSON.
"""

import json
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from common import timed
from safetensors import safe_open

from ddm_vtg import Grounder, VideoIndex
from ddm_vtg.index import IndexCache

HOUR = 3600
FIRST_HITS = 10


def write_hours(clips: list[Path], count: int, folder: Path) -> list[Path]:
    """Each clip is in one video alone, where it comes half as often as the clip before, and at least once."""
    rng, paths = np.random.default_rng(0), []
    for number in range(count):
        own = clips[number::count]
        shares = 0.5 ** np.arange(len(own))
        drawn = [own[n] for n in rng.choice(len(own), HOUR // 10, p=shares / shares.sum())]
        for clip in own:
            drawn.insert(rng.integers(HOUR // 40), clip)
        paths.append(write_joined(drawn, HOUR, folder, f"hour-{number}-of-{count}"))
    return paths


def write_joined(clips: list[Path], seconds: int, folder: Path, name: str) -> Path:
    """An index, as the cache keeps it, of the first so many seconds of the clips played end to end."""
    from ddm_vtg.index import Entry, Outline, Rows  # An earlier release only reads what this one wrote.

    cache = IndexCache(folder)
    if cache.path(name).exists():
        return cache.path(name)
    stored = {clip: dict(np.load(clip)) for clip in set(clips)}
    parts = [Rows(stored[clip]["features"].astype(np.float32), stored[clip]["cells"]) for clip in clips]
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    shots = [
        start + time
        for clip, start in zip(clips, starts, strict=False)
        for time in (0.0, *stored[clip]["shots"].tolist())
        if 0 < start + time < seconds
    ]
    rows, backbone = Rows.joined(parts)[:seconds], str(stored[clips[0]]["backbone"])
    video = VideoIndex(rows.features, float(len(rows)), backbone, shots=tuple(shots), cells=rows.cells)
    cache.save(name, Entry(replace(video, outline=Outline.of(rows.features)), (298, 224)))
    return cache.path(name)


def open_index(path: Path) -> VideoIndex:
    """A release that cannot read the format is given the features and the shots, as its own would hold."""
    if entry := IndexCache(path.parent).load(path.stem):
        return entry.index
    with safe_open(path, "np") as file:
        header, features = json.loads(file.metadata()["header"]), file.get_tensor("features")
    return VideoIndex(features, header["duration"], header["backbone"], shots=tuple(header["shots"]))


def ask(grounder: Grounder, job: dict[str, Any]) -> dict[str, Any]:
    """Each query's core-seconds and first hits, with the job's `top`."""
    began = time.process_time()
    videos = [open_index(Path(path)) for path in job["indexes"]]
    result: dict[str, Any] = {"opening": time.process_time() - began, "seconds": [], "hits": []}
    numbers = {video: number for number, video in enumerate(videos)}
    for query in job["queries"]:
        began = time.process_time()
        hits = grounder.search(videos, query, top=job["top"])
        result["seconds"].append(time.process_time() - began)
        result["hits"].append([(numbers[x.video], x.moment.start, x.moment.end) for x in hits[:FIRST_HITS]])
    return result | {"memory": psutil.Process().memory_info().rss}


def index(grounder: Grounder, job: dict[str, Any]) -> dict[str, Any]:
    """The core-seconds that indexing each file takes, with the decoder's."""
    return {"seconds": [timed(partial(grounder.index, path, cache=False))[0] for path in job["files"]]}


def main() -> None:
    job, grounder = json.load(sys.stdin), Grounder.load(device="cpu")
    backbone = grounder.backbone
    # The models are loaded before the clock starts.
    if "files" in job:
        backbone.encode_frames(np.zeros((2, *backbone.frame_size, 3), np.uint8))
        print(json.dumps(index(grounder, job)))
    else:
        grounder.find(VideoIndex(np.eye(8, backbone.dim, dtype=np.float32), 8.0, backbone.name), "a warm day")
        print(json.dumps(ask(grounder, job)))


if __name__ == "__main__":
    main()
