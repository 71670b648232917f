import pytest

from tests.app.rig import clock


@pytest.fixture
def no_pictures(monkeypatch):
    """No thumbnails, previews or suggestions. Each would start a decoder, which is most of a test's time."""
    monkeypatch.setattr("app.tabs.find.frames_at", lambda *_: [])
    monkeypatch.setattr("app.tabs.find.suggestions", lambda *_: [])
    monkeypatch.setattr("app.tabs.take_away.frames_at", lambda *_: [])
    monkeypatch.setattr("app.tabs.hits.HitsPanel._stills", lambda *_: iter(()))
    monkeypatch.setattr("app.server.videos.Video.make_poster", lambda video: None)
    monkeypatch.setattr("app.server.videos.Video.convert", lambda video: None)


@pytest.fixture
def folder(tmp_path, monkeypatch, no_pictures):
    """A library of two short videos, with a cache of its own."""
    monkeypatch.setenv("DDM_VTG_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "library").mkdir()
    for seed, name in enumerate(("a.mp4", "b.mp4")):
        clock(folder / name, seed=seed)
    return folder
