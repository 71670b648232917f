"""`ddm-vtg find` on a folder: one ranking across its videos."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import VideoError
from ..index import VideoIndex
from ..results import Hit
from . import tables

NOT_VIDEOS = {".csv", ".jpeg", ".jpg", ".json", ".jsonl", ".md", ".npz", ".png", ".txt"}
NOT_VIDEOS |= {".ass", ".edl", ".otio", ".srt", ".ssa", ".vtt", ".xml"}


def index_folder(folder: Path, index: Callable[[Path], VideoIndex]) -> dict[VideoIndex, str]:
    """Each video that can be read, with its path from the folder. The others are named on stderr."""
    names = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if not path.is_file() or path.suffix.lower() in NOT_VIDEOS or any(p[0] == "." for p in name.parts):
            continue
        try:
            names[index(path)] = str(name)
        except VideoError as error:
            print(tables.plain(f"Skipped {name}: {error}"), file=sys.stderr)
    if not names:
        raise VideoError(f"There is no video that can be read in {folder}.")
    return names


def as_json(hits: Sequence[Hit], names: dict[VideoIndex, str]) -> str:
    answers, best = {hit.video: hit.answer for hit in hits}, hits[0].answer
    moments = [{"video": names[hit.video], "found": hit.answer.found, **hit.moment.to_dict()} for hit in hits]
    videos = {name: answers[video].to_dict() for video, name in names.items()}
    return json.dumps({"query": best.query, "found": best.found, "moments": moments, "videos": videos})
