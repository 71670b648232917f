"""Making a track costs a cache only what that cache's own limit calls for."""

from dataclasses import replace

import pytest

from ddm_vtg.index import IndexCache
from ddm_vtg.tracks import Made, Track, Tracks
from tests.app.rig import clock
from tests.helpers.videos import index


class Small(Track):
    suffix, version, doing = ".small", 1, "Making a small track"

    def make(self, video, made):
        yield Made((1,), video.duration, True)

    def read(self, rows):
        return rows


@pytest.mark.parametrize(("limit", "known", "left"), [(10**15, True, 3), (10**6, True, 0), (10**6, False, 3)])
def test_a_track_trims_a_cache_to_its_own_limit(tmp_path, monkeypatch, limit, known, left):
    cache = IndexCache(tmp_path / "indexes", limit)
    video = index(clock(tmp_path / "clock.mp4", 2), cache=cache)
    others = [cache.path(str(n) * 64) for n in range(3)]
    for path in others:
        path.write_bytes(bytes(2 * 10**6))
    monkeypatch.setattr(IndexCache.__init__, "__defaults__", (None, 5 * 10**6))  # The default limit, scaled.
    if not known:  # As an earlier release pickled it.
        video = replace(video, recording=replace(video.recording, cache_bytes=None))
    Tracks().get(Small(), video)
    assert sum(path.exists() for path in others) == left
