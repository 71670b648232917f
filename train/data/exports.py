"""What other programs write, as records or as the rows of a table: Excel, ELAN, BORIS, ActivityNet."""

import datetime
import json
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from ddm_vtg.errors import DataError

from .problems import Problems
from .times import decimal_marks, parse_time

Record = tuple[int, dict[str, Any]]

WORKBOOKS = (".xlsx", ".xlsm")
_ELAN_TIME = re.compile(r"(Begin Time|End Time|Duration) - (.+)")
_ELAN_UNITS = ("ss.msec", "hh:mm:ss.ms", "msec")
_ELAN_ROW = re.compile(r"[^\t]+\t[^\t]*(?:\t(?:\d\d:\d\d:\d\d\.\d{3}|\d+\.\d{1,3})){2,6}\t.*")
# Patterns for BORIS's column names, in lower case and without punctuation. Its users add columns of their
# own, such as "Start time", and its "Description" is of the whole observation, so no other name will do.
_BORIS_NAMES = {
    "vid": ["mediafile(?:name|path)?"],
    "query": ["behavior"],
    "event_type": ["behaviortype", "status"],
    "start": ["starts"],
    "end": ["stops"],
    "time": ["time"],
    "offset": ["timeoffsets"],
    "playlist": ["source"],
    "playlist_lengths": ["mediadurations"],
    "observation": ["observationid"],
    "subject": ["subject"],
}


def sheets(path: Path) -> list[list[list[str]]]:
    """The cells of each sheet that is on show, as a CSV file saved from it would have them."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, data_only=True)
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    except Exception as error:  # Damage can surface as nearly any exception.
        raise DataError(f"{path} is damaged, locked by a password, or not an Excel workbook.") from error
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [[[_shown(cell) for cell in row] for row in sheet.iter_rows()] for sheet in shown]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):  # Excel takes a typed 1:23 for hours and minutes.
        value = value.total_seconds() / (1 if "s" in cell.number_format.lower() else 60)
    if isinstance(value, float) and value % 1:
        return f"{value:.6f}"
    return "" if value is None else str(value)


def activitynet(text: str, problems: Problems) -> list[Record] | None:
    """One object that maps each video to its `timestamps` and `sentences`. None if it is not that."""
    try:
        videos = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(videos, dict) or not any(
        isinstance(x, dict) and "timestamps" in x for x in videos.values()
    ):
        return None
    records: list[Record] = []
    line, at = 1, 0
    for vid, entry in videos.items():
        found = max(text.find(json.dumps(vid), at), at)
        line, at = line + text.count("\n", at, found), found
        spans, sentences = (
            entry.get(key) if isinstance(entry, dict) else None for key in ("timestamps", "sentences")
        )
        if not (isinstance(spans, list) and isinstance(sentences, list) and len(spans) == len(sentences)):
            problems.add(line, f"The video {vid!r} needs as many timestamps as sentences.")
            continue
        shared = {"vid": vid, "duration": entry.get("duration")}
        records += [
            (line, shared | {"query": x, "relevant_windows": [span]})
            for span, x in zip(spans, sentences, strict=True)
        ]
    return records


def elan(lines: Sequence[str], path: Path) -> list[Record] | None:
    """ELAN's tab-delimited text, with a column for each tier or a row for each annotation. None if not.

    If it names no file, its video is the one named like itself.
    """
    rows = [
        (n, line.rstrip("\n"))
        for n, line in enumerate(lines, 1)
        if line.strip() and not re.match('"?#', line)
    ]
    cells = [(n, [cell.strip().strip('"') for cell in line.split("\t")]) for n, line in rows]
    if cells and sum(bool(_ELAN_TIME.fullmatch(name)) for name in cells[0][1]) > 1:
        return list(_elan_columns(cells[0][1], cells[1:], path))
    if not rows or not all(_ELAN_ROW.fullmatch(line) for _, line in rows):
        return None
    records: list[Record] = []
    for number, (_, _, *rest) in cells:
        count = next((n for n, x in enumerate(rest) if not re.fullmatch(r"[\d:]+\.\d+", x)), len(rest) - 1)
        times = [x for x in rest[:count] if (":" in x) == (":" in rest[0])]
        query, name, *_ = [*rest[count:], ""]
        if query and len(times) > 1:
            records.append(
                (number, {"vid": _elan_video(name, path), "query": query, "start": times[0], "end": times[1]})
            )
    return records


def _elan_columns(header: list[str], rows: list[tuple[int, list[str]]], path: Path) -> Iterator[Record]:
    def column(kind: str) -> tuple[str, bool]:
        unit = next((unit for unit in _ELAN_UNITS if f"{kind} - {unit}" in header), None)
        if unit is None:
            raise DataError(f"{path} has no {kind} in seconds: export it from ELAN again, with ss.msec.")
        return f"{kind} - {unit}", unit == "msec"

    edges = {"start": column("Begin Time"), "end": column("End Time")}
    tiers = [
        name
        for name in header
        if name and not _ELAN_TIME.fullmatch(name) and name not in ("File", "File Path")
    ]
    for number, cells in rows:
        row = dict(zip(header, cells, strict=False))
        fields: dict[str, Any] = {"vid": _elan_video(row.get("File", ""), path)}
        for edge, (name, milliseconds) in edges.items():
            value = row.get(name, "")
            fields[edge] = int(value) / 1000 if milliseconds and value.isdecimal() else value
        yield from ((number, fields | {"query": row[tier]}) for tier in tiers if row.get(tier))


def _elan_video(name: str, path: Path) -> str:
    return PureWindowsPath(name).name.removesuffix(".eaf") or path.stem


def boris_columns(names: Sequence[str]) -> dict[str, list[str]] | None:
    """The patterns for its columns, if these plain names are a header that BORIS wrote."""
    aggregated = {"behavior", "behaviortype", "starts", "stops"} <= set(names)
    as_logged = {"behavior", "time"} <= set(names) and not {"behaviortype", "status"}.isdisjoint(names)
    names_media = any(name.startswith("mediafile") for name in names)
    return _BORIS_NAMES if names_media and (aggregated or as_logged) else None


def boris_events(records: list[Record], above: dict[str, str], problems: Problems) -> list[Record]:
    """BORIS's rows as spans, each on the clock of one video file.

    `above` has the facts that version 7 writes above the header. Events that have no length are left out.
    """
    states = [(line, row) for line, row in records if row.get("event_type", "").upper() != "POINT"]
    if not states:
        raise DataError("BORIS's point events have no length, and this table has no state events.")
    if points := len(records) - len(states):
        warnings.warn(f"BORIS's point events have no length, so they are left out: {points}.", stacklevel=5)
    if "start" not in states[0][1]:
        states = list(_boris_pairs(states, problems))

    times = [row[name] for _, row in states for name in ("start", "end")]
    # BORIS gives every time three decimals, so a comma in every one does not group thousands.
    marks = decimal_marks(times) or {"," if all("," in time for time in times) else "."}
    spans: list[tuple[int, str, str, float, float]] = []
    first_files: dict[str, str] = {}
    for line, row in states:
        with problems.at(line):
            observation = row.get("observation") or above.get("observationid") or row["vid"]
            first_file = first_files.setdefault(observation, row["vid"])
            if "playlist" not in row and row["vid"] != first_file:
                raise DataError(
                    "Its observation has several videos, and the table does not say where each begins: "
                    "export it again from BORIS 8 or later."
                )
            offset = row.get("offset") or above.get("timeoffsets") or "0"
            shift = _signed_time(offset, "time offset", marks)  # BORIS has added it to every time.
            start, end = (_signed_time(row[name], name, marks) - shift for name in ("start", "end"))
            spans += [(line, row["query"], *part) for part in _boris_parts(row, start, end)]
    names = _short_names({path for _, _, path, _, _ in spans})
    return [
        (line, {"vid": names[path], "query": query, "start": round(start, 3), "end": round(end, 3)})
        for line, query, path, start, end in spans
    ]


def _signed_time(value: str, name: str, marks: set[str]) -> float:
    seconds = parse_time(value.removeprefix("-"), name, marks)
    return -seconds if value.startswith("-") else seconds


def _boris_pairs(records: list[Record], problems: Problems) -> Iterator[Record]:
    """Join each START to the next STOP of the same behaviour and subject."""
    started: dict[tuple[str, ...], list[Record]] = {}
    for line, row in records:
        names = (row.get(name, "") for name in ("observation", "subject", "query"))
        waiting = started.setdefault(tuple(unicodedata.normalize("NFC", name) for name in names), [])
        event_type = row.get("event_type", "").upper()
        if event_type == "START":
            waiting.append((line, row))
        elif event_type == "STOP" and waiting:
            first_line, first = waiting.pop(0)
            yield first_line, first | {"start": first.get("time", ""), "end": row.get("time", "")}
        else:
            problems.add(line, "It is neither a START nor the STOP of one.")
    for waiting in started.values():
        for line, _ in waiting:
            problems.add(line, "This START has no STOP.")


def _boris_parts(row: dict[str, Any], start: float, end: float) -> list[tuple[str, float, float]]:
    """An observation's videos play end to end, on one clock. This gives the span's part in each of them."""
    first_player = row.get("playlist", "").partition("|")[0]
    paths = first_player.removeprefix("player #1:").split(";")
    if len(paths) == 1 or end <= start:
        return [(row["vid"], start, end)]
    stated = row.get("playlist_lengths", "").partition("|")[0].split(";")
    if len(stated) != len(paths):
        raise DataError(f"It names {len(paths)} videos, and gives {len(stated)} media durations.")
    lengths = [parse_time(length, "media duration", {"."}) for length in stated[:-1]]
    parts = []
    for path, length in zip(paths, [*lengths, math.inf], strict=True):
        if round(min(end, length) - max(start, 0), 3) > 0:
            parts.append((path, max(start, 0), min(end, length)))
        start, end = start - length, end - length
    return parts


def _short_names(paths: set[str]) -> dict[str, str]:
    """BORIS writes whole paths. Each keeps its file name, and as many folders as tell it from the others."""
    names: dict[str, str] = {}
    depth = 0
    while left := paths - names.keys():
        depth += 1
        tails = {path: "/".join(re.split(r"[\\/]", path)[-depth:]) for path in left}
        counts = Counter(tails.values())
        for path, tail in tails.items():
            if counts[tail] == 1 or len(tail) == len(path):
                names[path] = tail
    return names
