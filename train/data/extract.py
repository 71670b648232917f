"""From a folder of videos, and their annotations, to a data folder that `fit` reads."""

import sys
import unicodedata
import warnings
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from accelerate.utils import gather_object
from tqdm import tqdm

from ddm_vtg.backbones import DEFAULT_BACKBONE, FIRST_SIGLIP, Backbone, load_backbone
from ddm_vtg.errors import DataError, VideoError
from ddm_vtg.index import IndexCache, Store, index_chunks
from ddm_vtg.video import Limits, sha256_of

from ..processes import join_processes
from .annotations import VIDEO_SUFFIXES, Row, read_annotations, video_id
from .corpus import Corpus
from .features import first_record, read_features, write_features
from .problems import Problems
from .splits import as_json_lines, split_by_video, warn_if_too_few, write_files


def extract(
    videos: Path,
    annotations: Path | None,
    out: Path,
    *,
    backbone: str | None = None,
    clip_seconds: float = 1.0,
    hold_out: float = 0.15,
    fast: bool = False,
    overwrite: bool = False,
    reuse: bool = True,
    sentence_column: str | None = None,
) -> None:
    """Write `out`/features/<vid>.npz, and split the annotations into train.jsonl, val.jsonl and test.jsonl.

    A video that is already there is skipped. One that cannot be read is reported once the rest are done.
    """
    if not 0.01 <= clip_seconds <= 3600:
        raise DataError("--clip-seconds must be from 0.01 to 3600.")
    files = find_videos(videos)
    rows = read_annotations(annotations, sentence_column=sentence_column) if annotations else []
    rows = _with_real_names(rows, files, videos)
    if rows:
        files = {vid: files[vid] for row in rows for vid in row.videos}
    parts, val = split_by_video(rows, hold_out), out / "val.jsonl"
    if parts["val"] and val.exists() and not overwrite:  # A split that the first release wrote stays.
        plain = split_by_video(rows, hold_out, fewest=0)
        parts = plain if val.read_bytes() == as_json_lines(plain["val"]) else parts
    warn_if_too_few(parts["val"])
    splits = {out / f"{name}.jsonl": part for name, part in parts.items() if rows}
    for path, part in splits.items():
        if annotations and path.exists() and path.samefile(annotations):
            raise DataError(f"The split would replace {annotations} itself: choose another --out.")
        if path.exists() and path.read_bytes() != as_json_lines(part) and not overwrite:
            raise DataError(
                f"{path} holds other rows: give --overwrite to replace it, or choose another --out."
            )

    processes = join_processes()
    folder = out / "features"
    folder.mkdir(parents=True, exist_ok=True)
    if backbone is None:  # A folder that the first release began goes on as it began.
        earlier = first_record([folder]).get("backbone") == FIRST_SIGLIP
        backbone = FIRST_SIGLIP if earlier else DEFAULT_BACKBONE
    encoder = load_backbone(backbone, str(processes.device), exact=not fast)
    cached = [encoder, load_backbone(backbone, str(processes.device), exact=False)] if reuse else []
    share = list(files.items())[processes.process_index :: processes.num_processes]
    encoded, failed = [], Problems(f"# of {len(files)} videos cannot be read:")
    for vid, file in tqdm(share, "Encoding", disable=not processes.is_main_process, unit="video"):
        try:
            if _encode(file, folder / f"{vid}.npz", encoder, clip_seconds, overwrite, cached):
                encoded.append(vid)
        except VideoError as error:
            failed.add(0, str(error), str(file.relative_to(videos)))
    encoded, failed.found = gather_object(encoded), gather_object(failed.found)
    if not processes.is_main_process:
        return

    kept = len(files) - len(encoded) - len(failed.found)
    print(f"{folder}: {len(encoded)} videos encoded, {kept} already there.", file=sys.stderr)
    failed.check()
    Corpus([folder], encoder.name, clip_seconds).check(rows)
    write_files(splits)


def find_videos(folder: Path) -> dict[str, Path]:
    """Each video under `folder`, by its path from there without the extension. Hidden files are left out."""
    if not folder.is_dir():
        raise DataError(f"There is no folder of videos at {folder}.")
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in name.parts)
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir() and not hidden:
            vid = video_id(name.as_posix())
            if files.setdefault(vid, path) != path:
                raise DataError(f"{files[vid]} and {path} would share one feature file: rename one of them.")
    if not files:
        raise DataError(f"{folder} holds no video ({', '.join(sorted(VIDEO_SUFFIXES))}).")
    return files


def _with_real_names(rows: Sequence[Row], files: dict[str, Path], folder: Path) -> list[Row]:
    """A name may differ from its file's in letter case, or leave out its subfolder, if only one file fits."""

    def loosely(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    fitting: dict[str, set[str]] = {}
    for vid in files:
        for name in (vid, vid.rpartition("/")[2]):
            fitting.setdefault(loosely(name), set()).add(vid)

    def real(name: str) -> str:
        found = [name] if name in files else sorted(fitting.get(loosely(name), ()))
        if not found:
            raise DataError(f"there is no video named {name} in {folder}.")
        if len(found) > 1:
            raise DataError(f"{name} could be {' or '.join(found[:3])}: give its path from {folder}.")
        return found[0]

    renamed, problems = [], Problems(f"# of {len(rows)} rows cannot be used:")
    for number, row in enumerate(rows):
        with problems.at(number, row.source):
            parts = tuple(map(real, row.parts))
            renamed.append(replace(row, vid=row.vid if parts else real(row.vid), parts=parts))
    problems.check()
    return renamed


def _encode(
    file: Path,
    target: Path,
    backbone: Backbone,
    clip_seconds: float,
    overwrite: bool,
    cached: Sequence[Backbone],
) -> bool:
    """False if `target` already holds this video's features. An index by one of `cached` is reused."""
    sha256 = sha256_of(Limits.from_env().check_file(file))
    record = None
    with suppress(DataError):  # Missing or damaged, so it is made again.
        record = read_features(target).record
    if record is not None:
        alike = (record.get("backbone"), record.get("clip_seconds")) == (backbone.name, clip_seconds)
        if alike and record.get("sha256") == sha256:
            return False
        if not alike and not overwrite:
            raise DataError(
                f"{target} was not made by {backbone.name} every {clip_seconds:g} s: "
                "give --overwrite to replace it, or choose another --out."
            )
    store = Store(IndexCache(), file.absolute(), clip_seconds, "pyav")
    stored = (store.whole(Limits.from_env()) for each in cached if store.find(each))
    video = (
        next(filter(None, stored), None)
        or deque(index_chunks(file, backbone, clip_seconds=clip_seconds), maxlen=1)[0]
    )
    for message in video.warnings:
        warnings.warn(f"{file.name}: {message}", stacklevel=2)
    write_features(target, video, sha256)
    return True
