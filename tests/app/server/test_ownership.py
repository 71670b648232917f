"""A visitor's files are theirs alone, are deleted whole, and hold up nobody else."""

import json
import random
import re
import threading
from pathlib import Path
from urllib.parse import quote, unquote

import httpx
import numpy as np
import pytest

from app.server import tokens
from app.ui import downloads
from app.ui.links import address
from ddm_vtg import Limits, VideoError
from ddm_vtg.second_look import SecondLook
from ddm_vtg.speech import Meanings, Transcript
from tests.app.rig import PATIENCE, Agreeing, clock, files_under, until

SECRET = "1\n00:00:01,000 --> 00:00:02,000\nThe code is swordfish.\n"


class Caller:
    """Speaks the API's own protocol, so that it can send what no client would."""

    def __init__(self, site):
        self.http = httpx.Client(base_url=f"{site.url}/gradio_api/", timeout=PATIENCE)

    def send(self, name, content):
        return as_file(self.http.post("upload", files={"files": (name, content)}).json()[0])

    def raw(self, name, *data):
        reply = self.http.post(f"call/{name}", json={"data": data})
        return (
            self.http.get(f"call/{name}/{reply.json()['event_id']}").text if reply.is_success else reply.text
        )

    def call(self, name, *data):
        return json.loads(self.raw(name, *data).rpartition("data: ")[2])

    def get(self, token):
        return self.http.get(f"./file={quote(token)}")


def as_file(path):
    return {"path": path, "meta": {"_type": "gradio.FileData"}}


def respelt(path, rng):
    parts = path.split("/")
    at = rng.randrange(1, len(parts))
    return rng.choice(
        [
            path,
            path,
            "/".join([*parts[:at], rng.choice([".", "", f"{parts[at]}/.."]), *parts[at:]]),
            f"{path}/",
            f"{path}/..",
            path.replace("/", "\\"),
            quote(path, safe=""),
            f"file://{path}",
            f"/proc/self/root{path}",
            path.lstrip("/"),
            f"{path}\0",
        ]
    )


def test_no_route_reads_or_changes_another_visitors_files_by_any_path_link_or_id(quick, tmp_path):
    rng, owner, other, settings = random.Random(0), Caller(quick), Caller(quick), quick.host.settings
    film, before = clock(tmp_path / "secret.mp4", seed=30).read_bytes(), set(files_under(settings.folder))
    spent = owner.send("secret.mp4", film)
    video = owner.call("upload", spent)[0]["video"]
    owner.call("subtitles", video, owner.send("secret.srt", SECRET.encode()))
    shared = owner.call("cut", video, 1, 2)[0]["path"]  # The one link that the owner gives away.
    waiting = owner.send("waiting.mp4", film)
    theirs = {path: path.read_bytes() for path in set(files_under(settings.folder)) - before}
    cut = owner.get(shared).content
    assert {path.suffix for path in theirs} == {".mp4", ".srt", ".json", ".index"} and cut in theirs.values()

    mine = other.call("upload", other.send("mine.mp4", clock(tmp_path / "m.mp4", seed=31).read_bytes()))
    mine, folders = mine[0]["video"], {str(each) for path in theirs for each in path.parents[:4]}
    guesses = [f"{Path(shared).parents[n]}/video.{suffix}" for n in range(3) for suffix in ("mp4", "srt")]
    paths = sorted(
        {*map(str, theirs), *folders, *guesses, shared, spent["path"], f"{settings.uploads}/../files"}
    )
    ids = sorted({part for path in paths for part in path.split("/") if len(part) >= 32})
    config = httpx.get(f"{quick.url}/config").json()
    kinds = {each["id"]: each["type"] for each in config["components"]}
    events = [each for each in config["dependencies"] if each["backend_fn"] and each["inputs"]]

    def value(kind, path):
        if kind in ("file", "uploadbutton"):
            return rng.choice([as_file(path), as_file(path), {"path": path}, [as_file(path)], path])
        key = rng.choice(ids)
        return rng.choice([mine, mine, path, key, f"{key} 1", f"page:{key} 1", [key], as_file(path)])

    replies = []
    for path in paths:
        for spelt in (path, respelt(path, rng), respelt(path, rng)):
            for route in ("file=", "file/", "proxy=", "stream/a/1/1/"):
                replies.append(other.http.get(f"./{route}{quote(spelt)}").content)
        for name in ("subtitles", "find_like"):
            replies.append(other.raw(name, mine, as_file(path)).encode())
        replies.append(other.raw("upload", as_file(path)).encode())
    for n, event in enumerate(events * 3):
        data = [value(kinds[each], respelt(rng.choice(paths), rng)) for each in event["inputs"]]
        request = {"fn_index": event["id"], "data": data, "session_hash": f"s{n}"}
        reply = other.http.post("queue/join" if event["queue"] else "run/predict", json=request)
        if event["queue"] and reply.is_success:
            reply = other.http.get("queue/data", params={"session_hash": f"s{n}"})
        replies.append(reply.content)

    assert {path: path.read_bytes() for path in theirs} == theirs
    assert not [
        reply for reply in replies if b"swordfish" in reply or (reply in theirs.values() and reply != cut)
    ]
    assert owner.call("transcript", video)[1][0]["text"] == "The code is swordfish."
    assert owner.call("upload", waiting)[0]["duration"] == 8


def test_an_upload_is_claimed_once_while_it_is_fresh_and_is_never_served(quick, tmp_path, monkeypatch):
    you, film = Caller(quick), clock(tmp_path / "a.mp4", seed=32).read_bytes()
    sent, stale = you.send("a.mp4", film), you.send("stale.mp4", film)
    assert len(list(quick.host.settings.uploads.rglob("stale.mp4"))) == 1  # Gradio's own is gone by now.
    assert you.get(sent["path"]).status_code == 403
    assert you.call("upload", sent)[0]["duration"] == 8
    assert "send the file again" in you.raw("upload", sent)
    monkeypatch.setattr(
        tokens, "FRESH_SECONDS", (tokens.time.monotonic() - quick.host.uploads._given[stale["path"]]) / 2
    )
    assert "send the file again" in you.raw("upload", stale)
    assert not list(quick.host.settings.uploads.rglob("stale.mp4"))


def test_two_links_of_one_video_share_no_secret_and_a_page_is_never_shown(quick, tmp_path):
    visit, you = quick.host.visit("links"), Caller(quick)
    video = visit.open(clock(tmp_path / "a.mp4", seed=33))
    with (files := visit.files_for(video)).new("report", "finding.html") as page:
        page.write_text("<script>alert(1)</script>")
    links = [visit.link(path) for path in (video.path, downloads.cut(files, video, [(1, 2)], Limits()), page)]
    secrets = [each for link in links for each in re.findall("[0-9a-f]{32,}", unquote(address(link)))]
    assert len(set(secrets)) == len(secrets) == 3 and not [x for x in secrets if x in str(page)]
    assert you.get(links[0].token).content == video.path.read_bytes()
    assert you.get(links[2].token).headers["content-disposition"].startswith("attachment")
    visit.remove()
    assert [you.get(link.token).status_code for link in links] == [403] * 3


def test_a_removed_video_leaves_no_index_and_no_frame_in_memory(make_host, tmp_path):
    host = make_host()
    grounder, visit = host.models.get(), host.visit("a")
    grounder.senses.second_look, held = SecondLook(Agreeing()), lambda: grounder.senses.tracks._held
    videos = [visit.open(clock(tmp_path / f"{seed}.mp4", seed=seed)) for seed in (1, 2)]
    until(lambda: all(video.complete for video in videos))
    assert all(grounder.find(video.whole(), "a dog runs", verify=True).verified for video in videos)
    visit.remove_one(videos[0])
    assert {key[0] for key in held()} == {videos[1].path}
    assert len(list(host.settings.folder.rglob("*.index"))) == 1
    host.backbone.hold()
    last = visit.open(clock(tmp_path / "long.mp4", 60))
    host.backbone.allow(1)
    until(lambda: last.index)
    visit.remove()
    host.backbone.release()
    until(lambda: not last.indexing)
    assert not (files_under(host.settings.folder) or held())


def test_a_subtitle_file_is_parsed_outside_the_server(make_host, tmp_path, monkeypatch):
    """A parser that is stuck in one regular expression would stop every thread of the process."""
    video = make_host().visit("a").open(clock(tmp_path / "clock.mp4"))
    (odd := tmp_path / "odd.srt").write_text(
        "1\n00:00:01,000 --> 00:00:02,000\nHello" + "\n" * 25_000 + "there"
    )
    for parser in ("pysubs2.SSAFile.from_string", "av.open"):
        monkeypatch.setattr(parser, lambda *_, **__: pytest.fail("parsed in the server"))
    video.use_subtitles(odd)
    assert video.subtitles.read_bytes() == odd.read_bytes()
    video.abandon()
    with pytest.raises(VideoError, match="cancelled"):
        video.use_subtitles(odd)


def test_a_long_topic_search_lets_a_short_one_in_between_its_batches(monkeypatch):
    import torch

    order, begun, queued = [], threading.Event(), threading.Event()

    class Tokens(dict):
        @property
        def attention_mask(self):
            return torch.ones(len(self["texts"]), 1)

    def model(texts):
        order.append(texts[0].split()[0])
        begun.set()
        assert queued.wait(PATIENCE)
        return type("Output", (), {"last_hidden_state": torch.ones(len(texts), 1, 4)})

    monkeypatch.setattr("ddm_vtg.speech.meanings._load", lambda _: (lambda x, **_: Tokens(texts=x), model))
    meanings, lines = Meanings(), [f"long {n}" for n in range(1500)]
    long = threading.Thread(target=meanings.cosines, args=(Transcript(source="a"), lines, "long", False))
    short = threading.Thread(
        target=meanings.cosines, args=(Transcript(source="b"), ["short"], "short", False)
    )
    long.start()
    begun.wait(PATIENCE)
    short.start()
    until(lambda: [len(queue) for _, queue in meanings._turns._queues.values()] == [2])
    queued.set()
    for thread in (long, short):
        thread.join(PATIENCE)
    assert order[1] == "short" and np.flatnonzero(np.array(order) == "short")[-1] < len(order) - 1


def test_a_picture_is_encoded_in_the_queue_that_all_frames_share(make_host, tmp_path, monkeypatch):
    host = make_host()
    index = host.visit("a").open(clock(tmp_path / "clock.mp4")).whole()
    encode, threads = host.backbone.encode_frames, []

    def noting(frames):
        threads.append(threading.current_thread().name)
        return encode(frames)

    monkeypatch.setattr(host.backbone, "encode_frames", noting)
    host.models.get().find_like(index, np.random.default_rng(0).integers(0, 255, (96, 160, 3), np.uint8))
    assert threads and all(name.startswith("encoder") for name in threads)
