"""A file of each format that the third release writes. Never remake one."""

import shutil

import numpy as np

from app.server.state import State
from ddm_vtg.index import IndexCache
from ddm_vtg.speech import Speech
from ddm_vtg.tracks import WritingTrack
from ddm_vtg.tracks.motion import MotionTrack
from tests.helpers import STORED


def test_an_index_and_its_tracks_open_whole(tmp_path):
    shutil.copytree(STORED / "formats-3", tmp_path, dirs_exist_ok=True)
    entry = IndexCache(tmp_path).load("stored")
    assert np.array_equal(entry.index.features, np.arange(36).reshape(3, 12))
    assert (entry.version, entry.index.shots, entry.facts["channels"]) == (3, (1.24,), [2, 1])

    def read(track):
        return track.read(track.load(tmp_path / f"stored{track.suffix}").rows)

    assert [line.text for line in read(Speech()).lines] == ["Łódź"]
    assert [(each.text, each.start, each.end) for each in read(WritingTrack())] == [("Coming\nsoon", 1, 2)]
    assert (read(MotionTrack())["pan"].tolist(), read(MotionTrack()).left.shape) == ([0.5], (1, 6))


def test_a_visit_of_version_1_or_2_opens_with_its_videos():
    first, second = State.load(STORED / "visit-1.json"), State.load(STORED / "formats-3/visit.json")
    assert first.videos == (first.video,)
    assert [upload.name for upload in second.videos] == ["a.mp4", "b.mp4"] and second.video.name == "b.mp4"
    assert [(pick.video.name, pick.start, pick.end) for pick in second.tray.picks] == [("a.mp4", 1, 2)]
    assert (second.tracks, second.tray.save, second.question.opened) == (("writing",), "mp4", True)


def test_a_visit_of_version_3_opens_with_its_tray():
    state = State.load(STORED / "visit-3.json")
    assert [(x.video.name, x.video.shared, x.start, x.end, x.name) for x in state.tray.picks] == [
        ("trips/Łódź.mp4", True, 4.04, 9.5, "a tram"),
        ("park.mp4", False, 7, 11, "a dog"),
    ]
    assert (state.tray.chosen, state.question.chosen, state.subfolder) == ("b", (7, 11), "trips")
