import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from ddm_vtg.errors import DataError
from train.data.annotations import Row, read_annotations
from train.evaluation import official
from train.evaluation.submissions import Submitted, read_predictions, score, write_predictions


def truth(qid=0, windows=((0, 10),), duration=20, **fields):
    return Row(qid, "a dog", "v", duration, windows, **fields)


def guess(qid=0, windows=((0, 10, 1),), **fields):
    return Submitted(qid, "a dog", "v", windows, **fields)


def rated(*people, windows=()):
    clips = len(people[0])
    saliency = tuple(zip(*people, strict=True))
    return truth(0, windows, 2 * clips, saliency=saliency, saliency_clips=tuple(range(clips)))


def test_top_iou_takes_the_best_window():
    assert official.top_iou((0, 10), [(8, 20), (0, 5)]) == 0.5
    assert official.top_iou((0, 10), [(12, 20)]) == official.top_iou((0, 10), []) == 0
    assert official.top_iou((3, 3), [(3, 3)]) == official.top_iou((8, 2), [(0, 10)]) == 0


def test_recall_includes_the_threshold_and_misses_rejected_queries():
    ious = [0.5, 0.49, 0.91, 0.1]
    assert official.recall_at_one(ious, 0.5) == 50
    assert official.recall_at_one(ious, 0.5, [True, True, False, True]) == 25
    assert official.mean_iou(ious) == approx(50)


def test_a_window_is_found_only_once():
    aps = official.moment_ap([(0, 10, 0.9), (0, 10, 0.8), (20, 26, 0.7)], [(0, 10), (20, 30)])
    assert aps == approx([100 * (1 + 2 / 3) / 2] * 3 + [50] * 7)


def test_only_ten_spans_count():
    wrong = [(50, 60, 1)]
    assert official.moment_ap([*wrong * 9, (0, 10, 0)], [(0, 10)])[0] == approx(10)
    assert official.moment_ap([*wrong * 10, (0, 10, 0)], [(0, 10)])[0] == 0


def test_highlights():
    row = rated([4, 0, 3, 0], [0, 0, 0, 0])
    assert official.highlight_ap([4, 3, 2, 1], row, 3) == approx(100 * (1 + 2 / 3) / 2 / 2)
    assert official.highlight_ap([1, 1, 1, 1], row, 3) == approx(25)
    assert [official.highlight_hit([0, 0, 1, 0], row, level) for level in (3, 4)] == [100, 0]


def test_tvsum_uses_the_lower_median_and_trapezoids():
    row = rated([1, 5, 1, 5, 1, 1, 2, 2])
    # Good clips come 2nd and 4th, where precision rises from 0 to 1/2 and from 1/3 to 1/2.
    assert official.tvsum_top5_map(-np.arange(8), row) == approx(100 * (1 / 4 + 5 / 12) / 2)
    assert official.tvsum_top5_map([0, 0, 0, 0, 0, 0, 1, 1], row) > 80
    assert official.tvsum_top5_map(np.arange(8), rated([3] * 8)) == 0


def test_a_random_ranking_on_tvsum(shared_data):
    rows, random = read_annotations(shared_data / "tvsum/val.jsonl"), np.random.default_rng(0)
    scores = [official.tvsum_top5_map(random.random(len(row.saliency)), row) for row in rows * 400]
    assert np.mean(scores) == approx(42.6, abs=0.8)


def test_the_official_qvhighlights_figures(shared_data):
    stem = shared_data / "benchmarks/qvhighlights_val"
    official = json.loads(stem.with_name(f"{stem.name}_metrics.json").read_text())
    predictions, rows = read_predictions(f"{stem}_predictions.jsonl"), read_annotations(f"{stem}.jsonl")
    assert score(predictions[::-1], rows) == approx(official["brief"], abs=0.005)


def test_only_the_figures_that_apply_are_given():
    scores = score([guess(windows=((0, 4, 1),))], [truth()], extra=True)
    assert scores == {
        "MR-full-R1@0.3": 100, "MR-full-R1@0.5": 0, "MR-full-R1@0.7": 0, "MR-full-mIoU": 40,
        "MR-full-mAP": 0, "MR-full-mAP@0.5": 0, "MR-full-mAP@0.75": 0, "MR-short-mAP": 0,
    }  # fmt: skip
    assert score([guess(saliency=(0, 1, 0, 0))], [rated([1, 5, 1, 1])]) == {"HL-top5-mAP": 100}
    highlights = score([guess(windows=(), saliency=(0, 1))], [rated([0, 4], windows=((2, 4),))])
    assert len(highlights) == 6
    assert set(highlights.values()) == {100}


def test_a_query_without_windows_is_a_miss():
    scores = score([guess(0), guess(1, ())], [truth(0), truth(1)])
    assert scores["MR-full-R1@0.5"] == scores["MR-full-mAP"] == 50


def test_rejection():
    rows = [
        truth(0),
        truth(1),
        truth(2, (), kind="far"),
        truth(3, (), kind="near"),
        truth(4, ()),
        truth(5, ()),
    ]
    predictions = [guess(qid, found=found) for qid, found in enumerate([True, False, False, True, False])]
    scores = score([*predictions, guess(5, ())], rows)
    assert scores["MR-full-R1@0.5"] == 100
    assert {name: value for name, value in scores.items() if name.startswith("Rejection")} == {
        "Rejection-accuracy": 75, "Rejection-accuracy-far": 100, "Rejection-accuracy-near": 0,
        "Rejection-true-kept": 50, "Rejection-R1@0.5": 50, "Rejection-R1@0.7": 50,
    }  # fmt: skip
    assert score([guess(found=False)], [truth(windows=())]) == {"Rejection-accuracy": 100}


@pytest.mark.parametrize(
    ("predictions", "rows", "cause"),
    [
        ([guess(0)], [truth(0), truth(1)], "leave out .*: qid 1"),
        ([guess(0), guess(7)], [truth(0)], "annotations lack: qid 7"),
        ([guess(0), guess("0")], [truth(0)], "predictions repeat a query: qid 0"),
        ([guess(0)], [truth(0), truth(0)], "annotations repeat a query: qid 0"),
        ([replace(guess(0), vid="w")], [truth(0)], "different videos: qid 0"),
        ([guess(saliency=(1,) * 20)], [rated([1] * 10)], "each 2 s of video: qid 0"),
        ([guess()], [rated([1, 2])], "neither spans nor saliency"),
    ],
)
def test_predictions_that_do_not_match(predictions, rows, cause):
    with pytest.raises(DataError, match=cause):
        score(predictions, rows)


def test_a_submission_has_the_official_keys_and_reads_back(tmp_path):
    path = tmp_path / "new" / "submission.jsonl"
    predictions = [guess(3, saliency=(np.float32(0.5),)), guess("s30_1", (), found=np.False_)]
    write_predictions(predictions, path)
    assert json.loads(path.read_text().splitlines()[0]) == {
        "qid": 3, "query": "a dog", "vid": "v",
        "pred_relevant_windows": [[0, 10, 1]], "pred_saliency_scores": [0.5],
    }  # fmt: skip
    assert read_predictions(path) == predictions


def test_writing_loses_nothing(tmp_path):
    path = tmp_path / "submission.jsonl"
    write_predictions([guess(1)], path)
    with pytest.raises(DataError, match=r"qid 2 .*finite"):
        write_predictions([guess(2, saliency=(np.nan,))], path)
    assert read_predictions(path) == [guess(1)]
    write_predictions([guess(2)], path)
    assert read_predictions(path) == [guess(2)]
    assert list(tmp_path.iterdir()) == [path]


def test_bad_predictions_are_reported_by_line(tmp_path):
    path = tmp_path / "submission.jsonl"
    path.write_text(
        '{"qid": 1, "pred_relevant_windows": [[0, 1]]}\n\n{"qid": 2, "relevant_windows": []}\n{"qid'
    )
    with pytest.raises(
        DataError, match=r"line 1: .*three .*\n.*line 3: .*not a prediction.*\n.*line 4: .*JSON"
    ):
        read_predictions(path)
