"""What the benchmarks share."""

import contextlib
import json
import platform
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - began, result


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def ffmpeg(out: Path, *arguments: object) -> None:
    draft = out.with_stem("draft")
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments), str(draft)], check=True)
    draft.replace(out)


def share(right: Sequence[bool]) -> str:
    return f"{sum(right)} of {len(right)} ({sum(right) / len(right):.1%})"


@contextlib.contextmanager
def peak_memory() -> Iterator[list[int]]:
    samples, done, process = [0], threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.05):
            with contextlib.suppress(psutil.Error):
                # A child that has forked but not yet started its program would count this process twice.
                children = [child for child in process.children() if child.cmdline() != process.cmdline()]
                samples.append(sum(one.memory_info().rss for one in [process, *children]))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def processor() -> str:
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return platform.processor() or platform.machine()
