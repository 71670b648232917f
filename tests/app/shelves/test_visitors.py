"""In a library, no visitor's work costs another theirs."""

import threading
from pathlib import Path

import numpy as np
import pytest
from gradio_client.exceptions import AppError

from app.find.answers import photo_of
from app.piece.tab import SAVED
from ddm_vtg.answers.many import ranking
from ddm_vtg.index import IndexCache
from tests.app.rig import PATIENCE, clock, files_under, until, upload
from tests.app.shelves.guest import Guest, serving


def test_a_search_waits_for_the_whole_video_whoever_asks_meanwhile(make_host, make_site, folder, tmp_path):
    for seed, name in enumerate(("c.mp4", "d.mp4"), 2):
        clock(folder / name, 60, seed)
    (host := make_host(library=folder)).backbone.hold()
    site, videos = make_site(host), {x.upload.name: x for x in host.library.videos.values()}
    searches = []
    for name in ("c.mp4", "d.mp4"):
        file = videos[name].upload.file
        client = site.client(tmp_path)
        searches.append(client.submit([file], "Rex", right=[[file, 50, 55]], api_name="/search"))
        until(lambda name=name: videos[name].indexing or host.backbone.allow(1), 0.2)
    assert not videos["c.mp4"].stopping
    host.backbone.release()
    for search in searches:
        best = search.result(PATIENCE)[0]
        assert (best["found"], best["start"], best["end"]) == (True, 50, 55)


def test_more_videos_are_wanted_than_are_read_at_once_and_each_comes_whole(make_host, folder, monkeypatch):
    monkeypatch.setattr("app.shelves.shelf.MOST_AT_ONCE", 1)
    clock(folder / "c.mp4", 60, 2)
    (host := make_host(library=folder)).backbone.hold()
    *short, long = host.library.videos.values()
    whole = []
    waiting = threading.Thread(target=lambda: whole.append(host.library.read(long)))
    waiting.start()
    until(lambda: long.indexing)
    host.visit("b").show(short[1])
    assert long.stopping
    host.backbone.release()
    waiting.join(PATIENCE)
    assert (whole[0].duration, whole[0].partial, long.starts) == (60, False, 2)


def test_each_client_of_the_api_keeps_its_own_eight_cuts(make_host, make_site, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("app.ui.downloads.write_cut", lambda path, spans, out, limits: out.touch() or out)
    site = make_site(host := make_host(library=folder))
    mine, theirs = site.client(False), site.client(False)
    video = next(iter(host.library.videos))

    def cut(client):
        return client.predict(video, 1, 2, api_name="/cut")["path"]

    my_link, their_links = cut(mine), [cut(theirs) for _ in range(9)]
    assert [bool(host.links.file(link)) for link in (my_link, *their_links)] == [True, False, *[True] * 8]
    theirs.predict(video, api_name="/forget")
    assert host.links.file(my_link) and not any(map(host.links.file, their_links))


def test_what_a_page_makes_from_a_librarys_video_is_its_own(make_host, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("app.ui.downloads.write_cut", lambda path, spans, out, limits: out.touch() or out)
    page = serving(host := make_host(library=folder))
    you, other = Guest(page, "a"), Guest(page, "b")
    for guest in (you, other):
        guest.ask("Rex", "a.mp4")
    you.mark(1, 2)
    mine = [you.cut()]
    until(lambda: other.answer.marked)
    theirs = set()
    for n in range(9):
        other.ask(f"thing number {n}", "a.mp4")
        theirs.add(other.cut())
    assert len(theirs) == 9
    you.act("box", 1.0)
    mine.append(photo_of(you.visit, you.visit.state.question))
    make_host(library=folder)  # Another server starts.
    assert all(path.exists() for path in mine)
    host.forget("a")
    assert not any(path.exists() for path in mine)


def test_a_reel_that_holds_an_upload_is_never_the_librarys_and_goes_with_it(make_host, folder, tmp_path):
    you = Guest(serving(make_host(library=folder)), "a")
    own = you.upload(clock(tmp_path / "private.mp4", seed=5))
    for video in ("a.mp4", own):
        you.ask("Rex", video)
        you.mark(1, 2)
    you.act("add-found")
    you.act("save-piece", "otio")
    made = you.visit.work[SAVED].value
    assert "private.mp4" in made.read_text() and made.is_relative_to(you.visit.folder)
    you.visit.remove_one(own)
    assert not made.exists()


def test_making_a_track_deletes_none_of_a_librarys_indexes(make_host, folder, monkeypatch):
    serving(host := make_host(library=folder))
    first = next(iter(host.library.videos.values())).index
    indexes = files_under(Path(first.recording.cache))
    monkeypatch.setattr(
        IndexCache.__init__, "__defaults__", (None, 1000)
    )  # As if they were past the default.
    host.models.get().find(first, "the camera pans left")
    assert len(indexes) == 2 and set(indexes) < set(files_under(Path(first.recording.cache)))


@pytest.mark.parametrize("route", ["/find", "/cut_all", "/search"])
def test_the_api_refuses_marks_past_the_limit(quick, tmp_path, route):
    client = quick.client(tmp_path)
    video = upload(client, clock(tmp_path / "clock.mp4", 2, seed=40))
    spans = [[start, start + 0.001] for start in np.linspace(0, 1.9, 1001).tolist()]
    if route == "/search":
        video, spans = [video], [[video, *span] for span in spans]
    with pytest.raises(AppError, match="1,001 marks for one query, and the limit is 1,000"):
        client.predict(video, "Rex", right=spans[:1], wrong=spans[1:], api_name=route)


def test_a_search_ends_when_one_of_its_videos_is_forgotten(quick, tmp_path, monkeypatch):
    client, asked, find = quick.client(tmp_path), [], ranking.decide
    videos = [upload(client, clock(tmp_path / f"{seed}.mp4", 2, seed)) for seed in (41, 42)]

    def forgetting(*arguments):
        asked.append(quick.host.forget(f"api:{videos[1]}"))
        return find(*arguments)

    monkeypatch.setattr(ranking, "decide", forgetting)
    with pytest.raises(AppError, match="cancelled"):
        client.predict(videos, "Rex", api_name="/search")
    assert len(asked) == 1
