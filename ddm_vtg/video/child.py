"""Run a job of `worker.py` in a child process, so that a hang or a crash costs one request.

The child is a fresh interpreter rather than `multiprocessing`, which would import the caller's main module
again. It gets one JSON line on stdin, and answers with JSON lines, each followed by `size` bytes.
"""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from ..errors import VideoError
from .limits import Limits

Message = tuple[dict[str, Any], bytes]

COMMAND = [sys.executable, "-P", "-m", "ddm_vtg.video.decoder.worker"]
SLOWEST = 20.0  # Seconds of waiting allowed for each second of video, so a very slow decoder times out too.
POLL_SECONDS = 0.2


class Supervisor:
    """Lets a host limit how many decoders run, and end those of one piece of work from another thread."""

    def __init__(self, slots: threading.Semaphore | None = None) -> None:
        self.slots = slots or threading.Semaphore(sys.maxsize)
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Take charge of every decoder that this thread starts in the block."""
        token = _supervisor.set(self)
        try:
            yield
        finally:
            _supervisor.reset(token)

    def stop(self) -> None:
        """When it returns, its decoders have let go of their files, and no other will start."""
        with self._lock:
            self.stopped.set()
            for process in self._running:
                process.kill()
                process.wait()

    def check(self) -> None:
        if self.stopped.is_set():
            raise VideoError("Reading the video was cancelled.")

    @contextlib.contextmanager
    def _decoder(self, own_slot: bool = True) -> Iterator[subprocess.Popen[bytes]]:
        slots = self.slots if own_slot else threading.Semaphore()
        while not slots.acquire(timeout=POLL_SECONDS):
            self.check()
        process = None
        try:
            with self._lock:
                self.check()
                self._running.add(process := _start())
            yield process
        finally:
            with self._lock:
                self._running -= {process}
            slots.release()


_supervisor: ContextVar[Supervisor | None] = ContextVar("supervisor", default=None)


def stop_if_cancelled() -> None:
    """Long work that runs no decoder calls this between its steps."""
    if supervisor := _supervisor.get():
        supervisor.check()


class _Inbox(threading.Thread):
    """Reads the child's output while the caller is busy, up to `ahead` messages."""

    def __init__(self, pipe: IO[bytes], ahead: int) -> None:
        super().__init__(name="ddm-vtg-decoder", daemon=True)
        self.pipe = pipe
        self.messages: queue.Queue[Message | None] = queue.Queue(ahead)
        self.beats = 0

    def run(self) -> None:
        with contextlib.suppress(ValueError, OSError):  # Cut off in mid-message.
            for line in self.pipe:
                header = json.loads(line)
                self.beats += 1
                if header["kind"] != "beat":
                    payload = self.pipe.read(header["size"])
                    if len(payload) < header["size"]:
                        break
                    self.messages.put((header, payload))
        self.messages.put(None)

    def drain(self) -> None:
        while self.is_alive():
            with contextlib.suppress(queue.Empty):
                while True:
                    self.messages.get_nowait()
            self.join(0.01)


def run(
    job: str,
    path: Path,
    limits: Limits,
    *,
    ahead: int = 8,
    own_slot: bool = True,
    **options: Any,
) -> Generator[Message, None, None]:
    """The job's messages, in order. Closing the generator ends the child.

    A caller whose other decoder is waiting for this one must not ask for an `own_slot`: none may be free.
    """
    request = {"job": job, "path": str(path), "limits": asdict(limits), "options": options}
    supervisor = _supervisor.get() or Supervisor()
    with supervisor._decoder(own_slot) as process:
        yield from _messages(process, request, limits, ahead, supervisor.check)


def _messages(
    process: subprocess.Popen[bytes],
    request: dict[str, Any],
    limits: Limits,
    ahead: int,
    check: Callable[[], None],
) -> Generator[Message, None, None]:
    assert process.stdin and process.stdout
    inbox = _Inbox(process.stdout, ahead)
    inbox.start()
    try:
        with contextlib.suppress(OSError):  # A child that is already dead is reported below.
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
        patience, beats = limits.decode_seconds, 0
        while True:
            began = time.monotonic()
            try:
                message = inbox.messages.get(timeout=POLL_SECONDS)
            except queue.Empty:
                earned, beats = SLOWEST * (inbox.beats - beats), inbox.beats
                # A much longer wait than was asked for means that the machine slept.
                patience -= min(time.monotonic() - began, 5 * POLL_SECONDS)
                patience = min(patience + earned, limits.decode_seconds)
                if patience <= 0:
                    raise VideoError(
                        f"Reading the video was stopped at the time limit of {limits.decode_seconds:g} "
                        "seconds, so the file is probably damaged."
                    ) from None
                continue
            check()
            if message is None:
                raise VideoError("The decoder crashed on this file, so it is probably damaged.")
            if message[0]["kind"] == "error":
                raise VideoError(message[0]["text"])
            if message[0]["kind"] == "done":
                return
            yield message
    finally:
        process.kill()
        process.wait()
        if not sys.is_finalizing():
            inbox.drain()
            process.stdout.close()
        with contextlib.suppress(OSError):
            process.stdin.close()


def _start() -> subprocess.Popen[bytes]:
    # The child must find this package however the parent did, without letting its folder shadow anything.
    search = [entry for entry in sys.path if entry] + [str(Path(__file__).resolve().parents[2])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search), "OPENBLAS_NUM_THREADS": "1"}
    try:
        return subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
    except OSError as error:
        raise VideoError(f"The decoder could not be started: {str(error.strerror).lower()}.") from None
