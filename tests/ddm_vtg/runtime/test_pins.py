"""Pinned revisions, through the Hub's own client, against a Hub on loopback."""

import hashlib
import json
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, snapshot_download

from ddm_vtg.backbones import DEFAULT_BACKBONE, FIRST_SIGLIP
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import ModelError
from ddm_vtg.runtime import Pin, local_folder, model_folder, pin_of, shipped
from ddm_vtg.second_look import DEFAULT_VERIFIER
from tests.helpers import ROOT

NAME, FILES, FIRST, LATER = "owner/model", ["config.json"], "a" * 40, "b" * 40
PINNED = {"config.json": b"{}", "model.safetensors": b"weights"}
CHANGED = PINNED | {"model.safetensors": b"other weights"}
PIN = Pin(FIRST, tuple((file, hashlib.sha256(data).hexdigest()) for file, data in PINNED.items()))


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        commits = self.server.commits
        self.server.asked.append(self.path)
        kind, revision, file = re.search(r"/(resolve|revision|tree)/(\w+)/?([\w.]*)", self.path).groups()
        commit = list(commits)[-1] if revision == "main" else revision
        files = commits.get(commit, {})
        if kind == "resolve":
            body = files.get(file)
        elif kind == "tree":
            rows = [{"type": "file", "path": k, "size": len(v), "oid": tag(v)} for k, v in files.items()]
            body = json.dumps(rows).encode()
        else:
            siblings = [{"rfilename": file} for file in files]
            body = json.dumps({"id": NAME, "sha": commit, "siblings": siblings}).encode()
        self.send_response(200 if files and body else 404)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", tag(body or b""))
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def tag(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Its `commits` are in order, and the last is `main`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, address = [], f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("DDM_VTG_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def weights(**options):
    return (model_folder(NAME, FILES, **options) / "model.safetensors").read_bytes()


def test_a_change_upstream_changes_nothing(hub):
    hub.commits = {FIRST: PINNED, LATER: CHANGED}
    assert weights() == b"other weights"  # As another program might have left it.
    assert weights(pin=PIN) == b"weights"
    hub.asked.clear()
    assert weights(pin=PIN) == b"weights" and not hub.asked


def test_a_mirror_that_serves_only_main_will_do_if_its_files_are_the_same(hub):
    hub.commits = {LATER: PINNED}
    assert weights(pin=PIN) == b"weights"
    hub.commits = {"c" * 40: CHANGED}
    snapshot_download(NAME)  # Another program follows `main`.
    hub.asked.clear()
    assert weights(pin=PIN) == b"weights" and not hub.asked


@pytest.mark.parametrize("commit", [LATER, FIRST])
def test_other_files_are_refused_whatever_commit_they_claim(hub, commit):
    hub.commits = {commit: CHANGED}
    for _ in range(2):
        with pytest.raises(ModelError, match=r"needed at revision aaaaaaa, and the model\.safetensors"):
            weights(pin=PIN)
    assert local_folder(NAME, FILES, pin=PIN) is None


def test_a_checkpoint_records_the_revision_that_it_was_trained_on(hub, tmp_path):
    hub.commits = {FIRST: PINNED}
    assert pin_of(NAME) is None
    weights()
    older = Checkpoint.load(ROOT / "tests/stored/release-2/default")
    assert older.pin is None
    for backbone, pin in ((NAME, PIN), (DEFAULT_BACKBONE, shipped()[DEFAULT_BACKBONE]), ("", None)):
        replace(older, backbone=backbone).save(tmp_path / "saved")
        assert Checkpoint.load(tmp_path / "saved").pin == pin


def test_what_stored_features_rely_on_never_moves():
    weights = {name: dict(pin.files)["model.safetensors"][:16] for name, pin in shipped().items()}
    assert (weights[DEFAULT_BACKBONE], weights[FIRST_SIGLIP]) == ("612923381c76ec5a", "2c63cb7d1f2e95ba")


def test_the_other_models_are_pinned_too():
    from ddm_vtg.speech import meanings, whisper

    assert {DEFAULT_VERIFIER, whisper.MODEL, meanings.ENGLISH, meanings.ANY_LANGUAGE} <= set(shipped())
