"""`ddm-vtg-train data`: the shipped labels, with their videos and photos, as one data folder."""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from . import gathering
from .archives import gather_archive
from .captions import SUFFIXES, read_captions
from .films import gather_film

LABELS = Path(__file__).resolve().parent / "labels"
MOVED = {"far_topics.jsonl": "queries", "val_twins.jsonl": "moments", "test_twins.jsonl": "moments"}


def make_data(
    out: Path, copies: Sequence[Path] = (), mirror: str | None = None, overwrite: bool = False
) -> None:
    """From `copies`, folders that hold MSR-VTT, and then with no network. Otherwise from public addresses."""
    if copies and mirror:
        raise DataError("--from downloads nothing, so it cannot go with --mirror.")
    clips, others = gathering.clips(), gathering.other_files()
    clip_folder = out / "moments" / "videos"
    if copies:
        found = _files_by_name(copies)
        fetch = gathering.copying(found)
        tables = [path for paths in found.values() for path in paths if path.suffix.lower() in SUFFIXES]
        lacking = [x.name for x in clips if x.name not in found and not (clip_folder / x.name).exists()]
        if lacking:
            raise DataError(
                f"{len(lacking)} of the {len(clips)} clips, such as {lacking[0]}, are not under "
                f"{' or '.join(map(str, copies))}. They are among MSR-VTT's test videos."
            )
        clips = [x for x in clips if x.name in found]
        others = {folder: [x for x in own if x.name in found] for folder, own in others.items()}
    else:
        fetch = gathering.downloading(mirror or gathering.PUBLIC)
        gathering.gather([gathering.CAPTIONS], out / "moments", fetch, overwrite)
        tables = [out / "moments" / gathering.CAPTIONS.name]

    captions = read_captions(tables, {row["vid"]: row["caption"] for row in gathering.listed("clips")})
    files = {out / name: content for name, content in annotation_files(captions).items()}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content and not overwrite:
            raise DataError(f"{path} holds something else: give --overwrite to replace it, or another --out.")
    for path, content in files.items():
        if not path.exists() or path.read_bytes() != content:
            write_whole(path, content)
    gathering.gather(clips, clip_folder, fetch, overwrite)
    for folder, own in others.items():
        gathering.gather(own, out / folder, fetch, overwrite)
    if not copies:
        _gather_archives(out, mirror, overwrite)
    print(f"{out} holds the labels and their {len(captions)} clips. Its README.md says what each file is.")
    if not all(path.exists() for path in _beside_the_clips(out)):
        print(
            "It lacks photos or other footage, which `scoreboard` and `rebuild` read: the same command "
            "without --from downloads them.",
            file=sys.stderr,
        )


def _gather_archives(out: Path, mirror: str | None, overwrite: bool) -> None:
    for name, archive in gathering.archives("photos").items():
        print(f"Gathering the photos: {name}", file=sys.stderr)
        gather_archive(archive, out / "photos" / name, mirror, overwrite)
    for name, archive in gathering.archives("films").items():
        print(f"Gathering the film: {name}", file=sys.stderr)
        gather_film(archive, out / gathering.FOOTAGE / f"{name}.mp4", mirror)


def _beside_the_clips(out: Path) -> list[Path]:
    paths = [out / folder / file.name for folder, own in gathering.other_files().items() for file in own]
    paths += [out / "photos" / name for name in gathering.archives("photos")]
    return paths + [out / gathering.FOOTAGE / f"{name}.mp4" for name in gathering.archives("films")]


def annotation_files(captions: Mapping[str, str]) -> dict[Path, bytes]:
    """Every file of the data folder but the videos, by its place there."""
    files = {}
    for path in sorted(path for path in LABELS.rglob("*") if path.is_file()):
        lines = path.read_text("utf-8").splitlines()
        if path.suffix == ".jsonl":
            lines = [json.dumps(_worded(json.loads(line), captions)) for line in lines]
        place = Path(MOVED.get(path.name, ""), path.relative_to(LABELS))
        files[place] = "".join(f"{line}\n" for line in lines).encode()
    return files | {Path("footage/sources.json"): json.dumps(gathering.listed("footage"), indent=1).encode()}


def _worded(row: dict[str, object], captions: Mapping[str, str]) -> dict[str, object]:
    return dict(("query", captions[str(x)]) if key == "caption_of" else (key, x) for key, x in row.items())


def _files_by_name(folders: Sequence[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for folder in folders:
        if not folder.is_dir():
            raise DataError(f"There is no folder at {folder}.")
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                found[path.name].append(path)
    return dict(found)
