"""Kinds of recording that cameras, recorders and joining tools really write, each with its right value."""

import av
import numpy as np
import pytest
from PIL import Image

from ddm_vtg import VideoError, write_cut
from ddm_vtg.video import frames_at, write_preview
from tests.helpers.videos import H264, assert_shows, ffmpeg, index, make_video, needs_ffmpeg, picture

pytestmark = [needs_ffmpeg, pytest.mark.slow]

GREEN, RED = (0, 190, 0), (190, 0, 0)
TO_HLG = (
    "setparams=range=tv:color_primaries=bt709:color_trc=bt709:colorspace=bt709,"
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt2020,"
    "zscale=t=arib-std-b67:m=bt2020nc:r=tv:npl=203,format=yuv420p10le"
)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Eight seconds whose picture tells the time, and whose sound does: 500 Hz, and 100 more each second."""
    folder = tmp_path_factory.mktemp("recordings")
    tone = "aevalsrc='0.5*sin(2*PI*(500+100*floor(t))*t)':s=48000:d=8"
    ffmpeg("-i", make_video(folder / "mute.mp4"), "-f lavfi -i", tone, "-c:v copy", folder / "base.mp4")
    return folder / "base.mp4"


def joined(base, path, *parts):
    """Each part is a start, a length and options."""
    pieces = (ffmpeg(f"-ss {at} -t {n} -i", base, H264, more, "-f mpegts -").stdout for at, n, more in parts)
    path.write_bytes(b"".join(pieces))
    return path


def cut_of(path, start, end):
    return write_cut(path, [(start, end)], path.with_name("cut.mp4"))


def sound_of(path):
    return np.frombuffer(ffmpeg("-i", path, "-af pan=mono|c0=c0 -ar 48000 -f f32le -").stdout, np.float32)


def test_stream_ids_that_change_midway(base, tmp_path):
    path = joined(base, tmp_path / "a.ts", (0, 3, ""), (3, 5, "-mpegts_start_pid 0x300"))
    video = index(path)
    assert_shows(video.features, range(8))
    assert video.recording.picture_tracks == 1


def test_sound_stays_with_its_picture_across_parts_whose_sound_is_short(base, tmp_path):
    path = joined(base, tmp_path / "a.ts", *((at, 2, "-af atrim=end=1.5") for at in (0, 2, 4, 6)))
    sound = sound_of(cut_of(path, 0, 8))
    pitches = [
        np.abs(np.fft.rfft(sound[int((at + 0.3) * 48000) :][:4800])).argmax() * 10 for at in (0, 2, 4, 6)
    ]
    assert pitches == [500, 700, 900, 1100]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_still_picture_is_held_while_the_sound_goes_on(base, tmp_path, suffix):
    ffmpeg("-i", base, "-vf select='lt(t,3.05)' -vsync vfr", H264, path := tmp_path / f"a{suffix}")
    assert_shows(index(path).features, [0, 1, 2, 3, 3, 3, 3, 3])
    assert index(cut_of(path, 2, 7)).duration == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    ("size", "options", "tolerance"),
    [
        ("1280x720", f"-vf setparams=colorspace=unknown:range=unknown {H264}", 6),
        (
            "320x180",
            f"-vf {TO_HLG} -c:v libx265 -x265-params log-level=error "
            "-colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67",
            15,
        ),
    ],
    ids=["untagged HD", "HLG"],
)
def test_colours_are_true_in_frames_cuts_and_previews(tmp_path, size, options, tolerance):
    ffmpeg(f"-f lavfi -i smptehdbars={size}:r=5:d=2", options, path := tmp_path / "a.mov")
    write_preview(path, tmp_path / "preview.mp4")
    for each in (path, cut_of(path, 0, 2), tmp_path / "preview.mp4"):
        np.testing.assert_allclose(frames_at(each, [1], 180)[0][40, [160, 228]], [GREEN, RED], atol=tolerance)


def test_an_interlaced_cut_has_no_comb(tmp_path):
    sources = "-f lavfi -i color=black:320x180:r=50:d=2 -f lavfi -i color=white:40x100:r=50:d=2"
    moving = "-filter_complex overlay=x='mod(t*400,280)':y=40,interlace=lowpass=0"
    ffmpeg(sources, moving, H264, "-flags +ildct+ilme", path := tmp_path / "a.ts")

    def comb(file):
        with av.open(file) as film:
            rows = list(film.decode(video=0))[10].to_ndarray(format="gray")[60:120].astype(int)
        return (np.abs(np.diff(rows, axis=0)) > 60).sum()

    assert comb(cut_of(path, 0, 2)) < comb(path) / 20


def test_a_downmix_does_not_clip(base, tmp_path):
    loud = "-af volume=1.8,pan=5.1|FL=c0|FR=c0|FC=c0|BL=c0|BR=c0 -c:v copy -c:a ac3"
    ffmpeg("-i", base, loud, path := tmp_path / "a.ts")
    assert 0.3 < np.abs(sound_of(cut_of(path, 0, 1))[4800:40000]).max() < 0.98


def test_a_cut_has_the_shape_of_its_own_part(base, tmp_path):
    path = joined(base, tmp_path / "a.ts", (0, 4, "-vf setdar=4/3"), (4, 4, "-vf setdar=16/9"))
    height, width, _ = frames_at(cut_of(path, 5, 7), [1], 64)[0].shape
    assert width / height == pytest.approx(16 / 9, abs=0.05)


def test_hidden_pixels_stay_hidden(base, tmp_path):
    mask = "-f lavfi -i color=black:96x64:r=10:d=8,drawbox=0:0:48:64:white:fill,format=gray"
    codec = "-c:v libvpx-vp9 -deadline realtime -pix_fmt yuva420p -an"
    ffmpeg("-i", base, mask, "-filter_complex [0:v][1]alphamerge", codec, path := tmp_path / "a.webm")
    for each in (path, cut_of(path, 0, 2)):
        [frame] = frames_at(each, [1], 64)
        assert np.ptp(frame[16, 72]) < 20 < np.ptp(frame[48, 24])  # The red quarter, and the green.


def test_an_animated_webp_is_read_and_cut(tmp_path):
    first, *rest = (Image.fromarray(picture(second)) for second in (0, 1, 3))
    first.save(path := tmp_path / "a.webp", save_all=True, append_images=rest, duration=[1000, 2000, 1000])
    assert_shows((video := index(path)).features, [0, 1, 1, 3], 16)
    assert video.duration == 4 and not video.warnings
    assert_shows(index(cut_of(path, 1, 4)).features, [1, 1, 3], 16)
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(VideoError, match="WebP is damaged"):
        index(path)


def test_a_fragmented_file_with_bytes_missing_says_so(tmp_path):
    path = make_video(tmp_path / "a.mov", 24, options="-c:v libx264 -g 20 -movflags frag_keyframe+empty_moov")
    assert not index(path).warnings
    data = path.read_bytes()
    at = data.index(b"moof", len(data) // 4) - 40
    path.write_bytes(data[:at] + data[at + 100 :])
    assert (video := index(path)).duration > 23 or "cut short" in video.warnings[0]


@pytest.mark.parametrize("which", [1, 15, -1])
def test_one_flipped_timestamp_does_not_lengthen_the_video(base, tmp_path, which):
    data = bytearray(ffmpeg("-t 3 -i", base, H264, "-an -f mpegts -").stdout)
    headers = [at for at in range(len(data)) if data[at : at + 4] == b"\0\0\1\xe0"]
    data[headers[which] + 10] ^= 0x80  # Bit 29 of its time: 99 minutes.
    (path := tmp_path / "a.ts").write_bytes(data)
    assert index(path).duration == pytest.approx(3, abs=0.25)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_damage_midway_never_drops_the_rest_unsaid(tmp_path, suffix):
    data = bytearray(make_video(path := tmp_path / f"a{suffix}", 40, sound=True).read_bytes())
    middle, length = len(data) // 2, len(data) // 10
    data[middle : middle + length] = np.random.default_rng(0).bytes(length)
    path.write_bytes(data)
    assert index(path).warnings
