"""Editors' timelines, read back by OpenTimelineIO."""

import csv
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import opentimelineio as otio
import pytest

from ddm_vtg import DDMError, save_moments
from ddm_vtg.video import Recording
from tests.helpers.answers import HOSTILE, make_answer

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
    assert {clip.name for clip in clips} == {answer.query}
    assert {Path(unquote(clip.media_reference.target_url)).name for clip in clips} == {NAME}


@pytest.mark.parametrize("suffix", [".otio", ".edl", ".xml"])
def test_one_timeline_runs_across_files_and_a_query_stays_text(tmp_path, suffix):
    answers = [answer_on(tmp_path / name, query=f"{HOSTILE}\n002 x") for name in ("a.mp4", "b.mp4")]
    clips = clips_of(save_moments(answers, tmp_path / f"all{suffix}"))
    assert [clip.media_reference.target_url[-5:] for clip in clips] == ["a.mp4", "a.mp4", "b.mp4", "b.mp4"]
    assert all(HOSTILE in clip.name for clip in clips)


def test_the_csv_ends_with_the_file_and_its_timecodes(tmp_path):
    path = save_moments(answer_on(tmp_path / NAME, *CLOCKS[-1][:2]), tmp_path / "moments.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert rows[2][-4:] == [NAME, "01:00:59;20", "01:01:03;23", "true"] and rows[0][-1] == "occurrence"


def test_a_timeline_of_nothing_or_of_no_file_is_refused(tmp_path):
    for answer, cause in ((make_answer(found=False), "Nothing was found"), (make_answer(), "video's file")):
        with pytest.raises(DDMError, match=cause):
            save_moments(answer, tmp_path / "moments.otio")
    assert not list(tmp_path.iterdir())
