"""The visit's state and the page that is drawn from it, without a browser."""

import json
import shutil
from dataclasses import replace
from unittest.mock import patch

import psutil
import pytest

from app.lab.tools import FINDING, REPORT
from app.server.state import State
from app.tabs.asking import Asking
from app.tabs.chapters import ANSWERS
from app.tabs.highlights import REEL
from app.ui.wiring import perform
from ddm_vtg import VideoIndex
from ddm_vtg.lab import OWN
from tests.app.rig import files_under, until
from tests.app.server.player import QUERIES
from tests.helpers import STORED
from tests.helpers.answers import make_answer


@pytest.mark.parametrize("then", ["ask", "replace", "remove"])
def test_a_cut_that_is_overtaken_is_cancelled_silently_and_its_decoder_too(
    you, no_pictures, monkeypatch, then
):
    you.send("middle.mp4")
    you.send("short.mp4")
    you.ask(QUERIES[0])
    you.settle()
    other = next(video for video in you.visit.videos.values() if video is not you.visit.video)
    before = set(psutil.Process().children())
    with monkeypatch.context() as patch:
        patch.setattr("ddm_vtg.video.child.COMMAND", [shutil.which("sleep"), "600"])
        you.act("clip", *you.answer.moments[0].span)
        [decoder] = until(lambda: set(psutil.Process().children()) - before)
    {
        "ask": lambda: you.ask(QUERIES[1]),
        "replace": lambda: you.visit.show(other),
        "remove": you.visit.remove,
    }[then]()
    assert not decoder.is_running()
    you.settle()
    assert "Download" not in you.drawn(you.page.find)[you.page.find.moments.status]
    assert bool(files_under(you.host.settings.folder)) == (then != "remove")


def test_the_request_that_was_made_last_wins_whichever_arrives_last(you):
    for stamp, query in ((2, QUERIES[1]), (1, QUERIES[0])):
        perform(you.visit, "question", stamp, lambda query=query: you.page.find.ask(you.visit, query))
    assert you.visit.state.question.query == QUERIES[1]


def test_a_second_reel_takes_the_place_of_the_first_and_is_named(you, instant):
    you.send("middle.mp4")
    for query in QUERIES[:2]:
        you.do("reel", you.page.highlights.make, query, 3)
    you.settle()
    assert f"Highlights of “{QUERIES[1]}”" in you.drawn(you.page.highlights)[you.page.highlights.reel]


def test_chapters_and_their_file_follow_continue_and_the_time_left_is_of_the_new_work(you, instant):
    tab, backbone = you.page.chapters, you.host.backbone
    backbone.hold()
    you.send("long.mp4")
    you.visit.pause()
    backbone.allow(1)
    you.do("chapters", tab.ask, QUERIES[0])
    you.settle()
    you.do("save", tab.saving.save, "csv")
    you.settle()
    assert ",true,long.mp4," in you.visit.work[tab.saving.slot].value.read_text().splitlines()[1]
    stopped = you.visit.video.index
    you.visit.resume()
    until(lambda: you.visit.video.index is not stopped)
    assert you.visit.video.seconds_left is None  # What came from the cache says nothing of the pace.
    backbone.release()
    you.settle()
    assert you.visit.work[ANSWERS].value[0].duration == 70
    assert ",false,long.mp4," in you.visit.work[tab.saving.slot].value.read_text().splitlines()[1]


def test_the_lab_starts_on_the_visitors_video_names_each_run_and_keeps_its_report_current(you):
    lab, tools = you.page.lab, you.page.lab.tools
    you.send("short.mp4")
    you.ask(QUERIES[0])
    a, b = lab.setups(you.visit)
    assert (a.video, a.query, b.video) == (OWN, QUERIES[0], OWN)
    values = [*vars(a).values(), *vars(replace(b, filter="blur")).values()]
    you.do("lab", lab.compare, *values)
    you.settle()
    you.do("report", tools.ask_for_report)
    for run in (0, 1):
        you.do("sweep", tools.use, run, "sweep")
    you.do("lab", lab.compare, OWN, " ", *values[2:])
    you.settle()
    drawn = you.drawn(lab)
    assert "The query is empty" in drawn[lab.notice] and you.visit.work[FINDING].value
    assert "Run B under noise" in drawn[tools.places["sweep"][0]]
    assert "Run B under noise" in you.visit.work[REPORT].value.read_text("utf-8")

    you.send("middle.mp4")
    you.settle()
    assert you.drawn(lab)[lab.controls[1].preview] not in ("", drawn[lab.controls[1].preview])
    assert you.drawn(lab)[lab.finding] == ""


def test_a_restart_comes_back_to_the_video_and_answer_without_encoding_again(you, instant):
    you.send("middle.mp4")
    you.ask(QUERIES[0])
    before = you.settle()
    you.restart()
    assert you.settle() == before and you.host.backbone.encoded == 0
    assert isinstance(you.visit.video.index, VideoIndex)


def test_a_stored_visit_opens_and_a_damaged_one_starts_afresh(tmp_path):
    state = State.load(STORED / "visit-1.json")
    assert (state.video.name, state.question.query) == ("park.mp4", "a dog")
    assert [(pick.video, pick.start, pick.end) for pick in state.tray.picks] == [(state.video, 7, 11)]
    for damaged in ("{", "[]", '{"version": 2, "question": 1}', '{"version": 99}'):
        (tmp_path / "state.json").write_text(damaged)
        assert State.load(tmp_path / "state.json") is None


def leave_stored(you, stored):
    """Restart the server, with this visit on its disk."""
    visit = you.visit
    for folder in (visit.private, visit.folder / "0f"):
        folder.mkdir(parents=True, exist_ok=True)
    (visit.private / "state.json").write_text(json.dumps(stored))
    shutil.copy(you.folder / "middle.mp4", visit.folder / "0f" / "video.mp4")
    (visit.folder / "0f" / "video.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nGood morning.\n")
    you.restart()


def test_a_visit_that_the_second_release_left_comes_back_whole(you, instant):
    leave_stored(you, json.loads((STORED / "release-2" / "visit.json").read_text()))
    answer, work = you.settle(), you.visit.work
    assert (answer.query, answer.level, answer.duration) == ("a red square", 0.8, 11)
    assert [(pick.start, pick.end) for pick in you.visit.state.tray.picks] == [(1, 3)]
    assert [each.query for each in work[ANSWERS].value] == ["a red square", "a white corner"]
    assert work[REEL].value and [run.setup.query for run in work[FINDING].value.runs] == ["a dog", "a cat"]
    assert "Good morning." in you.drawn(you.page.find)[you.page.find.details.speech.lines]


def test_a_trim_that_an_earlier_release_had_not_cut_becomes_a_pick(you, instant):
    stored = json.loads((STORED / "visit-1.json").read_text())
    choice = {"moment": None, "nudge_start": 0.5, "nudge_end": 2, "pad": False, "frames": [0, -1]}
    leave_stored(you, stored | {"question": {"query": 'she says "good morning"', "choice": choice}})
    for _ in range(2):
        you.settle()
        assert [(pick.start, pick.end) for pick in you.visit.state.tray.picks] == [(1.5, 4.8)]
        you.visit.update()
        you.restart()


def test_highlights_warn_of_what_find_rejects_and_a_summary_of_being_short(you, instant):
    tab = you.page.highlights
    you.send("short.mp4")
    you.do("reel", tab.make, QUERIES[0], 3)
    for strictness, warned in ((-1, False), (1, True)):
        you.do("settings", you.page.find.details.adjust, 90, strictness)
        you.settle()
        assert ("probably not in this video" in you.drawn(tab)[tab.notice]) == warned
    weak = make_answer(spans=[(1, 3)], duration=6.0, verdict="unsure")
    with patch.object(Asking, "find", return_value=weak):
        you.do("reel", tab.make, QUERIES[1], 3)
        you.settle()
    assert (
        "It is not certain that these seconds show what you asked for (80% likely)"
        in you.drawn(tab)[tab.notice]
    )
    you.do("reel", tab.make, "", 30)
    you.settle()
    assert "The video lasts only 6 s" in you.drawn(tab)[tab.notice]


def test_a_partial_answer_stays_on_show_after_continue_until_the_next(you, instant):
    you.host.backbone.hold()
    you.send("long.mp4")
    you.visit.pause()
    you.host.backbone.allow(1)
    you.ask(QUERIES[0])
    you.do("chapters", you.page.chapters.ask, QUERIES[1])
    before = you.settle()
    you.visit.resume()
    assert before.partial and you.answer == before and you.visit.work[ANSWERS].value
    you.host.backbone.release()
    assert not you.settle().partial


def test_the_wrong_subtitles_get_a_warning_and_can_be_removed(you, instant):
    panel, file = you.page.find.details.speech, you.folder / "other.srt"
    you.send("short.mp4")
    file.write_text("1\n00:10:01,000 --> 00:10:02,000\nGood morning.\n")
    panel.add_subtitles(you.visit, {"path": you.host.uploads.keep(file)}, 0)
    you.ask('she says "good morning"')
    assert "may belong to another video" in you.settle().warnings[0]
    assert (
        "may belong to another video" in you.drawn(panel)[panel.lines]
        and you.drawn(panel)[panel.remove]["visible"]
    )
    you.do("speech", panel.remove_subtitles)
    assert "No speech" in you.settle().warnings[0] and not you.drawn(panel)[panel.remove]["visible"]


def test_a_rule_among_the_chapters_is_skipped_and_files_are_named_for_what_they_hold(you, instant):
    find, chapters = you.page.find, you.page.chapters
    you.send("short.mp4")
    assert not you.drawn(find)[find.details.saving.buttons]
    you.do("chapters", chapters.ask, f"{QUERIES[0]}\n---\n{QUERIES[1]}")
    you.ask("../a <b>red</b> square?")
    you.settle()
    assert [answer.query for answer in you.visit.work[ANSWERS].value] == list(QUERIES[:2])
    assert "CSV" in you.drawn(find)[find.details.saving.buttons]
    for saving, name in (
        (find.details.saving, "short-a-b-red-b-square.csv"),
        (chapters.saving, "short-chapters.csv"),
    ):
        you.do("save", saving.save, "csv")
        you.settle()
        assert you.visit.work[saving.slot].value.name == name
