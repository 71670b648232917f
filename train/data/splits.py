"""Rows divided into train, val and test, and written as JSON lines."""

import hashlib
import json
import math
import sys
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from .annotations import Row

FEWEST_QUERIES = 5  # That calibration needs: nine boundaries are the fewest that can carry a 90% band.


def split_by_video(
    rows: Sequence[Row], hold_out: float, fewest: int = FEWEST_QUERIES
) -> dict[str, list[Row]]:
    """Val and test each get that share of the videos, and at least one. Row order plays no part.

    Val then takes more until it has the `fewest` labelled queries, if that leaves a third to train on.
    """
    if not 0 <= hold_out < 0.5:
        raise DataError("--hold-out is the share of val, and of test: it must be from 0 to below 0.5.")
    vids = sorted(
        {row.vid for row in rows if not row.absent},
        key=lambda vid: hashlib.sha256(vid.encode(errors="replace")).digest(),
    )
    count = min(max(round(hold_out * len(vids)), 1), max(len(vids) - 1, 0) // 2) if hold_out else 0
    if rows and hold_out and not count:
        warnings.warn(
            "With fewer than three labelled videos, none is held out for val or test.", stacklevel=2
        )
    places = dict.fromkeys(vids[:count], "val") | dict.fromkeys(vids[count : 2 * count], "test")
    queries = Counter(row.vid for row in rows if not row.absent)
    spare = vids[2 * count :][: max(len(vids) - 2 * count - math.ceil(len(vids) / 3), 0)] if count else []
    for more in range(len(spare) + 1):
        if sum(queries[vid] for vid in vids[:count] + spare[:more]) >= fewest:
            places |= dict.fromkeys(spare[:more], "val")
            break
    return {
        name: [r for r in rows if places.get(r.vid, "train") == name] for name in ("train", "val", "test")
    }


def warn_if_too_few(val: Sequence[Row]) -> None:
    if val and (missing := FEWEST_QUERIES - sum(not row.absent for row in val)) > 0:
        names = " or ".join(sorted({row.vid for row in val})[:3])
        warnings.warn(
            f"Val is too small for `calibrate`, which needs {FEWEST_QUERIES} labelled moments: "
            f"label {missing} more in {names}, and run this again with --overwrite.",
            stacklevel=2,
        )


def as_json_lines(rows: Sequence[Row]) -> bytes:
    """What `read_annotations` reads back as the same rows."""
    lines = []
    for row in rows:
        optional: dict[str, object] = {"duration": row.duration, "clips": row.parts, "keep": row.keep}
        optional |= {"kind": row.kind, "style": row.style, "domain": row.domain}
        optional |= {"original": row.original, "wrong_part": row.wrong_part}
        optional |= {"relevant_clip_ids": row.saliency_clips, "saliency_scores": row.saliency}
        record = {"qid": row.qid, "query": row.query, "vid": row.vid, "relevant_windows": row.windows}
        lines.append(json.dumps(record | {name: value for name, value in optional.items() if value}) + "\n")
    return "".join(lines).encode()


def write_files(splits: Mapping[Path, Sequence[Row]]) -> None:
    """An empty split's earlier file is removed, as its rows are now trained on."""
    for path, rows in splits.items():
        if rows:
            write_whole(path, as_json_lines(rows))
            print(f"{path}: {len(rows)} queries on {len({row.vid for row in rows})} videos.", file=sys.stderr)
        else:
            path.unlink(missing_ok=True)
