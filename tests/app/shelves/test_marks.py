"""Marks in a library: whose they are, where they are kept, and what is said when they cannot be."""

import contextlib
import errno
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.app.rig import clock, until
from tests.app.shelves.guest import Guest, holding, serving
from tests.helpers import STORED
from train.data.annotations import read_annotations

FIRST = "Right: 0:01.0 to 0:02.0 in a.mp4"


def guests(page, *keys, query="Rex"):
    """Each has asked the query, with the first video open."""
    everyone = [Guest(page, key) for key in keys]
    for guest in everyone:
        guest.ask(query, "a.mp4")
    return everyone


def test_a_mark_on_an_upload_is_its_owners_alone_and_goes_with_the_visit(make_host, folder, tmp_path):
    page, film = serving(host := make_host(library=folder)), clock(tmp_path / "private.mp4", seed=5)
    owner, other = Guest(page, "a"), Guest(page, "b")
    for guest in (owner, other):
        guest.ask("my secret", guest.upload(film))
    owner.mark(1, 2)
    assert owner.marks_table().is_relative_to(owner.visit.folder)
    assert not other.listed_marks() and "Undo" not in other.drawn(page.find)
    other.undo()
    assert owner.listed_marks() == ["Right: 0:01.0 to 0:02.0 in private.mp4"]
    assert not holding("my secret", tmp_path / "cache", tmp_path / "data")
    other.ask("something else", "a.mp4")
    host.forget("a")
    assert not holding("my secret", tmp_path)


def test_an_upload_of_a_librarys_video_has_marks_of_its_own(make_host, folder):
    owner, other = guests(serving(make_host(library=folder)), "a", "b")
    owner.ask("Rex", owner.upload(folder / "a.mp4"))
    owner.mark(1, 2)
    assert owner.listed_marks() == ["Right: 0:01.0 to 0:02.0 in a (2).mp4"] and not other.listed_marks()
    assert (owner.answer.moments[0].start, owner.answer.moments[0].end) == (1, 2)


def test_undo_takes_back_only_your_own_steps_the_latest_first(make_host, folder, tmp_path):
    you, other = guests(serving(make_host(library=folder)), "a", "b")
    you.mark(1, 2)
    other.undo()
    assert other.listed_marks() == [FIRST]
    other.mark(1, 2)
    you.ask("Rex", you.upload(clock(tmp_path / "own.mp4", seed=5)))
    you.mark(3, 4)
    you.ask("Rex", "b.mp4")
    you.mark(5, 6)
    for left in (2, 1, 1):  # The last is the other visitor's too.
        you.undo()
        assert len(you.listed_marks()) == left and FIRST in you.listed_marks()
    other.undo()
    assert not you.listed_marks()


def test_a_visitors_list_and_verdict_both_follow_what_another_marks(make_host, folder):
    you, other, elsewhere = guests(serving(make_host(library=folder)), "a", "b", "c")
    elsewhere.ask("another thing", "a.mp4")
    before = elsewhere.answer
    other.mark(1, 2)
    assert you.listed_marks() == [FIRST]
    until(lambda: you.answer.marked)
    assert "You marked it as right" in you.drawn(you.find)
    other.undo()
    until(lambda: not you.answer.marked)
    assert elsewhere.answer is before


def test_two_servers_that_mark_one_library_keep_and_see_every_mark(make_host, folder):
    pair = [guests(serving(make_host(library=folder)), key)[0] for key in "ab"]

    def mark_five(number):
        return [pair[number].mark(n + number / 2, n + number / 2 + 0.25) for n in range(5)]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(mark_five, range(2))) == [[""] * 5] * 2
    [later] = guests(serving(make_host(library=folder)), "c")
    assert len(later.listed_marks()) == 10
    later.mark(7, 8)
    pair[0].visit.library.refresh_marks()
    until(lambda: sum(moment.confidence == 1 for moment in pair[0].answer.moments) == 11)


def test_marks_outlast_the_cache_and_they_and_the_indexes_follow_the_folder(make_host, folder, monkeypatch):
    guests(serving(make_host(library=folder)), "a")[0].mark(1, 2)
    moved = folder.rename(folder.with_name("holiday"))
    with monkeypatch.context() as patch:
        patch.setattr("hashlib.file_digest", lambda *_: pytest.fail("a video was read again"))
        host = make_host(library=moved)
        assert all(host.library.folders[0].cache.content(path) for path in moved.iterdir())
    assert guests(serving(host), "b")[0].listed_marks() == [FIRST] and host.backbone.encoded == 0
    shutil.rmtree(folder.with_name("cache"))
    assert guests(serving(make_host(library=moved)), "c")[0].listed_marks() == [FIRST]


def test_the_first_version_of_the_stored_marks_opens_whole(tmp_path):
    from app.shelves.book import MarkBook

    shutil.copy(STORED / "marks-1.sqlite", tmp_path / "marks.sqlite")
    (book := MarkBook(tmp_path)).refresh()
    assert [(x.query, x.start, x.end, x.right) for x in book.marks.all] == [
        ("Łódź", 2, 5, True),
        ("Łódź", 8, 10, False),
    ]
    assert [(step.author, step.time) for step in book.marks.steps] == [("", 0), ("a", 1e9), ("b", 2e9)]


def altered(statement):
    def alter(file):
        with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as database:
            database.execute(statement)

    return alter


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.write_bytes(b"not marks" * 200), "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), "damaged"),
        (lambda file: file.write_bytes(b""), "damaged"),
        (altered("UPDATE steps SET added = '{'"), "damaged"),
        (altered("PRAGMA user_version = 99"), "later release"),
    ],
    ids=["overwritten", "cut short", "emptied", "one row", "newer"],
)
def test_marks_that_cannot_be_read_are_named_at_once_and_never_written_over(
    make_host, folder, tmp_path, damage, cause
):
    page = serving(make_host(library=folder))
    guests(page, "a")[0].mark(1, 2)
    good = (file := tmp_path / "data/marks.sqlite").read_bytes()
    damage(file)
    damaged, you = file.read_bytes(), Guest(serving(make_host(library=folder)), "b")
    assert cause in you.drawn(you.page.bar) and str(tmp_path) not in you.drawn(you.page.bar)
    you.ask("Rex", "a.mp4")
    assert cause in you.mark(3, 4) and file.read_bytes() == damaged
    file.write_bytes(good)
    you.visit.library.refresh_marks()
    assert you.listed_marks() == [FIRST] and cause not in you.drawn(you.page.bar)


@pytest.mark.parametrize("code", [errno.EACCES, errno.EROFS, errno.ENOSPC], ids=errno.errorcode.get)
def test_a_disk_that_refuses_the_first_mark_is_named(make_host, folder, monkeypatch, code):
    def refuse(*_, **__):
        raise OSError(code, "Said the system")

    [you] = guests(serving(make_host(library=folder)), "a")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "touch", refuse)
        refusal = you.mark(1, 2)
    assert ("disk is full" if code == errno.ENOSPC else "said the system") in refusal
    assert not you.listed_marks()
    assert not you.mark(1, 2) and you.listed_marks() == [FIRST]


@pytest.mark.parametrize(
    ("pragma", "cause"), [("query_only = ON", "may not write"), ("max_page_count = 1", "disk is full")]
)
def test_a_disk_that_refuses_a_later_mark_is_named_and_loses_none(
    make_host, folder, monkeypatch, pragma, cause
):
    def limited(*arguments, connect=sqlite3.connect, **options):
        (database := connect(*arguments, **options)).execute(f"PRAGMA {pragma}")
        return database

    [you] = guests(serving(make_host(library=folder)), "a", query="Rex " * 240)
    you.mark(1, 2)
    monkeypatch.setattr(sqlite3, "connect", limited)
    refusals = [you.mark(n, n + 0.5) for n in range(3, 8)]
    assert cause in refusals[-1] and len(you.listed_marks()) == 1 + refusals.count("")


@pytest.mark.parametrize("second", ["CLIP0001.mov", "clip0001.mp4"])
def test_two_files_of_one_name_have_two_names_in_the_table(make_host, folder, tmp_path, second):
    you = Guest(serving(make_host()), "a")
    for seed, name in enumerate(("CLIP0001.mov", second)):
        (camera := tmp_path / str(seed)).mkdir()
        you.ask("Rex", you.upload(clock(camera / name, seed=seed)))
        you.mark(1, 4, right=not seed)
    right, wrong = read_annotations(you.marks_table())
    assert (right.vid, wrong.vid.upper()) == ("CLIP0001", "CLIP0001 (2)")
    assert wrong.vid in you.drawn(you.page.bar)


def test_the_page_refuses_a_mark_past_the_limit(make_host, folder):
    [you] = guests(serving(make_host(library=folder, max_marks=2)), "a")
    assert [you.mark(n, n + 1) for n in (1, 3)] == ["", ""]
    assert "the limit is 2" in you.mark(5, 6)
    assert not you.mark(3, 5) and len(you.listed_marks()) == 2
