"""Changes of shot, and the edges that move to them."""

import shutil
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from ddm_vtg import VideoError, write_cut
from ddm_vtg.index import IndexCache, snapped
from ddm_vtg.index.cache import Entry
from tests.helpers import STORED
from tests.helpers.videos import Quarters, index


def scene(seed, shift=0):
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 120, (8, 40, 3)) + rng.integers(0, 130, 3)
    return np.roll(cells.repeat(12, 0).repeat(12, 1), shift, 1)[:, :160].astype(np.uint8)


def slide(seed, lines=5):
    picture, rng = np.full((96, 160, 3), 250), np.random.default_rng(seed)
    for line in range(lines):
        picture[10 + 14 * line : 14 + 14 * line, 10:130] = 250 * (rng.random((4, 120, 1)) > 0.3)
    return picture


def film(path, frames, rate=25, size=(160, 96)):
    with av.open(str(path), "w") as out:
        stream = out.add_stream("libx264", rate=Fraction(rate), options={"preset": "veryfast"})
        stream.width, stream.height = size
        for frame in frames:
            out.mux(stream.encode(av.VideoFrame.from_ndarray(frame.astype(np.uint8), format="rgb24")))
        out.mux(stream.encode())
    return path


def edited(path, rate=25):
    return film(path, [scene(seed, n) for seed, count in enumerate((43, 61, 50)) for n in range(count)], rate)


def test_a_large_picture_is_read_in_haste_with_the_same_cuts_and_nearly_the_same_frames(tmp_path):
    frames = [scene(seed, n) for seed, count in enumerate((43, 61, 50)) for n in range(count)]
    path = film(
        tmp_path / "large.mp4", [frame.repeat(3, 0).repeat(3, 1) for frame in frames], size=(480, 288)
    )
    fast, exact = (index(path, Quarters(exact=exact)) for exact in (False, True))
    assert fast.shots == exact.shots == (43 / 25, 104 / 25)
    assert 0 < np.abs(fast.features - exact.features).mean() < 2


@pytest.mark.parametrize("rate", [24, 25, Fraction(30000, 1001)])
def test_each_cut_is_found_on_its_very_frame(tmp_path, rate):
    shots = index(edited(tmp_path / "a.mp4", rate)).shots
    assert [time * rate for time in shots] == pytest.approx([43, 104], abs=0.05)


def test_one_flat_colour_after_another_is_a_cut_unless_it_fades(tmp_path):
    blue, red, white = (np.full((96, 160, 3), x) for x in ((30, 30, 220), (220, 30, 30), 255))
    fading = [red + (white - red) * n / 25 for n in range(25)]
    frames = [*[blue] * 50, *[red] * 50, *fading, *[white] * 50]
    assert index(film(tmp_path / "cards.mp4", frames)).shots == (2.0,)


@pytest.mark.parametrize(
    "frame",
    [
        lambda n: scene(0, n) // 4 + 190 if n in (40, 41) else scene(0, n),
        lambda n: scene(0, 25 * min(max(n - 30, 0), 30)),
        lambda n: scene(0) * min(n / 30, 1),
        lambda n: scene(0) * (1 - n / 200),
        lambda n: slide(0, 2 + n // 40),
    ],
    ids=["flash", "fast pan", "opening fade", "dimming", "one more line"],
)
def test_these_are_no_cut(tmp_path, frame):
    assert index(film(tmp_path / "a.mp4", map(frame, range(100)))).shots == ()


@pytest.mark.parametrize(
    "frame",
    [
        lambda n: slide(n // 80),
        lambda n: scene(n // 80) * min(abs(n - 80) / 20, 1),
        lambda n: scene(0) + (scene(1) - scene(0).astype(float)) * np.clip((n - 67) / 26, 0, 1),
    ],
    ids=["slide", "fade", "dissolve"],
)
def test_these_begin_one_shot(tmp_path, frame):
    assert index(film(tmp_path / "a.mp4", map(frame, range(160)))).shots == pytest.approx([3.2], abs=0.3)


def test_a_version_2_index_gains_its_slides_without_being_encoded(tmp_path):
    path, cache = (
        film(tmp_path / "a.mp4", (slide(n // 80) for n in range(160))),
        IndexCache(tmp_path / "cache"),
    )
    whole = index(path, cache=cache)
    [stored] = cache.folder.glob("*.index")
    facts = {"duration": 6.4, "rate": [25, 1], "timecode": "", "has_sound": False}
    cache.save(stored.stem, Entry(replace(whole, shots=()), (160, 96), facts, False, 2))
    again = index(path, backbone := Quarters(), cache=cache)
    assert (again.shots, backbone.encoded, again.recording.size) == ((3.2,), 0, (160, 96))
    assert cache.load(stored.stem).version == 4


def test_an_edge_moves_only_to_a_cut_between_the_frames_that_were_read_round_it():
    assert snapped(12, 16, (11.875, 15.75), 1) == (11.875, 15.75)
    assert snapped(12, 16, (11.25, 16.75), 1) == (12, 16)


def test_a_version_1_index_gains_its_shots_without_being_encoded(tmp_path):
    path, cache = edited(tmp_path / "a.mp4"), IndexCache(tmp_path / "cache")
    whole = index(path, cache=cache)
    [stored] = cache.folder.glob("*.index")
    cache.save(stored.stem, Entry(replace(whole, shots=None), (160, 96), None, True))
    again = index(path, backbone := Quarters(), cache=cache)
    assert (again.shots, backbone.encoded) == (whole.shots, 0) and len(again.shots) == 2
    assert np.array_equal(again.features, whole.features)


def test_a_version_2_index_opens_whole(tmp_path):
    shutil.copy(STORED / "version-2.index", tmp_path / "stored.index")
    entry = IndexCache(tmp_path).load("stored")
    assert np.array_equal(entry.index.features, np.arange(36).reshape(3, 12))
    assert (entry.index.shots, entry.facts["timecode"], entry.first_release) == (
        (1.24,),
        "01:00:00;00",
        False,
    )


@pytest.mark.parametrize("rate", [3, Fraction(25, 2), Fraction(30000, 1001)])
def test_a_cut_keeps_the_frame_rate_and_holds_no_frame_of_another_shot(tmp_path, rate):
    video = index(edited(tmp_path / "a.mp4", rate))
    with av.open(write_cut(video, [video.shots], tmp_path / "cut.mp4")) as cut:
        frames = [frame.to_ndarray(format="rgb24") for frame in cut.decode(video=0)]
        assert (cut.streams.video[0].average_rate, len(frames)) == (rate, 61)
    assert all(np.abs(frames[n].astype(int) - scene(1, n)).mean() < 12 for n in (0, 60))


def test_a_cut_from_an_index_refuses_a_file_that_has_changed(tmp_path):
    video = index(edited(tmp_path / "a.mp4"))
    edited(tmp_path / "a.mp4", 24)
    with pytest.raises(VideoError, match="has changed"):
        write_cut(video, [(0, 1)], tmp_path / "cut.mp4")


def test_the_stream_ends_before_the_bird(grounder, shared_data):
    video = grounder.index(shared_data / "footage/videos/big_buck_bunny.mp4")
    best = grounder.find(video, "the stream").moments[0]
    assert (best.start, best.end) == pytest.approx((11.875, 15.75), abs=0.001)
    assert best.end_band[0] <= best.end <= best.end_band[1]
