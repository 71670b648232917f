import os
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache. `DDM_VTG_TEST_CACHE` names a folder to reuse between runs."""
    with pytest.MonkeyPatch.context() as patch:
        folder = os.environ.get("DDM_VTG_TEST_CACHE") or tmp_path_factory.mktemp("cache")
        patch.setenv("DDM_VTG_CACHE", str(folder))
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data is not beside the checkout, in ../shared/data")
    return SHARED_DATA
