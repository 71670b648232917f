"""Predictions in QVHighlights' submission format, and their scores against annotations."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from ..data.annotations import SALIENCY_CLIP_SECONDS, Row, parse_qid, video_id
from ..data.parsing import json_records, read_lines
from ..data.problems import Problems
from . import official


@dataclass(frozen=True)
class Submitted:
    qid: int | str
    query: str
    vid: str
    windows: tuple[tuple[float, float, float], ...] = ()
    """(start, end, score), in seconds, best first."""
    saliency: tuple[float, ...] = ()
    """One score a clip. QVHighlights and TVSum are scored on clips of 2 s."""
    found: bool | None = None
    """False for a rejected query. None does not say, and then a query without windows counts as rejected."""


def read_predictions(path: str | Path) -> list[Submitted]:
    """Read a submission file. One DataError names all the bad lines."""
    problems = Problems.in_file(path)
    predictions = []
    for line, record in json_records(read_lines(Path(path)), problems):
        with problems.at(line):
            predictions.append(_prediction(record))
    problems.check()
    if not predictions:
        raise DataError(f"{path} has no predictions.")
    return predictions


def write_predictions(predictions: Iterable[Submitted], path: Path) -> None:
    """Write a submission file, whole or not at all. The official scorer ignores the key `found`."""
    write_whole(path, "".join(json.dumps(_record(each)) + "\n" for each in predictions).encode())


def _record(prediction: Submitted) -> dict[str, Any]:
    record: dict[str, Any] = {
        "qid": prediction.qid,
        "query": prediction.query,
        "vid": prediction.vid,
        "pred_relevant_windows": [[float(value) for value in window] for window in prediction.windows],
    }
    if len(prediction.saliency):
        record["pred_saliency_scores"] = [float(value) for value in prediction.saliency]
    if prediction.found is not None:
        record["found"] = bool(prediction.found)
    try:
        _prediction(record)
    except DataError as error:
        raise DataError(f"The prediction for qid {prediction.qid!r} cannot be written. {error}") from error
    return record


def _are_numbers(values: object) -> bool:
    return isinstance(values, list) and all(
        type(value) in (int, float) and abs(value) <= sys.float_info.max for value in values
    )


def _prediction(record: dict[str, Any]) -> Submitted:
    if "qid" not in record:
        raise DataError("It has no qid.")
    if not record.keys() & {"pred_relevant_windows", "pred_saliency_scores"}:
        raise DataError("It is not a prediction: it has no pred_relevant_windows or pred_saliency_scores.")
    windows, saliency = record.get("pred_relevant_windows", []), record.get("pred_saliency_scores", [])
    if not isinstance(windows, list) or not all(_are_numbers(span) and len(span) == 3 for span in windows):
        raise DataError(
            "Each of its pred_relevant_windows must be three finite numbers: [start, end, score]."
        )
    if not _are_numbers(saliency):
        raise DataError("Its pred_saliency_scores must be a list of finite numbers.")
    if not isinstance(record.get("found"), bool | None):
        raise DataError("Its found must be true or false.")
    return Submitted(
        qid=parse_qid(record["qid"]),
        query=str(record.get("query") or ""),
        vid=str(record.get("vid") or ""),
        windows=tuple((float(start), float(end), float(value)) for start, end, value in windows),
        saliency=tuple(map(float, saliency)),
        found=record.get("found"),
    )


def score(predictions: Sequence[Submitted], rows: Sequence[Row], *, extra: bool = False) -> dict[str, float]:
    """Every figure that applies to these rows, as a percentage to two places.

    On QVHighlights these are the official scorer's brief figures. `extra` adds R1@0.3 and the mean IoU, which
    Charades-STA and TACoS report.
    """
    pairs = list(zip(_in_order_of(rows, predictions), rows, strict=True))
    scores = _moment_scores(pairs, extra) | _highlight_scores(pairs) | _rejection_scores(pairs)
    if not scores:
        raise DataError("The predictions and the annotations share neither spans nor saliency to score.")
    return {name: round(value, 2) for name, value in scores.items()}


_Pairs = Sequence[tuple[Submitted, Row]]


def _refuse(qids: Sequence[object], fault: str) -> None:
    if qids:
        more = f" and {len(qids) - 5} more" if len(qids) > 5 else ""
        raise DataError(f"{fault}: qid {', '.join(map(str, qids[:5]))}{more}.")


def _in_order_of(rows: Sequence[Row], predictions: Sequence[Submitted]) -> list[Submitted]:
    wanted, given = Counter(str(row.qid) for row in rows), Counter(str(each.qid) for each in predictions)
    _refuse([qid for qid, count in wanted.items() if count > 1], "The annotations repeat a query")
    _refuse([qid for qid, count in given.items() if count > 1], "The predictions repeat a query")
    _refuse(list(wanted - given), "The predictions leave out queries of the annotations")
    _refuse(list(given - wanted), "The predictions have queries that the annotations lack")
    by_qid = {str(each.qid): each for each in predictions}
    _refuse(
        [row.qid for row in rows if video_id(by_qid[str(row.qid)].vid) not in ("", row.vid)],
        "The predictions and the annotations name different videos",
    )
    return [by_qid[str(row.qid)] for row in rows]


def _top_ious(pairs: _Pairs) -> list[float]:
    return [
        official.top_iou(each.windows[0], row.windows) if len(each.windows) else 0.0 for each, row in pairs
    ]


def _moment_scores(pairs: _Pairs, extra: bool) -> dict[str, float]:
    answered = any(len(each.windows) or each.found is not None for each, _ in pairs)
    pairs = [(each, row) for each, row in pairs if row.windows]
    if not (pairs and answered):
        return {}
    spans, rows, ious = [each.windows for each, _ in pairs], [row for _, row in pairs], _top_ious(pairs)
    thresholds = (0.3, 0.5, 0.7) if extra else (0.5, 0.7)
    scores = {f"MR-full-R1@{threshold}": official.recall_at_one(ious, threshold) for threshold in thresholds}
    if extra:
        scores["MR-full-mIoU"] = official.mean_iou(ious)
    full = official.moment_map(spans, rows)
    scores["MR-full-mAP"] = fmean(full.values())
    scores |= {f"MR-full-mAP@{threshold}": full[threshold] for threshold in (0.5, 0.75)}
    for name, lengths in sorted(official.LENGTHS.items()):
        if by_threshold := official.moment_map(spans, rows, lengths):
            scores[f"MR-{name}-mAP"] = fmean(by_threshold.values())
    return scores


def _fits(prediction: Submitted, row: Row) -> bool:
    """Feature files are often a clip or two off. Much more than that means clips of another length."""
    given, clips = len(prediction.saliency), len(official.saliency_grid(row))
    return given > 0 and (row.duration is None or abs(given - clips) <= max(2, clips / 5))


def _highlight_scores(pairs: _Pairs) -> dict[str, float]:
    pairs = [(each, row) for each, row in pairs if row.saliency]
    if not any(len(each.saliency) for each, _ in pairs):
        return {}
    _refuse(
        [row.qid for each, row in pairs if not _fits(each, row)],
        f"The predictions need one saliency score for each {SALIENCY_CLIP_SECONDS:g} s of video",
    )
    scores = {}
    if moments := [(each.saliency, row) for each, row in pairs if row.windows]:
        for name, level in official.SALIENCY_LEVELS.items():
            scores[f"HL-min-{name}-mAP"] = fmean(official.highlight_ap(*pair, level) for pair in moments)
            scores[f"HL-min-{name}-Hit1"] = fmean(official.highlight_hit(*pair, level) for pair in moments)
    if videos := [(each.saliency, row) for each, row in pairs if not row.windows]:
        scores["HL-top5-mAP"] = fmean(official.tvsum_top5_map(*pair) for pair in videos)
    return scores


def _kept(prediction: Submitted) -> bool:
    return len(prediction.windows) > 0 if prediction.found is None else bool(prediction.found)


def _rejection_scores(pairs: _Pairs) -> dict[str, float]:
    answered = any(len(each.windows) or each.found is not None or not len(each.saliency) for each, _ in pairs)
    by_kind = official.rejection_accuracy([_kept(each) for each, _ in pairs], [row for _, row in pairs])
    if not (by_kind and answered):
        return {}
    scores = {f"Rejection-accuracy{kind and '-'}{kind}": value for kind, value in by_kind.items()}
    if true := [(each, row) for each, row in pairs if row.windows]:
        ious, kept = _top_ious(true), [_kept(each) for each, _ in true]
        scores["Rejection-true-kept"] = 100 * fmean(kept)
        for threshold in (0.5, 0.7):
            scores[f"Rejection-R1@{threshold}"] = official.recall_at_one(ious, threshold, kept)
    return scores
