"""The shipped labels, and gathering their videos from a folder or from a mock on loopback."""

import hashlib
import json
import tarfile

import pytest

from ddm_vtg import DataError
from ddm_vtg.video import probe
from tests.helpers.videos import ffmpeg
from train.rebuilding import data, gathering
from train.rebuilding.archives import Archive, checksum
from train.rebuilding.captions import fingerprint, read_captions
from train.rebuilding.rebuild import rebuild

CAPTIONS = {"video1": "a dog runs", "video2": "A cat, asleep"}
TABLE = b'video_id,sentence\nvideo1,a dog runs\nvideo2,another one\nvideo2,"A cat, asleep"\n'


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def small(tmp_path, monkeypatch, file_server):
    """Two clips, laid out on the server as they are at the public address."""
    (labels := tmp_path / "labels/moments").mkdir(parents=True)
    (labels / "train.jsonl").write_text('{"qid": 1, "caption_of": "video2", "vid": "video2"}\n')
    clips = [{"vid": x, "sha256": sha256(x.encode()), "caption": fingerprint(y)} for x, y in CAPTIONS.items()]
    monkeypatch.setattr(data, "LABELS", labels.parent)
    monkeypatch.setattr(gathering, "listed", lambda name: clips if name == "clips" else [])
    monkeypatch.setattr(gathering, "archives", lambda kind: {})
    monkeypatch.setattr(gathering, "CAPTIONS", gathering.Pinned(gathering.CAPTIONS.url, sha256(TABLE)))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "www" / gathering.MSR_VTT.removeprefix(f"{gathering.PUBLIC}/")
    (folder / "test_1k_compress").mkdir(parents=True)
    (folder / gathering.CAPTIONS.name).write_bytes(TABLE)
    for vid in CAPTIONS:
        (folder / f"test_1k_compress/{vid}.mp4").write_text(vid)
    return folder


def test_a_download_is_checked_by_hash_and_goes_on_where_it_stopped(small, file_server, tmp_path):
    (clip := small / "test_1k_compress/video2.mp4").write_text("something else")
    with pytest.raises(DataError, match="another SHA-256"):
        data.make_data(out := tmp_path / "data", mirror=file_server.url)
    assert [path.name for path in (out / "moments/videos").iterdir()] == ["video1.mp4"]
    clip.write_text("video2")
    file_server.asked.clear()
    data.make_data(out, mirror=file_server.url)
    assert [path.rpartition("/")[2] for path in file_server.asked] == ["video2.mp4"]
    assert rows_of(out / "moments/train.jsonl")[0]["query"] == "A cat, asleep"


def test_a_copy_needs_no_network_and_nothing_of_the_users_is_replaced(small, file_server, tmp_path):
    data.make_data(out := tmp_path / "data", [small])
    assert (out / "moments/videos/video1.mp4").read_text() == "video1" and not file_server.asked
    (out / "moments/train.jsonl").write_text("mine")
    with pytest.raises(DataError, match="--overwrite"):
        data.make_data(out, [small])
    assert (out / "moments/train.jsonl").read_text() == "mine"
    with pytest.raises(DataError, match="no caption for 2"):
        read_captions([], dict.fromkeys(CAPTIONS, ""))


@pytest.mark.ffmpeg
def test_photos_are_laid_flat_and_a_films_segments_become_one_video(
    small, file_server, tmp_path, monkeypatch, capsys
):
    (clone := tmp_path / "clone").mkdir()
    (clone / "a.jpg").write_text("a photo")
    ffmpeg("-f lavfi -i testsrc=d=12:s=64x48:r=5 -g 5 -hls_time 1 -hls_list_size 0", clone / "film.m3u8")
    (packed := tmp_path / "www/owner/name/tar.gz/abc").parent.mkdir(parents=True)
    with tarfile.open(packed, "w:gz") as tar:
        tar.add(clone, "name-abc/deep")
    paths = {"photos": ("deep/*.jpg",), "films": ("deep/film.m3u8", "deep/film*.ts")}
    pinned = {kind: {"own": Archive("owner/name", "abc", x, checksum(clone, x))} for kind, x in paths.items()}
    monkeypatch.setattr(gathering, "archives", pinned.get)
    data.make_data(out := tmp_path / "data", [small])
    assert "lacks photos" in capsys.readouterr().err
    data.make_data(out, mirror=file_server.url)
    assert "lacks" not in capsys.readouterr().err and (out / "photos/own/a.jpg").read_text() == "a photo"
    [film] = (out / "footage/videos").iterdir()
    assert (film.name, probe(film).duration) == ("own.mp4", pytest.approx(12, abs=0.01))
    file_server.asked.clear()
    data.make_data(out, mirror=file_server.url)
    assert not file_server.asked


def test_no_caption_of_msr_vtts_is_shipped_and_the_splits_share_no_clip():
    theirs = {row["caption"] for row in gathering.listed("clips")}
    rows = {path.name: rows_of(path) for path in data.LABELS.rglob("*.jsonl")}
    sentences = {
        row[key] for own in rows.values() for row in own for key in ("query", "original") if key in row
    }
    assert len(sentences) > 3000 and not theirs & set(map(fingerprint, sentences))
    splits = [{row["vid"] for row in rows[f"{name}.jsonl"]} for name in ("train", "val", "test")]
    assert sum(map(len, splits)) == len(set.union(*splits)) == 840


def test_the_shipped_spans_are_those_of_the_real_data(shared_data):
    for name in ("train.jsonl", "val.jsonl", "val_reels.jsonl", "test.jsonl", "test_reels.jsonl"):
        ours, real = (rows_of(folder / "moments" / name) for folder in (data.LABELS, shared_data))
        assert [row["relevant_windows"] for row in ours] == [row["relevant_windows"] for row in real]


def test_rebuilding_without_the_data_says_how_to_get_it(tmp_path):
    with pytest.raises(DataError, match="ddm-vtg-train data --out"):
        rebuild("default", tmp_path, tmp_path / "run")
