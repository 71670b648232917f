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


def test_a_visit_of_either_version_opens_with_its_videos():
    first, second = State.load(STORED / "visit-1.json"), State.load(STORED / "formats-3/visit.json")
    assert first.videos == (first.video,)
    assert [upload.name for upload in second.videos] == ["a.mp4", "b.mp4"] and second.video.name == "b.mp4"
    assert (second.question.ticked, second.tracks) == ((("1/video.mp4", 1, 2),), ("writing",))
