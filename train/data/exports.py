"""What other programs write, as records or as the rows of a table: Excel, ELAN, ActivityNet Captions."""

import datetime
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from ddm_vtg.errors import DataError

from .problems import Problems

Record = tuple[int, dict[str, Any]]

WORKBOOKS = (".xlsx", ".xlsm")
_ELAN_TIME = re.compile(r"(Begin Time|End Time|Duration) - (.+)")
_ELAN_UNITS = ("ss.msec", "hh:mm:ss.ms", "msec")
_ELAN_ROW = re.compile(r"[^\t]+\t[^\t]*(?:\t(?:\d\d:\d\d:\d\d\.\d{3}|\d+\.\d{1,3})){2,6}\t.*")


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
