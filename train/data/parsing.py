"""Annotation files cut into records: named fields, each record with its line."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ftfy import guess_bytes

from ddm_vtg.errors import DataError

from .exports import WORKBOOKS, Record, activitynet, boris_columns, boris_events, elan, sheets
from .problems import Problems

_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 50  # lines
_CHARADES = re.compile(r"\s*(?P<vid>\S+)\s+(?P<start>\S+)\s+(?P<end>[^\s#]+)\s*##(?P<query>.*)")
_UNIT = r"(?:time|timestamp)?(?:in)?(?:s|secs?|seconds|h{0,2}mm?ss)?"
# Patterns for each field's name, in lower case and without punctuation. An earlier one outranks a later.
_NAMES = {
    "qid": ["qid", "(?:query|sentence)id"],
    "vid": [
        "vid",
        "video(?:id|name|file|filename|path)?",
        "(?:media)?file(?:name|path)?|path",
        "(?:clip|movie)(?:id|name)?",
    ],
    "query": [
        "query",
        "sentence|caption|querytext",
        # Any of these may hold a note or a class instead, so none of them outranks another.
        "description|desc|text|prompt|narration|annotation|event|action|label|behaviou?r",
    ],
    "start": [f"(?:start|begin){_UNIT}|t(?:ime)?start", f"(?:from|in|onset){_UNIT}"],
    "end": [f"(?:end|stop|finish){_UNIT}|t(?:ime)?end", f"(?:to|out|until|offset){_UNIT}"],
    "duration": [f"video(?:duration|length){_UNIT}", f"duration{_UNIT}"],
    "length": [
        f"(?:clip|event|span|segment)(?:duration|length){_UNIT}",
        f"length{_UNIT}",
        f"dur(?:ation)?{_UNIT}",
    ],
    "relevant_windows": ["relevantwindows", "windows"],
    "relevant_clip_ids": ["relevantclipids"],
    "saliency_scores": ["saliencyscores"],
    **{
        name: [name]
        for name in ("label", "clips", "keep", "kind", "style", "domain", "original", "wrong_part")
    },
}


def read_lines(path: Path) -> list[str]:
    """The lines of a file in UTF-8, UTF-16 or a Western code page, each with its line break."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    text, _ = guess_bytes(data)
    if "\0" in text:
        raise DataError(f"{path} is not plain text: save it as CSV or as JSON lines, in UTF-8.")
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).readlines()


def json_records(lines: Sequence[str], problems: Problems) -> Iterator[Record]:
    """One object a line, with its keys as they stand."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            with problems.at(number):
                yield number, _json_object(line)


def _json_object(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise DataError(f"It is not one whole JSON object ({getattr(error, 'msg', error)}).") from error
    if not isinstance(value, dict):
        raise DataError("It is not a JSON object: write one {...} a line.")
    return value


def read_records(path: Path, problems: Problems, sentence_column: str | None) -> tuple[str, list[Record]]:
    """The file's form ("json", "charades", or a table's separator) and its records under standard names.

    Without a `sentence_column`, the sentences' column is told by its name.
    """
    if path.suffix.lower() in WORKBOOKS:
        return "\t", _workbook(path, problems, sentence_column)
    lines = read_lines(path)
    filled = [line.strip() for line in lines if line.strip()]
    if not filled:
        raise DataError(f"{path} is empty.")
    if (captions := activitynet("".join(lines), problems)) is not None:
        _refuse_a_choice(path, sentence_column)
        return "json", captions
    if any(re.match(r'\{\s*".*"\s*:', line) for line in filled[:_HEADER_WITHIN]):
        return "json", list(_named_json(lines, problems, sentence_column))
    if re.match(r"\{|\[\s*(?:\{|$)", filled[0]):
        raise DataError(
            f"{path} is not in JSON lines: write one whole object a line, with no list around them."
        )
    if (annotations := elan(lines, path)) is not None:
        _refuse_a_choice(path, sentence_column)
        return "\t", annotations
    for start, line in enumerate(lines[:_HEADER_WITHIN]):
        if _CHARADES.match(line):
            _refuse_a_choice(path, sentence_column)
            return "charades", list(_charades(lines, problems))
        for separator in _SEPARATORS:
            if _is_header(line, separator, sentence_column):
                return separator, _table(lines, start, separator, problems, sentence_column)
    raise _no_header(path, sentence_column)


def _refuse_a_choice(path: Path, sentence_column: str | None) -> None:
    if sentence_column is not None:
        raise DataError(f"The layout of {path} settles where its sentences are: leave out --sentence-column.")


def _no_header(path: Path, sentence_column: str | None) -> DataError:
    if sentence_column is not None:
        return DataError(f"{path} has no header that names both its video column and {sentence_column!r}.")
    return DataError(
        f"{path} has no header that names its video and sentence columns: "
        "start it with a line such as video,sentence,start,end."
    )


def _workbook(path: Path, problems: Problems, sentence_column: str | None) -> list[Record]:
    """Every sheet that has a header."""
    tables = []
    for rows in sheets(path):
        text = io.StringIO()
        csv.writer(text, "excel-tab").writerows([" ".join(cell.split()) for cell in row] for row in rows)
        lines = text.getvalue().splitlines()
        for start, line in enumerate(lines[:_HEADER_WITHIN]):
            if _is_header(line, "\t", sentence_column):
                tables.append(_table(lines, start, "\t", problems, sentence_column))
                break
    if not tables:
        raise _no_header(path, sentence_column)
    return [record for table in tables for record in table]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name).casefold())


def _candidates(names: Sequence[str], sentence_column: str | None) -> dict[str, list[int]]:
    """For each field that is named, the columns with its best name."""
    plain = list(map(_plain, names))
    patterns_of = boris_columns(plain) or _NAMES
    if sentence_column is not None:
        patterns_of = patterns_of | {"query": [re.escape(_plain(sentence_column))]}
    found: dict[str, list[int]] = {}
    for name, patterns in patterns_of.items():
        for pattern in patterns:
            if columns := [i for i, text in enumerate(plain) if text and re.fullmatch(pattern, text)]:
                found[name] = columns
                break
    return found


def _columns(names: Sequence[str], sentence_column: str | None) -> dict[str, int]:
    found = _candidates(names, sentence_column)
    if sentence_column is not None and "query" not in found:
        raise DataError(f"It has no field named {sentence_column!r}.")
    if "start" not in found or "end" in found:
        found.pop("length", None)
    elif found.get("duration") == found.get("length"):  # Beside a start and no end, it is the span's.
        found.pop("duration", None)
    for name, columns in found.items():
        rivals = " and ".join(repr(names[i]) for i in columns)
        if len(columns) > 1 and name == "query":
            raise DataError(
                f"Both {rivals} could hold the sentence: choose with `extract --sentence-column NAME`, "
                "or rename the right one to 'query'."
            )
        if len(columns) > 1:
            raise DataError(
                f"Both {rivals} could hold the {name}: give the name {name!r} to just one of them."
            )
    return {name: columns[0] for name, columns in found.items()}


def _named_json(lines: Sequence[str], problems: Problems, sentence_column: str | None) -> Iterator[Record]:
    known: dict[tuple[str, ...], dict[str, int]] = {}
    for number, record in json_records(lines, problems):
        with problems.at(number):
            keys = tuple(record)
            if keys not in known:
                known[keys] = _columns(keys, sentence_column)
            yield number, {name: record[keys[i]] for name, i in known[keys].items()}


def _charades(lines: Sequence[str], problems: Problems) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if match := _CHARADES.match(line):
            yield number, match.groupdict()
        elif line.strip():
            problems.add(number, "It is not in the form 'vid start end##sentence'.")


def _is_header(line: str, separator: str, sentence_column: str | None) -> bool:
    cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
    found = _candidates(cells, sentence_column)
    # A title such as "Video annotation" would pass for a header with spaces between its columns.
    if separator == " " and not ({"start", "end"} <= found.keys() and len(cells) <= len(found) + 1):
        return False
    return {"vid", "query"} <= found.keys()


def _table(
    lines: Sequence[str], start: int, separator: str, problems: Problems, sentence_column: str | None
) -> list[Record]:
    """`start` counts the lines above its header."""
    records = list(_rows(lines, start, separator, problems, sentence_column))
    if any("event_type" in fields for _, fields in records):
        above = csv.reader(lines[:start], delimiter=separator)
        return boris_events(records, {_plain(row[0]): row[1] for row in above if len(row) > 1}, problems)
    return records


def _rows(
    lines: Sequence[str], start: int, separator: str, problems: Problems, sentence_column: str | None
) -> Iterator[Record]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    header = [cell.strip() for cell in next(reader)]
    with problems.at(start + 1):
        columns = _columns(header, sentence_column)
    problems.check()
    width = max(i for i, name in enumerate(header) if name) + 1
    needed = max(columns.get(name, 0) for name in ("vid", "query", "start", "end", "relevant_windows")) + 1
    video = ""
    while True:
        number = start + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            problems.add(number, "A cell never ends: close its quotation mark.")
            return
        if not any(cells) or cells == header:
            continue
        with problems.at(number):
            if any(cells[width:]):
                raise DataError(f"It has more cells than the header: quote any that holds a {separator!r}.")
            if any(cell.count(separator) >= width - 1 and "\n" in cell for cell in cells if separator != " "):
                raise DataError("A cell runs on into the next rows: close its quotation mark.")
            if len(cells) < needed:
                raise DataError(f"It has {len(cells)} of the header's {width} cells.")
            video = cells[columns["vid"]] or video  # A blank name means the one above.
            yield number, {name: cells[i] for name, i in columns.items() if i < len(cells)} | {"vid": video}
