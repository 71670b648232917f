"""The rough index from key frames."""

import os

import numpy as np
import pytest

from ddm_vtg import Limits, VideoError
from ddm_vtg.index import IndexCache, RememberingCache, index_chunks, skim
from ddm_vtg.index import cache as cache_module
from ddm_vtg.video import sha256_of
from tests.ddm_vtg.index.test_cells import WithCells
from tests.helpers.videos import Quarters, ffmpeg, index, make_video, needs_ffmpeg

pytestmark = needs_ffmpeg

SECONDS = 400
RED = np.array([[1.0, 0, 0] * 4])
EVERY_TWO_SECONDS = "-c:v libx264 -preset veryfast -crf 12 -g 4 -sc_threshold 0 -pix_fmt yuv420p"


def coloured(path, options=EVERY_TWO_SECONDS):
    """Each second has a colour of its own. It is red from 371 to 380."""
    colours = np.random.default_rng(0).integers(60, 200, (SECONDS, 3), np.uint8)
    colours[371:380] = [(250, n, 0) for n in range(0, 45, 5)]
    pixels = np.repeat(colours, 2 * 32 * 32, 0).tobytes()
    ffmpeg("-f rawvideo -pix_fmt rgb24 -s 32x32 -r 2 -i -", options, path, input=pixels)
    return path


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return coloured(tmp_path_factory.mktemp("skims") / "film.mp4")


@pytest.fixture(scope="module")
def whole(film):
    return index(film)


def right_rows(rough, whole):
    return np.flatnonzero(np.abs(rough.features - whole.features).max(1) < 8)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", EVERY_TWO_SECONDS),
        ("a.ts", EVERY_TWO_SECONDS),
        ("open.mkv", f"{EVERY_TWO_SECONDS} -x264-params open-gop=1"),
        ("one key frame.mp4", f"{EVERY_TWO_SECONDS} -g 9999"),
        ("refreshed.mp4", f"{EVERY_TWO_SECONDS} -intra-refresh 1"),
    ],
)
def test_a_skim_has_true_rows_from_all_over_the_video(tmp_path, name, options):
    path = coloured(tmp_path / name, options)
    rough, whole = skim(path, backbone := Quarters()), index(path)
    assert (rough.skimmed, rough.partial, rough.duration) == (True, True, whole.duration)
    assert backbone.encoded <= 55 and rough.recording.sha256 == whole.recording.sha256
    assert np.diff([0, *right_rows(rough, whole), SECONDS]).max() <= 16


def test_a_video_of_a_moment_can_be_skimmed(tmp_path):
    path = make_video(tmp_path / "a.mp4", 0.2)
    assert len(right_rows(skim(path, Quarters(), directions=RED), index(path))) == 1


def test_a_skim_is_kept_until_the_whole_index_replaces_it(film, whole, tmp_path):
    cache = IndexCache(tmp_path)
    first, again = skim(film, WithCells(), cache=cache), skim(film, backbone := WithCells(), cache=cache)
    assert backbone.encoded == 0 and again.skimmed and again.path == film
    assert np.array_equal(again.features, first.features) and again.cells.tobytes() == first.cells.tobytes()
    with pytest.raises(VideoError, match="longer than"):
        skim(film, backbone, cache=cache, limits=Limits(max_seconds=60))
    assert np.array_equal(index(film, backbone, cache=cache).features[:, :12], whole.features)
    assert len(list(tmp_path.iterdir())) == 1 and not skim(film, backbone, cache=cache).partial


@pytest.mark.parametrize("stored", [False, True])
def test_a_question_has_every_second_read_where_it_points(film, whole, tmp_path, stored):
    cache = IndexCache(tmp_path)
    if stored:
        skim(film, Quarters(), cache=cache)
    rough = skim(film, backbone := Quarters(), cache=cache, directions=RED)
    assert np.array_equal(rough.features[370:380], whole.features[370:380]) and backbone.encoded < 220


def test_a_skim_takes_in_what_a_stopped_reading_left(film, whole, tmp_path):
    chunks = index_chunks(film, Quarters(), cache=(cache := IndexCache(tmp_path)))
    next(chunks), next(chunks)
    chunks.close()
    assert np.array_equal(skim(film, Quarters(), cache=cache).features[:32], whole.features[:32])


def test_an_index_without_cells_serves_as_the_skim(film, whole, tmp_path):
    index(film, cache=(cache := IndexCache(tmp_path)))
    rough = skim(film, backbone := WithCells(), cache=cache, directions=RED)
    assert backbone.encoded == 0 and rough.skimmed and np.array_equal(rough.features, whole.features)


def test_a_waiting_question_sees_the_far_end_early_and_changes_nothing_in_the_end(film, whole, tmp_path):
    backbone = Quarters()
    chunks = index_chunks(film, backbone, cache=IndexCache(tmp_path), aim=lambda: RED)
    seen = [(each, backbone.encoded) for each in chunks]
    rough, encoded = next(pair for pair in seen if pair[0].skimmed)
    assert not seen[0][0].skimmed and (rough.partial, rough.duration) == (True, SECONDS) and encoded < 220
    assert np.array_equal(rough.features[370:380], whole.features[370:380])
    last = seen[-1][0]
    assert np.array_equal(last.features, whole.features) and (last.shots, last.skimmed) == (
        whole.shots,
        False,
    )


def test_a_checksum_is_remembered_until_the_file_is_touched(tmp_path, monkeypatch):
    (file := tmp_path / "video").write_bytes(bytes(2**20))
    os.utime(file, (1, 1))
    cache = RememberingCache(tmp_path / "indexes")
    first = cache.content(file)
    with monkeypatch.context() as patch:
        patch.setattr(cache_module, "sha256_of", None)
        assert cache.content(file) == first == sha256_of(file)
    (other := tmp_path / "other").write_bytes(b"1" * 2**20)
    os.utime(other, (1, 1))
    other.replace(file)
    assert cache.content(file) == sha256_of(file) != first
