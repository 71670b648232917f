"""`--right` and `--wrong`."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from ..answers import Mark, Marks
from ..errors import DDMError
from ..export import write_text
from ..index import VideoIndex

KINDS = ("right", "wrong")


def check(args: Namespace, queries: Sequence[str]) -> None:
    given = [name for kind in KINDS for name, *_ in getattr(args, kind, ())]
    if getattr(args, "marks_table", None) and not given:
        raise DDMError("--marks-table has nothing to save: give --right or --wrong.")
    if given and (len(queries) != 1 or getattr(args, "like", None)):
        raise DDMError("Marks belong to one query: with --right or --wrong, give one QUERY and no --like.")
    for name in given:
        if not args.video.is_dir():
            if name and PurePath(name).name != args.video.name:
                raise DDMError(f"A mark names {name!r}, and the video is {args.video.name!r}.")
        elif not name:
            raise DDMError("In a folder, a mark must name its video, as in clip.mp4@0:15-0:19.")
        elif not (args.video / name).is_file():
            raise DDMError(f"A mark names {name!r}, and there is no such file in {args.video}.")


def options(args: Namespace, names: Mapping[VideoIndex, str]) -> dict[str, Any]:
    """For `find` or `search`."""
    videos = {PurePath(name): video for video, name in names.items()}
    marked: dict[str, dict[VideoIndex, list[tuple[float, float]]]] = {kind: {} for kind in KINDS}
    for kind in KINDS:
        for name, start, end in getattr(args, kind):
            if (video := videos.get(PurePath(name) if args.video.is_dir() else next(iter(videos)))) is None:
                raise DDMError(f"A mark names {name!r}, which is not among the videos that are searched.")
            marked[kind].setdefault(video, []).append((start, end))
    return marked


def save(args: Namespace, query: str, names: Mapping[VideoIndex, str]) -> None:
    marks = Marks.given(
        Mark(query, names[video], start, min(end, video.duration), kind == "right")
        for kind, videos in options(args, names).items()
        for video, spans in videos.items()
        for start, end in spans
    )
    table = marks.table({name: name for name in names.values()}, next(iter(names)).clip_seconds)
    write_text(args.marks_table, table, args.overwrite)
