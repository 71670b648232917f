"""The models that the paper compares, as changes to one recipe."""

from collections.abc import Sequence

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError

from . import probes
from .runs import Arrays, Changes, Probe, Run, Runs

COMPONENTS: dict[str, Changes] = {
    "Baseline": {"model.fusion": "concat", "reconstruction.epochs": 0, "loss.regulariser": "vanilla"},
    "+ RFF blocks": {"reconstruction.epochs": 0, "loss.regulariser": "vanilla"},
    "+ query reconstruction": {"loss.regulariser": "vanilla"},
    "+ Geom (full model)": {"loss.regulariser": "geom"},
    # Stage 1 also adds steps of ordinary training. This tells their effect from that of reconstruction.
    "Full, reconstruction loss off": {"loss.regulariser": "geom", "loss.reconstruction": 0},
}
REGULARISERS: dict[str, Changes] = {
    "No evidential loss": {"loss.regulariser": "none"},
    "Likelihood only": {"loss.regulariser": "nll"},
    "Vanilla": {"loss.regulariser": "vanilla"},
    "Geom": {"loss.regulariser": "geom"},
}
FULL = REGULARISERS["Geom"]


def trained(runs: Runs, changes: Changes, seed: int = 0, name: str = "") -> Run:
    """The run, with its error and evidence noted after the first epoch, a quarter, a half and all of them."""
    corpus, _, val = runs.loaded
    if not all(row.windows for row in val):
        raise DataError("This study needs moments with start and end times, and the val rows have none.")
    last = runs.base.schedule.epochs

    def watch(epoch: int, checkpoint: Checkpoint) -> Arrays | None:
        return probes.evidence(checkpoint, corpus, val) if epoch in (1, last // 4, last // 2, last) else None

    return runs.train(name or runs.name(changes), changes, seed, watch)


def by_seed(runs: Runs, changes: Changes, probe: Probe, seeds: int = 0) -> Sequence[Arrays]:
    """`probe`'s measures on the val rows for each of the first `seeds` seeds; 0 is all of them."""
    corpus, _, val = runs.loaded
    return [trained(runs, changes, seed).measure(probe, corpus, val) for seed in range(seeds or runs.seeds)]
