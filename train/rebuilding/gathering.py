"""Files that are pinned by their hashes, copied from a folder or downloaded."""

import csv
import shutil
import tomllib
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tqdm import tqdm

from ddm_vtg.files import drafted
from ddm_vtg.video import sha256_of

from .archives import Archive
from .downloads import TooManyRequests, check_mirror, download, patiently

SOURCES = Path(__file__).resolve().parent / "sources"
PUBLIC = "https://raw.githubusercontent.com"
MSR_VTT = (
    f"{PUBLIC}/HowardChen123/Video-Moment-Retrieval/c4939f789b0daa30b95a52172f5608ecf6aff468"
    "/example/MSR-VTT-1kA"
)
FOOTAGE = "footage/videos"
AT_ONCE = 4


@dataclass(frozen=True)
class Pinned:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return unquote(self.url.rpartition("/")[2])


CAPTIONS = Pinned(
    f"{MSR_VTT}/MSRVTT_JSFUSION_test.csv", "e61144b312c8a2fc2126f96504c981f8c23c05b3ba9655a56e2af50ac8a4b16a"
)


def listed(name: str) -> list[dict[str, str]]:
    """The rows of `clips`, of `footage` or of the other `files`."""
    with (SOURCES / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def clips() -> list[Pinned]:
    return [Pinned(f"{MSR_VTT}/test_1k_compress/{row['vid']}.mp4", row["sha256"]) for row in listed("clips")]


def other_files() -> dict[str, list[Pinned]]:
    """By their folder in the data folder."""
    folders: dict[str, list[Pinned]] = {}
    for row in (*listed("footage"), *listed("files")):
        folders.setdefault(row.get("folder", FOOTAGE), []).append(Pinned(row["url"], row["sha256"]))
    return folders


def archives(kind: str) -> dict[str, Archive]:
    """Those of the `photos` or of the `films`, by name."""
    tables = tomllib.loads((SOURCES / "archives.toml").read_text("utf-8"))[kind]
    return {name: Archive(**table | {"paths": tuple(table["paths"])}) for name, table in tables.items()}


def gather(
    files: Sequence[Pinned], folder: Path, fetch: Callable[[Pinned, Path], None], overwrite: bool = False
) -> None:
    """`fetch` fills a draft of each file that is not in `folder` yet, so none is ever left half written."""
    folder.mkdir(parents=True, exist_ok=True)
    as_pinned: dict[Pinned, bool] = {}
    refusals: list[TooManyRequests] = []

    def bring(file: Pinned) -> None:
        if refusals:  # Once the server has asked for a pause, no other request is made.
            raise refusals[0]
        target = folder / file.name
        if not target.exists() or (overwrite and sha256_of(target) != file.sha256):
            try:
                with drafted(target) as draft:
                    fetch(file, draft)
            except TooManyRequests as refusal:
                refusals.append(refusal)
                raise
        as_pinned[file] = sha256_of(target) == file.sha256
        bar.update()

    def bring_the_rest() -> None:
        refusals.clear()
        with ThreadPoolExecutor(AT_ONCE) as pool:  # After an error, `map` drops what it has not begun.
            list(pool.map(bring, [file for file in files if file not in as_pinned]))

    with tqdm(desc=str(folder), total=len(files), unit="file", disable=len(files) < 2) as bar:
        patiently(bring_the_rest, progress=lambda: len(as_pinned))
    if other := [file.name for file in files if not as_pinned[file]]:
        warnings.warn(
            f"{len(other)} of the files in {folder}, such as {other[0]}, are not the very ones that were "
            "labelled, so the figures may differ a little. --overwrite, without --from, downloads those.",
            stacklevel=2,
        )


def copying(found: dict[str, list[Path]]) -> Callable[[Pinned, Path], None]:
    """Of several files of one name, it takes the pinned one."""

    def copy(file: Pinned, draft: Path) -> None:
        shutil.copyfile(max(found[file.name], key=lambda path: sha256_of(path) == file.sha256), draft)

    return copy


def downloading(mirror: str = PUBLIC) -> Callable[[Pinned, Path], None]:
    address = check_mirror(mirror)

    def fetch(file: Pinned, draft: Path) -> None:
        url = address + file.url.removeprefix(PUBLIC)
        download(
            url, draft, file.sha256, advice="The same command goes on from here, or --from takes a copy."
        )

    return fetch
