"""The visit's state and the page that is drawn from it, without a browser."""

import json
import shutil
from dataclasses import replace
from functools import partial

import psutil
import pytest

from app.lab.tools import FINDING, REPORT
from app.server.state import State
from app.tabs.chapters import ANSWERS
from app.tabs.highlights import REEL
from app.tabs.take_away import CUT, name_of
from app.ui.wiring import perform
from ddm_vtg import VideoIndex
from ddm_vtg.lab import OWN
from ddm_vtg.views import verdict
from tests.app.rig import files_under, until
from tests.app.server.player import QUERIES
from tests.helpers import STORED
from tests.helpers.answers import make_answer


def test_the_chosen_moment_outlasts_a_setting_and_not_another_query(you, instant):
    take = you.page.find.take
    you.send("middle.mp4")
    you.ask(QUERIES[0])
    second = you.settle().moments[1]
    you.do("choice", take.choose, name_of(second), 0, 0.5, False)
    you.do("settings", you.page.find.adjust, 90, 0.4)
    you.settle()
    drawn = you.drawn(take)
    you.do("cut", take.cut, drawn[take.which], 0, drawn[take.nudge_end], False)
    you.settle()
    good = you.visit.work[CUT].value
    assert json.loads(good.read_text())["spans"] == [[second.start, min(second.end + 0.5, 11)]]

    you.do("cut", take.cut, drawn[take.which], 10, -10, False)
    assert "leave nothing" in you.drawn(take)[take.result] and "Download" not in you.drawn(take)[take.result]
    you.ask(QUERIES[1])
    best, drawn = you.settle().moments[0], you.drawn(take)
    assert (drawn[take.which], drawn[take.nudge_end], drawn[take.result]) == (name_of(best), 0, "")


@pytest.mark.parametrize("then", ["ask", "replace", "remove"])
def test_a_cut_that_is_overtaken_is_cancelled_silently_and_its_decoder_too(you, monkeypatch, then):
    you.send("middle.mp4")
    you.send("short.mp4")
    you.ask(QUERIES[0])
    you.settle()
    other = next(video for video in you.visit.videos.values() if video is not you.visit.video)
    before = set(psutil.Process().children())
    with monkeypatch.context() as patch:
        patch.setattr("ddm_vtg.video.child.COMMAND", [shutil.which("sleep"), "600"])
        you.do("cut", you.page.find.take.cut, "", 0, 0, False)
        [decoder] = until(lambda: set(psutil.Process().children()) - before)
    {
        "ask": lambda: you.ask(QUERIES[1]),
        "replace": lambda: you.visit.show(other),
        "remove": you.visit.remove,
    }[then]()
    assert not decoder.is_running()
    you.settle()
    assert you.drawn(you.page.find)[you.page.find.take.result] == ""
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
    assert ",true" not in you.visit.work[tab.saving.slot].value.read_text().splitlines()[1][-40:]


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
    assert (state.video.name, state.question.query, state.question.cut.spans) == (
        "park.mp4",
        "a dog",
        ((7, 11),),
    )
    (tmp_path / "state.json").write_text("{")
    assert State.load(tmp_path / "state.json") is None


def test_a_visit_that_the_second_release_left_comes_back_whole(you, instant):
    stored, visit = STORED / "release-2" / "visit.json", you.visit
    for folder in (visit.private, visit.folder / "0f"):
        folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(stored, visit.private / "state.json")
    shutil.copy(you.folder / "middle.mp4", visit.folder / "0f" / "video.mp4")
    (visit.folder / "0f" / "video.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n")
    you.restart()
    answer, work = you.settle(), you.visit.work
    assert (answer.query, answer.level, answer.duration) == ("a red square", 0.8, 11)
    assert json.loads(work[CUT].value.read_text())["spans"] == [[1, 3]]
    assert [each.query for each in work[ANSWERS].value] == ["a red square", "a white corner"]
    assert work[REEL].value and [run.setup.query for run in work[FINDING].value.runs] == ["a dog", "a cat"]
    assert "Good morning." in you.drawn(you.page.find)[you.page.find.speech.lines]


def test_the_moment_that_was_chosen_is_cut_or_a_sentence_says_that_it_is_gone(you, instant):
    take = you.page.find.take
    you.send("middle.mp4")
    you.ask(QUERIES[0])
    second = you.settle().moments[1]
    you.do("choice", take.choose, name_of(second), 0, 0, False)
    you.do("settings", you.page.find.adjust, 90, 1)
    assert not you.settle().found
    you.do("cut", take.cut, you.drawn(take)[take.which], 0, 0, False)
    you.settle()
    assert json.loads(you.visit.work[CUT].value.read_text())["spans"] == [[second.start, second.end]]

    job = you.page.find.shown(you.visit)
    job.latest = ("fewer", replace(job.value, moments=job.value.moments[:1], occurrences=()))
    you.do("cut", take.cut, you.drawn(take)[take.which], 0, 0, False)
    assert "no longer listed" in you.drawn(take)[take.result]


@pytest.mark.parametrize("change", ["moment", "pad", "nudge", "frame", "nothing"])
def test_a_clip_goes_when_the_choice_that_it_came_from_does(you, instant, change):
    take = you.page.find.take
    you.send("middle.mp4")
    you.ask(QUERIES[0])
    best, second = map(name_of, you.settle().moments[:2])
    you.do("cut", take.cut, best, 0, 0, False)
    you.settle()
    if change == "frame":
        you.do("cut", take.step, 0, 1)
    else:
        you.do(
            "choice",
            take.choose,
            second if change == "moment" else best,
            0,
            -0.2 * (change == "nudge"),
            change == "pad",
        )
    assert ("Download" in you.drawn(take)[take.result]) == (change == "nothing")


def test_cutting_them_all_with_their_bands_plays_no_second_twice(you, instant):
    take = you.page.find.take
    you.send("middle.mp4")
    you.ask(QUERIES[0])
    you.settle()
    answer = make_answer(spans=[(1, 3), (4, 6), (9, 10)], duration=11.0)
    you.page.find.shown(you.visit).latest = ("made up", replace(answer, occurrences=answer.moments))
    you.do("cut", partial(take.cut, every=True), "", 0, 0, True)
    you.settle()
    assert json.loads(you.visit.work[CUT].value.read_text())["spans"] == [[0, 7], [8, 11]]


def test_highlights_warn_of_what_find_rejects_and_a_summary_of_being_short(you, instant):
    tab = you.page.highlights
    you.send("short.mp4")
    you.do("reel", tab.make, QUERIES[0], 3)
    for strictness, warned in ((-1, False), (1, True)):
        you.do("settings", you.page.find.adjust, 90, strictness)
        you.settle()
        assert ("probably not in this video" in you.drawn(tab)[tab.notice]) == warned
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
    panel, file = you.page.find.speech, you.folder / "other.srt"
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
    assert not any(you.drawn(find)[row]["visible"] for row in find.take.saving.rows)
    you.do("chapters", chapters.ask, f"{QUERIES[0]}\n---\n{QUERIES[1]}")
    you.ask("../a <b>red</b> square?")
    you.settle()
    assert [answer.query for answer in you.visit.work[ANSWERS].value] == list(QUERIES[:2])
    assert all(you.drawn(find)[row]["visible"] for row in find.take.saving.rows)
    for saving, name in (
        (find.take.saving, "short-a-b-red-b-square.csv"),
        (chapters.saving, "short-chapters.csv"),
    ):
        you.do("save", saving.save, "csv")
        you.settle()
        assert you.visit.work[saving.slot].value.name == name


def test_a_closer_look_says_what_it_dropped():
    quick = make_answer(spans=[(4, 8), (12, 15)])
    quick = replace(quick, occurrences=quick.moments)
    said = verdict(replace(quick, occurrences=quick.moments[:1], verified=True), quick=quick)
    assert "dropped 0:12" in said and "agrees" not in said
    assert "agrees" in verdict(replace(quick, verified=True), quick=quick)
