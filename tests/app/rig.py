"""Servers, a quick encoder and small videos for the page's tests."""

import contextlib
import http.server
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
import zlib
from functools import partial
from pathlib import Path

import av
import numpy as np
from gradio_client import Client, handle_file

from ddm_vtg.backbones import DEFAULT_BACKBONE, Backbone, EncodedText
from ddm_vtg.second_look import Verifier

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = float(
    os.environ.get("DDM_VTG_TEST_PATIENCE", 180)
)  # Seconds. Nothing is timed: this only ends a test that would hang.


def until(condition, step=0.05):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(step)
    return value


def wait_until_idle(visit):
    """A job ends a moment before those that follow from it are planned, so that is done here first."""

    def idle():
        with visit.lock:
            if visit.busy:
                return False
            visit.changed()
            return not visit.busy

    until(idle, 0.01)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetched(url):
    """The page's text, or None while nothing answers there."""
    with contextlib.suppress(OSError), urllib.request.urlopen(url) as reply:
        return reply.read().decode()


class Site:
    url: str

    def client(self, folder):
        return Client(self.url, verbose=False, analytics_enabled=False, download_files=folder)


def upload(client, path):
    return client.predict(handle_file(str(path)), api_name="/upload")["video"]


class RealSite(Site):
    """`python app.py` with the real model. Its samples folder is empty, so it downloads no video."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "log.txt"

    def start(self):
        settings = {
            "GRADIO_SERVER_NAME": "127.0.0.1",
            "GRADIO_SERVER_PORT": str(self.port),
            "GRADIO_TEMP_DIR": str(self.folder),
            "DDM_VTG_LAB_SECONDS": "6",
            "OMP_NUM_THREADS": "1"
            if os.environ.get("OMP_NUM_THREADS") == "1"
            else "2",  # More would make chunks longer.
        }
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "app.py", "--samples", str(self.folder)],
                cwd=ROOT,
                env=os.environ | settings,
                stdout=log,
                stderr=log,
            )
        until(self._answers, 0.25)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        return fetched(self.url)

    def kill(self):
        self.process.kill()
        self.process.wait()


class QuickBackbone(Backbone):
    """Features that depend on the picture and the words, and mean nothing. `hold` makes indexing wait."""

    name, dim = DEFAULT_BACKBONE, 768

    def __init__(self):
        self._mix = np.random.default_rng(0).normal(size=(8 * 8 * 3, self.dim)).astype(np.float32)
        self._turns = None
        self.encoded, self.is_waiting = 0, False

    @property
    def precision(self):
        return "made up"

    def hold(self):
        self._turns = threading.Semaphore(0)

    def allow(self, chunks):
        self._turns.release(chunks)

    def release(self):
        turns, self._turns = self._turns, None
        if turns:
            turns.release(100)

    def encode_frames(self, frames):
        if turns := self._turns:
            self.is_waiting = True
            assert turns.acquire(timeout=PATIENCE)
            self.is_waiting = False
        self.encoded += len(frames)
        return (frames[:, 14::28, 14::28].reshape(len(frames), -1) / np.float32(255) - 0.4) @ self._mix

    def encode_texts(self, texts):
        def encode(words):
            seeds = (zlib.crc32(word.encode()) for word in words)
            tokens = np.array([np.random.default_rng(seed).normal(size=self.dim) for seed in seeds], "f")
            return EncodedText(tokens.mean(0), tokens, tuple(f" {word}" for word in words))

        return [encode(text.split()[:63]) for text in texts]


class Agreeing(Verifier):
    name, frame_height = "agreeing", 16

    def encode(self, frames):
        return list(frames)

    def agreement(self, encoded, sentence):
        return [1.0] * len(encoded)


def clock(path, seconds=8, seed=0, size=(160, 96)):
    """A video whose top left quarter is white, and whose bottom right has a red of 30 for each second."""
    width, height = size
    rng = np.random.default_rng(seed)
    with av.open(str(path), "w", options={"movflags": "+faststart"}) as film:
        stream = film.add_stream("libx264", rate=5, options={"preset": "ultrafast", "g": "10"})
        stream.width, stream.height = size
        for second in range(seconds):
            picture = np.zeros((height, width, 3), np.uint8)
            picture[: height // 2, : width // 2] = 255
            picture[: height // 2, width // 2 :, 1:] = rng.integers(0, 200, 2)
            picture[height // 2 :, width // 2 :, 0] = 30 * (second % 8)
            for _ in range(5):
                film.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        film.mux(stream.encode())
    return path


def subtitle(path, *lines):
    """Each line is a start, an end and its words, within the first minute."""
    times = [f"00:00:{start:06.3f} --> 00:00:{end:06.3f}".replace(".", ",") for start, end, _ in lines]
    path.write_text("".join(f"{n + 1}\n{times[n]}\n{line[2]}\n\n" for n, line in enumerate(lines)))
    return path


def length(path):
    with av.open(str(path)) as film:
        return film.duration / 1e6


def files_under(folder):
    with contextlib.suppress(FileNotFoundError):  # One was deleted meanwhile.
        return [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]
    return files_under(folder)


class FileServer(http.server.ThreadingHTTPServer):
    """Serves a folder on loopback, and lists what it was asked for."""

    def __init__(self, folder):
        self.asked, self.open = [], threading.Event()
        self.open.set()
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))
        self.url = f"http://127.0.0.1:{self.server_port}"


class _Handler(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.asked.append(self.path)
        self.server.open.wait(PATIENCE)
        return super().send_head()

    def log_message(self, *_):
        pass
