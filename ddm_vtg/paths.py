"""Where the bundled files and the caches live."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def assets_dir() -> Path:
    """`assets/`: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "assets" if (package / "assets").is_dir() else package.parent / "assets"


def cache_dir() -> Path:
    """The root of everything that can be made again. `DDM_VTG_CACHE` moves it."""
    return Path(os.environ.get("DDM_VTG_CACHE") or user_cache_path("ddm-vtg"))
