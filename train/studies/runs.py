"""The runs behind the studies. Each is trained once and measured once, whichever studies ask for it."""

import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from ..data.annotations import Row, read_annotations
from ..data.corpus import Corpus
from ..data.features import write_arrays
from ..loop.fit import fit
from ..loop.setup import load_data
from ..loop.state import changed_settings, digest
from ..recipes.recipe import Recipe, flatten, load_recipe, setting

Arrays = dict[str, np.ndarray]
Changes = Mapping[str, object]
Probe = Callable[[Checkpoint, Corpus, Sequence[Row]], Arrays]
Watch = Callable[[int, Checkpoint], Arrays | None]


@dataclass(frozen=True)
class Run:
    folder: Path

    def checkpoint(self) -> Checkpoint:
        return Checkpoint.load(self.folder)

    def measure(self, probe: Probe, corpus: Corpus, rows: Sequence[Row]) -> Arrays:
        """What `probe` gives for the trained checkpoint, kept on disk while the rows stay the same."""
        path = self.folder / "measures" / f"{probe.__name__}-{digest(rows)[:12]}.npz"
        if not path.exists():
            write_arrays(path, **probe(self.checkpoint(), corpus, rows))
        return dict(np.load(path))

    def by_epoch(self) -> dict[int, Arrays]:
        paths = (self.folder / "epochs").glob("*.npz")
        return {
            int(path.stem): dict(np.load(path)) for path in sorted(paths, key=lambda path: int(path.stem))
        }


@dataclass
class Runs:
    source: str
    """The recipe that the studies vary."""
    overrides: Sequence[str]
    data: Path
    out: Path
    seeds: int
    mixed_precision: str | None = None

    @cached_property
    def base(self) -> Recipe:
        return self.recipe({})

    @cached_property
    def loaded(self) -> tuple[Corpus, list[Row], list[Row]]:
        """The corpus, the training rows, and the true queries of the recipe's first val file."""
        if not self.base.data.val:
            raise DataError("The studies are measured on val rows, and the recipe names none: set data.val.")
        corpus, rows, val = load_data(self.base, self.data)
        true = [row for row in next(iter(val.values())) if not row.absent]
        if not true:
            raise DataError(f"{self.base.data.val[0]} has no true query to measure the studies on.")
        return corpus, [row for row in rows if not row.absent], true

    def recipe(self, changes: Changes) -> Recipe:
        return load_recipe(self.source, [*self.overrides, *(setting(*change) for change in changes.items())])

    def train(self, name: str, changes: Changes, seed: int, watch: Watch | None = None) -> Run:
        """`watch` measures the network after each epoch. A finished run is not trained again."""
        recipe = self.recipe({**changes, "data.val": [], "seed": self.base.seed + seed})
        folder = (
            self.out / "runs" / self.base.name / re.sub(r"[^\w =,.+-]", "_", f"{name}, seed {recipe.seed}")
        )
        absent = [row for file in recipe.absent.files for row in read_annotations(self.data / file)]
        identity = flatten(recipe) | {
            "rows": digest([*self.loaded[1], *self.loaded[2]]),
            "absent rows": digest(absent),
        }
        finished = folder / "finished.json"
        if finished.exists():
            if changed := changed_settings(json.loads(finished.read_bytes()), identity):
                raise DataError(
                    f"{folder} holds a run with other settings ({', '.join(changed)}): choose another --out."
                )
            return Run(folder)

        def after_epoch(epoch: int, checkpoint: Checkpoint) -> None:
            if watch and (arrays := watch(epoch, checkpoint)) is not None:
                write_arrays(folder / "epochs" / f"{epoch}.npz", **arrays)

        print(f"Training {folder.name}", file=sys.stderr)
        fit(recipe, self.data, folder, self.mixed_precision, after_epoch)
        write_whole(finished, json.dumps(identity).encode())
        return Run(folder)

    def name(self, changes: Changes) -> str:
        """Equal for equal recipes, so that the studies share their runs."""
        base = flatten(self.base)
        parts = [f"{key}={value}" for key, value in sorted(changes.items()) if base[key] != value]
        return " ".join(parts) or "unchanged"
