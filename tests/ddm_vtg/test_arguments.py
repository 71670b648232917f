"""A wrong argument gets a sentence that names it."""

import math

import numpy as np
import pytest

from ddm_vtg import DDMError, Grounder, Limits, highlights, moment_span, save_moments, summarise, write_cut
from tests.helpers.answers import make_answer, make_moment

WRONG = {"NaN": math.nan, "huge": 10**400, "text": "0.9", "nothing": None, "list": [1]}


@pytest.mark.parametrize("value", WRONG.values(), ids=WRONG)
def test_what_is_not_a_number_is_named(grounder, sample, sample_path, tmp_path, value):
    calls = {
        "level": lambda: grounder.find(sample, "a dog", level=value),
        "strictness": lambda: grounder.find_all(sample, ["a dog"], strictness=value),
        "seconds": lambda: highlights(make_answer(), value),
        "^seconds": lambda: summarise(sample, value),
        "nudge_end": lambda: moment_span(make_moment(4, 8), 20, nudge_end=value),
        "duration": lambda: moment_span(make_moment(4, 8), value),
        "end": lambda: write_cut(sample_path, [(0, value)], tmp_path / "out.mp4"),
        "max_bytes": lambda: Limits(max_bytes=value),
    }
    for name, call in calls.items():
        with pytest.raises(DDMError, match=f"{name} must be a number, not .{{1,40}}$"):
            call()


def test_other_things_of_the_wrong_kind_are_named(grounder, sample, sample_path, tmp_path):
    calls = {
        "level must be between": lambda: grounder.find(sample, "a dog", level=1e-17),
        "path must": lambda: grounder.index(7),
        "source must": lambda: Grounder.load(7),
        "limits must": lambda: grounder.index(sample_path, limits={"max_bytes": 1}),
        "queries must": lambda: grounder.find_all(sample, None),
        "answer must": lambda: highlights("a dog", 3),
        "video must": lambda: summarise("park.mp4", 3),
        "answers must": lambda: save_moments("a dog", tmp_path / "m.csv"),
        "out must": lambda: save_moments(make_answer(), None),
        "spans must": lambda: write_cut(sample_path, (1, 2), tmp_path / "out.mp4"),
    }
    for cause, call in calls.items():
        with pytest.raises(DDMError, match=cause):
            call()


def test_numpys_numbers_are_numbers(grounder, sample):
    assert grounder.find(sample, "a dog", level=np.float32(0.5), strictness=np.int64(0)).level == 0.5
