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
}
"""Each study's function, and its module."""


def run_studies(
    names: Sequence[str], data: Path, out: Path, recipe: str | None, overrides: Sequence[str], seeds: int
) -> None:
    """Print each study's table, and write it to `out` with its figure. No name means all but `tvsum`."""
    from ..processes import join_processes
    from .runs import Runs

    if unknown := [name for name in names if name not in STUDIES]:
        raise DataError(f"There is no study named {unknown[0]}: choose from {', '.join(STUDIES)}.")
    if seeds < 1:
        raise DataError("--seeds must be at least 1.")
    if join_processes().num_processes > 1:
        raise DataError("The studies run in one process: start them without `accelerate launch`.")
    moments, tvsum = (Runs(recipe or own, overrides, data, out, seeds) for own in ("study", "tvsum-i3d"))
    for name in names or [name for name in STUDIES if name != "tvsum"]:
        study = getattr(import_module(f".{STUDIES[name]}", __name__), name)
        result = study(tvsum if name == "tvsum" else moments)
        result.write(out, name)
        print(f"## {name}\n\n{result.markdown()}", flush=True)
