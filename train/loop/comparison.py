"""What fine-tuning did: before and after, on rows that it did not train on."""

import contextlib
import io
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ddm_vtg.checkpoint import Checkpoint

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.splits import as_json_lines
from ..recipes.recipe import Recipe
from .fit import fit
from .setup import load_data
from .validation import row_scores

ENOUGH, FOLDS, MOST_FOLDED = (
    30,
    3,
    300,
)  # Val rows that need no folds; and past the last, folds take too long.
NO_GAIN = (
    "Fine-tuning did not clearly help on rows that it had not seen, so it may mend only what you labelled. "
    "Marks (--right and --wrong, or in the page) do that exactly, with no training. If the times are right "
    "and only the chances or bands are off, run `calibrate` instead."
)


def compare(recipe: Recipe, data: Path, tuned: Checkpoint) -> str:
    """Too few val rows are helped out by folds of the training rows, each of which is fine-tuned again."""
    corpus, rows, val = load_data(recipe, data)
    start = Checkpoint.load(recipe.init, corpus.backbone_name)
    true = [row for row in rows if row.windows]
    unseen = [row for part in val.values() for row in part if row.windows]
    after, how = _right(tuned, corpus, unseen), "val"
    if len(unseen) < ENOUGH and 1 < len(true) <= MOST_FOLDED:
        folds = _folds(true)
        print(f"Val is small, so {len(folds)} more runs each leave out some training rows.", file=sys.stderr)
        for fold in folds:
            after += _right(_without(fold, rows, recipe, data), corpus, fold)
        unseen, how = (
            unseen + [row for fold in folds for row in fold],
            "val and " * bool(unseen) + f"{len(folds)} folds",
        )
    before, own = _right(start, corpus, unseen), (_right(x, corpus, true) for x in (start, tuned))
    mended = [now for then, now in zip(*own, strict=True) if not then]
    lines = [
        f"Of {len(true)} training rows, {len(mended)} were wrong, and {sum(mended)} of those are mended."
    ]
    if unseen:
        lines += [f"Of {len(unseen)} rows that it did not train on ({how}), right at IoU 0.5: "]
        lines[-1] += f"{sum(before)} before, and {sum(after)} after."
    changed = sum(a != b for a, b in zip(before, after, strict=True))
    return "\n".join(lines + [NO_GAIN] * (sum(after) - sum(before) <= changed**0.5))


def _right(checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row]) -> list[bool]:
    return [bool(row_scores(checkpoint, corpus, row)["R1@0.5"]) for row in rows]


def _folds(rows: Sequence[Row]) -> list[list[Row]]:
    """By video, unless there is only one."""
    vids = sorted({row.vid for row in rows})
    numbers = [vids.index(row.vid) if len(vids) > 1 else n for n, row in enumerate(rows)]
    folds = (
        [row for row, n in zip(rows, numbers, strict=True) if n % FOLDS == fold] for fold in range(FOLDS)
    )
    return list(filter(None, folds))


def _without(fold: Sequence[Row], rows: Sequence[Row], recipe: Recipe, data: Path) -> Checkpoint:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        contextlib.redirect_stdout(io.StringIO()),
    ):
        (file := Path(scratch, "train.jsonl")).write_bytes(
            as_json_lines([row for row in rows if row not in fold])
        )
        fewer = replace(
            recipe,
            data=replace(recipe.data, train=str(file), val=[]),
            absent=replace(recipe.absent, files=[]),
        )
        return fit(fewer, data, Path(scratch, "run"))[0]
