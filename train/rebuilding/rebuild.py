"""`ddm-vtg-train rebuild`: from a data folder to a bundled checkpoint and its figures, stage by stage."""

import hashlib
import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ddm_vtg.checkpoint import CONFIG, WEIGHTS, Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from ..calibration.calibrate import calibrated
from ..calibration.held_out import of_scoreboard
from ..calibration.senses import with_senses
from ..data.annotations import Row
from ..data.corpus import Corpus
from ..evaluation.commands import with_second_look
from ..evaluation.looking import sample
from ..loop.fit import fit
from ..loop.state import changed_settings, saved_settings
from ..recipes.recipe import Recipe, flatten, load_recipe
from ..scoreboard import kinds
from ..scoreboard.board import Values, scoreboard, values_of
from ..scoreboard.scenes import FEATURES, SPLITS, Part, encode_scenes
from . import headline

SCORES, FORMAT_VERSION = "scores.json", 2
FROM_THE_DATA = (
    "model.video_dim",
    "model.text_dim",
    "model.novelty",
    "model.actions",
    "model.matcher",
    "training rows",
    "processes",
)


def rebuild(name: str, data: Path, out: Path, settings: Sequence[str] = (), verify_rows: int = 60) -> str:
    """Returns the README's table. A stage that is done is skipped, and one that was cut short goes on."""
    if verify_rows < 0:
        raise DataError("--verify-rows must be 0 or more.")
    recipe = load_recipe(name, settings, saved_settings(out))
    _extract(data)
    with _stage("fit", done := _is_trained(recipe, out)):
        if not done:
            fit(recipe, data, out)
    checkpoint = Checkpoint.load(out)
    corpus = Corpus([data / FEATURES], checkpoint.backbone)
    with _stage("calibrate", done := checkpoint.calibration is not None):
        if not done:
            ask = partial(of_scoreboard, corpus=corpus, data=data)
            (checkpoint := calibrated(checkpoint, corpus, ask, "the scoreboard's val part")).save(out)
    assert checkpoint.calibration is not None
    # A checkpoint without a matcher of its own borrows the bundled one, and the senses' weights with it.
    with _stage("senses", done := bool(checkpoint.calibration.senses or checkpoint.network.matcher is None)):
        if not done:
            (checkpoint := with_senses(checkpoint, data)).save(out)
    assert checkpoint.calibration is not None
    with _stage("second look", done := bool(checkpoint.calibration.second_look or not verify_rows)):
        if not done:
            rows = sample(_rows_to_look_at(data), verify_rows)
            (checkpoint := with_second_look(checkpoint, corpus, rows, data / "moments" / "videos")).save(out)
    values = _kept_scores(out)
    with _stage("scoreboard", values is not None):
        if values is None:
            values = values_of(scoreboard(data, checkpoint, "test"))
            kept = {"format_version": FORMAT_VERSION, "checkpoint": _digest(out), "figures": values}
            write_whole(out / SCORES, json.dumps(kept, indent=1).encode())
    return headline.table(values)


def check(name: str, data: Path) -> str:
    """The same table for a checkpoint that exists, with no training."""
    checkpoint = Checkpoint.load(name)
    with _stage("scoreboard", done=False):
        values = values_of(scoreboard(data, checkpoint, "test"))
    return headline.table(values)


@contextmanager
def _stage(name: str, done: bool) -> Iterator[None]:
    """Only the table goes to standard output."""
    print(f"== {name}{': already done' if done else ''}", file=sys.stderr)
    began = time.monotonic()
    with redirect_stdout(sys.stderr):
        yield
    if not done:
        print(f"== {name}: took {(time.monotonic() - began) / 60:.1f} minutes", file=sys.stderr)


def _extract(data: Path) -> None:
    with _stage("extract", done=False):
        for split in SPLITS:
            encode_scenes(data, Part.of(data, split).scenes)


def _rows_to_look_at(data: Path) -> list[Row]:
    """Val's sentences and names of things, on the clips, whose frames can be read."""
    part = Part.of(data, "val")
    names = [replace(trial.rows[0], kind=f"{trial.group} thing") for trial in kinds.in_clips(part)]
    return [trial.rows[0] for trial in kinds.of_clips(data, part)] + names


def _is_trained(recipe: Recipe, out: Path) -> bool:
    """Another recipe's checkpoint must not be calibrated and reported as this one's."""
    if not (out / CONFIG).exists():
        return False
    if (saved := saved_settings(out)) is None:
        raise DataError(f"{out} holds a checkpoint that was not trained there: choose another --out.")
    compared = {key: value for key, value in saved.items() if key not in FROM_THE_DATA}
    if changed := changed_settings(compared, flatten(recipe)):
        raise DataError(
            f"{out} holds a run with other settings ({', '.join(changed)}): "
            "repeat them, or choose another --out."
        )
    return True


def _digest(checkpoint: Path) -> str:
    return hashlib.sha256(
        b"".join((checkpoint / name).read_bytes() for name in (CONFIG, WEIGHTS))
    ).hexdigest()


def _kept_scores(out: Path) -> Values | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads((out / SCORES).read_bytes())
        if (kept["format_version"], kept["checkpoint"]) == (FORMAT_VERSION, _digest(out)):
            return kept["figures"]
    return None
