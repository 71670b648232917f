"""Limits, headers that lie, decoders that hang or crash, and damaged files."""

import json
import random
import socket
import struct
import subprocess
import sys
from dataclasses import asdict

import psutil
import pytest

from ddm_vtg import DDMError, Limits, VideoError
from ddm_vtg.index.cache import IndexCache
from ddm_vtg.video import child, probe
from tests.helpers.videos import H264, Quarters, assert_shows, ffmpeg, index, make_video, needs_ffmpeg

pytestmark = needs_ffmpeg


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("limits") / "plain.mp4", options=f"{H264} -movflags +faststart")


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        (Limits(max_bytes=1000), "over the limit of 0.001 MB"),
        (Limits(max_seconds=5), "longer than the limit of 5 seconds"),
        (Limits(max_pixels=6000), "96 x 64, over the limit of 6,000 pixels"),
    ],
)
def test_past_a_limit_nothing_is_encoded_and_a_cached_index_is_refused_too(plain, limits, cause, tmp_path):
    backbone, cache = Quarters(), IndexCache(tmp_path)
    with pytest.raises(VideoError, match=cause):
        index(plain, backbone, limits=limits, cache=cache)
    assert backbone.encoded == 0
    index(plain, cache=cache, limits=Limits(max_seconds=8, max_pixels=96 * 64))
    with pytest.raises(VideoError, match=cause):
        index(plain, limits=limits, cache=cache)


def test_the_host_sets_limits_in_the_environment(plain, monkeypatch):
    monkeypatch.setenv("DDM_VTG_MAX_BYTES", "1e3")
    with pytest.raises(VideoError, match="over the limit"):
        probe(plain)
    for wrong in ("lots", "-1", "inf"):
        monkeypatch.setenv("DDM_VTG_MAX_BYTES", wrong)
        with pytest.raises(DDMError, match="must be a number"):
            Limits.from_env()


def stating(plain, path, seconds):
    """A Matroska copy whose header gives this length."""
    ffmpeg("-i", plain, "-c copy -write_crc32 0", path)
    true, false = (b"\x44\x89\x88" + struct.pack(">d", length * 1000) for length in (8, seconds))
    assert true in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(true, false))
    return path


def test_a_header_that_understates_the_length_is_not_believed(plain, tmp_path):
    path, backbone = stating(plain, tmp_path / "short.mkv", 1), Quarters()
    with pytest.raises(VideoError, match="longer than the limit"):
        index(path, backbone, limits=Limits(max_seconds=5))
    assert backbone.encoded == 0
    assert_shows(index(path).features, range(8))


def test_a_header_that_overstates_the_length_costs_nothing(plain, tmp_path):
    path = stating(plain, tmp_path / "long.mkv", 10**7)
    assert index(path).duration == probe(path).duration == pytest.approx(8)


def test_a_picture_that_grows_past_the_limit_is_refused(tmp_path):
    parts = [make_video(tmp_path / f"{n}.ts", 12, size=size) for n, size in enumerate([(96, 64), (192, 128)])]
    (path := tmp_path / "grows.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    with pytest.raises(VideoError, match="192 x 128, over the limit"):
        index(path, limits=Limits(max_pixels=10_000))


def test_two_frames_days_apart_are_refused(tmp_path):
    with pytest.raises(VideoError, match="longer than the limit"):
        index(
            make_video(tmp_path / "days.mkv", 200_000, 1 / 100_000, options="-c:v mjpeg -vsync passthrough")
        )


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("import time; time.sleep(600)", "time limit of 1 seconds"),
        ("import os; os.kill(os.getpid(), 9)", "crashed"),
        ("""print('{"kind": "frame", "size": 99}')""", "crashed"),
    ],
    ids=["hang", "crash", "cut off"],
)
def test_a_decoder_that_fails_costs_one_request_and_leaves_no_process(plain, script, cause, monkeypatch):
    before = set(psutil.Process().children())
    with monkeypatch.context() as patch:
        patch.setattr(child, "COMMAND", [sys.executable, "-S", "-c", script])
        with pytest.raises(VideoError, match=cause):
            index(plain, limits=Limits(decode_seconds=1 if "sleep" in script else 60))
    assert set(psutil.Process().children()) <= before
    assert len(index(plain).features) == 8


LISTS = {
    "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{0}\n#EXT-X-ENDLIST\n",
    "list.ffconcat": "ffconcat version 1.0\nfile {0}\n",
    "list.mpd": '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period>'
    '<AdaptationSet><Representation mimeType="video/mp4"><BaseURL>{0}</BaseURL></Representation>'
    "</AdaptationSet></Period></MPD>",
}


@pytest.mark.parametrize("name", LISTS)
def test_a_file_opens_no_other_file_and_no_address(plain, name, tmp_path):
    ffmpeg("-i", plain, "-c copy", tmp_path / "other.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in ("other.ts", f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"):
            (tmp_path / name).write_text(LISTS[name].format(target))
            with pytest.raises(VideoError, match="not a video"):
                index(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_name_is_never_taken_for_a_protocol(plain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp4").write_bytes(plain.read_bytes())
    (tmp_path / "concat:other.mp4").write_text("notes")
    with pytest.raises(VideoError, match="is text"):
        index("concat:other.mp4")


# The decoding process's own code and memory cap, serving many files: starting 300 would take minutes.
SERVE_MANY = """
import json, signal, sys
from ddm_vtg.video import Limits; from ddm_vtg.video.decoder import worker
requests = json.load(open(sys.argv[1]))
worker.confine(Limits(**requests[0]["limits"]))
for request in requests:
    signal.alarm(30)
    headers = []
    worker.serve(request, lambda header, payload=b"": headers.append(header))
    print(json.dumps(headers), flush=True)
"""


@pytest.mark.slow
def test_300_truncations_and_byte_flips_each_give_frames_or_a_sentence(plain, tmp_path):
    sources = [plain]
    for name, options in {"a.ts": "-c copy", "a.webm": "-c:v libvpx", "a.avi": "-c:v mpeg4"}.items():
        ffmpeg("-i", plain, options, "-fflags +bitexact", tmp_path / name)
        sources.append(tmp_path / name)
    paths = []
    for seed in range(300):
        rng, source = random.Random(seed), sources[seed % 4]
        data = bytearray(source.read_bytes())
        if seed % 3 == 0:
            del data[rng.randrange(1, len(data)) :]
        else:
            for _ in range(rng.choice([1, 5, 50])):  # Half of these files are hit in the header.
                data[rng.randrange(len(data) if seed % 3 == 1 else 1200)] ^= rng.randrange(1, 256)
        paths.append(tmp_path / f"{seed}{source.suffix}")
        paths[-1].write_bytes(data)

    limits = Limits(max_seconds=600, max_pixels=10**6)
    fitting = (32, 32, "squash", "bicubic", True)
    options = {"clip_seconds": 1.0, "first_row": 0, "fitting": fitting, "reader": "pyav"}
    requests = [{"job": "clips", "path": str(p), "limits": asdict(limits), "options": options} for p in paths]
    (tmp_path / "requests").write_text(json.dumps(requests))
    command = [sys.executable, "-c", SERVE_MANY, tmp_path / "requests"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        replies = [json.loads(line) for line in process.stdout]
    assert len(replies) == 300, f"the decoder hung or crashed on {paths[len(replies)].name}"

    outcomes = {}
    for path, headers in zip(paths, replies, strict=True):
        if headers[-1]["kind"] == "error":
            outcome = headers[-1]["text"]
            assert outcome[0].isupper() and outcome.endswith(".") and "Error" not in outcome, path.name
        else:
            rows, end = sum(header["kind"] == "frame" for header in headers), headers[-2]
            assert rows >= 1 and 0 < end["duration"] <= 600 and abs(rows - end["duration"]) <= 1, path.name
            outcome = "warned" if end["warnings"] else "read"
        outcomes.setdefault(outcome[:24], path)
    assert {"read", "warned"} < outcomes.keys()
    for outcome, path in outcomes.items():  # One of each, the whole way.
        try:
            assert outcome == ("warned" if index(path, limits=limits).warnings else "read")
        except VideoError as error:
            assert str(error).startswith(outcome)
