"""Editors' timelines, read back by OpenTimelineIO and rendered by MLT. Neither has a part in writing them."""

import csv
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import av
import numpy as np
import pytest

from ddm_vtg import DDMError, save_moments, write_cut
from ddm_vtg.video import Recording, sound_blocks
from tests.helpers.answers import HOSTILE, make_answer
from tests.helpers.videos import ffmpeg, index, make_video

otio = pytest.importorskip("opentimelineio", reason="OpenTimelineIO has no wheel for this Python")
NAME = "Łódź & 動画 #1.mp4"
FRAMES = [(37, 120), (1790, 1911)]  # The second crosses a minute, where drop-frame skips two numbers.
CLOCKS = [
    ((24, 1), "", 0),
    ((25, 1), "10:00:00:00", 900_000),
    ((24000, 1001), "01:00:00:00", 86_400),
    ((30000, 1001), "01:00:00:00", 108_000),
    ((30000, 1001), "01:00:00;00", 107_892),
]


def answer_on(path, rate=(25, 1), timecode="", query="a dog & <b>cat</b>", sound=False):
    answer = make_answer(query, [[n * rate[1] / rate[0] for n in span] for span in FRAMES], 100.0)
    recording = Recording(str(path), "", (0, 0), 100.0, rate, timecode, sound)
    return replace(answer, occurrences=answer.moments, recording=recording)


def clips_of(path, rate=25):
    timeline = otio.adapters.read_from_file(str(path), **({"rate": rate} if path.suffix == ".edl" else {}))
    return list(timeline.video_tracks()[0].find_clips())


@pytest.mark.parametrize("sound", [False, True])
@pytest.mark.parametrize("suffix", [".otio", ".edl", ".xml"])
@pytest.mark.parametrize(("rate", "timecode", "first"), CLOCKS)
def test_each_format_reads_back_to_the_same_frames(tmp_path, suffix, rate, timecode, first, sound):
    answer = answer_on(tmp_path / NAME, rate, timecode, sound=sound)
    clips = clips_of(save_moments(answer, tmp_path / f"moments{suffix}"), rate[0] / rate[1])
    ranges = [(c.source_range.start_time.value, c.source_range.end_time_exclusive().value) for c in clips]
    assert ranges == [pytest.approx((first + start, first + end), abs=0.01) for start, end in FRAMES]
    assert {clip.name for clip in clips} == {NAME if suffix == ".edl" else answer.query}
    assert {Path(unquote(clip.media_reference.target_url)).name for clip in clips} == {NAME}


@pytest.mark.parametrize("suffix", [".otio", ".edl", ".xml"])
def test_one_timeline_runs_across_files_and_a_query_stays_text(tmp_path, suffix):
    answers = [answer_on(tmp_path / name, query=f"{HOSTILE}\n002 x") for name in ("a.mp4", "b.mp4")]
    clips = clips_of(save_moments(answers, tmp_path / f"all{suffix}"))
    assert [clip.media_reference.target_url[-5:] for clip in clips] == ["a.mp4", "a.mp4", "b.mp4", "b.mp4"]
    assert all(
        HOSTILE in (clip.metadata["cmx_3600"]["comments"][0] if suffix == ".edl" else clip.name)
        for clip in clips
    )


def test_the_csv_holds_the_file_and_its_timecodes(tmp_path):
    path = save_moments(answer_on(tmp_path / NAME, *CLOCKS[-1][:2]), tmp_path / "moments.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert rows[2][12:16] == [NAME, "01:00:59;20", "01:01:03;23", "true"] and rows[0][15] == "occurrence"


def test_a_timeline_of_nothing_or_of_no_file_is_refused(tmp_path):
    for answer, cause in ((make_answer(found=False), "Nothing was found"), (make_answer(), "video's file")):
        with pytest.raises(DDMError, match=cause):
            save_moments(answer, tmp_path / "moments.otio")
    assert not list(tmp_path.iterdir())


def xml_of(tmp_path, *answers):
    return ElementTree.parse(save_moments(answers, tmp_path / "a.xml", overwrite=True)).find("sequence")


def values(element, *paths):
    return [element.findtext(path) for path in paths]


def test_the_xml_states_the_picture_and_links_a_sound_item_for_each_channel(tmp_path):
    answer = answer_on("my clip.mov", (20, 1), sound=True)
    sequence = xml_of(
        tmp_path, replace(answer, recording=replace(answer.recording, size=(360, 640), channels=(2, 1)))
    )
    file = sequence.find(".//file[pathurl]")
    for stated in (sequence.find("media/video/format"), file.find("media/video")):
        assert values(stated[0], "width", "height", "rate/timebase", "rate/ntsc") == [
            "360",
            "640",
            "20",
            "FALSE",
        ]
    assert values(file, "pathurl", "media/audio/channelcount") == ["file://localhost/my%20clip.mov", "3"]
    tracks = {kind: sequence.findall(f"media/{kind}/track") for kind in ("video", "audio")}
    assert [track.findtext("clipitem/sourcetrack/trackindex") for track in tracks["audio"]] == ["1", "2", "3"]
    assert len({item.get("id") for item in sequence.iter("clipitem")}) == 8
    for item in sequence.iter("clipitem"):
        assert len(item.findall("link")) == 4
        for link in item.findall("link"):
            name, kind, track, place = values(link, "linkclipref", "mediatype", "trackindex", "clipindex")
            other = tracks[kind][int(track) - 1].findall("clipitem")[int(place) - 1]
            assert other.get("id") == name and values(other, "start", "in") == values(item, "start", "in")
    assert xml_of(tmp_path, answer_on("silent.mov")).find(".//audio") is None


def test_the_xml_counts_clips_at_the_sequences_rate_and_fits_them_to_its_frame(tmp_path):
    def on(name, rate, size):
        answer = make_answer(spans=[(10, 12)], duration=100.0)
        return replace(answer, recording=Recording(name, "", (0, 0), 100.0, (rate, 1), "", False, size=size))

    sequence = xml_of(
        tmp_path, on("a.mov", 30, (1920, 1080)), on("b.mov", 60, (3840, 2160)), on("c.mov", 25, (360, 640))
    )
    items = sequence.findall(".//clipitem")
    assert [values(x, "in", "out", "duration", "rate/timebase") for x in items] == [
        ["300", "360", "3000", "30"]
    ] * 3
    assert [values(x, "file/rate/timebase", "file/duration") for x in items[1:]] == [
        ["60", "6000"],
        ["25", "2500"],
    ]
    scales = [
        x.findtext("filter/effect[effectid='basic']/parameter[parameterid='scale']/value") for x in items
    ]
    assert scales == [None, "50.0", "168.75"]


def test_an_edl_of_more_than_999_clips_is_refused(tmp_path):
    def with_clips(count):
        answer = make_answer(spans=[(n / 10, n / 10 + 0.04) for n in range(count)], duration=100.0)
        return replace(answer, occurrences=answer.moments, recording=answer_on("a.mp4").recording)

    assert "\n999  " in save_moments(with_clips(999), tmp_path / "a.edl").read_text()
    with pytest.raises(DDMError, match=r"at most 999 clips, and there are 1,000: use \.otio"):
        save_moments(with_clips(1000), tmp_path / "b.edl")
    assert not (tmp_path / "b.edl").exists()


def test_each_file_has_its_own_reel_and_keeps_its_own_timecode(tmp_path):
    names = ["DJI_20240101_0001.mp4", "DJI_20240101_0002.mp4", "b/DJI_20240101_0002.mp4", "my film.mp4"]
    answers = [
        answer_on(tmp_path / x, (30000, 1001) if n else (25, 1), "10:00:00:00") for n, x in enumerate(names)
    ]
    clips = clips_of(save_moments(answers, tmp_path / "a.edl"))
    assert len({clip.metadata["cmx_3600"]["reel"] for clip in clips}) == 4
    assert [clip.name for clip in clips[::2]] == [Path(name).name for name in names]
    assert clips[2].source_range.start_time.to_seconds() == pytest.approx(36_000 + 37 / 30, abs=0.03)


@pytest.mark.parametrize("rate", [30000 / 1001, 60000 / 1001])
def test_drop_frame_labels_are_opentimelineios(rate):
    from ddm_vtg.export.times import Timecode

    for frame in [*range(1790, 1810), *range(3590, 3610), *range(17_975, 17_990), *range(0, 2_000_000, 9973)]:
        assert Timecode(rate, True, 0).label(frame) == otio.opentime.to_timecode(
            otio.opentime.RationalTime(frame, rate), rate, True
        )


@pytest.mark.ffmpeg
@pytest.mark.parametrize("suffix", [".otio", ".edl", ".xml"])
def test_mlt_renders_the_frames_and_the_sound_of_our_own_cut(tmp_path, suffix):
    if not shutil.which("melt"):
        pytest.skip("MLT's melt renders the timeline")
    sound = ("-f", "lavfi", "-i", "aevalsrc=0.3*sin(2*PI*(300+100*floor(t))*t):d=8:s=48000")
    ffmpeg(
        "-i", make_video(tmp_path / "plain.mp4", 8, 25), sound, "-c:v copy", path := tmp_path / "a clip.mp4"
    )
    answer = make_answer(spans=[(1.4, 3.4), (5.4, 6.4)], duration=8.0, recording=index(path).recording)
    clips = clips_of(save_moments(replace(answer, occurrences=answer.moments), tmp_path / f"a{suffix}"))
    played = []
    for clip in clips:  # MLT has no reader for these formats, so OpenTimelineIO hands it the clips.
        file, times = (
            unquote(clip.media_reference.target_url.removeprefix("file://").removeprefix("localhost")),
            clip.source_range,
        )
        played += [
            file,
            f"in={times.start_time.to_frames()}",
            f"out={times.end_time_inclusive().to_frames()}",
        ]
    out = ["-consumer", f"avformat:{tmp_path / 'melt.mp4'}", "vcodec=libx264", "acodec=aac", "real_time=-1"]
    subprocess.run(
        ["melt", "-silent", *played, *out], check=True, capture_output=True, stdin=subprocess.DEVNULL
    )

    def content(film):
        with av.open(film) as opened:
            levels = [frame.to_ndarray(format="rgb24")[8, 8, 0] for frame in opened.decode(video=0)]
        tenths = np.concatenate([block.sum(0) for block, _ in sound_blocks(film, 0, 3, 9)])[:48_000].reshape(
            30, -1
        )
        return np.array(levels, float), np.abs(np.fft.rfft(tenths)).argmax(1)

    theirs, ours = (
        content(tmp_path / "melt.mp4"),
        content(write_cut(path, [(1.4, 3.4), (5.4, 6.4)], tmp_path / "cut.mp4")),
    )
    assert len(ours[0]) == 75 and theirs[0] == pytest.approx(ours[0], abs=10)
    assert np.array_equal(theirs[1], ours[1]) and len(set(ours[1])) == 5
