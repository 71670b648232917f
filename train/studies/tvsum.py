"""TVSum, one model a domain: the last epoch's score, the usual best epoch's, and chance under both rules."""

from collections.abc import Sequence

import numpy as np

from ddm_vtg.checkpoint import Checkpoint, write_atomically
from ddm_vtg.errors import DataError
from ddm_vtg.scores import score_clips

from ..metrics import tvsum_top5_map
from ..rows import Row
from ..splits import as_json_lines
from .output import Result, mean_of
from .runs import Arrays, Changes, Runs

HEADS = ("saliency", "foreground", "sum")
FOLDS = 4
CHANCE_RANKINGS = 4000


def tvsum(runs: Runs) -> Result:
    _, train, val = runs.loaded
    domains = list(dict.fromkeys(row.domain for row in val))
    if not all(row.domain and row.saliency for row in (*train, *val)):
        raise DataError("The tvsum study needs rows with a domain and people's scores for each clip.")
    held_out = np.concatenate([_cross_validate(runs, domain) for domain in domains]).mean(0)
    head = int(held_out.argmax())

    curves, chance = [], []
    for domain in domains:
        rows = [row for row in val if row.domain == domain]
        changes = {"data.domains": [domain]}
        seeds = [_curve(runs, domain, changes, seed, rows)[..., head].mean(1) for seed in range(runs.seeds)]
        curves.append(seeds)
        chance.append(_chance(rows, len(seeds[0])))
    last, best = (np.array([[pick(c) for c in seeds] for seeds in curves]) for pick in (lambda c: c[-1], max))
    table = [
        {"Ranking": name}
        | {domain: f"{np.mean(seeds):.1f}" for domain, seeds in zip(domains, scores, strict=True)}
        | {"Mean": mean_of(scores.mean(0).tolist())}
        for name, scores in {
            "Last epoch": last,
            "One random ranking": np.array(chance)[:, :1],
            "Best epoch on val": best,
            "Best of one random ranking an epoch": np.array(chance)[:, 1:],
        }.items()
    ]
    compared = ", ".join(f"{name} {score:.1f}" for name, score in zip(HEADS, held_out, strict=True))
    note = (
        f"Top-5 mAP over {runs.seeds} seeds and {len(curves[0][0])} epochs. Clips are ranked by the "
        f"{HEADS[head]} score, which did best in cross-validation on the train videos ({compared})."
    )
    return Result(table, note)


def _cross_validate(runs: Runs, domain: str) -> np.ndarray:
    """(rows, heads): each train video's last-epoch score from a model that did not train on it."""
    rows = [row for row in runs.loaded[1] if row.domain == domain]
    if len(rows) < 2:
        raise DataError(f"The domain {domain} needs two train videos or more, to choose the scoring head.")
    scores = []
    for fold in range(min(FOLDS, len(rows))):
        kept = [row for number, row in enumerate(rows) if number % FOLDS != fold]
        path = runs.out.absolute() / "runs" / "fold.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, as_json_lines(kept))
        changes = {"data.domains": [domain], "data.train": str(path)}
        scores.append(_curve(runs, f"{domain}, fold {fold}", changes, 0, rows[fold::FOLDS])[-1])
    return np.concatenate(scores)


def _curve(runs: Runs, name: str, changes: Changes, seed: int, rows: Sequence[Row]) -> np.ndarray:
    """(epochs, rows, heads) top-5 mAP."""
    corpus = runs.loaded[0]

    def watch(_epoch: int, checkpoint: Checkpoint) -> Arrays:
        found = []
        for row in rows:
            frames = checkpoint.normalise(corpus.index(row).features)
            scores = score_clips(checkpoint.network, frames, corpus.text(row))
            by_head = (scores.saliency, scores.foreground, scores.saliency + scores.foreground)
            found.append([tvsum_top5_map(values, row) for values in by_head])
        return {"scores": np.array(found)}

    by_epoch = runs.train(name, changes, seed, watch).by_epoch()
    if not by_epoch:
        raise DataError("The run ended before its first epoch did: raise schedule.max_steps.")
    return np.array([epoch["scores"] for epoch in by_epoch.values()])


def _chance(rows: Sequence[Row], epochs: int) -> tuple[float, float]:
    """The expected score of one random ranking, and of the best of `epochs` of them."""
    rng = np.random.default_rng(0)
    draws = [
        np.mean([tvsum_top5_map(rng.random(len(row.saliency)), row) for row in rows])
        for _ in range(min(CHANCE_RANKINGS, 100 * epochs))
    ]
    chance_of_being_best = np.diff(np.linspace(0, 1, len(draws) + 1) ** epochs)
    return float(np.mean(draws)), float(np.sort(draws) @ chance_of_being_best)
