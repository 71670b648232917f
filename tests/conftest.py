import os
from pathlib import Path

import pytest

from ddm_vtg.paths import assets_dir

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


@pytest.fixture(scope="session")
def sample_path():
    """A city at night (0-7 s), a dog (7-11), a cockatoo (11-18) and a cartoon rabbit (18-23)."""
    return assets_dir() / "samples" / "sample.mp4"


@pytest.fixture(scope="session")
def grounder():
    """The bundled checkpoint, with the real backbone."""
    from ddm_vtg import Grounder

    return Grounder.load(device="cpu")


@pytest.fixture(scope="session")
def sample(grounder, sample_path):
    return grounder.index(sample_path)
