"""Pieces of videos whose every frame shows its own number. OpenTimelineIO reads the timelines back."""

import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import av
import numpy as np
import pytest

from ddm_vtg import DDMError, Pick, VideoError, save_piece
from ddm_vtg.cli import main
from ddm_vtg.video import sound_blocks
from tests.helpers import ROOT
from tests.helpers.videos import ffmpeg, index, write_film

BITS, SECONDS = 12, 6
TIMELINES = (".otio", ".xml", ".edl")
NTSC_FILM, NTSC_VIDEO = Fraction(24000, 1001), Fraction(30000, 1001)


class Film(NamedTuple):
    path: Path
    rate: Fraction


def numbered(path, rate, first, size=(192, 108), seconds=SECONDS):
    """Each frame shows its number, from `first` on, as a row of black and white stripes."""

    def frame(number):
        stripes = np.array([255 * (number >> bit & 1) for bit in range(BITS)], np.uint8)
        return np.broadcast_to(np.repeat(stripes, size[0] // BITS)[None, :, None], (size[1], size[0], 3))

    return Film(write_film(path, (frame(first + n) for n in range(round(seconds * rate))), rate), rate)


def numbers_in(path):
    """Of each frame, in order. A picture may have bars above and below it."""
    with av.open(str(path)) as film:
        rows = [x.to_ndarray(format="gray")[x.height // 2] for x in film.decode(video=0)]
    bits = [row[((np.arange(BITS) + 0.5) * len(row) / BITS).astype(int)] > 128 for row in rows]
    return [int(each @ 2 ** np.arange(BITS)) for each in bits]


def numbers_played(timeline, films, rate):
    """What an editor shows in each frame of a sequence at `rate`: the source's frame as that one begins."""
    otio = pytest.importorskip("opentimelineio", reason="OpenTimelineIO has no wheel for this Python")
    is_edl, numbers = timeline.suffix == ".edl", []
    read = otio.adapters.read_from_file(str(timeline), **({"rate": float(rate)} if is_edl else {}))
    for clip in read.video_tracks()[0].find_clips():
        film = films[Path(unquote(clip.media_reference.target_url)).name]
        start = clip.source_range.start_time.to_seconds()
        if is_edl:  # It holds the file's own timecode, whose seconds are 0.1% longer at an NTSC rate.
            start *= rate / round(rate) * round(film.rate) / film.rate
        own = numbers_in(film.path)
        for n in range(round(clip.duration().to_seconds() * rate)):
            numbers.append(own[math.floor((start + n / rate) * film.rate + 1e-6)])
    return numbers


def shape_of(path):
    with av.open(str(path)) as film:
        stream = film.streams.video[0]
        return stream.width, stream.height, stream.average_rate


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    return numbered(folder / "a.mp4", 25, 0), numbered(folder / "b @2.mp4", 60, 1000, (384, 160))


def two_films(folder, rates):
    first = numbered(folder / "a.mp4", rates[0], 0)
    return {"a.mp4": first, "b.mp4": numbered(folder / "b.mp4", rates[1], 1000, (384, 160))}


def test_a_piece_from_three_queries_has_the_same_frames_in_the_reel_and_every_timeline(grounder, tmp_path):
    films = two_films(tmp_path, (30, 25))
    (tmp_path / "a.srt").write_text(
        "1\n00:00:00,500 --> 00:00:01,300\nGood morning.\n\n2\n00:00:04,100 --> 00:00:05,200\nSee you soon.\n"
    )
    (tmp_path / "b.srt").write_text("1\n00:00:02,200 --> 00:00:03,480\nMind the step.\n")
    videos, picks = [grounder.index(film.path) for film in films.values()], []
    for query in ('he says "see you soon"', 'he says "mind the step"', 'he says "good morning"'):
        hit = grounder.search(videos, query)[0]
        picks.append(Pick(hit.video, hit.moment.start, hit.moment.end, query))
    reel = numbers_in(save_piece(picks, tmp_path / "piece.mp4"))
    assert list(dict.fromkeys(reel)) == [*range(123, 156), *range(1055, 1087), *range(15, 39)]
    for suffix in TIMELINES:
        assert numbers_played(save_piece(picks, tmp_path / f"piece{suffix}"), films, 30) == reel, suffix


CHOSEN = [("a", 3.31, 4.02), ("b", 4.5, 5.27), ("a", 0.5, 1.13), ("b", 1.04, 1.6), ("b", 5.5, 9)]
NTSC_AND_NOT = (NTSC_FILM, 25)
RATES = [(30, 60), (60, 24), (NTSC_VIDEO, NTSC_FILM), NTSC_AND_NOT]


@pytest.fixture(
    scope="module", params=RATES, ids=lambda rates: " and ".join(f"{float(x):.5g}" for x in rates)
)
def mixed(request, tmp_path_factory):
    """Two films' rates, the films, the numbers in a reel of them, and those that each timeline plays."""
    folder, rate = tmp_path_factory.mktemp("mixed"), request.param[0]
    films = two_films(folder, request.param)
    videos = {film.path.stem: index(film.path) for film in films.values()}
    picks = [Pick(videos[name], start, end) for name, start, end in CHOSEN]
    reel = numbers_in(save_piece(picks, folder / "piece.mp4"))
    assert shape_of(folder / "piece.mp4") == (192, 108, rate)
    played = {x: numbers_played(save_piece(picks, folder / f"piece{x}"), films, rate) for x in TIMELINES}
    return request.param, films, reel, played


def test_a_reel_fills_each_pick_and_shows_no_frame_from_outside_it(mixed):
    rates, films, reel, _ = mixed
    runs = np.split(reel, np.flatnonzero(abs(np.diff(reel)) > 3) + 1)
    for run, (name, start, end) in zip(runs, CHOSEN, strict=True):
        rate, first = films[f"{name}.mp4"].rate, 1000 if name == "b" else 0
        low, high = (first + int(min(time, SECONDS) * rate + 0.5) for time in (start, end))
        step = math.ceil(rate / rates[0])  # A slower piece cannot show every frame of a faster video.
        assert low <= run[0] < low + step and high - 2 * step <= run[-1] < high


@pytest.mark.parametrize("suffix", TIMELINES)
def test_a_timeline_plays_the_frames_of_the_reel(mixed, suffix, request):
    rates, _, reel, played = mixed
    np.testing.assert_allclose(played[suffix], reel, atol=1)
    if (rates, suffix) == (NTSC_AND_NOT, ".edl"):
        reason = "the two files' timecodes run 0.1% apart, and an EDL cannot name part of a frame"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    assert played[suffix] == reel


@pytest.mark.parametrize(("height", "size"), [(54, (96, 54)), (55, (98, 54)), (4000, (284, 160))])
def test_a_draft_has_the_same_frames_and_is_never_larger_than_its_videos(films, tmp_path, height, size):
    picks = [Pick(films[0].path, 1, 1.2), Pick(str(films[1].path), 2, 2.12)]
    draft = save_piece(picks, tmp_path / "draft.mp4", height=height)
    assert numbers_in(draft) == [25, 26, 27, 28, 29, 1120, 1122, 1124] and shape_of(draft)[:2] == size


@pytest.mark.ffmpeg
def test_sound_stays_with_its_pick_and_a_video_without_any_is_silent(films, tmp_path):
    tone = ("-f", "lavfi", "-i", "aevalsrc=0.3*sin(2*PI*(300+100*floor(t))*t):d=6:s=44100")
    ffmpeg("-i", films[1].path, tone, "-c:v copy", loud := tmp_path / "loud.mp4")
    picks = [Pick(films[0].path, 0, 1), Pick(loud, 4, 5), Pick(films[0].path, 2, 3), Pick(loud, 1, 2)]
    [(sound, _)] = sound_blocks(save_piece(picks, tmp_path / "piece.mp4"), 0, 4, 9)
    seconds = sound[0, :64_000].reshape(4, -1)[:, 800:-800]
    assert (seconds.std(1) > 0.05).tolist() == [False, True, False, True]
    assert np.abs(np.fft.rfft(seconds[1::2], 16_000)).argmax(1).tolist() == [700, 400]


def test_bad_picks_are_named_and_nothing_is_written_or_replaced(films, tmp_path):
    good, out = Pick(films[0].path, 1, 2), tmp_path / "piece.mp4"
    (notes := tmp_path / "notes.mp4").write_text("These are my notes.")
    changed = index(numbered(tmp_path / "changed.mp4", 5, 0).path)
    numbered(tmp_path / "changed.mp4", 5, 7)
    for call, cause in (
        (lambda: Pick(films[0].path, 2, 1), "end after that"),
        (lambda: Pick(films[0].path, "0:15", 20), "start must be a number"),
        (lambda: Pick(None, 1, 2), "must be the path"),
        (lambda: save_piece([], out), "picks is empty"),
        (lambda: save_piece([(films[0].path, 1, 2)], out), "of type Pick"),
        (lambda: save_piece([good], out.with_suffix(".csv")), r"\.mp4, \.otio, \.edl, \.xml"),
        (lambda: save_piece([good], out, height=0), "height must be a whole number"),
        (lambda: save_piece([good, Pick(tmp_path / "gone.mp4", 1, 2)], out), "no file named"),
        (lambda: save_piece([good, Pick(notes, 1, 2)], out), r"notes\.mp4"),
        (
            lambda: save_piece([Pick(films[0].path, 7, 8)], out.with_suffix(".edl")),
            r"'a\.mp4' lasts only 6\.0",
        ),
        (lambda: save_piece([Pick(changed, 1, 2)], out.with_suffix(".xml")), "has changed"),
        (lambda: save_piece([good], notes), "exists already"),
    ):
        with pytest.raises(DDMError, match=cause):
            call()
    assert {path.name for path in tmp_path.iterdir()} == {"notes.mp4", "changed.mp4"}
    with pytest.raises(VideoError, match="replace the video that it is made from"):
        save_piece([good, Pick(films[1].path, 1, 2)], films[1].path, overwrite=True)
    assert numbers_in(save_piece([good], notes, overwrite=True)) == list(range(25, 50))


def test_the_command_makes_a_piece_without_loading_a_model(films, tmp_path, capsys):
    picks, out = [f"{films[1].path}@0:02-0:02.05", f"{films[0].path}@1-1.2"], tmp_path / "piece.mp4"
    code = "import sys; from ddm_vtg.cli import main; main(); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", code, "piece", out, *picks, "--height", "80"]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == f"Saved 2 picks as {out}\n"
    assert shape_of(out) == (192, 80, 60) and len(numbers_in(out)) == 15
    with pytest.raises(SystemExit, match="pass --overwrite"):
        main(["piece", str(out), *picks])
    with pytest.raises(SystemExit):
        main(["piece", str(out), "0:15-0:19"])
    assert "must name its video" in capsys.readouterr().err
