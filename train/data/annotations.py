"""Annotation files, from the benchmarks' to a spreadsheet's, as rows."""

import itertools
import json
import math
import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ddm_vtg.errors import DataError
from ddm_vtg.query import normalise

from .parsing import Record, read_records
from .problems import Problems
from .times import decimal_marks, parse_time

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"}
)
_UNNUMBERED = ""
SALIENCY_CLIP_SECONDS = 2.0  # QVHighlights and TVSum both score clips of this length.
Window = tuple[float, float]


@dataclass(frozen=True)
class Row:
    """One labelled query."""

    qid: int | str
    query: str
    vid: str
    duration: float | None
    """Seconds; None when the file does not say."""
    windows: tuple[Window, ...]
    """Each time that it happens, in seconds. Empty for an absent query, and for TVSum."""
    source: str = ""
    """Where the row stands, such as "train.csv, line 7", for error messages."""
    parts: tuple[str, ...] = ()
    """For a joined video: those that play end to end. A file calls them `clips`."""
    keep: tuple[int, ...] = ()
    """For a cut-out: the feature rows that are left."""
    kind: str = ""
    """For an absent query: `other_video`, `far_topic` and so on."""
    style: str = ""
    domain: str = ""
    saliency: tuple[tuple[float, ...], ...] = ()
    """People's scores, one tuple for each clip of `saliency_clips`."""
    saliency_clips: tuple[int, ...] = ()
    original: str = ""
    wrong_part: str = ""
    """For a twin: the true sentence that it was made from, and the words that make it false."""

    @property
    def absent(self) -> bool:
        return not self.windows and not self.saliency

    @property
    def videos(self) -> tuple[str, ...]:
        return self.parts or (self.vid,)


def read_annotations(
    path: str | Path, *, labelled: bool = True, sentence_column: str | None = None
) -> list[Row]:
    """Read any form that docs/annotations.md lists. One DataError names all the bad rows.

    With `labelled=False` rows need no times, as in a test split whose labels are withheld.
    `sentence_column` names the column that holds the sentences, where the header leaves a doubt.
    """
    path = Path(path)
    problems = Problems.in_file(path)
    form, records = read_records(path, problems, sentence_column)
    if labelled and records and not any(_has_labels(fields) for _, fields in records):
        raise DataError(f"{path} gives no times: it needs start and end columns, or relevant_windows.")
    marks = decimal_marks(
        fields.get(name) for _, fields in records for name in ("start", "end", "length", "duration")
    )
    # Spreadsheets separate with semicolons in the countries where a point groups thousands.
    marks = marks or (set() if form == ";" else {"."})
    if form == "charades":
        records = _charades_queries(records, path, marks)
    rows: list[tuple[int, Row]] = []
    for line, fields in records:
        with problems.at(line):
            if labelled and not _has_labels(fields):
                raise DataError("It has neither relevant_windows nor a start and an end.")
            rows.append((line, _row(fields, marks, f"{path.name}, line {line}")))
    if _durations_are_of_spans([row for _, row in rows]):
        rows = [(line, replace(row, duration=None)) for line, row in rows]
    merged = _merge(rows, problems)
    problems.check()
    if not merged:
        raise DataError(f"{path} has no rows.")
    taken = {str(row.qid) for row in merged}
    free = (number for number in itertools.count() if str(number) not in taken)
    return [replace(row, qid=next(free)) if row.qid == _UNNUMBERED else row for row in merged]


def parse_qid(value: object) -> int | str:
    """7, 7.0 and "7" are one qid; "007" is another."""
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"0|[1-9][0-9]{0,17}", value.strip()) else value.strip()
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise DataError(f"The qid {value!r:.60} is neither a whole number nor text.")


def video_id(name: str) -> str:
    """A file's name without its extension, if that is a video's. Ids like "a_60.0_210.0" keep their dots."""
    suffix = Path(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in VIDEO_SUFFIXES else name


def _has_labels(fields: dict[str, Any]) -> bool:
    return (
        "relevant_windows" in fields
        or ("start" in fields and ("end" in fields or "length" in fields))
        or isinstance(fields.get("label"), list)
    )


def _charades_queries(records: list[Record], path: Path, marks: set[str]) -> list[Record]:
    """Each line is a query of its own. A backward span is left out, so a published file loads."""
    kept: list[Record] = []
    backwards = []
    for line, fields in records:
        try:
            start, end = (parse_time(fields[name], name, marks) for name in ("start", "end"))
        except DataError:
            start, end = 0, 0  # kept, and reported with the other bad rows
        if end < start:
            backwards.append(str(line))
        else:
            kept.append((line, {**fields, "qid": len(kept)}))
    if backwards:
        message = f"{path}: left out the spans that end before they start (line {', '.join(backwards)})."
        warnings.warn(message, stacklevel=3)
    return kept


def _row(record: dict[str, Any], marks: set[str], source: str) -> Row:
    fields = {name: value for name, value in record.items() if value is not None and value != ""}
    query = fields.get("query")
    if not isinstance(query, str):
        raise DataError("It has no sentence.")
    normalise(query)
    duration = parse_time(fields["duration"], "duration", marks) if "duration" in fields else None
    if duration == 0:
        raise DataError("The duration is 0: give the video's length, or leave it out.")
    if isinstance(fields.get("label"), list):
        saliency = _scores(fields, "label")
        saliency_clips = tuple(range(len(saliency)))
        duration = len(saliency) * SALIENCY_CLIP_SECONDS
    else:
        saliency, saliency_clips = _scores(fields, "saliency_scores"), _indices(fields, "relevant_clip_ids")
        if len(saliency) != len(saliency_clips):
            raise DataError(
                f"It has {len(saliency_clips)} relevant_clip_ids and {len(saliency)} saliency_scores."
            )
    return Row(
        qid=parse_qid(fields.get("qid", _UNNUMBERED)),
        query=" ".join(query.split()),
        vid=_vid(fields.get("vid")),
        duration=duration,
        windows=_windows(fields, marks),
        source=source,
        parts=tuple(_vid(part) for part in _list(fields, "clips")),
        keep=_indices(fields, "keep"),
        kind=str(fields.get("kind", "")),
        original=str(fields.get("original", "")),
        wrong_part=str(fields.get("wrong_part", "")),
        style=str(fields.get("style", "")),
        domain=str(fields.get("domain", "")),
        saliency=saliency,
        saliency_clips=saliency_clips,
    )


def _vid(value: object) -> str:
    if type(value) not in (str, int) or not str(value).strip():
        raise DataError("It names no video.")
    name = str(value).strip().replace("\\", "/").removeprefix("./")
    if re.match(r"/|[A-Za-z]:/", name) or ".." in name.split("/") or re.search(r"[\x00-\x1f]", name):
        raise DataError(f"The video {value!r} is not a name inside the folder of videos: give its file name.")
    return video_id(name)


def _list(fields: dict[str, Any], name: str) -> list[Any]:
    """A JSON list, which in a table is the text of a cell."""
    value = fields.get(name, [])
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, list):
        raise DataError(f"The {name} {fields[name]!r:.60} is not a JSON list.")
    return value


def _indices(fields: dict[str, Any], name: str) -> tuple[int, ...]:
    values = _list(fields, name)
    if not all(type(value) in (int, float) and value >= 0 and value % 1 == 0 for value in values):
        raise DataError(f"Its {name} must be whole numbers from 0 up.")
    return tuple(int(value) for value in values)


def _scores(fields: dict[str, Any], name: str) -> tuple[tuple[float, ...], ...]:
    clips = _list(fields, name)
    if clips == [[]]:
        return ()
    for clip in clips:
        if not (
            isinstance(clip, list)
            and 0 < len(clip) == len(clips[0])
            and all(type(score) in (int, float) and abs(score) < 1e30 for score in clip)
        ):
            raise DataError(f"Its {name} must hold a list of numbers for each clip, all of one length.")
    return tuple(tuple(map(float, clip)) for clip in clips)


def _windows(fields: dict[str, Any], marks: set[str]) -> tuple[Window, ...]:
    pairs = _list(fields, "relevant_windows")
    if {"start", "length"} <= fields.keys():
        fields = fields | {"end": round(sum(parse_time(fields[x], x, marks) for x in ("start", "length")), 9)}
    if fields.keys() & {"start", "end", "length"}:
        if pairs:
            raise DataError("It has both relevant_windows and a start or an end: keep one of them.")
        if not {"start", "end"} <= fields.keys():
            raise DataError(
                "It has only one of a start and an end: give both, or neither for an absent query."
            )
        pairs = [[fields["start"], fields["end"]]]
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise DataError("Its relevant_windows must be a list of pairs, such as [[2, 8.5]].")
    windows = tuple(
        (parse_time(start, "start", marks), parse_time(end, "end", marks)) for start, end in pairs
    )
    if windows == ((0, 0),):
        return ()
    for start, end in windows:
        if end <= start:
            raise DataError(f"The span ends at {end:g} s, which is not after its start at {start:g} s.")
    return windows


def _durations_are_of_spans(rows: list[Row]) -> bool:
    """Whether `duration` is end minus start, as annotation tools export it, and not the video's length."""
    spans = [(row.duration, *window) for row in rows for window in row.windows if row.duration]
    return any(start > 0 and end > length for length, start, end in spans) and all(
        math.isclose(length, end - start, abs_tol=0.051) for length, start, end in spans
    )


def _merge(rows: list[tuple[int, Row]], problems: Problems) -> list[Row]:
    """Join the rows of one query. Different qids stay apart: TACoS repeats a sentence under several."""
    queries: dict[object, tuple[int, Row]] = {}
    for line, row in rows:
        key = _subject(row) if row.qid == _UNNUMBERED else row.qid
        if key not in queries:
            queries[key] = line, row
            continue
        first_line, first = queries[key]
        with problems.at(line):
            if _subject(row) != _subject(first):
                raise DataError(f"The qid {row.qid!r} is already on line {first_line}, for another query.")
            if row.absent != first.absent:
                raise DataError(f"It and line {first_line} disagree on whether this happens in the video.")
            if row.duration and first.duration and row.duration != first.duration:
                raise DataError(f"It and line {first_line} give the video different durations.")
            if (row.saliency, row.saliency_clips) != (first.saliency, first.saliency_clips):
                raise DataError(f"It and line {first_line} give the same query different saliency scores.")
            windows = tuple(dict.fromkeys(first.windows + row.windows))
            queries[key] = (
                first_line,
                replace(first, windows=windows, duration=first.duration or row.duration),
            )
    return [row for _, row in queries.values()]


def _subject(row: Row) -> tuple[object, ...]:
    return row.vid, row.query.casefold().rstrip("."), row.parts, row.keep
