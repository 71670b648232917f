"""Whatever is asked, an answer does not contradict itself, and every way in gives the same one."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ddm_vtg import QueryError
from ddm_vtg.video import frames_at
from tests.ddm_vtg.second_look.test_second_look import Opinionated, looking
from tests.helpers.videos import write_film

THINGS = (
    "a dog",
    "the bird",
    "a rabbit",
    "a horse",
    "a woman",
    "skyscrapers",
    "a white dog next to a giraffe",
)
FORMS = (
    *("{}", "is there {}?", "how many times do we see {}?", "no {}", "the last time we see {}", "{} appears"),
    *("{} or {}", "{} then {}", "{} after {}", "{} without {}", "{} and {} at the same time", "{} turns red"),
    *("the shot before {}", "the shot before the shot before {}", "{} after 0:09", "{} on the left"),
    *("the 3 seconds after {}", "{} for more than 2 seconds", "does {} fall?", "when does {} leave?"),
)


@pytest.fixture(scope="module")
def twice(sample):
    """The sample, and then its dog and its rabbit again. It has no file."""
    rows = [*range(23), *range(7, 11), *range(18, 23)]
    edits = {"duration": 32.0, "shots": (7, 11, 18, 23, 27), "path": None, "recording": None}
    return replace(sample.with_rows(sample.rows[rows]), **edits)


@pytest.mark.parametrize("seed", range(4))
def test_random_queries_get_answers_that_hold_together(grounder, sample, twice, seed):
    rng, asker = random.Random(seed), looking(grounder, Opinionated(2.0))
    for _ in range(40):
        query = rng.choice(FORMS).format(*rng.sample(THINGS, 2))
        options = {"strictness": rng.choice([-1, 0, 0, 1]), "verify": rng.random() < 0.2}
        video = sample if options["verify"] else twice
        answer = asker.find(video, query, **options)
        assert asker.search([video], query, **options)[0].answer == answer, query
        assert asker.find_all(video, [query], **options) == [answer], query

        spans = sorted(moment.span for moment in answer.moments)
        assert all(a[1] <= b[0] for a, b in itertools.pairwise(spans)), query
        chances = [moment.relevance for moment in answer.moments]
        assert chances == sorted(chances, reverse=True) and answer.presence == chances[0], query
        assert answer.found == (answer.presence >= answer.threshold) == bool(answer.occurrences), query
        assert set(answer.occurrences) == {m for m in answer.moments if m.relevance >= answer.threshold}, (
            query
        )
        assert answer.verdict in ("unsure", "found" if answer.found else "absent"), query
        assert answer.reply.startswith("Yes") <= (answer.verdict == "found"), query
        assert answer.reply.startswith(("No:", "Never")) <= (answer.verdict == "absent"), query
        if answer.found and " or " not in query:
            assert all(part.presence >= answer.threshold for part in answer.parts), query


def test_a_change_that_was_not_seen_is_never_a_flat_yes(grounder, sample):
    answer = grounder.find(sample, "does the dog fall?")
    assert answer.verdict != "found" and not answer.reply.startswith("Yes")


@pytest.mark.parametrize("query", ["the door opens", "the last dog", "no dog", "a dog then a bird"])
def test_a_number_that_was_not_fitted_is_not_called_a_chance(grounder, sample, query):
    answer = grounder.find(sample, query)
    assert not answer.calibrated or not answer.presence
    assert grounder.find(sample, "a dog").calibrated


def test_what_is_found_at_any_strictness_is_an_anchor_and_a_hole_too(grounder, sample):
    for thing in ("a dog swims", "a brown dog", "a cat", "a dog"):
        found = grounder.find(sample, thing, strictness=-1).occurrences
        assert grounder.find(sample, f"the shot after {thing}", strictness=-1).found == bool(found)
        rest = grounder.find(sample, f"everything except {thing}", strictness=-1).occurrences
        assert not any(x.start < m.end and m.start < x.end for x in found for m in rest)


def test_a_missing_part_is_never_shown_beside_found(grounder, sample):
    class NoBall(Opinionated):
        def agreement(self, encoded, sentence):
            return [-7.0 if sentence == "a red ball" else 6.0] * len(encoded)

    query = "a white dog lies on the floor next to a red ball"
    answer = looking(grounder, NoBall(0)).find(sample, query, verify=True)
    assert not answer.found and answer.parts[-1].presence < answer.threshold


@pytest.fixture(scope="module")
def corner(grounder, sample_path, tmp_path_factory):
    """The city, with a small dog high on the left from 2 to 5 s, and low on the right from 7 to 10 s."""
    city, dog = map(Image.fromarray, frames_at(sample_path, [1, 9], 360))

    def view(time):
        picture = city.copy()
        for (start, end), place in {(2, 5): (30, 20), (7, 10): (450, 240)}.items():
            if start <= time < end:
                picture.paste(dog.resize((160, 90)), place)
        return np.asarray(picture)

    return grounder.index(write_film(tmp_path_factory.mktemp("corner") / "a.mp4", map(view, range(12)), 1))


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="the dog on the left is only the runner-up")
def test_a_small_thing_is_found_each_time(grounder, corner):
    assert [m.span for m in grounder.find(corner, "a dog").occurrences] == [(2, 5), (7, 10)]


def test_a_small_thing_is_found_with_its_box_whatever_else_is_searched(grounder, sample, corner):
    leading = sorted(grounder.find(corner, "a dog").moments[:2], key=lambda m: m.start)
    assert [m.span for m in leading] == [(2, 5), (7, 10)]
    for moment, middle in zip(leading, [(0.17, 0.18), (0.83, 0.79)], strict=True):
        assert np.reshape(moment.box, (2, 2)).mean(0) == pytest.approx(middle, abs=0.13)
    assert any(hit.video is corner and hit.answer.found for hit in grounder.search([sample, corner], "a dog"))
    assert looking(grounder, Opinionated(2.0)).find(corner, "a dog lies on the floor", verify=True).verified


@pytest.mark.parametrize(
    ("where", "spans"),
    [("on the left", [(2, 5)]), ("at the top", [(2, 5)]), ("on the right", [(7, 10)]), ("in the middle", [])],
)
def test_where_in_the_picture(grounder, corner, where, spans):
    assert [m.span for m in grounder.find(corner, f"a dog {where}").occurrences] == spans


def test_absence_is_not_promised_of_what_has_not_all_been_read(grounder, sample):
    assert grounder.find(sample, "a submarine").verdict == "absent"
    two_cameras = replace(sample, recording=replace(sample.recording, picture_tracks=2))
    for video in (replace(sample, partial=True), two_cameras):
        assert grounder.find(video, "a submarine").verdict == "unsure"
        assert grounder.find(video, "a dog").verdict == "found"


def test_a_date_keeps_to_the_videos_that_were_filmed_then(grounder, sample):
    def filmed(when):
        return replace(sample, recording=replace(sample.recording, created=when))

    old, new, undated = filmed("2019-07-14T10:00:00+00:00"), filmed("2023-12-25T10:00:00+00:00"), filmed("")
    hits = grounder.search([new, undated, old], "a dog in 2019")
    assert {hit.video for hit in hits if hit.answer.found} == {old}
    assert "1 of the 3 videos" in hits[0].answer.warnings[0]
    assert not any(hit.answer.found for hit in grounder.search([new, old], "a dog in 2021"))
    assert "25 December 2023" in grounder.find(new, "a dog in 2019").warnings[0]
    assert grounder.find(undated, "a dog in 2019").verdict == "unsure"


def test_the_last_one_asks_what(grounder, sample):
    with pytest.raises(QueryError, match="The last what"):
        grounder.find(sample, "the last one")
