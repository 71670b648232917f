"""Install the lowest version that each bound of pyproject.toml allows, and run the quick tests on that.

python scripts/lowest_versions.py [options of pytest]
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def lowest(requirements: list[str]) -> list[str]:
    """A package without a lower bound is left to pip."""
    bounds = (re.match(r"([\w.-]+)>=([\d.]+)", each) for each in requirements)
    return [f"{bound[1]}=={bound[2]}" for bound in bounds if bound]


def main(arguments: list[str]) -> int:
    pins = lowest(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])
    print("Testing with", *pins, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        venv.create(scratch, with_pip=True, symlinks=os.name != "nt")
        run = [str(Path(scratch, "Scripts/python.exe" if os.name == "nt" else "bin/python")), "-m"]
        install = [*run, "pip", "install", "--quiet", "--no-compile", "--editable", ".[test]", *pins]
        cache = os.environ | {"DDM_VTG_TEST_CACHE": str(Path(scratch, "cache"))}
        return subprocess.call(install, cwd=ROOT) or subprocess.call(
            [*run, "pytest", *arguments], cwd=ROOT, env=cache
        )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
