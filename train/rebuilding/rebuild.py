"""`ddm-vtg-train rebuild`: from a data folder to a bundled checkpoint and its figures, stage by stage."""

import hashlib
import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

from ddm_vtg.checkpoint import CONFIG, WEIGHTS, Checkpoint, locate
from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from ..data.extract import extract, find_videos
from ..evaluation.commands import Source, calibrate
from ..evaluation.report import Report
from ..loop.fit import fit
from ..loop.state import changed_settings, saved_settings
from ..recipes.recipe import Recipe, flatten, load_recipe
from . import headline

CALIBRATION_FILES = ("val.jsonl", "val_reels.jsonl", "val_absent.jsonl", "val_twins.jsonl")
SCORES, FORMAT_VERSION = "scores.json", 1
FROM_THE_DATA = (
    "model.video_dim",
    "model.text_dim",
    "model.novelty",
    "model.actions",
    "training rows",
    "processes",
)


def rebuild(name: str, data: Path, out: Path, settings: Sequence[str] = (), verify_rows: int = 60) -> str:
    """Returns the README's table. A stage that is done is skipped, and one that was cut short goes on."""
    if verify_rows < 0:
        raise DataError("--verify-rows must be 0 or more.")
    recipe, moments = load_recipe(name, settings, saved_settings(out)), data / "moments"
    _extract(moments)
    with _stage("fit", done := _is_trained(recipe, out)):
        if not done:
            fit(recipe, data, out)
    calibration = Checkpoint.load(out).calibration
    with _stage("calibrate", done := bool(calibration and (calibration.second_look or not verify_rows))):
        if not done:
            options = Namespace(
                annotations=[moments / file for file in CALIBRATION_FILES],
                out=None,
                verify=moments / "videos" if verify_rows else None,
                verifier=None,
                verify_rows=verify_rows,
            )
            calibrate(_source(str(out.absolute()), moments), options)
    report = _kept_report(out)
    with _stage("evaluate", report is not None):
        if report is None:
            report = headline.measure(_source(str(out.absolute()), moments), moments)
            kept = {"format_version": FORMAT_VERSION, "checkpoint": _digest(out), "figures": report}
            write_whole(out / SCORES, json.dumps(kept, indent=1).encode())
    return headline.table(report)


def check(name: str, data: Path) -> str:
    """The same table for a checkpoint that exists, with no training."""
    locate(name)
    _extract(moments := data / "moments")
    with _stage("evaluate", done=False):
        return headline.table(headline.measure(_source(name, moments), moments))


@contextmanager
def _stage(name: str, done: bool) -> Iterator[None]:
    """Only the table goes to standard output."""
    print(f"== {name}{': already done' if done else ''}", file=sys.stderr)
    began = time.monotonic()
    with redirect_stdout(sys.stderr):
        yield
    if not done:
        print(f"== {name}: took {(time.monotonic() - began) / 60:.1f} minutes", file=sys.stderr)


def _extract(moments: Path) -> None:
    for name in ("videos", "train.jsonl", *CALIBRATION_FILES, *headline.FILES):
        if not (moments / name).exists():
            raise DataError(f"{moments / name} is missing: run `ddm-vtg-train data --out {moments.parent}`.")
    done = all((moments / "features" / f"{vid}.npz").exists() for vid in find_videos(moments / "videos"))
    with _stage("extract", done):
        if not done:
            extract(moments / "videos", None, moments, fast=True, reuse=False)


def _source(checkpoint: str, moments: Path) -> Source:
    return Source(checkpoint, [moments / "features"], None, 0.0)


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


def _kept_report(out: Path) -> Report | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads((out / SCORES).read_bytes())
        if (kept["format_version"], kept["checkpoint"]) == (FORMAT_VERSION, _digest(out)):
            return kept["figures"]
    return None
