import pytest

from tests.app.rig import clock


@pytest.fixture
def folder(tmp_path, monkeypatch, no_pictures):
    """A library of two short videos, with a cache of its own."""
    monkeypatch.setenv("DDM_VTG_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "library").mkdir()
    for seed, name in enumerate(("a.mp4", "b.mp4")):
        clock(folder / name, seed=seed)
    return folder
