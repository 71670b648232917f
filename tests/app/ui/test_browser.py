"""The page in Chromium, where what the model thinks does not matter."""

import csv
import json
import shutil
import subprocess
from collections import namedtuple

import pytest
from playwright.sync_api import expect

from ddm_vtg.files import assets_dir
from tests.app.rig import clock, files_under, until
from tests.helpers.answers import HOSTILE

H264 = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p"
KINDS = {
    "hevc_turned.mov": "-vf transpose=cclock -c:v libx265 -preset ultrafast -x265-params log-level=none",
    "h264_turned.mp4": f"-vf transpose=cclock {H264}",
    "starts_late.ts": "-c copy -output_ts_offset 600",
    "no_length.webm": "-c:v libvpx -deadline realtime -live 1",
    "squeezed.mp4": f"-vf scale=iw/2:ih,setsar=2 {H264}",
    '-it\'s 100% "café" 動画 movie.gif': "",
}


@pytest.fixture(scope="module")
def site_url(_quick):
    return _quick.url


def ffmpeg(source, options, out, before=""):
    subprocess.run(
        ["ffmpeg", "-v", "error", *before.split(), "-i", source, *options.split(), out], check=True
    )
    return out


def turn_back(stored, out):
    manual = subprocess.run(["ffmpeg", "-h", "long"], capture_output=True, text=True).stdout
    if "-display_rotation" in manual:
        return ffmpeg(stored, "-c copy", out, before="-display_rotation 270")
    return ffmpeg(stored, "-c copy -metadata:s:v rotate=270", out)


def assert_upright_and_on_the_clock(you):
    you.ask("a red square")
    you.chart("#timeline")
    you.player_reaches(0, 8)
    you.click_timeline(5.5 / 8)
    you.player_reaches(5.3, 5.7)
    until(lambda: abs(you.picture()["bottom_right"][0] - 5 * 30) < 14)
    shown = you.picture()
    assert shown["aspect"] == pytest.approx(160 / 96, abs=0.04)
    assert min(shown["top_left"]) > 220 and max(shown["bottom_left"]) < 35


@pytest.mark.ffmpeg
def test_each_kind_of_file_plays_upright_and_on_the_timelines_clock(quick, you, tmp_path):
    source = clock(tmp_path / "source.mp4")
    for name, options in KINDS.items():
        if "turned" in name:
            path = turn_back(ffmpeg(source, options, tmp_path / f"stored_{name}"), tmp_path / name)
        else:
            path = ffmpeg(source, options, tmp_path / name)
        you.open(path)
        expect(you["#verdict .steps"]).to_be_visible()  # Nothing of the last video's answer is left.
        expect(you["#moments .moment"]).to_have_count(0)
        expect(you["#timeline"]).to_be_hidden()
        assert_upright_and_on_the_clock(you)
        you.start_again()


def test_each_mistake_gets_one_sentence_and_the_page_goes_on(quick, you, tmp_path, monkeypatch):
    you.enter("  ")
    expect(you["#notice"]).to_contain_text("The query is empty")
    you.enter("dog " * 60)
    expect(you["#notice"]).to_contain_text("the limit is 200")
    you.enter("a dog")
    expect(you["#notice"]).to_contain_text("There is no video yet")

    (tmp_path / "notes.mp4").write_text("These are my notes.")
    refused = {
        tmp_path / "notes.mp4": "not a video",
        clock(tmp_path / "long.mp4", 201): "longer than the limit",
        clock(tmp_path / "large.mp4", 1, size=(800, 600)): "800 x 600",
    }
    for path, cause in refused.items():
        you.send(path)
        expect(you["#video-notes [role=alert]"]).to_contain_text(cause)

    you.open(good := clock(tmp_path / "my good one.mp4"))
    expect(you["#verdict .asked"]).to_contain_text("a dog")  # The query was kept for the video.

    you.send(tmp_path / "notes.mp4")
    expect(you["#video-notes [role=alert]"]).to_contain_text("not a video")
    expect(you["#status"]).to_contain_text("my good one.mp4")
    expect(you["#verdict .asked"]).to_contain_text("a dog")

    cut = tmp_path / "broken off.mp4"
    cut.write_bytes(good.read_bytes()[: good.stat().st_size * 8 // 10])
    you.open(cut)
    you.ask("a cat")
    expect(you["#video-notes"]).to_contain_text("The file is cut short")

    (heavy := tmp_path / "<u>heavy.mp4").write_bytes(bytes(3_100_000))
    you.send(heavy)
    expect(you["#too-large"]).to_have_text("The file is 3.1 MB and the limit is 3 MB.")
    expect(you["#too-large"]).to_be_visible()
    with monkeypatch.context() as patch:
        patch.setattr("app.server.gate.shutil.disk_usage", lambda _: namedtuple("Usage", "free")(1000))
        you.send(good)
        expect(you[".toast-body"]).to_contain_text("disk is full")
    you["#upload button:has(.icon-wrap)"].click(trial=True)  # Nothing covers it.
    assert you[".toast-body u"].count() == 0
    expect(you["#too-large"]).to_be_hidden()
    you.open(good)


def test_a_model_that_cannot_be_downloaded_gets_one_sentence(make_site, visit, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    folder = shutil.copytree(assets_dir() / "default", tmp_path / "checkpoint")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"backbone": "nobody/nothing"}))
    you = visit(make_site(checkpoint=str(folder)).url)
    expect(you["#video-notes [role=alert]"]).to_contain_text("nobody/nothing could not be downloaded")
    you.press("skyscrapers at night")
    expect(you["#notice [role=alert]"]).to_contain_text("nobody/nothing could not be downloaded")
    assert not [record for record in caplog.records if record.exc_info]


def test_a_long_video_shows_time_left_answers_in_part_and_can_be_cancelled(quick, you, tmp_path, monkeypatch):
    monkeypatch.setattr("app.server.videos.WORTH_WAITING", -1)
    backbone = quick.host.backbone
    backbone.hold()
    began = backbone.encoded
    you.send(clock(tmp_path / "long.mp4", 80, seed=1))
    backbone.allow(2)
    expect(you["#status"]).to_contain_text("read 0:32 of 1:20, about")
    expect(you["#status progress"]).to_have_attribute("value", "32.0")
    you.ask("a red square")
    expect(you["#verdict .badge"]).to_have_text("First 0:32 only")
    expect(you["#timeline"]).to_contain_text("not read yet")

    you.press("Cancel")
    expect(you.page.get_by_role("button", name="Cancel")).to_be_hidden()
    expect(you["#status"]).to_contain_text("stopping…")
    backbone.release()
    expect(you["#status"]).to_contain_text("stopped at 0:48 of 1:20")
    expect(you["#verdict .badge"]).to_have_text("First 0:48 only")

    you.press("Continue")
    expect(you["#status"]).to_contain_text("1:20 long, ready to search")
    expect(you["#verdict .badge"]).to_have_count(0)
    assert backbone.encoded - began <= 80


def test_two_visitors_see_only_their_own(quick, you, visit, tmp_path):
    first, second = you, visit(quick.url)
    first.open(clock(tmp_path / "first secret.mp4", 8, seed=2))
    first.ask("a private matter")
    second.enter("a dog")
    expect(second["#notice"]).to_contain_text("There is no video yet")
    second.open(clock(tmp_path / "second.mp4", 5, seed=3))
    first.ask("another private matter")
    assert first.chart("#timeline")["layout"]["xaxis"]["range"] == [0, 8]
    expect(second["#verdict .asked"]).to_have_text("“a dog”")
    expect(second["#status"]).to_contain_text("0:05 long")
    for seen in (second.page.content(), second.page.request.get(f"{quick.url}/config").text()):
        assert "private matter" not in seen and "first secret" not in seen

    address = f"{quick.url}/{first['#player video'].get_attribute('src')}"
    assert first.page.request.get(address).ok
    first.press("Remove")
    expect(first["#player video"]).to_have_count(0)
    assert not first.page.request.get(address).ok
    assert "first secret.mp4" not in [path.name for path in files_under(quick.host.settings.folder)]


def test_hostile_text_stays_text_everywhere(quick, you, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("ddm_vtg.answers.options.STRICTNESS_LOGITS", 50)  # Loosest then finds anything.

    def assert_harmless(visitor):
        assert visitor.page.evaluate("window.hacked") is None
        assert visitor["img[src=x], [onerror]"].count() == 0

    you.open(clock(tmp_path / "=1 <img src=x onerror=window.hacked=1> --> &lt; report.mp4", seed=4))
    you.unfold("More")
    you.slide("Strictness", -1)
    you.ask(HOSTILE)
    you.press("Add to the piece")
    you.tab("Piece")
    expect(you["#picks"]).to_contain_text(HOSTILE)
    you.tab("Chapters")
    you["#queries textarea"].fill(f"{HOSTILE}\n<b>dog</b> <br> &lt; %{{x}}")
    you.press("Find them all")
    expect(you["#chapters"]).to_contain_text(HOSTILE)
    expect(you["#chapter-timeline"]).to_contain_text("<b>dog</b> <br> &lt; %{x}")
    with you.download(lambda: you.press("CSV"), tmp_path).open(encoding="utf-8-sig") as table:
        assert next(csv.DictReader(table))["query"] == "'" + HOSTILE
    chapters = you.download(lambda: you.press("WebVTT"), tmp_path).read_text()
    cues = you.page.evaluate(
        """text => new Promise(done => {
            const track = document.createElement("track");
            document.createElement("video").append(track);
            track.onload = () => done([...track.track.cues].map(cue => cue.getCueAsHTML().textContent));
            track.src = URL.createObjectURL(new Blob([text]));
            track.track.mode = "hidden";
        })""",
        chapters,
    )
    assert HOSTILE in [cue.removesuffix(" (unsure)") for cue in cues]

    you.tab("Lab")
    you.choose("Video A", "Your video")
    you.write("Query A", HOSTILE)
    you.press("A against the paper's baseline")
    expect(you["#run-b .asked"]).to_contain_text(HOSTILE)
    for part, button in (("Words: which", "Weigh the words"), ("Inside: attention", "Look inside")):
        you.unfold(part)
        you.press(button)
    expect(you["#words"]).to_contain_text("b>dog</b")  # A word is listed without the punctuation round it.
    expect(you["#attention"]).to_contain_text("<b>dog</b>")
    assert_harmless(you)

    report = you.download(lambda: you.press("Download the report"), tmp_path)
    reader = visit(report.as_uri(), ready=".finding")
    expect(reader[".asked"].first).to_contain_text(HOSTILE)
    expect(reader[".js-plotly-plot .cartesianlayer"]).to_have_count(4)
    assert_harmless(reader)


def test_every_tab_fits_a_phone(quick, you):
    you.page.set_viewport_size({"width": 390, "height": 800})
    you.press("a white dog")
    for tab, button, video in (
        ("Find", "Add to the piece", "#player"),
        ("Piece", None, "#piece-player"),
        ("Chapters", "Chapter the sample", "#chapter-player"),
        ("Highlights", "Make the reel", "#reel"),
        ("Lab", "Compare A and B", "#run-b"),
    ):
        you.tab(tab)
        if button:
            you.press(button)
        expect(you[f"{video} video"]).to_be_visible()
        if tab == "Chapters":
            expect(you["#chapters .moment"].first).to_be_in_viewport()
        until(lambda: you.page.evaluate("document.documentElement.scrollWidth") <= 390)
        box = you[f"{video} video"].bounding_box()
        assert box["width"] > 340 and box["x"] + box["width"] <= 390
        assert you["header h1"].bounding_box()["height"] < 50
        heights = you[".chip:visible, .moment:visible"].evaluate_all("all => all.map(x => x.offsetHeight)")
        assert min(heights, default=44) >= 44, tab
    you.unfold("Words: which")
    you.write("Swap this word", "unicorn")
    you.press("Compare with the swap")
    expect(you["#swap-notice [role=alert]"]).to_be_in_viewport()


def test_the_visit_outlasts_a_reload_a_theme_and_a_lost_network_and_a_copied_tab_is_apart(
    quick, you, tmp_path
):
    you.open(clock(tmp_path / "mine.mp4", seed=5))
    you.unfold("More")
    you.ask("a red square")
    level = you.page.get_by_label("number input for Band level")
    level.clear()
    level.press_sequentially("75", delay=400)
    expect(you["#timeline"]).to_contain_text("75% range")
    expect(you[".toast-body"]).to_have_count(0)

    for come_back in (you.page.reload, lambda: you.page.goto(f"{quick.url}/?__theme=dark")):
        come_back()
        expect(you["#status"]).to_contain_text("mine.mp4")
        expect(you["#timeline"]).to_contain_text("75% range")
        expect(you["#query input"]).to_have_value("a red square")

    quick.host.backbone.hold()
    you.send(clock(tmp_path / "later.mp4", seed=6))
    expect(you["#status"]).to_contain_text("later.mp4")
    you.enter("a white corner")
    expect(you["#notice"]).to_contain_text("will come")
    you.tab("Lab")  # So the timeline arrives in a hidden tab.
    you.page.context.set_offline(True)
    quick.host.backbone.release()
    you.page.wait_for_timeout(3000)
    you.page.context.set_offline(False)
    expect(you["#status"]).to_contain_text("ready to search")
    you.choose("Filter A", "Simulated blur")
    expect(you["#setup-a .filmstrip"]).to_be_visible()
    (strength := you.page.get_by_label("number input for Strength").first).clear()
    expect(you["#setup-a .filmstrip"]).to_be_hidden()
    expect(strength).to_have_value("")  # What is being typed is left alone.
    you.tab("Find")
    expect(you["#verdict .asked"]).to_contain_text("a white corner")
    room = you["#tabs"].bounding_box()["width"]
    until(lambda: 700 < room - 60 < you["#timeline .nsewdrag"].first.bounding_box()["width"])
    expect(you[".toast-body"]).to_have_count(0)

    with you.page.expect_popup() as opened:  # It inherits the tab's storage, as a duplicate does.
        you.page.evaluate("window.open(location.href)")
    expect(opened.value.locator("#drawn i")).to_be_attached()
    expect(opened.value.locator("#status")).to_contain_text("Only you see your video")
    opened.value.close()


def test_the_visit_outlasts_a_reload_of_the_page_round_its_iframe(quick, visit, file_server, tmp_path):
    (tmp_path / "www" / "space.html").write_text(f'<iframe src="{quick.url}" width=1200 height=800></iframe>')
    outer = visit(
        f"{file_server.url}/space.html".replace("127.0.0.1", "localhost"), ready="iframe", also=quick.url
    )
    inner = outer.page.frame_locator("iframe")
    inner.get_by_role("button", name="skyscrapers at night").click()
    expect(inner.locator("#verdict .asked")).to_be_visible()
    outer.page.reload()
    expect(inner.locator("#verdict .asked")).to_contain_text("skyscrapers")


def test_the_last_of_quick_requests_is_answered_and_its_choice_starts_afresh(quick, you, tmp_path):
    you.press("a white dog")
    you.page.wait_for_timeout(150)
    you.press("skyscrapers at night")
    you.enter("typed meanwhile")
    expect(you["#verdict .asked"]).to_contain_text("typed meanwhile")
    expect(you["#query input"]).to_have_value("typed meanwhile")

    you["#moments .moment"].nth(1).click()
    expect(you["#moments .moment"].nth(1)).to_have_attribute("aria-current", "true")
    you.download(lambda: you.press("Download this clip"), tmp_path)
    you.ask("something else")
    expect(you["#moments .moment"].first).to_have_attribute("aria-current", "true")
    expect(you["#clip a"]).to_have_count(0)
