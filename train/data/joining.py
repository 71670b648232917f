"""Rows made from other rows: longer videos, and sentences asked of videos that do not show them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ddm_vtg.backbones import unit

from ..sampling.batches import ALIKE
from .annotations import Row
from .corpus import Corpus


def by_video(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The true queries on each whole, single video."""
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.windows and not row.parts and not row.keep:
            groups[row.vid].append(row)
    return dict(groups)


def joined(groups: dict[str, list[Row]], corpus: Corpus) -> list[Row]:
    """The same queries on all the videos played end to end, each padded to its whole clip."""
    starts = np.cumsum([0, *(len(corpus.video(vid)) * corpus.clip_seconds for vid in groups)]).tolist()
    return [
        replace(
            row,
            vid=f"{len(groups)} from {next(iter(groups))}",
            parts=tuple(groups),
            duration=starts[-1],
            windows=tuple((start + offset, end + offset) for start, end in row.windows),
        )
        for rows, offset in zip(groups.values(), starts, strict=False)
        for row in rows
    ]


def strangers(
    own: Sequence[Row], others: Sequence[Row], corpus: Corpus, count: int, rng: np.random.Generator
) -> list[Row]:
    """Up to `count` of the `others`' sentences that resemble none of `own`, asked of `own`'s video."""
    known = unit(np.stack([corpus.text(row).sentence for row in own]))
    made: list[Row] = []
    for number in rng.permutation(len(others))[: 5 * count]:
        other = others[number]
        if len(made) < count and (known @ unit(corpus.text(other).sentence)).max() < ALIKE:
            kind = "other_reel" if own[0].parts else "other_video"
            made.append(replace(own[0], qid=other.qid, query=other.query, windows=(), kind=kind))
    return made


def joined_rows(
    groups: dict[str, list[Row]], corpus: Corpus, size: int, count: int, rng: np.random.Generator
) -> list[Row]:
    """About `count` true queries, and as many absent ones, on random runs of `size` videos."""
    vids = rng.permutation(list(groups)).tolist()
    runs = [vids[at : at + size] for at in range(0, len(vids) - size + 1, size)][:count]
    made = []
    for run in runs:
        each = -(-count // len(runs))
        own = groups[run[0]] if size == 1 else joined({vid: groups[vid] for vid in run}, corpus)
        others = [row for vid in vids if vid not in run for row in groups[vid]]
        made += [own[number] for number in rng.permutation(len(own))[:each]]
        made += strangers(own, others, corpus, each, rng)
    return made
