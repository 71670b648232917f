"""A library that can be lived with: several folders, many videos, and files that change."""

import re
import shutil
import threading

from app.find.ranking import RANKING
from app.server.videos import Video
from app.shelves import pace
from tests.app.rig import PATIENCE, clock, subtitle, until
from tests.app.shelves.guest import Guest, all_read, serving

MORNING = 'she says "good morning"'


def names(you):
    """Of the rows that are drawn."""
    return re.findall(r'class="video-row[^"]*" title="(.*?)"', you.drawn(you.page.videos))


def test_several_folders_have_one_row_a_video_and_a_search_can_keep_to_a_subfolder(
    make_host, folder, tmp_path
):
    (other := tmp_path / "elsewhere" / "library").joinpath("2019").mkdir(parents=True)
    clock(other / "2019" / "c.mp4", seed=2)
    subtitle(folder / "b.srt", *[(start, start + 1, "Good morning.") for start in (1, 3, 6)])
    subtitle(other / "2019" / "c.srt", (2, 3, "Good morning."))
    (folder / "notes.mp4").write_text("These are my notes.")
    you = Guest(serving(make_host(libraries=(folder, other, other / "2019", folder))), "a")
    you.do("question", you.find.ask, MORNING)
    *found, last = names(you)
    assert set(found) == {"library/b.mp4", "library (2)/2019/c.mp4"} and last == "library/a.mp4"
    page = you.drawn(you.page.videos)
    assert "Found in 2 of 3 videos" in page and "3 times" in page and "Once" in page
    assert "library/notes.mp4: the file is text, not a video." in page

    you.act("subfolder", "library (2)/2019")
    assert names(you) == [you.visit.video.upload.name] == ["library (2)/2019/c.mp4"]
    assert list(you.visit.work[RANKING].value) == [you.visit.video]
    assert "no longer holds" in you.act("subfolder", "../elsewhere")
    you.act("subfolder", "")
    assert len(names(you)) == 3


def test_only_the_rows_near_those_in_view_are_drawn_and_the_reading_can_be_paused(make_host, folder):
    film = (folder / "a.mp4").read_bytes()
    for number in range(300):
        (folder / f"clip{number:03}.mp4").write_bytes(film + bytes(number + 1))
    (host := make_host(library=folder)).library.paused = True
    you = Guest(serving(host, wait=False), "a")
    assert names(you)[:3] == ["a.mp4", "b.mp4", "clip000.mp4"] and len(you.drawn(you.page.videos)) < 12_000
    you.act("scroll", 202)
    assert "clip200.mp4" in names(you) and len(names(you)) < 30
    assert "Paused. 0 of 302 can be searched." in you.drawn(you.page.videos) and not host.backbone.encoded

    you.act("pause", False)
    until(lambda: host.backbone.encoded)
    you.act("pause", True)
    until(lambda: not host.library.busy)
    assert not all(video.starts for video in host.library.videos.values())
    last = list(host.library.videos.values())[-1]
    assert host.library.read(last).duration == 8  # The API's requests are still served.


def test_the_time_left_is_by_the_recent_pace(make_host, folder, monkeypatch):
    videos, measured = list(make_host(library=folder).library.videos.values()), pace.Pace()
    for video in videos:
        video.size = 1000
    with monkeypatch.context() as patch:
        for now, share, expected in ((0, 0, None), (1, 0.1, None), (10, 0.25, 30)):
            patch.setattr(pace, "monotonic", lambda now=now: now)
            patch.setattr(Video, "share_read", share)
            measured.note(videos)
            assert measured.seconds_left == expected


def test_the_open_video_stays_open_when_it_is_renamed_and_follows_its_subtitles(make_host, folder):
    you = Guest(serving(host := make_host(library=folder)), "a")
    you.ask(MORNING, "b.mp4")
    you.do("speech", you.find.details.speech.show)
    assert not you.answer.found and "No speech was found" in you.drawn(you.find)
    subtitle(folder / "b.srt", (1, 2, "Good morning."))
    host.library.look()
    you.settle()
    assert you.answer.found and 'class="lines"' in you.drawn(you.find)
    assert "Found in 1 of 2 videos" in you.drawn(you.page.videos)

    you.act("box", 1.0)
    you.visit.show(next(video for video in you.visit.videos.values() if video.upload.name == "b.mp4"))
    (folder / "moved").mkdir()
    shutil.move(folder / "b.mp4", folder / "moved" / "z.mp4")
    host.library.look()
    all_read(host.library)
    you.settle()
    assert (you.visit.video.upload.name, you.answer.query) == ("moved/z.mp4", "like the frame at 0:01")


def test_every_video_is_read_roughly_before_any_in_full_and_then_the_open_one_first(
    make_host, folder, monkeypatch
):
    clock(folder / "c.mp4", 24, seed=2)
    (host := make_host(library=folder)).library.paused = True
    order, read_in_full, may_go_on = [], host.models.index_chunks, threading.Event()

    def in_full(path, *arguments):
        order.append((path.name, [video.widest is not None for video in host.library.videos.values()]))
        assert may_go_on.wait(PATIENCE)
        return read_in_full(path, *arguments)

    monkeypatch.setattr(host.models, "index_chunks", in_full)
    you = Guest(serving(host, wait=False), "a")
    you.ask("a red square", "c.mp4")
    host.library.pause(False)
    until(lambda: order and you.answer and you.visit.work[RANKING].value)
    assert order == [("c.mp4", [True] * 3)] and (you.answer.skimmed, you.answer.duration) == (True, 24)
    assert ">Rough<" in you.drawn(you.find) and "rough</small>" in you.drawn(you.page.videos)
    may_go_on.set()
    all_read(host.library)
    you.settle()
    assert not you.answer.partial and "rough</small>" not in you.drawn(you.page.videos)
