"""Several videos in a visit, a library, and marks."""

import json
import shutil
import urllib.error
import urllib.request

import pytest
from gradio_client import Client
from playwright.sync_api import expect

from app.server.settings import Settings
from app.ui.links import address
from ddm_vtg import DDMError, VideoError, write_cut
from ddm_vtg.answers import Mark
from tests.app.rig import clock, files_under, length, until, upload


@pytest.fixture
def films(tmp_path):
    (folder := tmp_path / "films").mkdir()
    return [clock(folder / f"{n}.mp4", 4 + n, seed=n) for n in range(3)]


def read(holder):
    return until(lambda: all(video.complete for video in holder.videos.values()))


def test_videos_are_added_read_in_turn_limited_and_restored(make_host, films, tmp_path):
    (host := make_host(max_videos=3)).backbone.hold()
    visit = host.visit("a")
    first, *others = (visit.open(path, show=not n) for n, path in enumerate(films))
    assert first.indexing and all(video.waiting for video in others)
    assert visit.open(shutil.copy(films[1], tmp_path / "copy.mp4")) is others[0] is visit.video
    with pytest.raises(VideoError, match="at most 3 videos"):
        visit.open(clock(tmp_path / "more.mp4", seed=9))
    host.backbone.release()
    read(visit)
    visit.marks.change(first, added=Mark("rex", first.content, 1, 2, True))
    again = (restarted := make_host()).visit("a")
    assert read(again) and (again.video.upload.name, len(again.videos), restarted.backbone.encoded) == (
        "1.mp4",
        3,
        0,
    )
    assert len(again.marks.all()) == 1
    again.remove_one(again.videos[first.upload.file])
    assert (
        not first.path.exists()
        and not again.marks.own.marks
        and len(list(again.private.rglob("*.index"))) == 2
    )
    again.remove()
    assert not files_under(restarted.settings.folder)


def test_a_library_is_followed_kept_and_never_changed(make_host, make_site, films, tmp_path):
    folder = films[0].parent
    (folder / "0.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
    before = {path: path.read_bytes() for path in files_under(folder)}
    site = make_site(host := make_host(library=folder))
    read(library := host.library)
    client = site.client(tmp_path)
    ids = [each["video"] for each in client.predict(api_name="/library")]
    timeline = client.predict(
        videos=ids, query="a dog", format="otio", right=[[ids[1], 1, 2]], api_name="/gather"
    )
    assert films[1].as_uri() in (tmp_path / timeline).read_text()
    with pytest.raises(Exception, match="never changed"):
        client.predict(ids[0], None, api_name="/subtitles")
    client.predict(ids[0], api_name="/forget")
    host.visit("a").remove()
    assert {path: path.read_bytes() for path in files_under(folder)} == before

    visit = host.visit("b")
    films[0].unlink()
    clock(folder / "new.mp4", seed=9)
    library.look()
    assert read(library) and [x.upload.name for x in visit.videos.values()] == ["1.mp4", "2.mp4", "new.mp4"]
    assert visit.video.upload.name == "1.mp4"
    (again := make_host(library=folder)).library.changed()
    assert read(again.library) and again.backbone.encoded == 0


def status(url, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


def test_a_library_is_for_this_machine_unless_it_has_a_password(make_host, make_site, films, monkeypatch):
    folder = films[0].parent
    monkeypatch.delenv("DDM_VTG_PASSWORD", raising=False)
    for host in ("0.0.0.0", "", "example.test"):
        with monkeypatch.context() as patch, pytest.raises(DDMError, match="DDM_VTG_PASSWORD"):
            patch.setenv("GRADIO_SERVER_NAME", host)
            Settings.from_env(libraries=[str(folder)]).check_address(None)
    plain = make_site(make_host(library=folder))
    assert (status(plain.url), status(plain.url, Host="example.test")) == (200, 403)

    site = make_site(host := make_host(library=folder, password="sésame"))
    link = f"{site.url}/{address(host.links.to(films[0]))}"
    assert status(link) == status(f"{site.url}/pulse") == status(f"{site.url}/config") == 401
    with pytest.raises(Exception, match="login"):
        Client(site.url, auth=("me", "wrong"), verbose=False, analytics_enabled=False)
    client = Client(site.url, auth=("me", "sésame"), verbose=False, analytics_enabled=False)
    assert len(client.predict(api_name="/library")) == 3
    assert status(link, Cookie="; ".join(f"{name}={x}" for name, x in client.cookies.items())) == 200


def test_the_api_takes_marks_and_top_and_joins_videos_into_one_reel(quick, films, tmp_path):
    client = quick.client(tmp_path)
    ids = [upload(client, path) for path in films]
    answer = client.predict(ids[0], "rex", right=[[1, 2.5]], api_name="/find")
    assert answer["marked"] and (answer["moments"][0]["start"], answer["moments"][0]["end"]) == (1, 2.5)
    assert len({hit["video"] for hit in client.predict(ids, "a dog", top=2, api_name="/search")}) == 2
    marks = {"right": [[ids[0], 0, 4], [ids[1], 0, 5]]}
    assert length(client.predict(ids[:2], "rex", "mp4", **marks, api_name="/gather")) == pytest.approx(
        9, abs=0.1
    )
    with pytest.raises(Exception, match=r"\[id, start, end\]"):
        client.predict(ids, "rex", right=[[1, 2]], api_name="/search")


def test_the_page_asks_many_videos_opens_a_hit_gathers_and_obeys_marks(real, visit, sample_path, tmp_path):
    parts = {"city.mp4": (0, 7), "<b>dog.mp4": (3, 11), "bird.mp4": (11, 18)}
    you = visit(real.url)
    you.send(
        [
            write_cut(sample_path, [span], tmp_path / name.replace("<b>", "&lt;"))
            for name, span in parts.items()
        ]
    )
    expect(you["#shelf .video-row small"]).to_have_text(["0:07", "0:08", "0:07"])
    suggestion = you["#suggested .chip"].first.inner_text()
    you["#suggested .chip"].first.click()
    expect(you["#verdict .asked"]).to_contain_text(suggestion)

    you.ask("a white dog")
    expect(you["#videos h2"]).to_have_text("Found in 1 of 3 videos")
    expect(you["#status .file"]).to_contain_text("&lt;dog.mp4")
    you.player_reaches(3.5, 4.5)
    you["#shelf .video-row[title='city.mp4']"].click()
    expect(you["#verdict h2"]).to_have_text("Not in this video")
    you["#shelf .hit"].click()
    expect(you["#verdict h2"]).to_contain_text("Found at 0:04")

    you.ask("a city at night")
    expect(you["#shelf .hit"]).to_have_count(2)
    you.press("Add all 2 moments to the piece")
    you.tab("Piece")
    you.press("Remove from the piece")
    expect(you["#piece h2"]).to_contain_text("1 pick,")
    timeline = json.loads(you.download(lambda: you.press("OTIO"), tmp_path).read_bytes())
    assert len(timeline["tracks"]["children"][0]["children"]) == 1
    you.tab("Find")

    you.press("Not this")
    expect(you["#marks b"]).to_contain_text("Not this")
    you.press("Undo")
    expect(you["#marks b"]).to_have_count(0)
    expect(you["#shelf .hit"]).to_have_count(2)
    expect(you["#verdict h2"]).to_contain_text("Found at 0:00")  # The open video's answer comes later.
    you["#moments .chip"].get_by_text("Right").click()
    you.press("Start later")
    expect(you["#marks b"]).to_contain_text("Right: 0:00.5")
    you.page.reload()
    expect(you["#verdict"]).to_contain_text("You marked it as right")
    you.unfold("More")
    assert ",a city at night,0.5," in you.download(lambda: you.press("Save the marks"), tmp_path).read_text(
        "utf-8"
    )

    you.press("Remove bird.mp4")
    expect(you["#shelf .video-row"]).to_have_count(2)
    you["#remove"].click()
    expect(you["#shelf .video-row"]).to_have_count(0)


def test_the_page_offers_the_writing_and_then_searches_it_unasked(real, visit, tmp_path):
    from tests.ddm_vtg.senses.test_writing import SLIDES, slide
    from tests.helpers.videos import write_film

    you = visit(real.url)
    you.open(write_film(tmp_path / "talk.mp4", (slide(*x) for x in SLIDES[2:] for _ in range(6)), 2))
    you.ask("the part about autumn")
    you.press("Search the writing on screen")
    expect(you["#verdict h2"]).to_contain_text("Written at 0:03")
    you.ask("invoice 4472 is unpaid")
    expect(you["#verdict h2"]).to_contain_text("Written at 0:00")
    you.ask('the text "marketing strategy"')
    expect(you["#verdict h2"]).to_have_text("Not written anywhere")
