"""Real long videos, and queries as people word them. They are measured on, and never fitted to."""

import json
from collections.abc import Iterator
from pathlib import Path

from ...data.annotations import Row
from ..scenes import Scene
from ..trials import Trial

FILES = {
    "val": ("footage/moments.jsonl", "queries/bunny_whole.jsonl"),
    "test": ("queries/surf.jsonl",),
}


def footage(data: Path) -> list[Scene]:
    return [Scene(path.stem, path) for path in sorted((data / "footage" / "videos").glob("*.*"))]


def real_takes(data: Path, split: str) -> Iterator[Trial]:
    there = {scene.vid for scene in footage(data)}
    for name in FILES.get(split, ()):
        for row, _ in _rows(data / name):
            if row.vid in there:
                yield Trial("real footage", "suiting" if row.absent else "shown", (row,))


def wording(data: Path, split: str) -> Iterator[Trial]:
    for row, record in _rows(data / "queries" / "wording.jsonl"):
        if record["split"] == split:
            yield Trial("wording", "written blind", (row,))
    if split == "val":
        for row, _ in _rows(data / "queries" / "as_typed.jsonl"):
            yield Trial("wording", "as typed", (row,))
        for row, _ in _rows(data / "queries" / "as_asked.jsonl"):
            yield Trial("wording", "as asked", (row,), options={"verify": True})


def _rows(path: Path) -> Iterator[tuple[Row, dict[str, str]]]:
    """Their windows may overlap, as any one of them is right."""
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        record = json.loads(line)
        windows = tuple((float(start), float(end)) for start, end in record["relevant_windows"])
        yield Row(number, record["query"], record["vid"], None, windows, kind=record.get("kind", "")), record
