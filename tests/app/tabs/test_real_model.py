"""`python app.py` as people run it: the real encoder and the bundled checkpoints, in Chromium."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from ddm_vtg import write_cut
from ddm_vtg.index.cache import SUFFIX, IndexCache
from ddm_vtg.lab import SAMPLE, load_cases
from tests.app.rig import ROOT, length, subtitle, until, upload

EXAMPLES = {
    e["query"]: e["spans"] for e in json.loads(SAMPLE.with_name("samples.json").read_text())["examples"]
}
DOG, BIRD = "a white dog lies on the floor", "a cockatoo looks into the camera"
ABSENT = "a man plays the guitar"
GLOW = """canvas => {
    if (!canvas.width) return 0;
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((value, place) => place % 4 === 0 && value > 200).length;
}"""


@pytest.fixture(scope="module")
def site_url(real):
    return real.url


def middle(moment):
    return (moment["start"] + moment["end"]) / 2


def test_upload_ask_seek_and_take_the_clip_away(you, tmp_path):
    expect(you[".blind-spots"]).to_contain_text("one frame a second")
    you.send(SAMPLE)
    you.ask(DOG)  # Without waiting for the index.
    expect(you["#verdict h2"]).to_contain_text("Found at")
    you.player_reaches(*EXAMPLES[DOG][0])
    expect(you["#moments img"].first).to_be_visible()
    expect(you["#verdict .doubts li"]).to_have_count(2)
    assert {"moment", "band", "Match"} <= {trace.get("name") for trace in you.chart("#timeline")["data"]}
    you.page.set_viewport_size({"width": 1280, "height": 800})
    you.page.evaluate("scrollTo(0, 0)")
    for part in ("#verdict .verdict", "#player video", "#moments .card", "#timeline"):
        expect(you[part].first).to_be_in_viewport(ratio=0.99)

    you.press("Show where")
    until(lambda: you["#player canvas"].evaluate(GLOW) > 0)
    you.press("Show where")
    until(lambda: you["#player canvas"].evaluate("canvas => canvas.width") == 0)

    x = you.click_timeline(20 / 23)
    you.player_reaches(19.8, 20.2)
    until(lambda: abs(you["#timeline .playhead"].bounding_box()["x"] - x) < 4)
    you["#player video"].evaluate("video => { video.muted = true; return video.play(); }")
    until(lambda: you["#timeline .playhead"].bounding_box()["x"] > x + 15)
    you["#player video"].evaluate("video => video.pause()")
    you["#moments .moment"].first.click()
    you.player_reaches(*EXAMPLES[DOG][0])

    clip = you.download(lambda: you.press("Download this clip"), tmp_path)
    you.unfold("More")
    assert {"Fuzzy edges", "Unfamiliar"} <= {trace.get("name") for trace in you.chart("#close-up")["data"]}
    [answer] = json.loads(you.download(lambda: you.press("JSON"), tmp_path).read_text())["answers"]
    best = answer["moments"][0]
    assert length(clip) == pytest.approx(best["end"] - best["start"], abs=0.15)


def test_examples_settings_chapters_and_highlights(you, tmp_path):
    you.press(BIRD)
    you.player_reaches(*EXAMPLES[BIRD][0])

    def band_widths():
        return [t["x"][1] - t["x"][0] for t in you.chart("#timeline")["data"] if t.get("name") == "band"][:2]

    usual = sum(band_widths())
    you.unfold("More")
    you.slide("Band level", 99)
    expect(you["#timeline"]).to_contain_text("99% range")
    assert sum(band_widths()) > usual

    you.press(ABSENT)
    expect(you["#verdict h2"]).to_have_text("Not in this video")
    expect(you["#moments .guess img"].first).to_have_css("filter", "grayscale(1)")

    you.tab("Chapters")
    you.press("Chapter the sample")
    expect(you["#chapters .moment"]).to_have_count(len(EXAMPLES))
    you["#chapters .moment"].filter(has_text=DOG).click()
    you.player_reaches(*EXAMPLES[DOG][0], selector="#chapter-player")
    with you.download(lambda: you.press("CSV"), tmp_path).open(encoding="utf-8-sig") as table:
        assert {row["query"] for row in csv.DictReader(table)} == set(EXAMPLES)

    you.tab("Highlights")
    you.slide("Length", 8)
    you.press("Make the reel")
    assert length(you.download(you["#reel a"].click, tmp_path)) == pytest.approx(8, abs=0.15)
    you["#reel-query input"].fill(BIRD)
    you.slide("Length", 3)
    you.press("Make the reel")
    expect(you["#reel a"]).to_contain_text("highlights")
    assert length(you.download(you["#reel a"].click, tmp_path)) == pytest.approx(3, abs=0.15)
    you.player_reaches(0, 0, "#reel")
    starts = [int(text[2:4]) for text in you["#reel .stretches button"].all_inner_texts()]
    assert starts and all(11 <= start < 18 for start in starts)


def test_the_four_cases_a_filter_a_sweep_and_the_report(you, visit, tmp_path):
    you.tab("Lab")
    cases = load_cases()
    assert len(cases) == 4
    for case in cases:
        you.press(case.title)
        expect(you["#finding"]).to_contain_text(case.claim)
        expect(you["#finding"]).to_contain_text(f"This is a stand-in: {case.stand_in_is}")
        for side, setup in zip("ab", case.stand_in, strict=True):
            expect(you[f"#run-{side} .asked"]).to_contain_text(setup.query)
            expect(you[f"#run-{side} h3"]).to_contain_text(setup.effect)
        a, b = (you.chart(f"#run-{side}")["layout"]["xaxis"]["range"] for side in "ab")
        assert a == b
    expect(you["#finding"]).to_contain_text("not the paper's, rises")

    you.write("Query B", DOG)
    you.choose("Filter B", "Simulated noise")
    you.slide("Strength", 1)
    expect(you["#setup-b"]).to_contain_text("Preview of the simulated noise at 100%")
    expect(you["#setup-b .filmstrip img"]).to_have_count(4)
    you.press("Compare A and B")
    expect(you["#finding"]).to_contain_text(re.compile("With the other filter.*[Rr]elevance falls"))

    you.unfold("Words: which")
    you.press("Weigh the words")
    expect(you["#words tr"]).to_have_count(1 + len(DOG.split()))
    weights = dict(row.split()[:2] for row in you["#words tr"].all_inner_texts()[1:])
    assert float(weights["dog"]) > float(weights["the"])

    you.unfold("Sweep: what")
    you.press("Run the sweep")
    expect(you["#sweep-status"]).to_contain_text("under noise")
    until(lambda: len(you.chart("#sweep")["data"][0]["y"]) == 5)
    for presence in you.chart("#sweep")["data"][:2]:  # Noise in the video, then in the words.
        assert presence["y"][-1] < presence["y"][0]

    you.unfold("Inside: attention")
    you.press("Look inside")
    maps = you.chart("#attention")
    assert [len(block["z"]) for block in maps["data"]] == [len(DOG.split())] * 4
    assert len(you.chart("#density")["data"]) == 4

    report = you.download(lambda: you.press("Download the report"), tmp_path)
    expect(visit(report.as_uri(), ready=".finding")[".js-plotly-plot .cartesianlayer"]).to_have_count(5)

    you.press("A against the paper's baseline")
    expect(you["#finding"]).to_contain_text("With the other model")
    you.write("Swap this word", "dog")
    you.write("For this one", "cat")
    you.press("Compare with the swap")
    expect(you["#run-b .asked"]).to_contain_text("a white cat lies on the floor")


def test_every_time_a_piece_speech_a_picture_a_closer_look_and_a_restart(real, visit, tmp_path):
    you = visit(real.url)
    you.open(write_cut(SAMPLE, [(7, 11), (0, 4.5), (7, 11)], tmp_path / "twice.mp4"))
    you.ask(DOG)
    expect(you["#verdict h2"]).to_have_text("Found twice")
    you.press("Add all 2 to the piece")
    you.tab("Piece")
    assert length(you.download(lambda: you.press("Quick draft"), tmp_path)) == pytest.approx(8, abs=0.15)
    assert DOG in you.download(lambda: you.press("EDL"), tmp_path).read_text()
    you.tab("Find")

    you.press("Look closer")
    expect(you["#verdict"]).to_contain_text("A closer look")
    you.ask(f"the second time {DOG}")
    expect(you["#verdict"]).to_contain_text(f"the second of: {DOG}")
    you.player_reaches(8.4, 12.5)

    you.click_timeline(0.5)
    you.player_reaches(6, 6.5)
    you.press("Find a thing in this frame")
    you.press("Use the whole frame")
    expect(you["#verdict h2"]).to_contain_text("Found at 0:04")
    until(lambda: you["#verdict img.like"].evaluate("image => image.naturalWidth"))

    you.add_subtitles(subtitle(tmp_path / "lines.srt", (5, 7, "What a view.")))
    expect(you["#transcript"]).to_contain_text("What a view.")
    you.ask('he says "what a view"')
    expect(you["#verdict h2"]).to_contain_text("Said at 0:05")

    real.kill()
    real.start()
    you.page.reload()
    expect(you["#verdict h2"]).to_contain_text("Said at 0:05")
    expect(you.page.get_by_role("tab", name="Piece (2)")).to_be_visible()


def test_the_documented_client_example_runs(real, tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "page.md").read_text("utf-8"), re.S)
    assert example.count("http://127.0.0.1:7860") == 1
    script = (
        example.replace("http://127.0.0.1:7860", real.url) + "import json; print(json.dumps([best, clip]))"
    )
    environment = os.environ | {"GRADIO_TEMP_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment, text=True)
    best, clip = json.loads(printed.splitlines()[-1])
    assert 7 < middle(best) < 11
    assert length(clip) == pytest.approx(best["end"] - best["start"], abs=0.15)


def test_killed_while_indexing_it_restarts_and_answers_rightly(real, tmp_path):
    video = write_cut(SAMPLE, [(11, 23), (18, 23), (0, 11)], tmp_path / "long.mp4")
    twin = shutil.copyfile(video, tmp_path / "twin.mp4")
    with twin.open("ab") as file:
        file.write(b"\0\0\0\x08free")  # The same pictures, under another key in the cache.
    cache = IndexCache(real.folder / "ddm-vtg" / "indexes")
    before = set(cache.folder.glob(f"*{SUFFIX}"))

    client = real.client(tmp_path)
    client.submit({"path": str(video), "meta": {"_type": "gradio.FileData"}}, api_name="/upload")
    [entry] = until(lambda: set(cache.folder.glob(f"*{SUFFIX}")) - before, step=0.005)
    real.kill()
    client.close()
    real.start()
    assert cache.load(entry.stem).index.partial

    client = real.client(tmp_path)
    resumed, unbroken = (client.predict(upload(client, f), DOG, api_name="/find") for f in (video, twin))
    assert resumed["found"] and 24 < middle(resumed["moments"][0]) < 28
    assert resumed == unbroken
