"""Many small files of a GitHub repository at one commit, taken in one request."""

import hashlib
import shutil
import tarfile
import tempfile
import zlib
from dataclasses import dataclass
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
    """The folders and files to take. Each keeps its path in the repository."""
    sha256: str
    """Of the files that are taken, by `checksum`. GitHub does not keep an archive's own bytes the same."""


def checksum(folder: Path, paths: tuple[str, ...]) -> str:
    """One SHA-256 for the names and the contents of the files at those paths. It pins a clone as well."""
    files = {
        file.relative_to(folder).as_posix(): file
        for path in paths
        for file in (folder / path, *(folder / path).rglob("*"))
        if file.is_file() and not file.is_symlink()
    }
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
            name = PurePosixPath(*member.name.split("/")[1:])  # All lie in a folder named for the commit.
            if not member.isfile() or not any(name.is_relative_to(path) for path in paths):
                continue
            target = (out / name).resolve()
            if target.is_relative_to(out.resolve()) and (content := archive.extractfile(member)):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
