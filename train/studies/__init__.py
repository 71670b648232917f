"""The paper's studies. Each is a function from the shared runs to a table, and most draw a figure too."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from ddm_vtg.errors import DataError

STUDIES = {
    "components": "tables",
    "regularisers": "tables",
    "sweeps": "tables",
    "noise": "figures",
    "error": "figures",
    "epochs": "figures",
    "temporal": "figures",
    "examples": "figures",
    "absent": "absent",
    "tvsum": "tvsum",
    "tvsum-joint": "tvsum",
    "charades": "charades",
    "charades-uncertainty": "charades",
    "charades-absent": "charades",
}
"""Each study's function, and its module."""
CHARADES = [name for name, module in STUDIES.items() if module == "charades"]
OWN_RECIPES = {"tvsum": "tvsum-i3d", "tvsum-joint": "tvsum-joint"} | dict.fromkeys(CHARADES, "study-charades")
"""The studies that need data of their own. The others share the recipe `study`."""


def run_studies(
    names: Sequence[str],
    data: Path,
    out: Path,
    recipe: str | None,
    overrides: Sequence[str],
    seeds: int,
    mixed_precision: str | None = None,
    test: bool = False,
) -> None:
    """Print each study's table, and write it to `out` with its figure.

    No name means all that share the recipe `study`. With `test`, Charades is scored on its test videos.
    """
    from ..processes import join_processes
    from .charades import Benchmark
    from .runs import Runs

    names = names or [name for name in STUDIES if name not in OWN_RECIPES]
    if unknown := [name for name in names if name not in STUDIES]:
        raise DataError(f"There is no study named {unknown[0]}: choose from {', '.join(STUDIES)}.")
    if test and not set(names) <= set(CHARADES):
        raise DataError(f"--test goes only with {', '.join(CHARADES)}.")
    if seeds < 1:
        raise DataError("--seeds must be at least 1.")
    if join_processes().num_processes > 1:
        raise DataError("The studies run in one process: start them without `accelerate launch`.")

    @cache
    def runs_of(own_recipe: str) -> Runs | Benchmark:
        runs = Runs(recipe or own_recipe, overrides, data, out, seeds, mixed_precision)
        if own_recipe == OWN_RECIPES["charades"]:
            # These train on a split that is written to `out`, so that `data` is left as it is.
            return Benchmark(data, replace(runs, data=out), "test" if test else "val")
        return runs

    for name in names:
        study = getattr(import_module(f".{STUDIES[name]}", __name__), name.replace("-", "_"))
        result = study(runs_of(OWN_RECIPES.get(name, "study")))
        title = f"{name}-test" if test else name
        result.write(out, title)
        print(f"## {title}\n\n{result.markdown()}", flush=True)
