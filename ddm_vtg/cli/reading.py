"""Index a command's video or folder. Whoever is waiting for a long one is first told a rough answer."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..errors import DDMError, VideoError
from ..grounder import Grounder
from ..index import WORTH_A_SKIM, RememberingCache, VideoIndex, list_videos
from . import tables

ROUGH_VIDEOS = 10  # A folder's rough answer is for so many of the likeliest.
ROUGH = "A rough answer, while the full reading goes on:"

Names = dict[VideoIndex, str]
"""Each video's path from its folder."""


def index(grounder: Grounder, path: Path, args: Namespace) -> VideoIndex:
    return grounder.index(path, progress=True, **_options(args))


def read_video(grounder: Grounder, args: Namespace) -> VideoIndex:
    queries = _waiting(args)
    if getattr(args, "rough", False):
        query = args.queries[0] if args.queries else None
        return grounder.skim(args.video, query=query, **_options(args))
    if not queries:
        return index(grounder, args.video, args)
    told = False
    with tqdm(desc="Indexing", unit="s", leave=False, delay=0.5) as bar:
        for video in grounder.index_chunks(args.video, query=queries[0], **_options(args)):
            if not video.skimmed:
                bar.total = round(video.expected_duration or video.duration)
                bar.update(round(video.duration) - bar.n)
            elif not told:
                told = True
                for query in queries:
                    with suppress(DDMError):  # The full answer will name the cause.
                        _tell(tables.one_video(grounder.find(video, query, literal=args.literal)))
    return video


def read_folder(grounder: Grounder, args: Namespace) -> Names:
    """Each video that can be read. The others are named on stderr."""
    listing = list_videos(args.video, content=None if args.no_cache else RememberingCache().content)
    for name, why in listing.left_out.items():
        print(tables.plain(f"Left out {name}: {why}."), file=sys.stderr)
    skim_each = partial(_read_each, partial(grounder.skim, **_options(args)), "Skimming", args.video)
    index_each = partial(_read_each, partial(index, grounder, args=args), "Reading", args.video)
    if getattr(args, "rough", False):
        return skim_each(listing.videos)
    if not (queries := _waiting(args)):
        return index_each(listing.videos)

    names = skim_each(listing.videos)
    rough = [video for video in names if video.partial]
    if not rough:
        return names
    if sum(len(video.features) for video in rough) >= WORTH_A_SKIM:
        likeliest = _tell_roughly(grounder, names, queries, args)
        rough = [video for video in dict.fromkeys([*likeliest, *rough]) if video.partial]
    whole = {video: name for video, name in names.items() if not video.partial}
    whole = index_each({names[video]: listing.videos[names[video]] for video in rough}, whole)
    return dict(sorted(whole.items(), key=lambda pair: pair[1]))


def _read_each(
    read: Callable[[Path], VideoIndex],
    doing: str,
    folder: Path,
    files: dict[str, Path],
    done: Names | None = None,
) -> Names:
    names = dict(done or {})
    for name, path in tqdm(files.items(), doing, unit="video", leave=False, delay=1):
        try:
            names[read(path)] = name
        except VideoError as error:
            tqdm.write(tables.plain(f"Skipped {name}: {error}"), sys.stderr)
    if not names:
        raise VideoError(f"There is no video that can be read in {folder}.")
    return names


def _tell_roughly(
    grounder: Grounder, names: Names, queries: Sequence[str], args: Namespace
) -> list[VideoIndex]:
    """Print each query's rough answer, and return the videos that they name, the likeliest first."""
    likeliest = []
    for query in queries:
        with suppress(DDMError):  # The full answer will name the cause.
            hits = grounder.search(names, query, literal=args.literal, top=ROUGH_VIDEOS)
            _tell(tables.many_videos(hits, names))
            likeliest += [hit.video for hit in hits]
    return likeliest


def _tell(table: str) -> None:
    tqdm.write(f"{ROUGH}\n{table}\n", sys.stderr)


def _waiting(args: Namespace) -> list[str]:
    """The queries whose answers a person will read. With --json, a program does."""
    if args.command != "find" or args.json:
        return []
    return args.queries or []


def _options(args: Namespace) -> dict[str, Any]:
    return {"cache": not args.no_cache, "reader": args.reader}
