"""The tray, without a browser. Subtitles say where things are, so that no model's judgement counts."""

import pytest

from app.piece.tab import SAVED
from tests.app.rig import clock, subtitle
from tests.app.shelves.guest import Guest, holding, serving
from tests.ddm_vtg.export.test_piece import TIMELINES, numbers_in, numbers_played, shape_of, two_films


def picks(you):
    return you.visit.state.tray.picks


def add(you, words):
    """The best moment in any video."""
    you.do("question", you.find.ask, f'he says "{words}"')
    assert not you.act("add", *you.answer.moments[0].span)


def saved(you, form):
    assert not you.act("save-piece", form)
    return you.visit.work[SAVED].value


@pytest.fixture
def library(tmp_path, monkeypatch, no_pictures):
    monkeypatch.setenv("DDM_VTG_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "library").mkdir()
    clock(folder / "a.mp4")
    subtitle(folder / "a.srt", (1, 2, "Good morning."), (5, 7, "Mind the step."))
    return folder


def test_three_queries_on_two_videos_give_the_same_frames_in_the_reel_and_every_timeline(
    make_host, no_pictures, tmp_path
):
    films, you = two_films(tmp_path, (30, 25)), Guest(serving(make_host()), "a")
    lines = {
        "a.mp4": [(0.5, 1.3, "Good morning."), (4.1, 5.2, "See you soon.")],
        "b.mp4": [(2.2, 3.48, "Mind the step.")],
    }
    for name, film in films.items():
        you.upload(film.path).use_subtitles(subtitle(tmp_path / "lines.srt", *lines[name]))
    for words in ("good morning", "mind the step", "see you soon"):
        add(you, words)
    morning, step, soon = (pick.id for pick in picks(you))
    you.act("move-pick", soon, -2)
    you.act("step-edge", soon, "start", 1)
    you.act("step-edge", step, "end", -2)
    you.act("set-edge", morning, "start", 20)

    you = Guest(serving(make_host()), "a")  # The server is restarted.
    reel = numbers_in(saved(you, "mp4"))
    assert list(dict.fromkeys(reel)) == [*range(124, 156), *range(20, 39), *range(1055, 1085)]
    for suffix in TIMELINES:
        assert numbers_played(saved(you, suffix[1:]), films, 30) == reel, suffix
    assert numbers_in(draft := saved(you, "draft")) == reel and shape_of(draft)[1] == 160

    you.act("step-edge", step, "end", 1)
    assert you.visit.work[SAVED].value is None and "Download" not in you.drawn(you.page.piece)


def test_edges_stay_inside_the_video_and_every_change_can_be_undone(make_host, library):
    you = Guest(serving(make_host(library=library)), "a")
    for words in ("good morning", "good morning", "mind the step"):
        add(you, words)
    first, _ = history = picks(you)
    history = [history]
    for action, expected in (
        (("set-edge", first.id, "start", -9), [(0, 2), (5, 7)]),
        (("set-edge", first.id, "end", 999), [(0, 8), (5, 7)]),
        (("set-edge", first.id, "start", 999), [(7.8, 8), (5, 7)]),
        (("move-pick", first.id, 5), [(5, 7), (7.8, 8)]),
        (("widen", first.id), [(5, 7), (first.bands[0], 8)]),
        (("copy-pick", first.id), [(5, 7), *[(first.bands[0], 8)] * 2]),
        (("unpick", first.id), [(5, 7), (first.bands[0], 8)]),
        (("empty",), []),
    ):
        assert not you.act(*action)
        assert [(pick.start, pick.end) for pick in picks(you)] == expected, action
        history.append(picks(you))
    assert "no longer in the piece" in you.act("unpick", first.id)
    for before in reversed(history[:-1]):
        you.act("undo-tray")
        assert picks(you) == before


def test_presses_that_arrive_out_of_order_all_count(make_host, library):
    you = Guest(page := serving(make_host(library=library)), "a")
    add(you, "good morning")
    for stamp in (3e12, 1e12, 2e12):
        page.wiring.perform_act(you.visit, stamp, "step-edge", [picks(you)[0].id, "end", 1])
    assert picks(you)[0].end == 2.6


def test_a_tray_is_its_visitors_alone_and_goes_with_the_visit(make_host, library, tmp_path):
    page = serving(host := make_host(library=library))
    you, other = Guest(page, "a"), Guest(page, "b")
    add(you, "mind the step")
    timeline, [pick] = saved(you, "otio"), picks(you)
    assert "mind the step" not in other.drawn(page.piece)
    assert "no longer in the piece" in other.act("unpick", pick.id) and picks(you) == (pick,)
    assert set(holding("he says", tmp_path)) == {timeline, you.visit.private / "state.json"}
    host.forget("a")
    assert not holding("he says", tmp_path)


def test_a_pick_follows_a_rename_waits_for_a_missing_file_and_goes_with_its_upload(
    make_host, library, tmp_path
):
    you = Guest(serving(make_host(library=library)), "a")
    add(you, "good morning")
    you.ask("the first 2 seconds", you.upload(clock(tmp_path / "own.mp4", 4, seed=1)))
    you.act("add", *you.answer.moments[0].span)
    you.do("video", lambda visit: visit.remove())
    assert [pick.video.name for pick in picks(you)] == ["a.mp4"]

    away = (library / "a.mp4").rename(tmp_path / "away.mp4")
    you = Guest(serving(make_host(library=library)), "a")
    you.act("save-piece", "edl")
    assert "a.mp4 is no longer here: put it back" in you.drawn(you.page.piece)
    away.rename(library / "renamed.mp4")
    you.visit.library.look()
    assert "renamed.mp4" in saved(you, "edl").read_text()
