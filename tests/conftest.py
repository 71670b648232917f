import os
import shutil
import threading
from pathlib import Path

import pytest

from ddm_vtg.files import assets_dir

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SLOW_FIXTURES = {"shared_data", "_browser", "real"}

if "PYTEST_XDIST_WORKER" in os.environ:  # The workers share the cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def run_folder(factory):
    """One folder for all the workers of a run."""
    return factory.getbasetemp().parent if "PYTEST_XDIST_WORKER" in os.environ else factory.getbasetemp()


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
        if item.get_closest_marker("ffmpeg") and not shutil.which("ffmpeg"):
            item.add_marker(pytest.mark.skip(reason="the ffmpeg command makes the files"))
    if not config.getoption("--all"):
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keep the tests out of the user's folders. `DDM_VTG_TEST_CACHE` names a cache to reuse between runs."""
    with pytest.MonkeyPatch.context() as patch:
        folder = os.environ.get("DDM_VTG_TEST_CACHE") or run_folder(tmp_path_factory) / "cache"
        patch.setenv("DDM_VTG_CACHE", str(folder))
        patch.setenv("DDM_VTG_DATA", str(tmp_path_factory.mktemp("data")))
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


@pytest.fixture
def file_server(tmp_path):
    from tests.app.rig import FileServer

    (tmp_path / "www").mkdir()
    with FileServer(tmp_path / "www") as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()
