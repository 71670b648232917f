"""Set up a private environment, then open the page or run the tests. Needs only Python 3.11 to 3.14.

python start.py [options of ddm-vtg-app]
python start.py test [--all] [options of pytest]

The environment is `.venv`, or the folder that DDM_VTG_VENV names. DDM_VTG_TORCH chooses PyTorch's build:
`auto` (by the NVIDIA driver, if any), `cpu`, one such as `cu126`, or `plain` for whatever pip finds.
"""

from __future__ import annotations  # So that an old Python gets as far as its message.

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
NEWEST = (3, 14)  # ONNX Runtime has no wheel for a later one.
TORCH, UV = ("torch>=2.8", "torchvision"), "uv>=0.9"


def refusal(system: str, machine: str, python: tuple[int, ...] = (3, 11), macos: str = "") -> str:
    """Why the packages cannot be had for this Python, if that is so."""
    if not (3, 11) <= python[:2] <= NEWEST:
        return (
            f"DDM-VTG needs Python 3.11 to 3.{NEWEST[1]}, for which its packages are made: start it with one."
        )
    if system == "darwin" and machine == "arm64" and 10 < int(macos.partition(".")[0] or 14) < 14:
        return f"DDM-VTG needs macOS 14 or later, as PyAV is not made for macOS {macos}."
    if system == "darwin" and machine == "x86_64":
        return (
            "PyTorch is no longer made for Intel Macs, so DDM-VTG cannot run here. "
            "If this Mac has an Apple chip, use an arm64 Python."
        )
    if system == "win32" and "arm" in machine:
        return "PyPI has no PyTorch for Windows on Arm, so DDM-VTG cannot run on this Python."
    return ""


def install_torch(python: Path) -> None:
    """The plain package holds gigabytes of CUDA on Linux, and none on Windows. A Mac has only one build."""
    build = os.environ.get("DDM_VTG_TORCH") or "auto"
    if build == "plain" or sys.platform == "darwin":
        return
    run = [str(python), "-m"]
    choose = [*run, "uv", "pip", "install", "--python", str(python), "--torch-backend", build, *TORCH]
    if subprocess.call([*run, "pip", "install", "--quiet", UV]) or subprocess.call(choose):
        print("The PyTorch for this machine could not be had, so the plain one is used.", file=sys.stderr)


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
        install_torch(python)
        install = [str(python), "-m", "pip", "install", "--no-compile", "--editable", f".{extra}"]
        if subprocess.call(install, cwd=ROOT):
            sys.exit("The packages could not be installed: see pip's message above.")
        done.touch()
    return python


def main(arguments: list[str]) -> int:
    machine = sysconfig.get_platform() if sys.platform == "win32" else platform.machine()
    if why := refusal(sys.platform, machine, sys.version_info[:2], platform.mac_ver()[0]):
        sys.exit(why)
    if arguments[:1] == ["test"]:
        return subprocess.call([str(set_up("[test]")), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([str(set_up("")), str(ROOT / "app.py"), "--open", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
