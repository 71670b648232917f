"""The bundled sample, and the lab's real videos, which are fetched on first use and never at start-up."""

import json
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pooch

from ..errors import DataError, VideoError
from ..files import assets_dir, cache_dir

FORMAT_VERSION = 1
SAMPLE = assets_dir() / "samples" / "sample.mp4"
RETRY_SECONDS = 60
SHORT_WAIT, LONG_WAIT = 3.0, 30.0  # Seconds for a download: where something else will do, and where not.


def read_data(path: Path) -> dict[str, Any]:
    try:
        data = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise DataError(f"{path.name} is not a JSON object.") from None
    if data.pop("version", None) != FORMAT_VERSION:
        raise DataError(f"{path.name} is not in version {FORMAT_VERSION} of its format.")
    return data


def example_queries() -> list[str]:
    return [example["query"] for example in read_data(SAMPLE.with_name("samples.json"))["examples"]]


@dataclass(frozen=True)
class Source:
    title: str
    file: str
    url: str
    sha256: str
    licence: str
    credit: str


class Unavailable(VideoError):
    """A real sample is not here, or not yet."""


class Samples:
    def __init__(
        self, folder: Path | None = None, offline: bool = False, sources: dict[str, Source] | None = None
    ) -> None:
        """With a `folder`, the videos come from there alone."""
        listed = read_data(assets_dir() / "lab" / "sources.json")["videos"]
        self.sources = sources or {key: Source(**fields) for key, fields in listed.items()}
        self._folder = folder or cache_dir() / "samples"
        self._why_not = "is not in the host's samples folder" if folder else "cannot be downloaded here"
        self._may_download = not folder and not offline
        self._downloads: dict[str, tuple[threading.Thread, float]] = {}
        self._lock = threading.Lock()

    def get(self, keys: list[str], wait: float) -> list[Path]:
        """The videos, if all are here within `wait` seconds. Slower downloads go on in the background."""
        sources = [self.sources[key] for key in keys]
        threads = [self._start(source) for source in sources if self._may_download and not self._has(source)]
        deadline = time.monotonic() + wait
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
        downloading = any(thread.is_alive() for thread in threads)
        for source in sources:
            if not self._has(source):
                why = "is still downloading" if downloading else self._why_not
                raise Unavailable(f"The real sample {source.file} {why}.")
        return [self._folder / source.file for source in sources]

    def _has(self, source: Source) -> bool:
        path = self._folder / source.file
        return path.is_file() and pooch.file_hash(str(path)) == source.sha256

    def _start(self, source: Source) -> threading.Thread:
        with self._lock:
            thread, began = self._downloads.get(source.file, (None, 0.0))
            if thread is None or (not thread.is_alive() and time.monotonic() - began > RETRY_SECONDS):
                thread = threading.Thread(target=self._download, args=(source,), daemon=True)
                self._downloads[source.file] = (thread, time.monotonic())
                thread.start()
            return thread

    def _download(self, source: Source) -> None:
        try:
            downloader = pooch.HTTPDownloader(timeout=20)
            pooch.retrieve(
                source.url, f"sha256:{source.sha256}", source.file, self._folder, downloader=downloader
            )
        except (OSError, ValueError) as error:  # ValueError: what came has another hash.
            pooch.get_logger().warning("%s was not downloaded: %s", source.file, error)
