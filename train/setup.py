"""From a recipe to checked data and an untrained checkpoint."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError, ModelError
from ddm_vtg.model.network import Network

from .annotations import read_annotations
from .corpus import Corpus
from .recipe import Recipe
from .rows import Row
from .statistics import fill_banks, fit_familiar, sample_frames


def load_data(recipe: Recipe, folder: Path) -> tuple[Corpus, list[Row], dict[str, list[Row]]]:
    """The corpus, the training rows, and the rows of each val file, every one of them checked."""
    data = recipe.data
    if not data.train:
        raise DataError("The recipe names no training file: give --train.")
    rows = [row for name in (data.train, *recipe.absent.files) for row in read_annotations(folder / name)]
    rows = [row for row in rows if row.style not in data.skip_styles]
    if all(row.absent for row in rows):
        raise DataError(f"{folder / data.train} has no labelled moment to learn from.")
    val = {Path(name).name: read_annotations(folder / name) for name in data.val}
    corpus = Corpus(
        streams=[folder / name for name in data.features],
        backbone=data.backbone,
        clip_seconds=data.clip_seconds,
        text=folder / data.text if data.text else None,
        columns=data.columns,
    )
    corpus.prepare([*rows, *(row for part in val.values() for row in part)], data.overrun)
    return corpus, rows, val


def starting_point(recipe: Recipe, rows: Sequence[Row], corpus: Corpus) -> Checkpoint:
    """A new network sized to the data, or the one that `recipe.init` names. It is not calibrated."""
    rows = [row for row in rows if not row.absent]
    if recipe.init:
        checkpoint = Checkpoint.load(recipe.init)
        theirs = (checkpoint.backbone, checkpoint.clip_seconds, list(checkpoint.streams.values()))
        if theirs != (corpus.backbone_name, corpus.clip_seconds, corpus.columns):
            raise ModelError(
                f"{recipe.init} reads {theirs[0]} features of {theirs[2]} columns every {theirs[1]:g} s, but "
                f"these are {corpus.backbone_name}, {corpus.columns} and {corpus.clip_seconds:g} s."
            )
        return replace(checkpoint, calibration=None)

    text_dim = corpus.text(rows[0]).tokens.shape[1]
    network = Network(replace(recipe.model, video_dim=sum(corpus.columns), text_dim=text_dim))
    frames = sample_frames(rows, corpus) if len(corpus.streams) == 1 else None
    if network.similarities is not None:
        if frames is None:
            raise ModelError("The similarity inputs read one feature stream: set model.similarities = false.")
        fill_banks(network.similarities, frames, rows, corpus)
    names = [folder.name for folder in corpus.streams]
    if len(set(names)) < len(names):
        names = list(recipe.data.features)
    return Checkpoint(
        network=network,
        backbone=corpus.backbone_name,
        clip_seconds=corpus.clip_seconds,
        streams=dict(zip(names, corpus.columns, strict=True)),
        familiar=None if frames is None else fit_familiar(frames),
    )
