"""The host's limits, and what it keeps and deletes."""

import contextlib
import os
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from app import main
from app.server.problems import sentence
from app.server.settings import Settings
from app.ui import downloads
from ddm_vtg import DDMError, Limits, VideoError
from ddm_vtg.video import child
from tests.app.rig import clock, files_under, until


@pytest.mark.slow
def test_a_short_video_is_not_starved_and_the_number_being_read_is_limited(make_host, tmp_path):
    host = make_host(max_indexing=2)
    host.backbone.hold()
    long = host.visit("a").open(clock(tmp_path / "long.mp4", 640))
    short = host.visit("b").open(clock(tmp_path / "short.mp4", 8))
    with pytest.raises(DDMError, match="as many videos as it can"):
        host.visit("c").open(clock(tmp_path / "third.mp4", 4))
    until(lambda: host.backbone.allow(1) or short.complete, step=0.3)
    assert not long.complete
    host.backbone.release()
    assert long.whole().duration == 640
    assert host.visit("c").open(clock(tmp_path / "third.mp4", 4)).whole().duration == 4


def test_what_is_idle_is_deleted_and_what_is_in_use_is_not(make_host, tmp_path, monkeypatch):
    host = make_host(keep_minutes=10)
    idle, active = host.visit("idle"), host.visit("active")
    for seed, visitor in enumerate((idle, active)):
        video = visitor.open(clock(tmp_path / f"{seed}.mp4", seed=seed))
        video.whole()
        with visitor.files_for(video).new("cut", "cut.mp4") as path:
            path.write_bytes(b"cut")
    (host.settings.files / "left by an earlier run").write_bytes(b"old")
    everything = files_under(host.settings.folder)
    host.sweep()
    assert files_under(host.settings.folder) == everything
    assert list(idle.private.rglob("*.index"))

    idle.used -= 601
    for path in host.settings.folder.rglob("*"):
        os.utime(path, (time.time() - 601,) * 2)
    host.sweep()
    left = files_under(host.settings.folder)
    assert sorted(path.suffix for path in left) == [".index", ".json", ".mp4", ".mp4"]
    assert all(active.folder.name in path.parts for path in left)
    assert active.need_video().path.exists()
    with pytest.raises(VideoError, match="has been deleted"):
        host.visit("idle").need_video()


def test_a_fault_of_the_program_goes_to_the_log_and_not_to_the_visitor(caplog):
    assert "secret" not in sentence(KeyError("secret"))
    assert "secret" in caplog.text


def test_the_host_sets_limits_and_a_bad_one_is_a_sentence(monkeypatch):
    for name, value in (("MAX_QUEUE", "3"), ("KEEP_MINUTES", "0.5"), ("MAX_SECONDS", "90")):
        monkeypatch.setenv(f"DDM_VTG_{name}", value)
    settings = Settings.from_env()
    assert (settings.max_queue, settings.keep_minutes, settings.limits.max_seconds) == (3, 0.5, 90)
    monkeypatch.setenv("DDM_VTG_MAX_QUEUE", "lots")
    with pytest.raises(SystemExit, match="DDM_VTG_MAX_QUEUE must be a number above zero"):
        main([])


def test_refused_cuts_evict_no_good_one(make_host, tmp_path):
    video = (visit := make_host().visit("a")).open(clock(tmp_path / "clock.mp4"))
    good = downloads.cut(visit.files_for(video), video, [(1, 2)], Limits())
    for _ in range(9):
        with pytest.raises(VideoError, match="not a stretch"):
            downloads.cut(visit.files_for(video), video, [(5, 2)], Limits())
    assert list(video.path.parent.glob("*/*")) == [good]


def test_no_more_decoders_run_than_the_limit(make_host, tmp_path, monkeypatch):
    host, start, started, most = make_host(max_indexing=2), child._start, [], []

    def counted():
        started.append(start())
        most.append(sum(process.poll() is None for process in started))
        return started[-1]

    def send(number):
        with contextlib.suppress(DDMError):
            video = host.visit(str(number)).open(path)
            video.convert()
            until(lambda: video.complete and not video.converting)

    monkeypatch.setattr(child, "_start", counted)
    path = clock(tmp_path / "clock.mp4").rename(tmp_path / "needs a preview.mov")
    with ThreadPoolExecutor(30) as pool:
        list(pool.map(send, range(30)))
    assert max(most) == 2 and len(started) >= 6


def test_a_file_that_cannot_be_deleted_yet_is_reported_and_deleted_later(make_host, tmp_path, caplog):
    host = make_host()
    visit = host.visit("a")
    visit.open(clock(tmp_path / "clock.mp4")).whole()
    with patch("os.unlink", side_effect=PermissionError("in use by another process")):
        visit.remove()
    assert files_under(host.settings.folder) and "not deleted yet" in caplog.text
    host.sweep()
    assert not files_under(host.settings.folder)
