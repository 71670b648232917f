"""Odd pictures and clocks, cuts, and the second reader."""

import struct

import av
import numpy as np
import pytest
from PIL import Image

from ddm_vtg.errors import VideoError
from ddm_vtg.export import write_cut
from ddm_vtg.video import Supervisor, fit, write_preview
from tests.helpers.videos import (
    H264,
    SIZE,
    Quarters,
    assert_shows,
    ffmpeg,
    index,
    make_video,
    needs_ffmpeg,
    quarters,
)

pytestmark = [needs_ffmpeg, pytest.mark.slow]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("pictures") / "plain.mp4", sound=True)


@pytest.mark.parametrize("size", [(72, 160), (2048, 32), (3840, 2160)], ids=["portrait", "wide", "4K"])
def test_any_shape_is_read_whole_and_previewed_in_proportion(size, tmp_path):
    path = make_video(
        tmp_path / "shape.mp4", 2, 1, size, options=f"{H264} -preset ultrafast -colorspace bt470bg"
    )
    assert_shows(index(path).features, range(2))
    with av.open(write_preview(path, tmp_path / "preview.mp4")) as preview:
        stream = preview.streams.video[0].codec_context
        assert stream.width / stream.height == pytest.approx(size[0] / size[1], rel=0.02)
        assert stream.width <= 1280


def test_the_size_and_the_clock_may_change_midway(tmp_path):
    parts = [make_video(tmp_path / f"{n}.ts", 3, size=size) for n, size in enumerate([(96, 64), (192, 128)])]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    for file in (path, write_preview(path, tmp_path / "preview.mp4")):
        assert_shows(index(file).features, [0, 1, 2, 0, 1, 2])


def test_a_mirrored_video_is_shown_as_a_player_shows_it(tmp_path):
    path = make_video(tmp_path / "selfie.mp4", 2, options=f"-vf hflip {H264}")
    upright, mirrored = (struct.pack(">9i", x << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30) for x in (1, -1))
    before, _, after = path.read_bytes().rpartition(upright)  # The track's display matrix.
    path.write_bytes(before + mirrored + after)
    assert_shows(index(path).features, range(2))


def test_hdr10_is_tone_mapped_back_to_ordinary_colours(plain, tmp_path):
    source = "tin=bt709:pin=bt709:min=170m:rin=tv"
    regrade = f"zscale={source}:t=smpte2084:p=bt2020:m=bt2020nc:npl=203,format=yuv420p10le"
    tags = "-color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
    hevc = "-c:v libx265 -preset ultrafast -crf 10 -x265-params log-level=error"
    ffmpeg("-i", plain, f"-t 5 -vf {regrade} {hevc} {tags}", path := tmp_path / "hdr.mp4")
    assert_shows(index(path).features, range(5))


def test_a_picture_that_starts_after_the_sound_keeps_the_players_clock(plain, tmp_path):
    path = tmp_path / "late.mkv"
    ffmpeg("-itsoffset 2 -i", plain, "-i", plain, "-map 0:v -map 1:a -c copy", path)
    for file in (path, write_preview(path, tmp_path / "preview.mp4")):
        features = index(file).features
        assert features[:2].max() <= 2
        assert_shows(features[2:], range(8))


@pytest.mark.parametrize(("seconds", "rows"), [(0.1, 1), (0.5, 1), (1.4, 1), (1.6, 2)])
def test_one_frame_is_enough_and_a_row_needs_half_a_second(seconds, rows, tmp_path):
    video = index(make_video(tmp_path / "short.mp4", seconds))
    assert video.duration == pytest.approx(seconds)
    assert_shows(video.features, range(rows))


def test_a_slide_show_repeats_each_picture_for_as_long_as_it_shows(tmp_path):
    assert_shows(index(make_video(tmp_path / "slides.mp4", 8, 0.25)).features, [0] * 4 + [4] * 4)


def test_an_all_black_video_gets_an_answer(grounder, tmp_path):
    ffmpeg("-f lavfi -i color=black:s=64x64:d=5", H264, path := tmp_path / "black.mp4")
    answer = grounder.find(grounder.index(path, cache=False), "a dog catches a ball")
    assert not answer.found
    assert np.isfinite(answer.saliency).all()


def test_a_backbone_may_crop_or_pad_rather_than_squash():
    image = Image.new("RGB", (60, 20), "red")
    image.paste("blue", (15, 0, 45, 20))
    corners = {
        mode: fit(image, image.size, (30, 30), mode).image.getpixel((0, 0))
        for mode in ("squash", "crop", "pad")
    }
    assert corners == {"squash": (255, 0, 0), "crop": (0, 0, 255), "pad": (0, 0, 0)}


def test_decord_and_pyav_agree_on_plain_h264(sample_path, plain, tmp_path):
    pytest.importorskip("decord")
    whole = Quarters(dim=SIZE * SIZE * 3, encode_frames=lambda chunk: chunk.reshape(len(chunk), -1))
    frames = {reader: index(sample_path, whole, reader=reader).features for reader in ("pyav", "decord")}
    assert len(frames["pyav"]) == 23
    assert np.abs(np.subtract(frames["pyav"], frames["decord"], dtype=float)).mean(1).max() < 1.5

    ffmpeg("-i", plain, "-c copy", path := tmp_path / "broadcast.ts")
    with pytest.raises(VideoError, match="use the default reader"):
        index(path, reader="decord")


def test_a_cut_plays_its_spans_in_order_with_their_sound(plain, tmp_path):
    with av.open(write_cut(plain, [(5, 7), (1, 2), (7, 99)], tmp_path / "cut.mp4")) as cut:
        decoded = list(cut.decode(video=0, audio=0))
    frames = [frame for frame in decoded if isinstance(frame, av.VideoFrame)]
    assert_shows(
        quarters([frame.to_ndarray(format="rgb24") for frame in frames]), np.repeat([5, 6, 1, 7], 10)
    )
    sound = np.hstack([frame.to_ndarray() for frame in decoded if isinstance(frame, av.AudioFrame)])
    assert sound.shape[1] / 48_000 == pytest.approx(4, abs=0.05)
    assert sound[0, : 4 * 48_000].reshape(8, -1).std(1).min() > 0.03


def test_a_cut_that_fails_loses_nothing(plain, tmp_path):
    (out := tmp_path / "cut.mp4").write_text("mine")
    for spans, overwrite, cause in [
        ([(1, 2)], False, "already exists"),
        ([], True, "no span"),
        ([(2, 1)], True, "not a stretch"),
        ([(20, 21)], True, "after the video's end"),
    ]:
        with pytest.raises(VideoError, match=cause):
            write_cut(plain, spans, out, overwrite)
    with pytest.raises(VideoError, match="would replace the video"):
        write_cut(plain, [(1, 2)], plain, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_preview_can_be_cancelled(plain, tmp_path):
    (supervisor := Supervisor()).stop()
    with supervisor.watching(), pytest.raises(VideoError, match="cancelled"):
        write_preview(plain, tmp_path / "preview.mp4")
    assert not list(tmp_path.iterdir())
