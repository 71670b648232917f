"""MSR-VTT's own captions, which are not shipped: a row names its clip, and the user's copy has the words."""

import csv
import hashlib
import io
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ddm_vtg.errors import DataError

SUFFIXES = (".csv", ".json")


def fingerprint(caption: str) -> str:
    """Tells a clip's twenty captions apart, whatever their case and punctuation."""
    return hashlib.sha256(re.sub("[^a-z0-9]", "", caption.lower()).encode()).hexdigest()[:8]


def read_captions(files: Iterable[Path], wanted: Mapping[str, str]) -> dict[str, str]:
    """The caption of each clip in `wanted`, which gives the fingerprint of the one that was labelled."""
    offered = defaultdict(list)
    for vid, caption in (pair for file in files for pair in _captions_in(file)):
        offered[vid].append(caption)
    if missing := [vid for vid in wanted if vid not in offered]:
        raise DataError(
            f"There is no caption for {len(missing)} of the {len(wanted)} clips, such as {missing[0]}. The "
            "folder needs MSRVTT_JSFUSION_test.csv, or MSR-VTT's JSON file with its `sentences`, in UTF-8."
        )
    chosen = {vid: max(offered[vid], key=lambda x: fingerprint(x) == wanted[vid]) for vid in wanted}
    if other := [vid for vid in wanted if fingerprint(chosen[vid]) != wanted[vid]]:
        warnings.warn(
            f"The captions of {len(other)} clips, such as {other[0]}, are not the ones that were labelled, "
            "so their spans may not fit them.",
            stacklevel=2,
        )
    return chosen


def _captions_in(file: Path) -> Iterator[tuple[str, str]]:
    """Nothing, if the file is about something else."""
    records: Any
    try:
        text = file.read_text("utf-8-sig")
        if file.suffix.lower() == ".csv":
            records = list(csv.DictReader(io.StringIO(text)))
        else:
            records = json.loads(text)
    except (ValueError, csv.Error):
        return
    records = records.get("sentences", records.get("annotations")) if isinstance(records, dict) else records
    for record in records if isinstance(records, list) else ():
        if isinstance(record, dict):
            vid, words = record.get("video_id"), record.get("sentence") or record.get("caption")
            for caption in words if isinstance(words, list) else [words]:
                if isinstance(vid, str) and isinstance(caption, str) and caption.strip():
                    yield vid, caption
