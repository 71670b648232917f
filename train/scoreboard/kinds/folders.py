"""A folder of 50 clips, and one of about 500 short videos."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..scenes import COMMON, Part, seeded, worded
from ..trials import Film, Trial

SMALL, LARGE = 50, 500
PIECE_SECONDS = 4
TOP = 50  # The large folder is searched as the page does it, for the likeliest videos only.
COMMONEST = 0.2  # A thing that is in more of the videos is found by any ranking.
FEWEST_LABELLED = 0.6


def folders(part: Part) -> Iterator[Trial]:
    for first in range(0, len(part.clips) - SMALL + 1, SMALL):
        films = [Film.of(clip) for clip in part.clips[first : first + SMALL]]
        yield from _searches(f"{SMALL} videos", films, {})
    films = [Film.of(scene) for scene in (*part.photos, *part.tours)]
    for clip in part.clips:
        for first in range(0, clip.length - PIECE_SECONDS + 1, PIECE_SECONDS):
            films.append(replace(Film.of(clip), keep=tuple(range(first, first + PIECE_SECONDS))))
    yield from _searches(f"{LARGE} videos", films[:LARGE], {"top": TOP})


def _searches(group: str, films: Sequence[Film], options: dict[str, int]) -> Iterator[Trial]:
    """Each thing is asked of the videos that are labelled for it, and then of those that lack it."""
    for thing in sorted(COMMON):
        query = worded(thing, seeded(group, films[0].name, thing))
        rows = tuple(film.row(thing, query) for film in films if film.knows(thing))
        absent = tuple(row for row in rows if row.absent)
        if len(rows) >= FEWEST_LABELLED * len(films) and len(absent) >= (1 - COMMONEST) * len(rows):
            if absent != rows:
                yield Trial("folders", group, rows, options=options)
            yield Trial("folders", f"{group}, absent", absent, options=options)
