"""The answer on show: its chosen moment, its clip, and what it follows."""

import re

import numpy as np
import pytest
from PIL import Image

from app.find.answers import photo_of
from app.find.moments import CLIP
from app.find.ranking import RANKING
from app.tabs.video_bar import FOOTAGE
from ddm_vtg.second_look import SecondLook
from ddm_vtg.uncertainty import FOOTAGE_WARNINGS
from tests.app.rig import Agreeing, clock, subtitle, until
from tests.app.shelves.guest import Guest, serving

MORNING = 'she says "good morning"'


@pytest.fixture(autouse=True)
def _empty_cuts(monkeypatch):
    monkeypatch.setattr("app.ui.downloads.write_cut", lambda path, spans, out, limits: out.touch() or out)


def chosen(you):
    """When the card that is marked starts, and where the player is sent."""
    page = you.drawn(you.find)
    [card] = re.findall(r'data-seek="([\d.]+)" data-end="[\d.]+" aria-current="true"', page)
    assert re.findall(r'data-move=.*? data-start="([\d.]+)"', page) == [card]
    return float(card)


def type_in(you, query):
    return you.do("question", you.find.ask, query)


def test_the_choice_and_its_clip_outlast_the_same_sentence_and_a_setting_but_not_another_query(you):
    you.act("choose", 4, 5)
    you.act("clip", 4, 5)
    clip = you.visit.work[CLIP].value
    type_in(you, f" {MORNING} ")
    you.do("settings", you.find.details.adjust, 80, 0.01)
    assert chosen(you) == 4 and you.visit.work[CLIP].value == clip
    assert "Download 0:04\N{EN DASH}0:05 again" in you.drawn(you.find)
    type_in(you, 'he says "good morning"')
    assert chosen(you) == 1 and you.visit.work[CLIP].value is None


def test_a_moment_that_is_no_longer_listed_is_neither_cut_nor_added(you):
    for action in ("choose", "clip", "add"):
        assert "no longer listed" in you.act(action, 6, 7)
    assert you.visit.state.question.clip is None and not you.visit.state.tray.picks


def test_not_this_moves_the_player_to_the_best_that_is_left(you):
    assert chosen(you) == 1
    you.mark(1, 2, right=False)
    assert chosen(you) == 4 and 'data-follows="true"' in you.drawn(you.find)


def test_a_place_refers_to_the_moments_on_show(you):
    for words, start in (("the last one", 8), ("and the second one?", 4), ("the first time", 1)):
        assert not type_in(you, words)
        assert (chosen(you), you.answer.query) == (start, MORNING)
    you.mark(1, 2, right=False)
    type_in(you, "the second one")
    assert chosen(you) == 8
    assert "is found only twice" in type_in(you, "the third one")

    type_in(you, f"the first time {MORNING}")
    type_in(you, "the last one")
    assert [moment.start for moment in you.answer.occurrences] == [8]


def test_a_place_with_no_answer_before_it_asks_which(make_host, no_pictures, tmp_path):
    you = Guest(serving(make_host()), "a")
    you.ask("the last one", you.upload(clock(tmp_path / "a.mp4", 2)))
    assert "The last what?" in you.drawn(you.find)


def test_a_clip_from_a_partial_answer_does_not_stay_under_the_new_moment(make_host, no_pictures, tmp_path):
    you = Guest(serving(host := make_host()), "a")
    host.backbone.hold()
    video = you.visit.open(clock(tmp_path / "long.mp4", 40))
    until(lambda: host.backbone.is_waiting)
    you.visit.pause()
    assert "stopping…" in you.drawn(you.page.bar)
    host.backbone.release()
    until(lambda: not video.indexing)
    assert "stopped at" in you.drawn(you.page.bar)

    you.ask("the last 3 seconds", video)
    assert you.answer.partial
    you.cut()
    assert "<div hidden><a" not in you.drawn(you.find)
    before = you.answer.moments[0].span
    you.do("indexing", lambda visit: visit.resume())
    assert you.answer.moments[0].span != before and "<div hidden><a" in you.drawn(you.find)


def test_the_ranking_follows_subtitles_that_are_added_and_removed(you, tmp_path):
    talk, other = you.visit.video, you.upload(clock(tmp_path / "other.mp4", 4, seed=1))
    you.ask(MORNING, other)
    assert "Found in 1 of 2 videos" in you.drawn(you.page.videos)
    file = you.visit.host.uploads.keep(subtitle(tmp_path / "other.srt", (2, 3, "Good morning.")))
    you.find.details.speech.add_subtitles(you.visit, {"path": file}, 0)
    you.settle()
    assert you.visit.work[RANKING].value.keys() == {talk, other}
    assert "Found in 2 of 2 videos" in you.drawn(you.page.videos)
    you.do("speech", you.find.details.speech.remove_subtitles)
    assert "Found in 1 of 2 videos" in you.drawn(you.page.videos)


def test_a_dragged_box_asks_with_that_part_of_the_frame_and_outlasts_its_video(you, tmp_path):
    talk = you.visit.video
    other = you.upload(clock(tmp_path / "other.mp4", 4, seed=1))
    you.visit.show(talk)
    assert "too small" in you.act("box", 5.5, 0.5, 0.5, 0.501, 0.9)
    you.act("box", 5.5, 0.55, 0.55, 1.2, 1)
    crop = np.asarray(Image.open(photo_of(you.visit, you.visit.state.question)))
    assert crop.shape[1] / crop.shape[0] == pytest.approx(160 / 96, abs=0.02)
    np.testing.assert_allclose(np.quantile(crop, [0.05, 0.95], axis=(0, 1)), [[150, 0, 0]] * 2, atol=14)

    you.act("drop", talk.upload.file)
    assert you.visit.video is other and you.answer.query == "like the thing in your box at 0:06"
    photo_of(you.visit, you.visit.state.question).unlink()
    you.do("settings", you.find.details.adjust, 80, 0)
    page = you.drawn(you.find)
    assert "choose it again" in page and str(you.visit.folder) not in page


def test_unfamiliar_footage_is_said_once_by_the_videos_name(you, monkeypatch):
    for module in ("app.tabs.video_bar", "ddm_vtg.answers.deciding"):
        monkeypatch.setattr(f"{module}.footage_warning", lambda *_: FOOTAGE_WARNINGS[-1])
    you.visit.work.forget(FOOTAGE)
    you.ask("a red square", you.visit.video)
    you.do("chapters", you.page.chapters.ask, "a red square")
    you.do("reel", you.page.highlights.make, "a red square", 2)
    assert FOOTAGE_WARNINGS[-1] in you.answer.warnings
    tabs = (you.page.bar, you.find, you.page.chapters, you.page.highlights)
    assert [you.drawn(tab).count(FOOTAGE_WARNINGS[-1]) for tab in tabs] == [1, 0, 0, 0]


def test_look_closer_can_be_switched_off_again(you):
    you.visit.host.models.get().senses.second_look = SecondLook(Agreeing())
    you.ask("a red square on a wall", you.visit.video)
    you.act("closer", True)
    assert you.answer.verified
    you.act("closer", False)
    assert not you.answer.verified and not you.visit.state.looks_closer


def test_a_date_in_an_uploads_name_counts(make_host, no_pictures, tmp_path):
    you = Guest(serving(make_host()), "a")
    video = you.upload(clock(tmp_path / "VID_20190714_100000.mp4", 2))
    you.ask("a dog in 2021", video)
    assert "This video was filmed on 14 July 2019" in you.drawn(you.find)
    you.ask("a dog in 2019", video)
    assert "filmed on" not in you.drawn(you.find) and "No date" not in you.drawn(you.find)
