"""How long the page's first screen takes with a large library, against a small one. It needs Chromium.

    python -m benchmarks.first_screen [--videos 2000]

Each visit is a new browser's, with nothing cached. The library's reading is paused for both.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from ddm_vtg.files import cache_dir
from ddm_vtg.video import write_frames

from .load import server

FEW, VISITS = 20, 3
ENCODERS = cache_dir() / "encoders"


class Cost(NamedTuple):
    seconds: float
    server_core_seconds: float
    list_bytes: float


def make_library(folder: Path, count: int) -> None:
    """The files have the same two frames, and each has its own hash."""
    folder.mkdir()
    write_frames([np.full((96, 160, 3), grey, np.uint8) for grey in (60, 180)], 0, 2, folder / "0000.mp4")
    film = (folder / "0000.mp4").read_bytes()
    for number in range(1, count):
        (folder / f"{number:04}.mp4").write_bytes(film + b"\0\0\0\x10free" + number.to_bytes(8))


def opened(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(url)
    page.wait_for_selector("#shelf .video-row", timeout=300_000)
    return page


def visit(browser: Browser, url: str, process: psutil.Process) -> Cost:
    began, used = time.monotonic(), sum(process.cpu_times()[:2])
    page = opened(browser, url)
    seconds, used = time.monotonic() - began, sum(process.cpu_times()[:2]) - used
    size = len(page.inner_html("#shelf").encode())
    page.close()
    return Cost(seconds, used, size)


def measure(browser: Browser, count: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_library(folder / "videos", count)
        if ENCODERS.is_dir():  # Or the server would build them again.
            shutil.copytree(ENCODERS, folder / "cache" / ENCODERS.name)
        os.environ |= {"DDM_VTG_DATA": str(folder / "data"), "DDM_VTG_CACHE": str(folder / "cache")}
        with server(folder, "--library", str(folder / "videos")) as (url, process):
            first = opened(browser, url)
            first.get_by_role("button", name="Pause").click()
            expect(first.locator("#library-status")).to_contain_text("Paused.", timeout=300_000)
            first.close()
            costs = [visit(browser, url, process) for _ in range(VISITS)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--videos", type=int, default=2000)
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        costs = {count: measure(browser, count) for count in (FEW, args.videos)}
    for count, cost in costs.items():
        print(
            f"{count:,} videos: {cost.seconds:.1f} s, {cost.server_core_seconds:.2f} of the server's "
            f"core-seconds, and a list of {cost.list_bytes / 1000:.0f} kB"
        )
    print(f"The large library takes {costs[args.videos].seconds / costs[FEW].seconds:.2f} times as long")


if __name__ == "__main__":
    main()
