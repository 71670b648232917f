"""The same video in the forms that people have it, cut short, and not a video at all."""

import os
import shutil
import subprocess
from pathlib import Path

import av
import pytest

from ddm_vtg.errors import VideoError
from ddm_vtg.video import frames_at, probe, write_preview
from tests.helpers.videos import H264, assert_shows, ffmpeg, index, make_video, needs_ffmpeg, quarters

pytestmark = [needs_ffmpeg, pytest.mark.slow]

SECONDS = 8
HEVC = "-c:v libx265 -preset ultrafast -crf 18 -tag:v hvc1 -x265-params log-level=error"
VPX = "-deadline realtime -cpu-used 8 -crf 12 -b:v 1M -g 25"
ODD_NAME = '-my "best" clip, it\'s 100% café 動画.mp4'

SAME = {
    "hevc_10bit.mp4": f"{HEVC} -pix_fmt yuv420p10le -c:a copy",
    "vp9.webm": f"-c:v libvpx-vp9 {VPX} -c:a libopus",
    "no_duration.webm": f"-c:v libvpx {VPX} -c:a libopus -live 1 -seekable 0",
    "av1.mp4": "-c:v libsvtav1 -preset 12 -crf 15 -c:a copy",
    "fragmented.mp4": "-c copy -movflags frag_keyframe+empty_moov",
    "animated.gif": "-vf fps=5,split[a][b];[a]palettegen[p];[b][p]paletteuse",
    "variable_rate.mp4": f"-vf select='lt(t,3)+not(mod(n,5))+gt(t,7.8)' -vsync vfr {H264} -c:a copy",
    "60fps.mp4": f"-vf fps=60 {H264} -c:a copy",
    "2fps.mp4": f"-vf fps=2 {H264} -c:a copy",
    "starts_at_600s.ts": "-c copy -output_ts_offset 600",
    "starts_at_600s.mkv": "-c copy -output_ts_offset 600",
    "mpeg4.avi": "-c:v mpeg4 -q:v 3 -c:a libmp3lame",
    "interlaced.mp4": f"-vf fps=50,interlace {H264} -flags +ildct+ilme -c:a copy",
    "anamorphic.mp4": f"-vf scale=iw/2:ih,setsar=2 {H264} -c:a copy",
    "odd_size.mp4": f"-vf scale=iw+1:ih+1,setsar=1 {H264} -pix_fmt yuv444p -c:a copy",
    "silent.mp4": "-c copy -an",
    "audio_first.mkv": "-map 0:a -map 0:v -c copy",
    "cover_art.mkv": "-c copy -attach cover.jpg -metadata:s:t mimetype=image/jpeg",
    "latin1_title.mkv": ("-c", "copy", "-metadata", b"title=caf\xe9"),
    "UPPER_CASE.MP4": "-c copy",
    "really_webm.mp4": f"-c:v libvpx-vp9 {VPX} -c:a libopus -f webm",
    ODD_NAME: "-c copy",
}
ROTATED = {
    "hevc_rotated_270.mov": (270, f"transpose=cclock {HEVC}"),
    "rotated_90.mp4": (90, f"transpose=clock {H264}"),
    "rotated_180.mp4": (180, f"hflip,vflip {H264}"),
}
PLAY_AS_THEY_ARE = {"vp9.webm", "silent.mp4", "UPPER_CASE.MP4", "rotated_90.mp4"}
NEVER_PLAY = {"hevc_10bit.mp4", "animated.gif", "starts_at_600s.ts", "mpeg4.avi", "odd_size.mp4"}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    path = tmp_path_factory.mktemp("variants") / "base.mp4"
    make_video(path, SECONDS, sound=True, options=f"{H264} -movflags +faststart")
    ffmpeg("-i", path, "-frames:v 1", path.with_name("cover.jpg"))
    return path


def variant(base, name):
    path = base.with_name(name)
    if name in ROTATED:
        (degrees, turn), turned = ROTATED[name], base.with_name("turned.mov")
        ffmpeg("-i", base, f"-vf {turn} -c:a copy", turned)
        try:
            ffmpeg(f"-display_rotation {degrees} -i", turned, "-c copy", path)
        except subprocess.CalledProcessError:  # Before FFmpeg 6.
            ffmpeg("-i", turned, f"-c copy -metadata:s:v rotate={degrees}", path)
    elif not path.exists():
        ffmpeg("-i", base, SAME[name], path, cwd=base.parent)
    return path


def cut_short(path, out):
    out.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    return out


@pytest.mark.parametrize("name", [*SAME, *ROTATED])
def test_each_kind_gives_the_sources_frames_and_plays_upright_on_the_same_clock(base, name, tmp_path):
    path = variant(base, name)
    video = index(path)
    assert_shows(video.features, range(SECONDS))
    assert video.duration == pytest.approx(SECONDS, abs=0.15)
    assert video.warnings == ()

    info = probe(path)
    assert info.width / info.height == pytest.approx(1.5, abs=0.02)
    has_audio = name not in ("silent.mp4", "animated.gif")
    if name in PLAY_AS_THEY_ARE | NEVER_PLAY:
        assert info.plays_in_browser == (name in PLAY_AS_THEY_ARE)
    if not info.plays_in_browser:
        with av.open(write_preview(path, tmp_path / "preview.mp4")) as preview:
            stream = preview.streams.video[0].codec_context
            assert (stream.codec.name, stream.format.name) == ("h264", "yuv420p")
            assert len(preview.streams.audio) == has_audio
            frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in preview.decode(video=0)]
        shown = [min(frames, key=lambda frame: abs(frame[0] - n - 0.5))[1] for n in range(SECONDS)]
        assert_shows(quarters(shown), range(SECONDS))


@pytest.mark.parametrize("name", ["rotated_90.mp4", "starts_at_600s.ts", "no_duration.webm"])
def test_thumbnails_are_upright_and_on_time(base, name):
    pictures = frames_at(variant(base, name), [6.5, 0, 3.2, 99], height=32)
    assert pictures[0].shape == (32, 48, 3)
    assert_shows(quarters(pictures), [6, 0, 3, 7])


@pytest.mark.parametrize("name", ["base.mp4", "fragmented.mp4", "vp9.webm", "starts_at_600s.ts"])
def test_a_file_cut_short_gives_its_beginning_with_a_warning(base, name, tmp_path):
    video = index(cut_short(variant(base, name), tmp_path / name))
    assert 2 <= video.duration <= 6
    assert_shows(video.features, range(len(video.features)))
    [warning] = video.warnings
    assert f"cut short: only its first {video.duration:.1f} seconds" in warning


def made(options):
    return lambda base, path: ffmpeg("-i", base, options, path, cwd=base.parent)


def written(text):
    def write(base, path):
        ffmpeg("-i", base, "-c copy", path.with_name("other.ts"))
        path.write_text(text)

    return write


BAD = {
    "empty": (written(""), "empty"),
    "text": (written("These are my notes, not a video.\n"), "is text"),
    "audio_only": (made("-vn -c copy"), "sound but no picture"),
    "audio_with_cover": (
        made("-i cover.jpg -map 0:a -map 1 -c copy -disposition:v attached_pic"),
        "cover art",
    ),
    "cut_before_index": (lambda base, path: cut_short(variant(base, "silent.mp4"), path), "index is missing"),
    "concat_list": (written("ffconcat version 1.0\nfile other.ts\n"), "playlist"),
    "playlist": (
        written("#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:8,\nother.ts\n#EXT-X-ENDLIST\n"),
        "playlist",
    ),
    "photo": (lambda base, path: shutil.copy(base.with_name("cover.jpg"), path), "still picture"),
    "missing": (lambda base, path: None, "no file named"),
    "folder": (lambda base, path: path.mkdir(), "folder"),
    "pipe": (lambda base, path: os.mkfifo(path), "pipe"),
}


@pytest.mark.parametrize("kind", BAD)
def test_what_is_not_a_video_gets_a_sentence_that_names_the_cause(base, kind, tmp_path):
    make, cause = BAD[kind]
    make(base, path := Path(tmp_path, "upload.mp4"))
    with pytest.raises(VideoError, match=cause):
        index(path)
