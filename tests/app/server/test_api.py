"""The HTTP API, what it refuses, and what the server keeps."""

import errno
import json
import os
import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import gradio as gr
import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from app import main
from app.server.problems import DISK_FULL, sentence
from app.server.settings import Settings
from app.server.visitors import Host
from ddm_vtg import DDMError, Limits, VideoError
from ddm_vtg.video import child
from tests.app.rig import PATIENCE, ROOT, QuickBackbone, clock, files_under, length, until, upload
from tests.helpers.surface import api_routes


@pytest.fixture
def client(quick, tmp_path):
    client = quick.client(tmp_path / "downloads")
    yield client
    client.close()


def refusal(client, name, *values):
    with pytest.raises(AppError) as caught:
        client.predict(*values, api_name=name)
    return str(caught.value)


def test_the_endpoints_and_their_arguments_are_the_promised_ones(client):
    now = api_routes(client)
    for name, then in json.loads((ROOT / "tests/stored/surface-1.json").read_text())["api"].items():
        count = len(then["parameters"])
        assert (now[name]["parameters"][:count], now[name]["returns"]) == tuple(then.values()), name
        assert all(len(added) == 2 for added in now[name]["parameters"][count:]), "it needs a default"


def test_each_endpoint_works_and_forget_leaves_no_file(quick, client, tmp_path):
    before = set(files_under(quick.host.settings.served))
    path = clock(tmp_path / "clock.mp4", seed=10)
    video = upload(client, path)
    grounder = quick.host.models.get()
    expected = grounder.find(grounder.index(path, cache=False), "a dog", level=0.8, strictness=0.5).to_dict()
    assert client.predict(video, "a dog", 0.8, 0.5, api_name="/find") == expected
    saved = Path(client.predict(video, "a dog\na cat", "json", 0.8, 0.5, api_name="/moments"))
    assert json.loads(saved.read_text())["answers"][0] == expected
    assert length(client.predict(video, 1, 3.4, api_name="/cut")) == pytest.approx(2.4, abs=0.11)
    for name, values in (("/highlights", ["a dog", 4]), ("/summary", [4])):
        reel, spans = client.predict(video, *values, api_name=name)
        assert sum(end - start for start, end in spans) == pytest.approx(4)
        assert length(reel) == pytest.approx(4, abs=0.11)

    assert "The query is empty" in refusal(client, "/find", video, "")
    assert "between 0 and 1" in refusal(client, "/find", video, "a dog", 90)
    assert "level must be a number" in refusal(client, "/find", video, "a dog", None)
    assert "not a stretch of the video" in refusal(client, "/cut", video, 5, 2)
    assert "the limit is 12" in refusal(client, "/moments", video, "\n".join("abcdefghijklm"))
    client.predict(video, api_name="/forget")
    assert "No video has that id" in refusal(client, "/find", video, "a dog")
    assert set(files_under(quick.host.settings.served)) == before


def test_no_path_or_address_is_taken_in_a_files_place(quick, client, file_server, tmp_path):
    private = clock(tmp_path / "www" / "private.mp4")
    climbing = f"{quick.host.settings.served}{'/..' * 12}{private}"
    assert "No video has that id" in refusal(client, "/find", str(private), "a dog")
    for target in (str(private), climbing, f"{file_server.url}/private.mp4"):
        file = {"path": target, "meta": {"_type": "gradio.FileData"}}
        reply = httpx.post(f"{quick.url}/gradio_api/call/upload", json={"data": [file]})
        assert reply.status_code == 403 and "only files that are uploaded" in reply.text
        for route in ("file=", "proxy="):
            assert httpx.get(f"{quick.url}/gradio_api/{route}{target}").status_code in (403, 404)
    assert not httpx.get(f"{quick.url}/gradio_api/file={quick.host.settings.served}").is_success

    playlist = tmp_path / "playlist.mp4"
    playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:8,\n{file_server.url}/private.mp4\n")
    assert "not a video" in refusal(client, "/upload", handle_file(playlist))
    assert not file_server.asked


def test_an_upload_past_the_limit_is_refused_whether_or_not_its_size_is_declared(quick):
    before = set(files_under(quick.host.settings.served))
    head = b'--edge\r\nContent-Disposition: form-data; name="files"; filename="a.mp4"\r\n\r\n'
    body = head + bytes(3_020_000) + b"\r\n--edge--\r\n"
    for content in (body, iter([body])):
        kind = {"content-type": "multipart/form-data; boundary=edge"}
        assert httpx.post(f"{quick.url}/gradio_api/upload", content=content, headers=kind).status_code == 413
    assert httpx.post(f"{quick.url}/gradio_api/call/find", json={"data": ["a" * 10**6]}).status_code == 413
    assert set(files_under(quick.host.settings.served)) == before


def test_a_long_upload_does_not_hold_up_anothers_query(quick, client, tmp_path):
    mine = upload(client, clock(tmp_path / "mine.mp4", seed=11))
    alone = client.predict(mine, "a dog", api_name="/find")
    backbone = quick.host.backbone
    backbone.hold()
    began, theirs = (
        backbone.encoded,
        client.submit(handle_file(clock(tmp_path / "b.mp4", 60)), api_name="/upload"),
    )
    backbone.allow(1)
    until(lambda: backbone.encoded > began)
    assert client.submit(mine, "a dog", api_name="/find").result(PATIENCE) == alone
    assert not theirs.done()
    backbone.release()
    assert theirs.result(PATIENCE)["duration"] == 60


def test_a_decoder_that_crashes_costs_that_request_only(client, tmp_path, monkeypatch):
    path = clock(tmp_path / "clock.mp4", seed=12)
    with monkeypatch.context() as patch:
        patch.setattr(child, "COMMAND", [sys.executable, "-c", "import os; os._exit(139)"])
        assert "decoder crashed" in refusal(client, "/upload", handle_file(path))
    assert client.predict(upload(client, path), "a dog", api_name="/find")["duration"] == 8


@pytest.mark.slow
def test_a_short_video_is_not_starved_and_the_number_being_read_is_limited(make_host, tmp_path):
    host = make_host(max_indexing=2)
    host.backbone.hold()
    long = host.visitor("a").open(clock(tmp_path / "long.mp4", 640))
    short = host.visitor("b").open(clock(tmp_path / "short.mp4", 8))
    with pytest.raises(DDMError, match="as many videos as it can"):
        host.visitor("c").open(clock(tmp_path / "third.mp4", 4))
    until(lambda: host.backbone.allow(1) or short.complete, step=0.3)
    assert not long.complete
    host.backbone.release()
    assert long.whole().duration == 640
    assert host.visitor("c").open(clock(tmp_path / "third.mp4", 4)).whole().duration == 4


def test_a_full_queue_refuses_at_once(make_host, make_site, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules["app.ui.wiring"].HEAVY, "concurrency_limit", 1)
    host = make_host(max_queue=2)
    host.backbone.hold()
    host.visitor("api:held").open(clock(tmp_path / "clock.mp4"))
    url = f"{make_site(host).url}/gradio_api/call/summary"
    replies = [httpx.post(url, json={"data": ["held", 2]}) for _ in range(5)]
    host.forget("api:held")
    host.backbone.release()
    assert replies[0].is_success
    assert replies[-1].status_code == 503 and "Queue is full" in replies[-1].text


def test_what_is_idle_is_deleted_and_what_is_in_use_is_not(make_host, tmp_path, monkeypatch):
    host = make_host(keep_minutes=10)
    idle, active = host.visitor("idle"), host.visitor("active")
    for seed, visitor in enumerate((idle, active)):
        visitor.open(clock(host.settings.served / f"{seed}.mp4", seed=seed)).whole()
        visitor.new_file("cut", "cut.mp4").write_bytes(b"cut")
    (host.settings.served / "left by an earlier run").write_bytes(b"old")
    everything = files_under(host.settings.folder)
    host.sweep()
    assert files_under(host.settings.folder) == everything
    assert files_under(host.expiring.folder)

    idle.used -= 601
    for path in host.settings.folder.rglob("*"):
        os.utime(path, (time.time() - 601,) * 2)
    host.sweep()
    assert sorted(path.name for path in files_under(host.settings.folder)) == ["cut.mp4", "video.mp4"]
    assert active.need_video().path.exists()
    with pytest.raises(VideoError, match="has been deleted"):
        host.visitor("idle").need_video()


def test_a_full_disk_is_named_and_loses_nothing(quick, client, tmp_path, monkeypatch):
    video = upload(client, clock(tmp_path / "clock.mp4", seed=13))

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "mkdir", full)
        assert refusal(client, "/cut", video, 1, 2) == DISK_FULL
        reply = httpx.post(f"{quick.url}/gradio_api/upload", files={"files": b"video"})
        assert (reply.status_code, reply.text) == (507, DISK_FULL)
    assert length(client.predict(video, 1, 2, api_name="/cut")) == pytest.approx(1, abs=0.11)


def test_a_fault_of_the_program_goes_to_the_log_and_not_to_the_visitor(caplog):
    assert "secret" not in sentence(KeyError("secret"))
    assert "secret" in caplog.text


def test_the_host_sets_limits_and_a_bad_one_is_a_sentence(monkeypatch):
    for name, value in (("MAX_QUEUE", "3"), ("KEEP_MINUTES", "0.5"), ("MAX_SECONDS", "90")):
        monkeypatch.setenv(f"DDM_VTG_{name}", value)
    settings = Settings.from_env()
    assert (settings.max_queue, settings.keep_minutes, settings.limits.max_seconds) == (3, 0.5, 90)
    monkeypatch.setenv("DDM_VTG_MAX_QUEUE", "lots")
    with pytest.raises(SystemExit, match="DDM_VTG_MAX_QUEUE must be a number above zero"):
        main([])


class Crossing(QuickBackbone):
    def __reduce__(self):
        return Crossing, ()


def test_only_frames_cross_the_zerogpu_call_and_they_pickle(tmp_path, monkeypatch):
    calls, spent = [], []

    def gpu(task, duration):
        def call(*arguments):
            if spent:
                raise gr.Error("Come back tomorrow", title="ZeroGPU quota exceeded")
            calls.append(arguments)
            with ThreadPoolExecutor(1) as elsewhere:
                result = elsewhere.submit(task, *pickle.loads(pickle.dumps(arguments))).result()
            return pickle.loads(pickle.dumps(result))

        return call

    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=gpu))
    for module in ("ddm_vtg.grounder", "app.server.models"):
        monkeypatch.setattr(f"{module}.load_backbone", lambda *_: Crossing())
    host = Host(Settings(tmp_path / "visitors", Limits(), zero_gpu=True, offline=True))
    index = host.visitor("a").open(clock(tmp_path / "clock.mp4", 20)).whole()
    assert [len(frames) for _, frames in calls] == [16, 4]
    spent.append(True)
    assert host.models.get().find(index, "a dog").duration == 20
    with pytest.raises(VideoError, match="quota exceeded"):
        host.visitor("b").open(clock(tmp_path / "other.mp4")).whole()
