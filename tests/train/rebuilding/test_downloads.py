"""Servers that ask for a pause, and a repository's archive, from a mock on loopback."""

import hashlib
import io
import tarfile
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from ddm_vtg import DataError
from tests.app import rig
from train.rebuilding import gathering
from train.rebuilding.archives import Archive, checksum, gather_archive


@pytest.fixture
def server(file_server, monkeypatch):
    """It answers 429 until the client has waited for `closed_for` seconds. No test really waits."""
    file_server.closed_for, file_server.retry_after, file_server.pauses = 0, None, []
    serve = rig._Handler.send_head

    def refuse_or_serve(handler):
        if sum(file_server.pauses) >= file_server.closed_for:
            return serve(handler)
        file_server.asked.append("refused")
        handler.send_response(429)
        if file_server.retry_after:
            handler.send_header("Retry-After", file_server.retry_after)
        handler.end_headers()

    monkeypatch.setattr(rig._Handler, "send_head", refuse_or_serve)
    monkeypatch.setattr(time, "sleep", file_server.pauses.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return file_server


def gather_twenty(server, tmp_path):
    names = [f"{n}.txt" for n in range(20)]
    for name in names:
        (tmp_path / "www" / name).write_text(name)
    files = [
        gathering.Pinned(f"{gathering.PUBLIC}/{x}", hashlib.sha256(x.encode()).hexdigest()) for x in names
    ]
    gathering.gather(files, tmp_path / "out", gathering.downloading(server.url))
    assert {path.read_text() for path in (tmp_path / "out").iterdir()} == set(names)


@pytest.mark.parametrize(("retry_after", "pauses"), [("100", [100]), (None, [60, 120]), ("soon", [60, 120])])
def test_a_refused_download_waits_for_as_long_as_it_is_told(server, tmp_path, retry_after, pauses):
    server.closed_for, server.retry_after = 100, retry_after
    gather_twenty(server, tmp_path)
    assert server.pauses == pauses
    assert server.asked.count("refused") <= gathering.AT_ONCE * len(pauses)


def test_the_end_of_the_pause_may_be_a_date(server, tmp_path):
    server.closed_for, server.retry_after = 1, formatdate(time.time() + 3000, usegmt=True)
    gather_twenty(server, tmp_path)
    assert server.pauses == [pytest.approx(3000, abs=rig.PATIENCE)]


@pytest.mark.parametrize("retry_after", ["86400", "1"])
def test_a_server_that_stays_closed_is_named(server, tmp_path, retry_after):
    server.closed_for, server.retry_after = 10**6, retry_after
    with pytest.raises(DataError, match="too many requests"):
        gather_twenty(server, tmp_path)
    assert sum(server.pauses) < 10 and not list((tmp_path / "out").iterdir())


def test_one_archive_gives_a_repositorys_files_once_and_whole(server, tmp_path):
    wanted = {"photos/a.jpg": b"a", "photos/more/b.jpg": b"b", "labels.txt": b"labels"}
    (packed := tmp_path / "www/owner/name/tar.gz/abc123").parent.mkdir(parents=True)
    with tarfile.open(packed, "w:gz") as tar:
        for name, content in (wanted | {"photos-old/c.jpg": b"c", "photos/../../../out.txt": b"x"}).items():
            member = tarfile.TarInfo(f"name-abc123/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    wanted = {name.rpartition("/")[2]: content for name, content in wanted.items()}
    (tmp_path / "clone").mkdir()
    for name, content in wanted.items():
        (tmp_path / "clone" / name).write_bytes(content)
    paths, out = ("photos/*.jpg", "labels.txt"), tmp_path / "data" / "photos"
    archive = Archive("owner/name", "abc123", paths, checksum(tmp_path / "clone", paths))

    def taken():
        return {x.relative_to(out).as_posix(): x.read_bytes() for x in rig.files_under(out.parent)}

    with pytest.raises(DataError, match=f"their SHA-256 is {archive.sha256}"):
        gather_archive(replace(archive, sha256=""), out, server.url)
    assert not list(out.parent.iterdir())
    server.asked.clear()
    server.closed_for, server.retry_after = 5, "5"
    for _ in range(2):
        gather_archive(archive, out, server.url)
    assert taken() == wanted and server.asked == ["refused", "/owner/name/tar.gz/abc123"]

    (out / "labels.txt").write_text("mine")
    with pytest.raises(DataError, match="--overwrite"):
        gather_archive(archive, out, server.url)
    gather_archive(archive, out, server.url, overwrite=True)
    assert taken() == wanted
    packed.write_bytes(packed.read_bytes()[:60])
    with pytest.raises(DataError, match="not a whole archive"):
        gather_archive(archive, tmp_path / "other", server.url)
