"""Chunks, skipped frames, and the cache."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

from ddm_vtg import ModelError, VideoIndex
from ddm_vtg.index.cache import Entry, IndexCache
from ddm_vtg.index.indexing import index_chunks
from ddm_vtg.index.stills import stand_ins
from ddm_vtg.video import sha256_of
from tests.helpers import ROOT, STORED
from tests.helpers.videos import Quarters, assert_shows, ffmpeg, index, make_video, needs_ffmpeg

pytestmark = needs_ffmpeg

STORED_KEY = "307372dd41b97554e1f19251d735dcc75ef70a601eb2c811aa66585b2fb645d3"


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("indexing") / "long.mp4", 50)


@pytest.fixture
def cache(tmp_path):
    return IndexCache(tmp_path / "indexes")


def entry(rows=10, value=0.0):
    return Entry(VideoIndex(np.full((rows, 100), value, np.float32), float(rows), "quarters"), (96, 64))


def test_partial_indexes_grow_into_the_whole_one(long):
    *parts, whole = index_chunks(long, Quarters())
    assert [(part.duration, part.partial, part.expected_duration) for part in parts] == [
        (seconds, True, 50) for seconds in (16, 32, 48)
    ]
    assert (whole.duration, whole.partial) == (50, False)
    assert_shows(whole.features, range(50))
    assert np.array_equal(parts[1].features, whole.features[:32])


def test_clips_may_be_of_another_length(long):
    assert_shows(index(long, clip_seconds=5).features, range(2, 50, 5))


def test_the_cache_goes_by_content_backbone_and_precision(long, cache, tmp_path):
    class Halved(Quarters):
        precision = "float16"

    first, copy = index(long, cache=cache), shutil.copy(long, tmp_path / "copy.mp4")
    again = index(copy, backbone := Quarters(), cache=cache)
    assert backbone.encoded == 0 and again.path == copy
    assert np.array_equal(again.features, first.features)
    for other in (Quarters(name="other"), Quarters(exact=False), Halved()):
        index(long, other, cache=cache)
        assert other.encoded == 50
    assert len(index(make_video(copy, 3), cache=cache).features) == 3


@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
def test_cancelling_ends_the_decoder_and_the_next_call_resumes(long, cache, suffix, tmp_path):
    ffmpeg("-i", long, "-c copy", path := tmp_path / f"copy{suffix}")
    before = set(psutil.Process().children())
    chunks = index_chunks(path, Quarters(), cache=cache)
    next(chunks), next(chunks)
    chunks.close()
    assert set(psutil.Process().children()) <= before
    resumed = index(path, backbone := Quarters(), cache=cache)
    assert backbone.encoded == 18
    assert np.array_equal(resumed.features, index(path).features)


def test_a_killed_script_without_a_main_guard_resumes(long, cache, tmp_path):
    (script := tmp_path / "script.py").write_text(
        f"import os, sys\nsys.path[:0] = {[str(ROOT)]!r}\n"
        "from tests.helpers.videos import Quarters, index_chunks\nfrom ddm_vtg.index import IndexCache\n"
        "for _ in index_chunks(sys.argv[1], Quarters(), cache=IndexCache(sys.argv[2])):\n"
        "    os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, script, long, cache.folder]).returncode == -signal.SIGKILL
    assert_shows(index(long, backbone := Quarters(), cache=cache).features, range(50))
    assert backbone.encoded == 34


def test_a_damaged_entry_is_rebuilt(long, cache):
    whole = index(long, cache=cache)
    [path] = cache.folder.iterdir()
    good = path.read_bytes()
    flipped = good[:-1] + bytes([good[-1] ^ 1])
    for damaged in (b"", good[:40], good[:-7], good.replace(b"50.0", b"60.0"), flipped):
        path.write_bytes(damaged)
        assert cache.load(path.stem) is None
    assert np.array_equal(index(long, cache=cache).features, whole.features)
    assert cache.load(path.stem) is not None


def test_a_full_disk_keeps_the_old_entry_and_the_new_index(long, cache, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cache.save("old", entry(value=1))
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OSError, match="No space"):
        cache.save("old", entry(value=2))
    video = index(long, cache=cache)
    assert len(video.features) == 50 and "the disk is full" in video.warnings[0]
    assert cache.load("old").index.features.max() == 1
    assert [path.name for path in cache.folder.iterdir()] == ["old.index"]


def test_a_reader_never_sees_half_an_entry(cache):
    def write_and_read(value):
        cache.save("shared", entry(1000, value))
        return len(np.unique(cache.load("shared").index.features))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, range(100))) == {1}


def test_past_the_cap_the_least_recently_used_go_and_so_do_abandoned_drafts(tmp_path):
    cache = IndexCache(tmp_path, max_bytes=14_000)
    a, b, c, d = (letter * 64 for letter in "abcd")
    for age, key in enumerate((a, b, c)):
        cache.save(key, entry())
        os.utime(tmp_path / f"{key}.index", (age, age))
    for name in ("dead.cache-part", "notes.txt"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    cache.load(a)
    cache.save(d, entry())
    cache.save("larger than the cap", entry(100))
    assert {path.name for path in tmp_path.iterdir()} == {
        f"{a}.index",
        f"{c}.index",
        f"{d}.index",
        "notes.txt",
    }


def test_an_index_stored_by_the_first_release_is_found_and_opens(tmp_path):
    (content := tmp_path / "video").write_bytes(b"The key depends on these bytes.")
    assert IndexCache.key(
        sha256_of(content), backbone="quarters", precision="float32", clip_seconds=1, reader="pyav"
    ) == (STORED_KEY)
    shutil.copy(STORED / "version-1.index", tmp_path / f"{STORED_KEY}.index")
    video = index(content, cache=IndexCache(tmp_path))
    assert np.array_equal(video.features, np.arange(36).reshape(3, 12))
    assert (video.duration, video.backbone, video.warnings) == (2.75, "quarters", ("A stored warning.",))


def test_features_that_are_not_numbers_are_refused_and_not_cached(long, cache):
    broken = Quarters(encode_frames=lambda frames: np.full((len(frames), 12), np.nan))
    with pytest.raises(ModelError, match="not numbers"):
        index(long, broken, cache=cache)
    assert not cache.folder.exists()


def room(figure_x=100, light=0, seed=0):
    frame = np.full((224, 224, 3), 150 + light) + np.random.default_rng(seed).normal(0, 4, (224, 224, 3))
    frame[60:180, figure_x : figure_x + 30] = 30
    return frame.clip(0, 255).astype(np.uint8)


def test_noise_and_sway_are_skipped_but_a_step_or_a_distant_bird_is_not():
    bird = room(110)
    bird[21:24, 41:44] = 20
    frames = np.stack([room(), room(seed=1), room(102), room(110), bird, room(110), room(110)])
    assert stand_ins(frames, exact=False).tolist() == [1, 1, 1, 3, 4, 6, 6]
    assert stand_ins(frames, exact=True).tolist() == [0, 1, 2, 3, 4, 6, 6]


def test_a_slow_change_adds_up():
    dusk = np.stack([room(light=-4 * n) for n in range(12)])
    assert stand_ins(dusk, exact=False).tolist() == [2] * 4 + [6] * 4 + [10] * 4


def test_which_frames_are_skipped_does_not_depend_on_the_chunks(tmp_path):
    path = make_video(tmp_path / "slides.mp4", 50, 1 / 5)
    small, large = Quarters(exact=False), Quarters(exact=False, batch_size=128)
    assert np.array_equal(index(path, small).features, index(path, large).features)
    assert small.encoded == large.encoded == 13  # Ten slides, and rows 16, 32 and 48.
