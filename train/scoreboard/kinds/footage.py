"""Real long videos, and queries as people word them. They are measured on, and never fitted to."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ddm_vtg.spans import Span

from ...data.annotations import Row
from ..scenes import Scene
from ..trials import Trial

FILES = {
    "val": ("footage/moments.jsonl", "queries/bunny_whole.jsonl"),
    "test": ("queries/surf.jsonl",),
}
TIMED = {"val": range(1, 10), "test": range(10, 19)}
TIMED_RATE = 24  # Their labels count frames at this rate, whatever the file's.


def footage(data: Path) -> list[Scene]:
    return [Scene(path.stem, path) for path in sorted((data / "footage" / "videos").glob("*.*"))]


def real_takes(data: Path, split: str) -> Iterator[Trial]:
    there = {scene.vid for scene in footage(data)}
    for name in FILES.get(split, ()):
        for row, _ in labelled_rows(data / name):
            if row.vid in there:
                yield Trial("real footage", "suiting" if row.absent else "shown", (row,))


def wording(data: Path, split: str) -> Iterator[Trial]:
    for row, record in labelled_rows(data / "queries" / "wording.jsonl"):
        if record["split"] == split:
            yield Trial("wording", "written blind", (row,))
    if split == "val":
        for row, _ in labelled_rows(data / "queries" / "as_typed.jsonl"):
            yield Trial("wording", "as typed", (row,))
        for row, _ in labelled_rows(data / "queries" / "as_asked.jsonl"):
            yield Trial("wording", "as asked", (row,), options={"verify": True})


def timed_videos(data: Path, split: str) -> Iterator[tuple[str, dict[str, list[Span]]]]:
    """Each file in which someone gets up, walks and sits down, and the spans that people labelled in it."""
    for task in json.loads((data / "footage" / "timed" / "project-label-studio.json").read_bytes()):
        number, spans = int(Path(task["file_upload"]).stem.rpartition("_")[2]), defaultdict(list)
        for label in (each["value"] for each in task["annotations"][0]["result"]):
            frames = label["ranges"][0]
            spans[label["timelinelabels"][0]].append(
                ((frames["start"] - 1) / TIMED_RATE, frames["end"] / TIMED_RATE)
            )
        if number in TIMED.get(split, ()):
            yield f"footage/timed/Video {number}.mp4", spans


def labelled_rows(path: Path) -> Iterator[tuple[Row, dict[str, str]]]:
    """Their windows may overlap, as any one of them is right."""
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        record = json.loads(line)
        windows = tuple((float(start), float(end)) for start, end in record["relevant_windows"])
        yield Row(number, record["query"], record["vid"], None, windows, kind=record.get("kind", "")), record
