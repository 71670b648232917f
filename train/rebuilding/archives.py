"""Many small files of a GitHub repository at one commit, taken in one request."""

import hashlib
import shutil
import tarfile
import tempfile
import zlib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from ddm_vtg.errors import DataError
from ddm_vtg.video import sha256_of

from .downloads import check_mirror, download, patiently

PUBLIC_ARCHIVES = "https://codeload.github.com"


@dataclass(frozen=True)
class Archive:
    repository: str
    """As owner/name."""
    commit: str
    paths: tuple[str, ...]
    """The files to take, as patterns such as "images/*.jpg". They all go into one folder."""
    sha256: str
    """Of the files that are taken, by `checksum`. GitHub does not keep an archive's own bytes the same."""


def checksum(folder: Path, paths: tuple[str, ...]) -> str:
    """One SHA-256 for the names and the contents of the folder's files that are named like those."""
    files = {file.name: file for path in paths for file in folder.glob(PurePosixPath(path).name)}
    listing = "".join(f"{sha256_of(files[name])}  {name}\n" for name in sorted(files))
    return hashlib.sha256(listing.encode(errors="replace")).hexdigest()


def gather_archive(
    archive: Archive, folder: Path, mirror: str | None = None, overwrite: bool = False
) -> None:
    """Make `folder` hold the archive's files. It appears whole or not at all, and is downloaded once."""
    if folder.exists():
        if checksum(folder, archive.paths) == archive.sha256:
            return
        if not overwrite:
            raise DataError(
                f"{folder} holds something else: give --overwrite to replace it, or another --out."
            )
    url = f"{check_mirror(mirror or PUBLIC_ARCHIVES)}/{archive.repository}/tar.gz/{archive.commit}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".archive-", dir=folder.parent) as scratch:
        packed, draft = Path(scratch, "archive.tar.gz"), Path(scratch, "files")
        patiently(lambda: download(url, packed))
        try:
            _unpack(packed, archive.paths, draft)
        except (tarfile.TarError, EOFError, zlib.error):
            raise DataError(f"What came from {url} is not a whole archive: run the command again.") from None
        if (found := checksum(draft, archive.paths)) != archive.sha256:
            raise DataError(f"The files from {url} are not the pinned ones: their SHA-256 is {found}.")
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)


def _unpack(packed: Path, paths: tuple[str, ...], out: Path) -> None:
    """Only plain files are taken, and none to outside `out`."""
    out.mkdir()
    with tarfile.open(packed, "r|gz") as archive:
        for member in archive:
            name = member.name.partition("/")[2]  # All lie in a folder named for the commit.
            if not member.isfile() or not any(fnmatchcase(name, path) for path in paths):
                continue
            target = (out / PurePosixPath(name).name).resolve()
            if target.parent == out.resolve() and (content := archive.extractfile(member)):
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
