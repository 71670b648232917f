"""Several visitors use the server at once: does any fail, get another answer than alone, or leak memory?

    python benchmarks/load.py [--visitors 8] [--minutes 5]

It starts its own server on loopback. Each visitor has a different video, and over and over uploads it, asks
every query, takes a cut and a summary, and deletes it. No upload is ever found in the cache.
"""

import argparse
import contextlib
import os
import random
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
from gradio_client import Client, handle_file

from ddm_vtg import write_cut
from ddm_vtg.files import assets_dir

ROOT = Path(__file__).resolve().parents[1]
QUERIES = ("a white dog", "a cockatoo", "skyscrapers at night", "a cartoon rabbit", "a man plays the guitar")
MOST_GROWTH = 1.1  # The last fifth's memory over the second's. The first fifth is the warm-up.


@contextlib.contextmanager
def server(folder: Path, *flags: str) -> Iterator[tuple[str, psutil.Process]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, command = f"http://127.0.0.1:{port}", [sys.executable, "app.py", "--host", "127.0.0.1", *flags]
    environment = os.environ | {"GRADIO_TEMP_DIR": str(folder), "GRADIO_SERVER_PORT": str(port)}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(url):
                if process.poll() is not None:
                    sys.exit("The server did not start.")
                time.sleep(0.5)
            yield url, psutil.Process(process.pid)
        finally:
            process.kill()


def _answers(url: str) -> bool:
    with contextlib.suppress(OSError), urllib.request.urlopen(url):
        return True
    return False


@dataclass
class Visitor:
    client: Client
    video: Path
    alone: list[Any] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    """Seconds, for each query."""
    visits: int = 0
    differed: int = 0
    failures: list[str] = field(default_factory=list)

    def visit(self) -> list[Any]:
        """Every answer, and the summary's spans."""
        with self.video.open("ab") as file:
            file.write(b"\0\0\0\x10free" + secrets.token_bytes(8))  # Changes the hash, and no picture.
        call, results = self.client.predict, []
        video = call(handle_file(self.video), api_name="/upload")["video"]
        for query in QUERIES:
            began = time.monotonic()
            results.append(call(video, query, api_name="/find"))
            self.waits.append(time.monotonic() - began)
        best = results[0]["moments"][0]
        Path(call(video, best["start"], best["end"], api_name="/cut")).unlink()
        reel, spans = call(video, 4, api_name="/summary")
        Path(reel).unlink()
        call(video, api_name="/forget")
        return [*results, spans]

    def keep_visiting(self, deadline: float) -> None:
        self.waits.clear()
        while time.monotonic() < deadline:
            self.visits += 1
            try:
                self.differed += self.visit() != self.alone
            except Exception as error:
                self.failures.append(repr(error))


def make_video(number: int, folder: Path) -> Path:
    """Four stretches of the sample, 12 seconds in all."""
    starts = random.Random(number).sample(range(21), 4)
    sample = assets_dir() / "samples" / "sample.mp4"
    return write_cut(sample, [(start, start + 3) for start in starts], folder / f"{number}.mp4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--visitors", type=int, default=8)
    parser.add_argument("--minutes", type=float, default=5)
    args = parser.parse_args()
    if args.visitors < 1 or args.minutes < 0.25:
        parser.error("it takes at least one visitor and a quarter of a minute")
    with tempfile.TemporaryDirectory() as name, server(folder := Path(name)) as (url, process):
        visitors = []
        for n in range(args.visitors):
            client = Client(url, verbose=False, analytics_enabled=False, download_files=folder / str(n))
            visitors.append(visitor := Visitor(client, make_video(n, folder)))
            visitor.alone = visitor.visit()
        if len({repr(visitor.alone) for visitor in visitors}) < len(visitors):
            sys.exit("Two visitors get the same answers, so a mix-up would not show.")
        quiet = statistics.median(seconds for visitor in visitors for seconds in visitor.waits)

        deadline, memory = time.monotonic() + 60 * args.minutes, []
        with ThreadPoolExecutor(len(visitors)) as pool:
            running = [pool.submit(visitor.keep_visiting, deadline) for visitor in visitors]
            while time.monotonic() < deadline:
                memory.append(process.memory_info().rss / 1e6)
                wait(running, timeout=1)
        for visitor in visitors:
            visitor.client.close()

    fifths = [statistics.median(memory[n * len(memory) // 5 : (n + 1) * len(memory) // 5]) for n in range(5)]
    waits = sorted(seconds for visitor in visitors for seconds in visitor.waits) or [float("nan")]
    failures = [failure for visitor in visitors for failure in visitor.failures]
    differed, growth = sum(visitor.differed for visitor in visitors), fifths[-1] / fifths[1]
    print(f"{len(visitors)} visitors, {args.minutes:g} minutes, {os.cpu_count()} cores")
    print(f"Visits: {sum(visitor.visits for visitor in visitors)}, with {len(waits)} queries")
    print(f"Failed: {len(failures)}", *dict.fromkeys(failures), sep="\n  ")
    print(f"Visits with an answer unlike that visitor's alone: {differed}")
    print(
        f"Median query: {quiet:.2f} s alone, {waits[len(waits) // 2]:.2f} s together; worst {waits[-1]:.2f} s"
    )
    print(
        f"Server memory by fifth, MB: {', '.join(f'{m:.0f}' for m in fifths)}; last over second {growth:.3f}"
    )
    sys.exit(1 if failures or differed or growth > MOST_GROWTH else 0)


if __name__ == "__main__":
    main()
