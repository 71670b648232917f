"""What a file says of itself: when it was filmed, and how many cameras it holds."""

import pickle
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from ddm_vtg.index import IndexCache
from ddm_vtg.video import when_filmed
from tests.helpers import STORED
from tests.helpers.videos import assert_shows, ffmpeg, index, make_video, needs_ffmpeg

APPLE = "com.apple.quicktime.creationdate"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("facts") / "plain.mp4", seconds=2)


def tagged(plain, path, tags):
    options = [word for name, value in tags.items() for word in ("-metadata", f"{name}={value}")]
    ffmpeg("-i", plain, "-c copy", "-movflags use_metadata_tags", tuple(options), path)
    return path


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("VID_20190714_100000.mp4", "2019-07-14 10:00:00"),
        ("VID20190714100000.mp4", "2019-07-14 10:00:00"),
        ("PXL_20190714_100000123.TS.mp4", "2019-07-14 10:00:00"),
        ("DJI_20190714100000_0001_D.MP4", "2019-07-14 10:00:00"),
        ("2019_0714_100000_001F.MP4", "2019-07-14 10:00:00"),
        ("NO20190714-100000-000123.mp4", "2019-07-14 10:00:00"),
        ("2019-07-14 10.00.00.mov", "2019-07-14 10:00:00"),
        ("2019-07-14_10-00-00-front.mp4", "2019-07-14 10:00:00"),
        ("WIN_20190714_10_00_00_Pro.mp4", "2019-07-14 10:00:00"),
        ("Desktop 2019.07.14 - 10.00.00.02.mp4", "2019-07-14 10:00:00"),
        ("Screen Recording 2019-07-14 at 1.05.09\N{NARROW NO-BREAK SPACE}PM.mov", "2019-07-14 13:05:09"),
        ("WhatsApp Video 2019-07-14 at 12.05.09 AM.mp4", "2019-07-14 00:05:09"),
        ("Bildschirmaufnahme 2019-07-14 um 13.05.09.mov", "2019-07-14 13:05:09"),
        ("signal-2019-07-14-100000.mp4", "2019-07-14 10:00:00"),
        ("VID-20190714-WA0001.mp4", "2019-07-14 00:00:00"),
        ("2019-07-14 picnic.mp4", "2019-07-14 00:00:00"),
        ("order 20190714.mp4", None),
        ("20190714_1920x1080.mp4", None),
        ("7201907141000001234.mp4", None),
        ("VID_20191314_100000.mp4", None),
        ("VID_19700101_000512.mp4", None),
        ("2099-01-01.mp4", None),
        ("GX010007.MP4", None),
    ],
)
def test_the_date_in_a_name(name, expected):
    date = when_filmed("", name)
    assert (date and f"{date:%Y-%m-%d %H:%M:%S}") == expected
    assert date is None or date.tzinfo is not None


def test_a_pixel_phone_names_its_files_in_utc():
    assert when_filmed("", "PXL_20190714_100000123.mp4").tzinfo is UTC


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("VID_20231225_100000.mp4", {"creation_time": "2019-07-14T10:00:00Z"}, "2019-07-14T10:00:00+00:00"),
        ("a.mkv", {"creation_time": "2019-07-14T10:00:00Z"}, "2019-07-14T10:00:00+00:00"),
        (
            "a.mov",
            {"creation_time": "2023-12-25T10:00:00Z", APPLE: "2019-12-31T22:30:00-0800"},
            "2019-12-31T22:30:00-08:00",
        ),
        (
            "PXL_20190714_100000123.mp4",
            {"creation_time": "1970-01-01T00:00:09Z"},
            "2019-07-14T10:00:00+00:00",
        ),
        ("a.mov", {APPLE: "1904-01-01T00:00:00Z"}, None),
        ("a.mov", {APPLE: "1969-12-31T16:00:00-0800"}, None),
        ("a.mov", {APPLE: "at 10:00 or so", "date": "20190714"}, None),
    ],
)
def test_the_date_in_the_metadata_comes_before_the_name(plain, tmp_path, name, tags, expected):
    recorded = index(tagged(plain, tmp_path / name, tags)).recorded
    assert (recorded and recorded.isoformat()) == expected


@needs_ffmpeg
def test_the_cache_keeps_the_date_of_the_metadata_and_not_that_of_the_name(plain, tmp_path):
    cache = IndexCache(tmp_path / "cache")
    named = tagged(plain, tmp_path / "VID_20190714_100000.mp4", {})
    assert index(named, cache=cache).recorded.year == 2019
    assert index(named.rename(tmp_path / "2021-03-03.mp4"), cache=cache).recorded.year == 2021

    dated = tagged(plain, tmp_path / "a.mp4", {"creation_time": "2018-01-02T03:04:05Z"})
    for _ in range(2):
        assert index(dated, cache=cache).recorded == datetime(2018, 1, 2, 3, 4, 5, tzinfo=UTC)


@needs_ffmpeg
def test_what_was_stored_without_these_facts_opens(plain, tmp_path):
    cache = IndexCache(tmp_path)
    index(plain, cache=cache)
    [key] = [path.stem for path in tmp_path.glob("*.index")]
    entry = cache.load(key)
    facts = {name: value for name, value in entry.facts.items() if name not in ("created", "picture_tracks")}
    cache.save(key, replace(entry, facts=facts))
    pickled = pickle.loads((STORED / "release-2/sample.pickle").read_bytes())
    for video in index(plain, cache=cache), pickled:
        assert (video.recorded, video.recording.picture_tracks) == (None, 1)


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options", "unsearched"),
    [
        ("a.mp4", "", "track 2"),
        ("a.mkv", "-metadata:s:v:1 title=Rear", "track 2 ('Rear')"),
        ("a.mkv", "-disposition:v:0 0 -disposition:v:1 default", "track 1"),
        ("a.ts", "", "track 2"),
    ],
)
def test_a_second_camera_is_counted_and_named(plain, tmp_path, name, options, unsearched):
    ffmpeg("-i", plain, "-map 0 -map 0 -c copy", options, path := tmp_path / name)
    cache = IndexCache(tmp_path / "cache")
    for video in index(path, cache=cache), index(path, cache=cache):
        assert video.recording.picture_tracks == 2
        assert video.warnings == (f"This file has 2 picture tracks, and {unsearched} was not searched.",)


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cover.mp4", "-map 0 -map 1 -disposition:v:1 attached_pic"),
        ("thumbnail.mov", "-map 0 -map 1"),
        ("thumbnail-first.mkv", "-map 1 -map 0"),
    ],
)
def test_a_single_picture_is_no_second_camera(plain, tmp_path, name, options):
    ffmpeg("-i", plain, "-frames:v 1", still := tmp_path / "still.jpg")
    ffmpeg("-i", plain, "-i", still, options, "-c copy", path := tmp_path / name)
    video = index(path)
    assert (video.recording.picture_tracks, video.warnings) == (1, ())
    assert_shows(video.features, range(2))
