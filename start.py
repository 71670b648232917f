"""Set up a private environment, then open the page or run the tests. Needs only Python 3.11 or later.

python start.py [options of ddm-vtg-app]
python start.py test [--all] [options of pytest]

The environment is `.venv`, or the folder that DDM_VTG_VENV names.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def set_up(extra: str) -> Path:
    """Install the project, unless these requirements are there already. Returns the Python to use."""
    folder = Path(os.environ.get("DDM_VTG_VENV") or ROOT / ".venv")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()[:12]
    done = folder / f"installed{extra}-{digest}"
    if not done.exists():
        print(f"Installing into {folder}. The first time, this takes a few minutes.", file=sys.stderr)
        if not python.exists() or not any(python.parent.glob("pip*")):
            venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        install = [str(python), "-m", "pip", "install", "--no-compile", "--editable", f".{extra}"]
        if subprocess.call(install, cwd=ROOT):
            sys.exit("The packages could not be installed: see pip's message above.")
        done.touch()
    return python


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("DDM-VTG needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        return subprocess.call([str(set_up("[test]")), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([str(set_up("")), str(ROOT / "app.py"), "--open", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
