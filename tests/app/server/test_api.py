"""The HTTP API, and what it refuses."""

import errno
import json
import socket
import sys
from pathlib import Path

import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from app.server.problems import DISK_FULL
from ddm_vtg.video import child, frames_at
from tests.app.rig import PATIENCE, clock, files_under, length, until, upload
from tests.helpers.surface import SURFACE_FILES, api_routes


@pytest.fixture
def client(quick, tmp_path):
    client = quick.client(tmp_path / "downloads")
    yield client
    client.close()


def refusal(client, name, *values):
    with pytest.raises(AppError) as caught:
        client.predict(*values, api_name=name)
    return str(caught.value)


def test_the_endpoints_and_their_arguments_are_the_promised_ones(client, make_host, make_site, tmp_path):
    (folder := tmp_path / "library").mkdir()
    now = api_routes(make_site(make_host(library=folder)).client(tmp_path))
    assert api_routes(client) == {name: route for name, route in now.items() if name != "/library"}
    for stored in SURFACE_FILES:
        for name, then in json.loads(stored.read_text())["api"].items():
            count = len(then["parameters"])
            assert (now[name]["parameters"][:count], now[name]["returns"]) == tuple(then.values()), name
            assert all(len(added) == 2 for added in now[name]["parameters"][count:]), "it needs a default"


def test_each_endpoint_works_and_forget_leaves_no_file(quick, client, tmp_path, monkeypatch):
    monkeypatch.setattr("ddm_vtg.answers.options.STRICTNESS_LOGITS", 50)  # Loosest then finds anything.
    before = set(files_under(quick.host.settings.folder))
    path = clock(tmp_path / "clock.mp4", seed=10)
    video = upload(client, path)
    grounder = quick.host.models.get()
    expected = grounder.find(grounder.index(path, cache=False), "a dog", level=0.8, strictness=0.5).to_dict()
    assert client.predict(video, "a dog", 0.8, 0.5, api_name="/find") == expected
    saved = Path(client.predict(video, "a dog\na cat", "json", 0.8, 0.5, api_name="/moments"))
    assert json.loads(saved.read_text())["answers"][0] == expected
    assert length(client.predict(video, 1, 3.4, api_name="/cut")) == pytest.approx(2.4, abs=0.11)
    for name, values in (("/highlights", ["a dog", 4, -1]), ("/summary", [4])):
        reel, spans = client.predict(video, *values, api_name=name)
        assert sum(end - start for start, end in spans) == pytest.approx(4)
        assert length(reel) == pytest.approx(4, abs=0.11)

    assert "nothing to cut" in refusal(client, "/highlights", video, "a dog", 4, 1)
    assert "The query is empty" in refusal(client, "/find", video, "")
    assert "between 0 and 1" in refusal(client, "/find", video, "a dog", 90)
    assert "level must be a number" in refusal(client, "/find", video, "a dog", None)
    assert "not a stretch of the video" in refusal(client, "/cut", video, 5, 2)
    assert "the limit is 12" in refusal(client, "/moments", video, "\n".join("abcdefghijklm"))
    client.predict(video, api_name="/forget")
    assert "No video has that id" in refusal(client, "/find", video, "a dog")
    assert set(files_under(quick.host.settings.folder)) == before


def test_speech_pictures_and_many_videos_are_reached_and_leave_no_file(quick, client, tmp_path):
    before = set(files_under(quick.host.settings.folder))
    paths = [clock(tmp_path / f"{seed}.mp4", seed=seed) for seed in (20, 21)]
    one, other = (upload(client, path) for path in paths)
    (srt := tmp_path / "lines.srt").write_text(
        "1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n\n2\n00:00:05,000 --> 00:00:07,000\nGood morning.\n"
    )
    client.predict(other, handle_file(srt), api_name="/subtitles")
    saved, lines = client.predict(other, api_name="/transcript")
    assert lines[0] == {"start": 1, "end": 2, "text": "Good morning."} and saved.endswith(".srt")
    query = 'she says "good morning"'
    best = client.predict([one, other], query, api_name="/search")[0]
    assert (best["video"], best["found"], best["source"]) == (other, True, "speech")
    reel, spans = client.predict(other, query, api_name="/cut_all")
    assert spans == [[1, 2], [5, 7]] and length(reel) == pytest.approx(3, abs=0.11)
    assert "nothing to cut" in refusal(client, "/cut_all", one, query)
    for suffix in ("otio", "edl", "xml", "srt"):
        assert "good morning" in Path(client.predict(other, query, suffix, api_name="/moments")).read_text()

    Image.fromarray(frames_at(paths[0], [5.5], 96)[0]).save(picture := tmp_path / "frame.png")
    like = client.predict(one, handle_file(picture), api_name="/find_like")
    assert like["found"] and like["moments"][0]["start"] <= 5.5 <= like["moments"][0]["end"]
    assert "not a picture" in refusal(client, "/find_like", one, handle_file(srt))
    assert "no subtitles" in refusal(client, "/subtitles", one, handle_file(picture))
    client.predict(other, None, api_name="/subtitles")
    assert not client.predict(other, query, api_name="/find")["found"]
    for video in (one, other):
        client.predict(video, api_name="/forget")
    assert set(files_under(quick.host.settings.folder)) == before


def test_a_piece_joins_uploads_in_the_order_given_and_goes_with_any_of_them(quick, client, tmp_path):
    before = set(files_under(quick.host.settings.folder))
    one, other = (upload(client, clock(tmp_path / "CLIP.mp4", seed=seed)) for seed in (22, 23))
    picks = [[other, 5, 6, "the end"], [one, 1, 3], [other, 0, 1]]
    draft = client.predict(picks, height=48, api_name="/piece")
    assert length(draft) == pytest.approx(4, abs=0.11)
    timeline = json.loads(Path(client.predict(picks, "otio", api_name="/piece")).read_text())
    assert [
        (clip["name"], clip["media_references"]["DEFAULT_MEDIA"]["target_url"])
        for clip in timeline["tracks"]["children"][0]["children"]
    ] == [("the end", "CLIP.mp4"), ("CLIP.mp4", "2/CLIP.mp4"), ("CLIP.mp4", "CLIP.mp4")]
    for bad, cause in (
        ([], "picks must be 1 to 999"),
        ([[one, 1]], "[id, start, end]"),
        ([[one, 3, 1]], "end after that"),
        ([[one, 30, 31]], "'CLIP.mp4' lasts only 8.0 s"),
        ([[one, 0, 8]] * 26, "longer than the limit"),
    ):
        assert cause in refusal(client, "/piece", bad)
    client.predict(one, api_name="/forget")
    assert not [x for x in set(files_under(quick.host.settings.folder)) - before if x.stem == "piece"]


def test_no_path_or_address_is_taken_in_a_files_place(quick, client, file_server, tmp_path):
    private = clock(tmp_path / "www" / "private.mp4")
    climbing = f"{quick.host.settings.uploads}{'/..' * 12}{private}"
    assert "No video has that id" in refusal(client, "/find", str(private), "a dog")
    for target in (str(private), climbing, f"{file_server.url}/private.mp4"):
        file = {"path": target, "meta": {"_type": "gradio.FileData"}}
        reply = httpx.post(f"{quick.url}/gradio_api/call/upload", json={"data": [file]})
        assert reply.status_code == 403 and "only files that are uploaded" in reply.text
        for route in ("file=", "proxy="):
            assert httpx.get(f"{quick.url}/gradio_api/{route}{target}").status_code in (403, 404)
    assert not httpx.get(f"{quick.url}/gradio_api/file={quick.host.settings.uploads}").is_success

    playlist = tmp_path / "playlist.mp4"
    playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:8,\n{file_server.url}/private.mp4\n")
    assert "not a video" in refusal(client, "/upload", handle_file(playlist))
    assert not file_server.asked


def test_an_upload_past_the_limit_is_refused_whether_or_not_its_size_is_declared(quick):
    before = set(files_under(quick.host.settings.folder))
    head = b'--edge\r\nContent-Disposition: form-data; name="files"; filename="a.mp4"\r\n\r\n'
    body = head + bytes(3_020_000) + b"\r\n--edge--\r\n"
    for content in (body, iter([body])):
        kind = {"content-type": "multipart/form-data; boundary=edge"}
        assert httpx.post(f"{quick.url}/gradio_api/upload", content=content, headers=kind).status_code == 413
    assert httpx.post(f"{quick.url}/gradio_api/call/find", json={"data": ["a" * 10**6]}).status_code == 413
    assert set(files_under(quick.host.settings.folder)) == before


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


def test_a_full_queue_refuses_at_once(make_host, make_site, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules["app.api"].HEAVY, "concurrency_limit", 1)
    host = make_host(max_queue=2)
    host.backbone.hold()
    host.visit("api:held").open(clock(tmp_path / "clock.mp4"))
    url = f"{make_site(host).url}/gradio_api/call/summary"
    replies = [httpx.post(url, json={"data": ["held", 2]}) for _ in range(5)]
    host.forget("api:held")
    host.backbone.release()
    assert replies[0].is_success
    assert replies[-1].status_code == 503 and "Queue is full" in replies[-1].text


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


def test_a_number_that_is_none_or_a_string_as_the_file_is_named(quick, client, tmp_path):
    video = upload(client, clock(tmp_path / "clock.mp4", seed=14))

    def raw(name, data):
        url = f"{quick.url}/gradio_api/call/{name}"
        reply = httpx.post(url, content=f'{{"data": {data}}}', headers={"content-type": "application/json"})
        return httpx.get(f"{url}/{reply.json()['event_id']}").text if reply.is_success else reply.text

    for value in ("NaN", "1" + "0" * 400, '"0.9"'):
        assert "level must be a number" in raw("find", f'["{video}", "a dog", {value}, 0]')
        assert "end must be a number" in raw("cut", f'["{video}", 0, {value}]')
        assert "seconds must be a number" in raw("summary", f'["{video}", {value}]')
    assert "event: complete" in raw("find", f'["{video}", "a dog", 0.9, 0]')  # As the first release took it.
    assert "level must be between" in refusal(client, "/find", video, "a dog", 1e-17)
    assert "file must be" in raw("upload", '["clock.mp4"]')
    assert "format must be one of" in refusal(client, "/moments", video, "a dog", "../x")


def test_a_dropped_upload_is_deleted_at_once(quick):
    served, before = quick.host.settings.folder, set(files_under(quick.host.settings.folder))
    head = (
        "POST /gradio_api/upload HTTP/1.1\r\nHost: x\r\nContent-Length: 2000000\r\n"
        "Content-Type: multipart/form-data; boundary=edge\r\n\r\n"
        '--edge\r\nContent-Disposition: form-data; name="files"; filename="a.mp4"\r\n\r\n'
    )
    for _ in range(3):
        with socket.create_connection(("127.0.0.1", httpx.URL(quick.url).port)) as connection:
            connection.sendall(head.encode() + bytes(1_920_000))
            until(lambda: set(files_under(served)) - before)
        until(lambda: not set(files_under(served)) - before)


def test_two_visitors_who_send_one_file_each_keep_their_own(quick, client, tmp_path):
    content = clock(tmp_path / "same.mp4", seed=15).read_bytes()
    sent = [httpx.post(f"{quick.url}/gradio_api/upload", files={"files": ("a.mp4", content)}) for _ in "ab"]

    def open_sent(reply):
        file = {"path": reply.json()[0], "meta": {"_type": "gradio.FileData"}}
        url = f"{quick.url}/gradio_api/call/upload"
        return httpx.get(f"{url}/{httpx.post(url, json={'data': [file]}).json()['event_id']}").text

    first = json.loads(open_sent(sent[0]).partition("data: ")[2])[0]["video"]
    client.predict(first, api_name="/forget")
    assert '"duration": 8' in open_sent(sent[1])
    again = open_sent(sent[0])
    assert "send the file again" in again and str(quick.host.settings.folder) not in again
