"""The third release's library: its videos, and the cache that a server left. Never remake either."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from ddm_vtg.backbones import CELLS
from tests.app.rig import QuickBackbone, until
from tests.app.shelves.guest import Guest, all_read, holding, serving
from tests.helpers import STORED

RELEASE = STORED / "release-3"
THEN = json.loads((RELEASE / "library.json").read_text())
MARKS = {
    "a white dog": [
        "Right: 0:03.5 to 0:07.0 in monday/CLIP0001.mov",
        "Not this: 0:00.0 to 0:05.0 in rabbit.mp4",
    ],
    "Koko": ["Right: 0:01.0 to 0:04.0 in tuesday/CLIP0001.mov"],
}


@pytest.fixture
def videos(tmp_path, monkeypatch, no_pictures):
    """The library's folder, with the cache as it would be had the release been run on this very path."""
    videos, cache = shutil.copytree(RELEASE / "videos", tmp_path / "videos"), tmp_path / "cache"
    shutil.copytree(RELEASE / "cache/visitors", tmp_path / "visitors")
    [stored] = (RELEASE / "cache/libraries").iterdir()
    kept = shutil.copytree(stored, cache / "libraries" / hashlib.sha256(bytes(videos)).hexdigest()[:24])
    files = {}
    for path, (size, changed, content) in json.loads((kept / "files.json").read_text())["files"].items():
        here = videos / Path(path).relative_to(THEN["folder"])
        os.utime(here, ns=(changed, changed))
        files[str(here)] = [size, changed, content]
    (kept / "files.json").write_text(json.dumps({"version": 1, "files": files}))

    monkeypatch.setenv("DDM_VTG_CACHE", str(cache))
    for name in ("precision", "exact"):  # An index is found by the arithmetic that made it.
        monkeypatch.setattr(QuickBackbone, name, THEN["backbone"][name])
    return videos


def marks_on_show(page):
    you, found = Guest(page, "page:new"), {}
    for query in MARKS:
        you.ask(query, "rabbit.mp4")
        found[query] = you.listed_marks()
    return found


def test_it_opens_with_its_marks_its_ids_and_its_indexes(make_host, videos):
    page = serving(host := make_host(library=videos))
    assert host.backbone.encoded == 0
    assert {video.upload.name: file for file, video in host.library.videos.items()} == THEN["ids"]
    assert marks_on_show(page) == MARKS
    dog = host.library.videos[THEN["ids"]["monday/CLIP0001.mov"]]
    assert (Path(dog.index.recording.cache) / f"{dog.content}.motion").is_file()


def test_its_indexes_without_cells_answer_at_once_with_their_marks_and_gain_cells_afterwards(
    make_host, videos, monkeypatch
):
    def with_cells(backbone, frames):
        return backbone.encode_frames(frames), np.zeros(len(frames), CELLS)

    monkeypatch.setattr(QuickBackbone, "has_cells", True)
    monkeypatch.setattr(QuickBackbone, "encode_with_cells", with_cells)
    (host := make_host(library=videos)).backbone.hold()
    you = Guest(serving(host, wait=False), "page:new")
    host.library.changed()
    until(lambda: host.backbone.is_waiting)
    you.find.ask(you.visit, "Koko")
    until(lambda: you.answer and you.visit.video.upload.name == "tuesday/CLIP0001.mov" and you.answer.marked)
    assert you.answer.skimmed and you.listed_marks() == MARKS["Koko"] and not host.backbone.encoded

    host.backbone.release()
    all_read(host.library)
    assert all(video.index.cells is not None for video in host.library.videos.values())
    assert marks_on_show(you.page) == MARKS


def test_a_visit_to_it_opens_with_its_upload_and_that_uploads_mark(make_host, videos):
    you = Guest(serving(make_host(library=videos)), THEN["visit"])
    all_read(you.visit)
    you.settle()
    assert you.listed_marks() == ["Right: 0:01.0 to 0:03.0 in mine.mp4"]
    assert (you.answer.query, you.answer.marked) == ("my own street", True)


def test_its_marks_outlast_the_cache_once_any_server_has_started(make_host, videos, tmp_path):
    make_host()
    shutil.rmtree(tmp_path / "cache")
    assert marks_on_show(serving(make_host(library=videos))) == MARKS
    assert not holding("my own street", tmp_path / "data")


def test_its_marks_and_indexes_follow_a_folder_that_was_renamed_before_the_upgrade(make_host, videos):
    page = serving(host := make_host(library=videos.rename(videos.with_name("holiday"))))
    assert (marks_on_show(page), host.backbone.encoded) == (MARKS, 0)


def test_a_mark_that_is_undone_is_not_brought_over_again(make_host, videos):
    you = Guest(serving(make_host(library=videos)), "page:new")
    you.ask("Koko", "rabbit.mp4")
    you.undo()
    assert marks_on_show(serving(make_host(library=videos))) == MARKS | {"Koko": []}


@pytest.mark.parametrize(
    ("stored", "cause"), [('{"version": 1, "ste', "damaged"), ('{"version": 9}', "later")]
)
def test_marks_that_cannot_be_brought_over_are_named_at_once_and_kept(
    make_host, videos, tmp_path, stored, cause
):
    [file] = tmp_path.glob("cache/libraries/*/marks.json")
    file.write_text(stored)
    you = Guest(serving(make_host(library=videos)), "page:new")
    assert cause in you.drawn(you.page.bar)
    you.ask("Koko", "rabbit.mp4")
    you.mark(1, 2)
    assert file.read_text() == stored


def test_a_visit_without_a_library_keeps_its_marks(make_host, videos, tmp_path):
    [visit] = tmp_path.glob("visitors/visits/*")
    next(tmp_path.glob("cache/libraries/*/marks.json")).rename(visit / "marks.json")
    for _ in range(2):
        you = Guest(serving(make_host()), THEN["visit"])
        all_read(you.visit)
        assert you.listed_marks() == ["Right: 0:01.0 to 0:03.0"]
