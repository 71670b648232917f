"""The paper's studies. Each is a function from the shared runs to a table, and most draw a figure too."""

from collections.abc import Sequence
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
}
"""Each study's function, and its module."""
OWN_RECIPES = {"tvsum": "tvsum-i3d", "tvsum-joint": "tvsum-joint"}
"""The other studies share the recipe `study`."""


def run_studies(
    names: Sequence[str], data: Path, out: Path, recipe: str | None, overrides: Sequence[str], seeds: int
) -> None:
    """Print each study's table, and write it to `out` with its figure. No name means all but TVSum's."""
    from ..processes import join_processes
    from .runs import Runs

    if unknown := [name for name in names if name not in STUDIES]:
        raise DataError(f"There is no study named {unknown[0]}: choose from {', '.join(STUDIES)}.")
    if seeds < 1:
        raise DataError("--seeds must be at least 1.")
    if join_processes().num_processes > 1:
        raise DataError("The studies run in one process: start them without `accelerate launch`.")
    runs = {own: Runs(recipe or own, overrides, data, out, seeds) for own in ("study", *OWN_RECIPES.values())}
    for name in names or [name for name in STUDIES if name not in OWN_RECIPES]:
        study = getattr(import_module(f".{STUDIES[name]}", __name__), name.replace("-", "_"))
        result = study(runs[OWN_RECIPES.get(name, "study")])
        result.write(out, name)
        print(f"## {name}\n\n{result.markdown()}", flush=True)
