"""The scoreboard's measures and its plain baseline, on cases worked by hand."""

import numpy as np
import pytest

from ddm_vtg import Moment, VideoIndex
from train.data.annotations import Row
from train.scoreboard import figures
from train.scoreboard.board import as_markdown, tabled
from train.scoreboard.outcomes import Outcome, Reply
from train.scoreboard.plain import guess
from train.scoreboard.trials import Trial


def reply(truth, listed=(), verdict="found", moments=()):
    row = Row(0, "a dog", "video", None, tuple(truth))
    return Reply(
        row, 100.0, 0.9 if listed else 0.1, bool(listed), verdict, listed or [(0, 1)], listed, moments
    )


def outcome(*replies, kind="long takes", group="shown", boxes=None):
    return Outcome(Trial(kind, group, tuple(each.row for each in replies), boxes or {}), replies)


def test_f1_counts_seconds_and_a_miss_scores_nothing():
    half = outcome(reply([(0, 10), (50, 60)], [(5, 10), (20, 25)]))
    missed, absent = outcome(reply([(0, 10)])), outcome(reply([], [(0, 5)]))
    assert figures.f1_by_second([half]).value == pytest.approx(2 * 5 / 30)
    assert figures.f1_by_second([half, missed, absent])[:2] == (pytest.approx(5 / 30), 2)


def test_r1_rounds_edges_and_leaves_out_a_moment_that_fills_its_video():
    rounded, fills = outcome(reply([(2, 4)], [(1.6, 4.4)])), outcome(reply([(0, 95)], [(0, 95)]))
    elsewhere = outcome(reply([(2, 4)], [(3, 6), (2, 4)]))
    assert figures.recall_at_one(0.9)([rounded, fills, elsewhere])[:2] == (50, 2)


def test_a_folder_is_scored_by_the_order_of_its_videos():
    true, false = reply([(0, 5)], [(0, 5)]), reply([], [(0, 5)])
    folder = outcome(false, true, reply([]), reply([(0, 5)]))
    assert figures.first_hit([folder, outcome(true, false)]).value == 50
    assert figures.average_precision([folder]).value == pytest.approx((1 / 2 + 2 / 4) / 2)
    assert figures.false_for_each_true([folder]).value == 1
    assert figures.true_videos_found([folder]).value == 50


def test_each_verdict_is_judged_on_the_answers_that_gave_it():
    truths = {"found": [[(0, 5)], [(0, 5)], [(0, 5)], []], "absent": [[], [(0, 5)]], "unsure": [[], []]}
    outcomes = [outcome(reply(truth, verdict=name)) for name, own in truths.items() for truth in own]
    assert figures.verdict_right("found")(outcomes).value == 75
    assert figures.verdict_right("absent")(outcomes).value == 50
    assert figures.unsure(outcomes).value == 25


def test_bands_boxes_and_relevance_are_those_of_the_moments():
    moment = Moment(10, 20, 0.5, (9, 11), (19, 22), relevance=0.75, peak=12.5, box=(0, 0, 0.2, 0.2))
    given = reply([(10, 25)], [(10, 20)], moments=[moment])
    on, off = (outcome(given, boxes={12: [box]}) for box in [(0, 0, 0.5, 0.5), (0.15, 0, 1, 1)])
    assert (figures.band_cover([on]).value, figures.band_width([on]).value) == (50, 2.5)
    assert figures.box_on_thing([on, off]).value == 50
    assert figures.relevance_error([on]).value == pytest.approx(0.25)


def test_the_plain_baseline_lists_what_stands_well_above_the_median():
    curve = np.zeros(60)
    curve[5:10], curve[20:25], curve[14:17] = 0.095, 0.1, 0.05
    score, spans = guess(curve, VideoIndex(np.ones((60, 4), np.float32), 60.0, "any"))
    assert (score, spans) == (pytest.approx(0.1), [(20, 25), (5, 10)])


def test_the_table_has_each_player_beside_the_others():
    right, wrong = outcome(reply([(0, 10)], [(0, 10)])), outcome(reply([(0, 10)], [(5, 15)]))
    table = as_markdown(tabled({"DDM-VTG": [right], "Plain": [wrong]}))
    assert "| Kind | Measure | DDM-VTG | Plain |" in table
    assert "| Long takes | F1 by second | 1.000 | 0.500 |" in table
