"""Which files of a folder are its videos, as cameras, editing programs and file servers leave it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path, PurePosixPath

from ..arguments import path_of
from ..errors import VideoError
from ..files import cause_of
from ..video import sha256_of, stamp_of

NOT_VIDEOS = frozenset(
    re.findall(
        r"\S+",
        """
        .arw .avif .bmp .cr2 .cr3 .dng .gpr .heic .heif .hif .ico .jpeg .jpg .nef .orf .png .psd .raf .rw2
        .svg .thm .tif .tiff  .aac .aif .aiff .flac .m4a .mp3 .opus .wav .wma  .ass .idx .srt .ssa
        .sub .vtt  .aae .bdm .bim .bin .cpi .ctg .db .gpx .ind .ini .lnk .mpl .nfo .scr .sqlite .xmp  .aep
        .cube .drp .edl .fcpxml .otio .prproj .xml  .7z .csv .doc .docx .html .json .jsonl .log .md .npz
        .pdf .pptx .rar .txt .xlsx .zip  .crdownload .part
        """,
    )
)
"""Any other file is tried, whatever its suffix."""
SET_ASIDE = {
    "it is a bin": r"[#@]recycle|\$recycle\.bin|recycle[rd]|network trash folder|lost\+found",
    "it holds earlier versions": r"#snapshot|@recently-snapshot",
    "it is the system's own": r"system volume information|__macosx",
    "it holds previews": r"@eadir|@__thumb|@transcode|plex versions|render files|proxy media"
    r"|adobe premiere pro video previews|cacheclip|proxymedia",
}
"""Folders, by their whole name in lower case."""
PROXIES = {
    r"(.*/)?gl(\d{6})\.lrv": r"\1g?\2",  # GoPro's, of GX010042.MP4 or GH010042.MP4.
    r"(.*/)?lrv(_\d+_\d+)_\d\d(_\d+)\.\w+": r"\1vid\2\3",  # Insta360's.
    r"(.*)\.lr[vf]": r"\1",
    r"(.*/)?sub/(.*)s03\.\w+": r"\1clip/\2",  # Sony's.
    r"(.*/)?prox(?:y|ies)/(.*?)(?:[_ .-]proxy)?\.\w+": r"\1\2",
    r"(.*)[_ .-]proxy\.\w+": r"\1",
}
"""A proxy's path in lower case, and what `_take` makes of its original's."""
SUBTITLES = (".srt", ".vtt", ".ass", ".ssa")
SAMPLE_BYTES = 2**16


@dataclass(frozen=True)
class Listing:
    """Names are paths from the folder, with forward slashes, in order."""

    videos: dict[str, Path]
    left_out: dict[str, str]
    """Why, to end a sentence with. Hidden files, and those that are plainly no video, are not named."""


def list_videos(
    folder: str | os.PathLike[str], follow_links: bool = True, content: Callable[[Path], str] | None = None
) -> Listing:
    """Each video once, in subfolders too. Without `follow_links`, nothing outside the folder is listed.

    `content` gives a file's checksum. It is asked only about files that seem to be copies.
    """
    root, left_out = path_of("folder", folder, VideoError).absolute(), dict[str, str]()
    try:
        files = dict(_files(root, follow_links, left_out))
    except OSError as error:
        raise VideoError(f"The folder {root.name!r} cannot be read: {cause_of(error)}.") from None
    left_out |= proxies(files)
    left_out |= _copies({name: path for name, path in files.items() if name not in left_out}, content)
    files = {name: path for name, path in sorted(files.items()) if name not in left_out}
    return Listing(files, dict(sorted(left_out.items())))


def _files(root: Path, follow_links: bool, left_out: dict[str, str]) -> Iterator[tuple[str, Path]]:
    """Links come last, so that a folder which is reached twice goes by its own name."""
    inside = root.resolve()
    waiting, visited = sorted(root.iterdir(), reverse=True), {inside}
    links: list[Path] = []
    while waiting or links:
        deferred = not waiting
        path = links.pop(0) if deferred else waiting.pop()
        name = path.relative_to(root).as_posix()
        if path.name.startswith("."):
            continue
        try:
            if (path.suffix.lower() in NOT_VIDEOS and not path.is_dir()) or _is_still_webp(path):
                continue
            real = Path(os.path.realpath(path))  # A junction on Windows is a link that `is_symlink` misses.
            if not deferred and real != path.parent.resolve() / path.name:
                links.append(path)
            elif not path.exists():
                left_out[name] = "it is a link to something that is not there"
            elif not follow_links and not real.is_relative_to(inside):
                left_out[name] = "it is a link that leads out of the folder"
            elif path.is_file():
                yield name, path
            elif why := next(
                (x for x, names in SET_ASIDE.items() if re.fullmatch(names, path.name.lower())), ""
            ):
                left_out[name] = why
            elif real in visited or inside.is_relative_to(real):
                left_out[name] = "it is a link back to this folder, or to a part of it"
            elif path.is_dir():
                visited.add(real)
                waiting += sorted(path.iterdir(), reverse=True)
        except OSError as error:
            left_out[name] = f"it cannot be read: {cause_of(error)}"


def _is_still_webp(path: Path) -> bool:
    if path.suffix.lower() != ".webp" or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"ANIM" not in file.read(4096)


def _take(name: str) -> str:
    """A path without its suffix, or the letters and digits by which one take's files differ."""
    take = str(PurePosixPath(name.lower()).with_suffix(""))
    take = re.sub(r"\bg[hxs](\d{6})$", r"g?\1", take)
    return re.sub(r"\b(vid_\d+_\d+)_\d\d(_\d+)$", r"\1\2", take)


def proxies(names: Iterable[str]) -> dict[str, str]:
    """Why each is left out. One whose original is gone is all that there is of it, and counts as a video."""
    wanted = {
        name: [match.expand(take) for x, take in PROXIES.items() if (match := re.fullmatch(x, name.lower()))]
        for name in names
    }
    originals = {_take(name): name for name, takes in wanted.items() if not takes}
    return {
        name: f"it is a proxy of {originals[take]}"
        for name, takes in wanted.items()
        for take in takes
        if take in originals
    }


def _copies(files: dict[str, Path], content: Callable[[Path], str] | None) -> dict[str, str]:
    """Of identical files, the one that is kept is no link, lies least deep, and has the shortest name."""
    subtitles = partial(_subtitles, cache(_subtitle_files))
    groups = [sorted(files, key=lambda x: (files[x].is_symlink(), x.count("/"), len(x), x))]
    for sign in (_size, _sample, (lambda path, _: content(path)) if content else _checksum, subtitles):
        alike: dict[object, list[str]] = {}
        for number, group in enumerate(groups):
            for name in group:
                try:
                    alike.setdefault((number, sign(files[name], stamp_of(files[name]))), []).append(name)
                except (OSError, VideoError):  # Indexing it will name the cause.
                    continue
        groups = [group for group in alike.values() if len(group) > 1]
    return {name: f"it is a copy of {kept}" for kept, *others in groups for name in others}


def _size(path: Path, stamp: tuple[int, int]) -> object:
    return stamp[0] or path


def _subtitles(
    files_in: Callable[[Path], dict[str, list[Path]]], path: Path, stamp: tuple[int, int]
) -> object:
    """A copy with other subtitles beside it says other things."""
    beside = files_in(path.parent).get(path.stem, [])
    return frozenset(_checksum(file, stamp_of(file)) for file in beside)


def _subtitle_files(folder: Path) -> dict[str, list[Path]]:
    """By the stem of each video that they could belong to: "talk.en.srt" is under "talk" and "talk.en"."""
    files: dict[str, list[Path]] = {}
    for file in folder.iterdir():
        if file.suffix in SUBTITLES:
            for dot in re.finditer(r"\.", file.name):
                files.setdefault(file.name[: dot.start()], []).append(file)
    return files


@lru_cache(2**16)
def _sample(path: Path, stamp: tuple[int, int]) -> object:
    """A recorder may cut all its files to one size, and then hashing them whole would take hours."""
    with path.open("rb") as file:
        file.seek(stamp[0] // 2)
        return hash(file.read(SAMPLE_BYTES))


@lru_cache(2**16)
def _checksum(path: Path, stamp: tuple[int, int]) -> object:
    return sha256_of(path)
