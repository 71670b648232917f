"""Marks, and answering only for the likeliest videos."""

import cProfile
import json
import pstats
from dataclasses import replace

import numpy as np
import pytest

from ddm_vtg import DataError, DDMError, VideoIndex
from ddm_vtg.answers import Mark, Marks, MarkStep, suggestions
from tests.helpers import STORED
from train.data.annotations import read_annotations

CITY, DOG, BIRD, RABBIT = range(7), range(7, 11), range(11, 18), range(18, 23)


def joined(sample, *parts):
    rows = [row for part in parts for row in part]
    shots = tuple(np.cumsum([len(part) for part in parts[:-1]], dtype=float).tolist())
    return VideoIndex(
        sample.features[rows], float(len(rows)), sample.backbone, shots=shots, cells=sample.cells[rows]
    )


def spans(answer):
    return [(m.start, m.end) for m in answer.occurrences]


def test_a_marked_span_is_obeyed_exactly_and_changes_no_later_answer(grounder, sample):
    plain, marked = grounder.find(sample, "a dog"), grounder.find(sample, "a dog", right=[(7.25, 9.5)])
    assert spans(marked) == [(7.25, 9.5), *spans(plain)[1:]]
    assert marked.marked and "marks" in marked.warnings[0]
    refused = grounder.find(sample, "a dog", wrong=[(7, 11)], strictness=-1)
    assert not any(m.start < 11 and m.end > 7 for m in refused.moments)
    assert grounder.find(sample, "a submarine", right=[(1, 2)], strictness=1).found
    assert grounder.find(sample, "a dog") == plain and not plain.marked


def test_a_mark_on_the_only_dog_leaves_no_other(grounder, sample):
    assert spans(grounder.find(sample, "a dog", right=[(7.25, 9.5)])) == [(7.25, 9.5)]


def test_a_name_is_found_from_one_example_in_this_video_and_in_others(grounder, sample):
    video = joined(sample, range(11, 14), CITY, range(14, 18), RABBIT)
    assert spans(grounder.find(video, "Zorblat", right=[(0, 3)])) == [(0, 3), (10, 14)]
    first, second, third = (
        joined(sample, range(11, 14), DOG),
        joined(sample, CITY, range(14, 18)),
        joined(sample, RABBIT),
    )
    hits = grounder.search([first, second, third], "Zorblat", right={first: [(0, 3)]})
    assert [(x.video, x.moment.start) for x in hits if x.moment in x.answer.occurrences] == [
        (first, 0),
        (second, 7),
    ]


def test_the_first_dog_passes_over_one_that_is_marked_wrong(grounder, sample):
    video = joined(sample, DOG, CITY, DOG, BIRD, DOG)
    assert spans(grounder.find(video, "the first dog", wrong=[(0, 4)])) == [(11, 15)]


def test_marks_combine_with_order_and_with_a_partial_index(grounder, sample):
    video = joined(sample, DOG, CITY, DOG, BIRD)
    assert spans(grounder.find(video, "the first dog", right=[(11, 15)])) == [(11, 15)]
    assert spans(grounder.find(video, "the last Zorblat", right=[(0, 4)])) == [(0, 4)]
    early = replace(video, features=video.features[:8], duration=8.0, partial=True)
    assert spans(grounder.find(early, "a dog", right=[(11, 15)])) == [(0, 4)]


def test_nothing_is_left_when_the_only_dog_after_a_time_is_marked_wrong(grounder, sample):
    video = joined(sample, DOG, CITY, DOG, BIRD)
    assert spans(grounder.find(video, "a dog after 0:05", wrong=[(11, 15)])) == []


@pytest.mark.parametrize("kinds", [("right",), ("wrong",), ("right", "wrong")], ids="+".join)
def test_four_times_the_marks_cost_about_four_times_the_work(grounder, sample, kinds):
    def calls(count):
        """Counted, and not timed, so that a busy machine changes nothing."""
        step = sample.duration / count
        every = [(n * step, (n + 0.5) * step) for n in range(count)]
        with cProfile.Profile() as profile:
            grounder.find(sample, "a dog", **{kind: every[n :: len(kinds)] for n, kind in enumerate(kinds)})
        return pstats.Stats(profile).total_calls

    calls(2)
    assert calls(800) < 5 * calls(200)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"right": (1, 2)}, "a start and an end"),
        ({"right": [(3, 1)]}, "end after"),
        ({"wrong": [(90, 95)]}, "lasts only"),
        ({"right": [(1, 4)], "wrong": [(3, 6)]}, "both right and wrong"),
    ],
)
def test_a_bad_mark_is_named(grounder, sample, options, cause):
    with pytest.raises(DDMError, match=cause):
        grounder.find(sample, "a dog", **options)


def test_marks_are_undone_stored_and_tabled_for_training(tmp_path):
    first, moved = Mark("=Rex", "v", 1, 4, True), Mark("=Rex", "v", 2, 5, True)
    marks = Marks.given([first, Mark("=Rex", "v", 8, 10, False)]).after(MarkStep(moved, first))
    undone = marks.without(marks.latest("=rex", "anyone", {"v"}))
    assert moved in marks.all and first not in marks.all and first in undone.all
    assert Marks.from_json(json.loads((STORED / "marks-1.json").read_text())) == marks
    with pytest.raises(DataError, match="later release"):
        Marks.from_json({"version": 99, "steps": []})
    (path := tmp_path / "marks.csv").write_text(marks.table({"v": "dogs/park.mp4"}), "utf-8")
    right, wrong = read_annotations(path)
    assert (right.vid, right.windows, wrong.absent, wrong.keep) == ("dogs/park", ((2, 5),), True, (8, 9))
    assert ",=" not in path.read_text("utf-8")


def test_top_answers_for_the_likeliest_as_it_would_without(grounder, sample):
    videos = [joined(sample, part) for part in (CITY, BIRD, DOG, RABBIT)]
    every, few = (grounder.search(videos, "a dog", top=top) for top in (None, 2))
    assert len({hit.video for hit in every}) == 4 and len({hit.video for hit in few}) == 2
    assert (few[0].video, few[0].answer) == (videos[2], every[0].answer)
    with pytest.raises(DDMError, match="top must be"):
        grounder.search(videos, "a dog", top=0)


def test_each_suggestion_is_found_and_in_a_scene_of_its_own(grounder, sample):
    answers = [grounder.find(sample, query) for query in suggestions(grounder.context(sample))]
    assert all(answer.found for answer in answers)
    assert len({answer.moments[0].start for answer in answers}) == len(answers) > 1
