"""Every form of reply, from made-up answers."""

from dataclasses import replace

import pytest

from ddm_vtg.answers.replies import reply
from ddm_vtg.results import Part
from tests.helpers.answers import make_answer, make_moment

ONE = (make_moment(4, 8),)
FIVE = tuple(make_moment(start, start + 1) for start in range(0, 50, 10))
BLURRED = (make_moment(4, 8), make_moment(20, 40, 0.3))


@pytest.mark.parametrize(
    ("kind", "occurrences", "sure", "unsure"),
    [
        ("whether", ONE, "Yes, once.", "Not sure: perhaps at 0:04."),
        ("times", ONE, "It was found once.", "Not sure: perhaps once."),
        ("times", FIVE, "It was found 5 times.", "Not sure: perhaps 5 times."),
        ("length", FIVE[:1], "1 second.", "Not sure: perhaps 1 second."),
        ("length", (make_moment(0, 200),), "3 minutes.", "Not sure: perhaps 3 minutes."),
        ("when", FIVE[:2], "At 0:00 and 0:10.", "Not sure: perhaps at 0:00 and 0:10."),
        ("", ONE, "", ""),
    ],
)
def test_a_reply_is_never_surer_than_its_verdict(kind, occurrences, sure, unsure):
    assert reply(kind, make_answer(occurrences=occurrences, verdict="found")) == sure
    assert reply(kind, make_answer(occurrences=occurrences, verdict="unsure")) == unsure


def test_only_the_first_few_times_are_named():
    assert reply("when", make_answer(occurrences=FIVE)) == "At 0:00, 0:10, 0:20, and twice more."


def test_times_that_may_have_run_together_are_a_lower_bound():
    assert reply("times", make_answer(occurrences=BLURRED)) == "It was found at least once."
    touching = make_answer(occurrences=(make_moment(4, 8), make_moment(8, 12), make_moment(15, 18)))
    assert reply("times", touching) == "It was found at least twice."
    assert reply("times", replace(touching, shots=(8.0,))) == "It was found 3 times."


def test_a_reply_from_part_of_a_video_says_so():
    assert reply("whether", make_answer(occurrences=ONE, partial=True)) == "Yes, once so far."
    nothing = make_answer(found=False, verdict="unsure", partial=True)
    assert reply("times", nothing).startswith("Not sure: it has not been found so far.")


def test_only_a_thing_that_is_surely_absent_gets_a_flat_no():
    absent, unsure = (make_answer(found=False, verdict=verdict) for verdict in ("absent", "unsure"))
    assert reply("whether", absent) == "No: it was not found in this video."
    assert reply("whether", absent, is_change=True) == "It was not seen to happen."
    assert reply("whether", unsure) == "Not sure: it was not found in this video. It may have been missed."


def test_a_no_names_the_part_that_is_missing():
    parts = (Part("a dog", 0.9), Part("a ball", 0.1))
    answer = make_answer(found=False, verdict="absent", parts=parts)
    assert reply("whether", answer) == "No: the video shows a dog, but no ball."
