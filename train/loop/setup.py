"""From a recipe to checked data and an untrained checkpoint."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ddm_vtg.backbones import FIRST_SIGLIP, SIGLIP_2
from ddm_vtg.checkpoint import Checkpoint, bundled
from ddm_vtg.errors import DataError, ModelError
from ddm_vtg.model import Network

from ..data.annotations import Row, read_annotations
from ..data.corpus import Corpus
from ..data.features import first_record
from ..recipes.recipe import RECORDED, Data, Recipe
from ..sampling.lessons import Lessons
from .closeness import keeps_close
from .matcher import fit_matcher
from .statistics import fill_banks, fill_novelty, fit_expectation, fit_familiar, sample_frames


def load_data(recipe: Recipe, folder: Path) -> tuple[Corpus, list[Row], dict[str, list[Row]]]:
    """The corpus, the training rows, and the rows of each val file, every one of them checked."""
    data = recipe.data
    if not data.train:
        raise DataError("The recipe names no training file: give --train.")

    def read(name: str) -> list[Row]:
        return [
            row for row in read_annotations(folder / name) if not data.domains or row.domain in data.domains
        ]

    rows = [row for name in (data.train, *recipe.absent.files) for row in read(name)]
    rows = [row for row in rows if row.style not in data.skip_styles]
    if all(row.absent for row in rows):
        raise DataError(f"{folder / data.train} has no labelled moment to learn from.")
    distinct = len({Path(name).name for name in data.val}) == len(data.val)
    val = {Path(name).name if distinct else name: read(name) for name in data.val}
    _warn_of_leaks(rows, val)
    if data.backbone == RECORDED:
        data = _as_recorded(data, folder, rows)
    corpus = Corpus(
        streams=[folder / name for name in data.features],
        backbone=data.backbone,
        clip_seconds=data.clip_seconds,
        text=folder / data.text if data.text else None,
        columns=data.columns,
    )
    corpus.prepare([*rows, *(row for part in val.values() for row in part)], data.overrun)
    return corpus, rows, val


def _warn_of_leaks(rows: Sequence[Row], val: dict[str, list[Row]]) -> None:
    trained = {vid for row in rows for vid in row.videos}
    for name, part in val.items():
        if shared := trained & {vid for row in part for vid in row.videos}:
            message = f"{len(shared)} of the videos in {name} are also trained on, which flatters its scores."
            warnings.warn(message, stacklevel=3)


def _as_recorded(data: Data, folder: Path, rows: Sequence[Row]) -> Data:
    """With the backbone and the clip length that `extract` noted; the first SigLIP if it noted none."""
    record = first_record([folder / name for name in data.features], [row.vid for row in rows])
    seconds = record.get("clip_seconds", data.clip_seconds)
    return replace(data, backbone=record.get("backbone", FIRST_SIGLIP), clip_seconds=seconds)


def starting_point(
    recipe: Recipe, rows: Sequence[Row], corpus: Corpus, lessons: Lessons | None = None
) -> Checkpoint:
    """A new network sized to the data, or the one that `recipe.init` names."""
    rows = [row for row in rows if not row.absent]
    text_dim = corpus.text(rows[0]).tokens.shape[1]
    if recipe.init:
        checkpoint = Checkpoint.load(recipe.init, corpus.backbone_name)
        theirs = (checkpoint.backbone, checkpoint.clip_seconds, list(checkpoint.streams.values()))
        if theirs != (corpus.backbone_name, corpus.clip_seconds, corpus.columns):
            raise ModelError(
                f"{recipe.init} reads {theirs[0]} features of {theirs[2]} columns every {theirs[1]:g} s, but "
                f"these are {corpus.backbone_name}, {corpus.columns} and {corpus.clip_seconds:g} s."
            )
        if text_dim != (wanted := checkpoint.network.config.text_dim):
            raise ModelError(f"{recipe.init} reads sentences of {wanted} columns, but these have {text_dim}.")
        if keeps_close(checkpoint.network, len(rows), recipe.schedule.few_labels):
            return checkpoint
        if (familiar := checkpoint.familiar) is not None:  # The new footage becomes familiar too.
            centres = np.concatenate(
                [familiar.centres, fit_familiar(sample_frames(rows, corpus), familiar.expectation).centres]
            )
            familiar = replace(familiar, centres=centres)
        return replace(checkpoint, familiar=familiar, calibration=None, older_verdict=None)

    novelty = recipe.model.novelty and len(corpus.streams) == 1
    actions = recipe.model.actions and corpus.text_folder is None  # Their sentences need the text encoder.
    matcher = recipe.model.matcher and corpus.backbone_name == SIGLIP_2 and corpus.text_folder is None
    sizes = {"video_dim": sum(corpus.columns), "text_dim": text_dim}
    network = Network(replace(recipe.model, **sizes, novelty=novelty, actions=actions, matcher=matcher))
    if network.matcher is not None:
        # A few of one's own videos could not teach it what thousands of photos do.
        taught = fit_matcher(lessons, corpus, recipe.seed) if lessons else bundled().network.matcher
        assert taught is not None
        network.matcher.load_state_dict(taught.state_dict())
    serves = len(corpus.streams) == 1 and corpus.backbone_name
    wanted_frames = serves or novelty or (len(corpus.streams) == 1 and network.similarities is not None)
    frames = sample_frames([*rows, *(lessons.photos if lessons else ())], corpus) if wanted_frames else None
    if network.similarities is not None:
        if frames is None:
            raise ModelError("The similarity inputs read one feature stream: set model.similarities = false.")
        fill_banks(network.similarities, frames, rows, corpus)
    if novelty and frames is not None:
        fill_novelty(network, frames, rows, corpus)
    names = [folder.name for folder in corpus.streams]
    if len(set(names)) < len(names):
        names = list(recipe.data.features)
    return Checkpoint(
        network=network,
        tuning=recipe.tuning,
        backbone=corpus.backbone_name,
        clip_seconds=corpus.clip_seconds,
        streams=dict(zip(names, corpus.columns, strict=True)),
        familiar=None
        if frames is None
        else fit_familiar(frames, fit_expectation(network.similarities, rows, corpus)),
    )
