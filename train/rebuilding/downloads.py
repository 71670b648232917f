"""Download from a public server, and wait for as long as it asks."""

import contextlib
import sys
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from pathlib import Path

import pooch
from tqdm import tqdm

from ddm_vtg.errors import DataError
from ddm_vtg.video import sha256_of

TRIES = 3
TIMEOUT_SECONDS = 30
FIRST_PAUSE = 60.0  # Seconds, if the server names no time. It doubles with each refusal in a row.
LONGEST_PAUSE = 3600.0  # Seconds. If the server asks for more, the user is told to come back.
MOST_REFUSALS = 6  # In a row, with nothing gained between them.


class TooManyRequests(DataError):
    def __init__(self, url: str, seconds: float | None) -> None:
        """`seconds` is the pause that the server asked for, if it named one."""
        super().__init__(
            f"{url} could not be downloaded: the server has had too many requests from this address. "
            "Later, the same command goes on from here."
        )
        self.seconds = seconds


def check_mirror(mirror: str) -> str:
    """Its address, without a closing slash."""
    if not mirror.startswith(("http://", "https://")):
        raise DataError(f"--mirror takes an address that begins with https:// or http://, not {mirror}.")
    return mirror.rstrip("/")


def download(url: str, out: Path, sha256: str = "", advice: str = "Run the same command again.") -> None:
    """Fill `out`. Call it inside `patiently`, as it raises `TooManyRequests` when it is told to wait."""
    for _ in range(TRIES):
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, str(out), None)
        except OSError as error:
            if not error.__class__.__module__.startswith("requests"):  # The disk's, not the network's.
                raise
            reply = getattr(error, "response", None)
            if reply is not None and (reply.status_code == 429 or "Retry-After" in reply.headers):
                raise TooManyRequests(url, _seconds(reply.headers.get("Retry-After", ""))) from None
            cause = "the connection failed" if reply is None else f"the server says {reply.status_code}"
        else:
            if not sha256 or sha256_of(out) == sha256:
                return
            cause = "what came has another SHA-256"
    raise DataError(f"{url} could not be downloaded: {cause}. {advice}")


def patiently(work: Callable[[], None], progress: Callable[[], int] = lambda: 0) -> None:
    """Call `work` again after each pause that a server asks for. `progress` counts what it has done."""
    refusals = 0
    while True:
        before = progress()
        try:
            return work()
        except TooManyRequests as refusal:
            refusals = 1 if progress() > before else refusals + 1
            pause = FIRST_PAUSE * 2 ** (refusals - 1) if refusal.seconds is None else refusal.seconds
            if refusals > MOST_REFUSALS or pause > LONGEST_PAUSE:
                raise
        tqdm.write(f"The server has had too many requests: waiting {pause:.0f} s.", sys.stderr)
        time.sleep(pause)


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with contextlib.suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 1.0)
    return None
