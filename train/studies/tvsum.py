"""TVSum: the last epoch's score, the usual best epoch's, and chance under both rules."""

from collections.abc import Sequence

import numpy as np

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole
from ddm_vtg.inference import predict

from ..data.annotations import Row
from ..data.splits import as_json_lines
from ..evaluation.official import tvsum_top5_map
from .output import Result, mean_of
from .runs import Arrays, Changes, Runs

HEADS = ("saliency", "foreground", "sum")
FOLDS = 4
CHANCE_RANKINGS = 4000


def tvsum(runs: Runs) -> Result:
    """One model a domain, as the paper has it."""
    return _study(runs, {row.domain: [row.domain] for row in runs.loaded[2]})


def tvsum_joint(runs: Runs) -> Result:
    """One model for all domains."""
    return _study(runs, {"all domains": list(dict.fromkeys(row.domain for row in runs.loaded[2]))})


def _study(runs: Runs, models: dict[str, list[str]]) -> Result:
    """`models` names each model's domains."""
    _, train, val = runs.loaded
    if not all(row.domain and row.saliency for row in (*train, *val)):
        raise DataError("The TVSum studies need rows with a domain and people's scores for each clip.")
    held_out = np.concatenate([_cross_validate(runs, *model) for model in models.items()]).mean(0)
    head = int(held_out.argmax())

    domains, curves, chance = [], [], []
    for name, own in models.items():
        rows = [row for row in val if row.domain in own]
        seeds = np.array([_curve(runs, name, {"data.domains": own}, s, rows) for s in range(runs.seeds)])
        for domain in own:
            chosen = [number for number, row in enumerate(rows) if row.domain == domain]
            domains.append(domain)
            curves.append(seeds[..., head][..., chosen].mean(-1))
            chance.append(_chance([rows[number] for number in chosen], seeds.shape[1]))
    last, best = np.array(curves)[..., -1], np.max(curves, -1)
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


def _cross_validate(runs: Runs, name: str, domains: list[str]) -> np.ndarray:
    """(rows, heads): each train video's last-epoch score from a model that did not train on it."""
    rows = sorted((row for row in runs.loaded[1] if row.domain in domains), key=lambda row: row.domain)
    if len(rows) < 2:
        raise DataError(f"Choosing the scoring head needs two train videos or more in {name}.")
    scores = []
    for fold in range(min(FOLDS, len(rows))):
        kept = [row for number, row in enumerate(rows) if number % FOLDS != fold]
        path = runs.out.absolute() / "runs" / "fold.jsonl"
        write_whole(path, as_json_lines(kept))
        changes = {"data.domains": domains, "data.train": str(path)}
        scores.append(_curve(runs, f"{name}, fold {fold}", changes, 0, rows[fold::FOLDS])[-1])
    return np.concatenate(scores)


def _curve(runs: Runs, name: str, changes: Changes, seed: int, rows: Sequence[Row]) -> np.ndarray:
    """(epochs, rows, heads) top-5 mAP."""
    corpus = runs.loaded[0]

    def watch(_epoch: int, checkpoint: Checkpoint) -> Arrays:
        found = []
        for row in rows:
            scores = predict(checkpoint, corpus.index(row), corpus.text(row)).scores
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
