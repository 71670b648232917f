"""`ddm-vtg find` on a folder: one ranking across its videos."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import VideoError
from ..index import VideoIndex, list_videos
from ..results import Hit
from . import tables


def index_folder(folder: Path, index: Callable[[Path], VideoIndex]) -> dict[VideoIndex, str]:
    """Each video that can be read, with its path from the folder. The others are named on stderr."""
    names, listing = {}, list_videos(folder)
    for name, why in listing.left_out.items():
        print(tables.plain(f"Left out {name}: {why}."), file=sys.stderr)
    for name, path in listing.videos.items():
        try:
            names[index(path)] = name
        except VideoError as error:
            print(tables.plain(f"Skipped {name}: {error}"), file=sys.stderr)
    if not names:
        raise VideoError(f"There is no video that can be read in {folder}.")
    return names


def as_json(hits: Sequence[Hit], names: dict[VideoIndex, str]) -> str:
    answers, best = {hit.video: hit.answer for hit in hits}, hits[0].answer
    moments = [{"video": names[hit.video], "found": hit.answer.found, **hit.moment.to_dict()} for hit in hits]
    videos = {name: answers[video].to_dict() for video, name in names.items() if video in answers}
    return json.dumps({"query": best.query, "found": best.found, "moments": moments, "videos": videos})
