"""Plans, answered from made-up parts: three cars, of which the second is red, and a bus between them."""

import itertools
import random

import numpy as np
import pytest

from ddm_vtg import VideoIndex
from ddm_vtg.answers import Evidence
from ddm_vtg.answers.combining import Combiner
from ddm_vtg.query import read
from tests.helpers.answers import make_moment

CARS = [(5, 10, 0.9), (25, 30, 0.6), (50, 55, 0.8)]
SEEN = {"red": CARS[1:2], "car": CARS, "bus": [(35, 40, 0.7)], "road": [(0, 45, 0.9)]}
SEEN["van"] = [(5, 8, 0.9), (8, 12, 0.7), (26, 30, 0.8), (30, 34, 0.8)]  # There is a cut at 30 s.


STREET = VideoIndex(np.ones((60, 2)), 60.0, "made up", shots=(0.04, 30.0, 35.0, 40.0))


def ask(leaf):
    spans = next((x for word, x in SEEN.items() if word in leaf.text), [(4, 8, 0.1)])
    return Evidence().with_moments(make_moment(*span) for span in spans)


def plan(query):
    return read(query, str.split).readings[0].plan


def answer(query, threshold=0.5):
    return Combiner(STREET, ask, threshold).evidence(plan(query))


@pytest.mark.parametrize(
    ("query", "span"),
    [
        ("the first car", (5, 10)),
        ("the second time a car passes", (25, 30)),
        ("a car passes for the last time", (50, 55)),
        ("the second to last car", (25, 30)),
        ("the first van", (5, 12)),
        ("the second van", (26, 30)),
        ("the third van", (30, 34)),
        ("the car at 0:27", (25, 30)),
        ("a car after 0:40", (50, 55)),
        ("a car between 0:20 and 0:28", (25, 28)),
        ("a car near the end", (50, 55)),
        ("the first 10 seconds", (0, 10)),
        ("the car after the red one", (50, 55)),
        ("a car before the bus", (25, 30)),
        ("the shot before the bus", (30, 35)),
        ("the 5 seconds after the bus", (40, 45)),
        ("the last shot", (40, 60)),
        ("opening shot", (0, 30)),
        ("the road and the bus in the same shot", (35, 40)),
        ("a bus then a car", (35, 55)),
        ("a road for more than 25 seconds", (0, 45)),
        ("the longest shot", (0, 30)),
    ],
)
def test_the_best_moment(query, span):
    found = answer(query)
    assert found.presence >= 0.5
    assert (found.moments[0].start, found.moments[0].end) == span
    assert all(m.start_band[0] <= m.start <= m.start_band[1] for m in found.moments)


@pytest.mark.parametrize(
    ("query", "spans"),
    [
        ("no cars", [(0, 5), (10, 25), (30, 50), (55, 60)]),
        ("the road without cars", [(0, 5), (10, 25), (30, 45)]),
        ("no horses", [(0, 60)]),
    ],
)
def test_absence_is_what_is_left(query, spans):
    assert [(m.start, m.end) for m in answer(query).occurrences(0.5)] == spans


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ("the fourth time a car passes", "only 3 times"),
        ("the fourth van", "only 3 times"),
        ("a car after the horse", "was not found"),
        ("a car at 5:00", "ends at 1:00"),
    ],
)
def test_what_cannot_be_is_not_found_and_says_why(query, why):
    found = answer(query)
    assert found.presence <= 0.1 and not found.occurrences(0.5) and why in found.notes[0]


@pytest.mark.parametrize(("query", "weakest"), [("the third car", 0.6), ("a car after the bus", 0.7)])
def test_an_answer_is_no_surer_than_its_weakest_part(query, weakest):
    assert 0 < answer(query).moments[0].confidence <= weakest


def test_a_plain_sentence_gets_the_networks_own_answer():
    assert answer("a car passes") == ask(plan("a car passes"))


def test_or_lists_both_and_what_is_there_of_them():
    assert [m.start for m in answer("a bus or a car").occurrences(0.5)] == [5, 25, 35, 50]
    assert [m.start for m in answer("a tram or a bus").occurrences(0.5)] == [35]


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ("a car and a bus at the same time", "never at the same time"),
        ("a bus then a red one", "not in that order"),
        ("a car for more than 25 seconds", "never for more than 25 seconds"),
    ],
)
def test_both_may_be_there_and_the_whole_not(query, why):
    assert answer(query).presence < 0.5 and why in answer(query).notes[0]


def test_what_is_found_at_a_looser_threshold_is_an_anchor_and_a_hole_too():
    assert [m.span for m in answer("the shot after the horse", 0.08).occurrences(0.08)] == [(8, 18)]
    assert [m.span for m in answer("no horses", 0.08).occurrences(0.08)] == [(0, 4), (8, 60)]
    assert not answer("the shot after the horse").occurrences(0.5)


FORMS = (
    *("{}", "no {}", "the last time we see {}", "the second time we see {}", "{} after 0:20", "{} at 0:27"),
    *("{} or {}", "{} then {}", "{} after {}", "{} without {}", "{} and {} at the same time"),
    *("the shot before {}", "the shot before the shot before {}", "the 8 seconds after {}"),
    *("the first time we see {} or {}", "the shot after {} without {}", "{} for more than 4 seconds"),
)


@pytest.mark.parametrize("form", FORMS)
def test_whatever_the_parts_are_the_moments_are_ranked_apart_and_inside_the_video(form):
    rng = random.Random(form)

    def at_random(leaf):
        starts = [rng.uniform(1, 50) for _ in range(rng.randrange(7))]
        return Evidence().with_moments(make_moment(x, x + rng.uniform(0.3, 9), rng.random()) for x in starts)

    asked = plan(form.format("the car", "the bus"))
    for _ in range(100):
        moments = Combiner(STREET, at_random, rng.choice([0.08, 0.5, 0.92])).evidence(asked).moments
        edges = [0, *itertools.chain(*sorted(m.span for m in moments)), STREET.duration]
        assert edges == sorted(edges)
        assert all(a.relevance >= b.relevance for a, b in itertools.pairwise(moments))
        for m in moments:
            assert m.start < m.end and m.start <= m.peak <= m.end and m.confidence <= m.relevance + 1e-4
            assert m.start_band[0] <= m.start <= m.start_band[1] and m.end_band[0] <= m.end <= m.end_band[1]


def test_two_things_at_once_are_as_likely_as_the_weaker_even_if_that_is_only_a_guess():
    def with_guess(leaf):
        return ask(leaf).with_moments([*ask(leaf).moments, make_moment(36, 39, 0.4)])

    both = Combiner(STREET, with_guess, 0.5).evidence(plan("a car and a bus at the same time"))
    assert (both.moments[0].span, both.presence) == ((36, 39), 0.4) and "never at" in both.notes[0]
