"""The child process's entry point: confine itself, run one job, and send back its messages."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import DDMError
from ..limits import Limits
from . import indexing, jobs, subtitles
from .source import Source

JOBS: dict[str, Callable[..., jobs.Messages]] = {
    "probe": jobs.probe,
    "facts": jobs.facts,
    "thumbnails": jobs.thumbnails,
    "frames": jobs.frames,
    "write": jobs.write,
    "clips": indexing.clips,
    "some clips": indexing.some_clips,
    "key frames": indexing.key_frames,
    "spread key frames": indexing.spread_key_frames,
    "shots": jobs.shots,
    "sound": jobs.sound,
    "subtitles": subtitles.of_track,
}
FILE_JOBS = {"subtitle file": subtitles.of_file}
BASE_MEMORY = 2 * 2**30
MEMORY_PER_PIXEL = 100  # Bytes: about thirty 10-bit frames, for references and threads.


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the pipe.
    request = json.loads(sys.stdin.buffer.readline())
    confine(Limits(**request["limits"]))

    def send(header: dict[str, Any], payload: bytes = b"") -> None:
        pipe.write(json.dumps(header | {"size": len(payload)}).encode() + b"\n" + payload)
        pipe.flush()

    serve(request, send)
    os._exit(0)


def serve(request: dict[str, Any], send: Callable[..., None]) -> None:
    """The last message is `done` or `error`."""
    try:
        job, path = request["job"], Path(request["path"])
        if job in FILE_JOBS:
            messages = FILE_JOBS[job](path)
        else:
            source = Source(path, Limits(**request["limits"]), beat=lambda: send({"kind": "beat"}))
            messages = JOBS[job](source, **request["options"])
        for message in messages:
            send(*message)
        send({"kind": "done"})
    except DDMError as error:
        send({"kind": "error", "text": str(error)})
    except MemoryError:
        send({"kind": "error", "text": "Reading the video takes more memory than is allowed."})
    except Exception as error:  # Damage can surface as nearly any exception.
        text = f"The video is damaged or of a kind that cannot be read ({type(error).__name__})."
        send({"kind": "error", "text": text})


def confine(limits: Limits) -> None:
    """Cap the memory where the system can, and never outlive the parent, which holds stdin open."""
    if sys.platform != "win32":
        import resource

        memory = int(BASE_MEMORY + MEMORY_PER_PIXEL * limits.max_pixels)
        for kind, cap in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, memory)):
            with contextlib.suppress(ValueError, OSError, OverflowError):
                resource.setrlimit(kind, (cap, cap))

    def follow_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


if __name__ == "__main__":
    main()
