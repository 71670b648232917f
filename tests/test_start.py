"""Which PyTorch `start.py` asks for. Every request goes to a proxy on loopback, which refuses it."""

import http.server
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import start


class Refusing(http.server.BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(monkeypatch, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, f"http://127.0.0.1:{server.server_port}")
        for name in ("no_proxy", "NO_PROXY", "DDM_VTG_TORCH"):
            monkeypatch.delenv(name, raising=False)
        for name, value in {"HTTP_RETRIES": "0", "NO_CONFIG": "1", "CACHE_DIR": str(tmp_path)}.items():
            monkeypatch.setenv(f"UV_{name}", value)
        monkeypatch.setenv("PIP_NO_INDEX", "1")  # uv is here already.
        monkeypatch.setattr(start, "TORCH", ("torch>=999",))  # So that what is installed does not do.
        yield server
        server.shutdown()


@pytest.mark.skipif(sys.platform == "darwin", reason="a Mac has one build")
@pytest.mark.parametrize(("driver", "build"), [(None, "cpu"), ("450.80.02", "cu118")])
def test_the_build_suits_the_driver_and_a_failure_falls_back(proxy, monkeypatch, capfd, driver, build):
    if driver:
        monkeypatch.setenv("UV_CUDA_DRIVER_VERSION", driver if sys.platform == "linux" else "452.39")
    elif shutil.which("nvidia-smi"):
        pytest.skip("this machine has an NVIDIA driver")
    start.install_torch(Path(sys.executable))
    said = capfd.readouterr().err
    assert f"/whl/{build}/torch" in said and "the plain one is used" in said
    assert set(proxy.asked) == {"download.pytorch.org:443"}


def test_pip_installs_the_project_although_uv_failed(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setenv("DDM_VTG_VENV", str(tmp_path))
    monkeypatch.delenv("DDM_VTG_TORCH", raising=False)
    monkeypatch.setattr(start.venv, "create", lambda *_, **__: None)
    monkeypatch.setattr(subprocess, "call", lambda words, **_: calls.append(words) or words[2] == "uv")
    start.set_up("[test]")
    assert calls[-1][-2:] == ["--editable", ".[test]"]
    calls.clear()
    start.set_up("[test]")
    assert not calls


def test_plain_asks_no_other_index(proxy, monkeypatch):
    monkeypatch.setenv("DDM_VTG_TORCH", "plain")
    start.install_torch(Path(sys.executable))
    assert not proxy.asked


def test_machines_without_pytorch_are_told_at_once():
    assert "Intel Macs" in start.refusal("darwin", "x86_64")
    assert "Windows on Arm" in start.refusal("win32", "win-arm64")
    others = [("darwin", "arm64"), ("win32", "win-amd64"), ("linux", "aarch64"), ("linux", "x86_64")]
    assert not any(start.refusal(*each) for each in others)


def test_a_python_or_a_macos_without_wheels_is_told_at_once():
    for python in (3, 9), (3, 15):
        assert "Python 3.11 to 3.14" in start.refusal("linux", "x86_64", python)
    assert "macOS 14" in start.refusal("darwin", "arm64", (3, 14), "13.6.1")
    assert not start.refusal("darwin", "arm64", (3, 14), "14.0")
    assert "opentimelineio" not in Path(start.ROOT, "requirements.txt").read_text()  # It has none for 3.14.
