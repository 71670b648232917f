"""Sentences that can be misread, and words as they are typed in a search box, through `find`."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ddm_vtg import QueryError, VideoIndex
from ddm_vtg.backbones import unit
from ddm_vtg.video import frames_at
from tests.helpers.videos import write_film


def spans(answer):
    return [moment.span for moment in answer.occurrences]


@pytest.fixture(scope="module")
def film(grounder, sample_path, tmp_path_factory):
    """A title at 0-2 s, the dog at 2-5 s, and a credit at 5-7 s."""

    def card(words):
        picture = Image.new("RGB", (640, 360), "navy")
        ImageDraw.Draw(picture).text((320, 180), words, "white", ImageFont.load_default(44), "mm")
        return np.asarray(picture)

    dog = np.asarray(Image.fromarray(frames_at(sample_path, [9], 360)[0]).resize((640, 360)))
    frames = [card("SINTEL")] * 4 + [dog] * 6 + [card("Music by Ana Example")] * 4
    return grounder.index(write_film(tmp_path_factory.mktemp("film") / "film.mp4", frames, 2))


@pytest.fixture(scope="module")
def fall(grounder, sample):
    """The mean frame, moved towards someone who stands until 5 s, and then lies on the floor."""
    states = grounder.backbone.encode_texts(["a person standing", "a person lying on the floor"])
    features = unit(sample.features.mean(0)) + 0.3 * unit(np.array([each.sentence for each in states]))
    return VideoIndex(np.repeat(features, 5, 0), 10.0, sample.backbone)


@pytest.mark.parametrize(
    "query", ["the third baseman catches a ball", "water falls", "a man returns a serve", "a whale at 20m"]
)
def test_a_description_that_looks_like_something_else_is_a_description(grounder, sample, query):
    answer = grounder.find(sample, query)
    assert answer.understood == query and answer.moments == grounder.find(sample, query, literal=True).moments
    assert answer.verdict == "absent" and not any("ends at" in warning for warning in answer.warnings)


def test_the_second_half_is_a_stretch_of_time(grounder, sample):
    assert spans(grounder.find(sample, "the second half of the match")) == [(11.5, 23)]


@pytest.mark.parametrize(
    "query", ["the title reads The End", "the title reads The Hobbit", "the word Disney appears"]
)
def test_words_that_are_not_written_are_not_found_by_the_picture_of_a_title(grounder, film, query):
    answer = grounder.find(film, query)
    assert answer.verdict == "absent" and answer.moments[0].source == "writing"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("where is Sintel written?", [(0, 2)]),
        ("the word Sintel appears", [(0, 2)]),
        ("Ana Example", [(5, 7)]),
        ("Title", [(0, 2), (5, 7)]),
        ("credits", [(0, 2), (5, 7)]),
    ],
)
def test_writing_is_found_however_it_is_asked_for(grounder, film, query, expected):
    answer = grounder.find(film, query)
    assert spans(answer) == expected and answer.moments[0].source == "writing"


def test_a_bare_name_is_unsure_if_the_writing_cannot_be_searched(grounder, sample):
    answer = grounder.find(replace(sample, path=None, recording=None), "Ana Example")
    assert answer.verdict == "unsure" and "writing was not searched" in answer.warnings[0]


@pytest.mark.parametrize("query", ["Fall", "falling", "falls", "how many falls?"])
def test_a_bare_verb_is_the_event(grounder, fall, query):
    [(start, end)] = spans(answer := grounder.find(fall, query))
    assert start < 5 < end < start + 3 and answer.understood == "the change: someone falls"


def test_what_happened_in_an_edited_video_is_its_scenes(grounder, sample):
    answer = grounder.find(sample, "What happened?")
    assert spans(answer) == [(0, 7), (7, 11), (11, 18), (18, 23)] and not answer.calibrated
    assert "city" in answer.occurrences[0].line and "; 0:07 a dog; " in answer.reply


def test_what_happened_in_one_shot_is_its_changes(grounder, fall):
    moments = grounder.find(fall, "What happened?").occurrences
    assert [m.line for m in moments if m.start < 5 < m.end] == ["someone falls"]


def test_what_happened_before_a_fixed_camera(grounder, shared_data):
    cars = grounder.index(shared_data / "footage/videos/car-detection.mp4")
    moments = grounder.find(cars, "What happened?").occurrences
    assert [m.line for m in moments] == ["something moves"] * 3
    assert all(m.start < time < m.end for m, time in zip(moments, (7, 17, 27), strict=True))


@pytest.mark.parametrize("place", ["last", "second"])
def test_one_of_nothing_asks_what(grounder, sample, place):
    with pytest.raises(QueryError, match=f"The {place} what"):
        grounder.find(sample, f"the {place} one")


@pytest.mark.parametrize("query", ["a woman turns red", "the shot before the shot before a rabbit"])
@pytest.mark.parametrize("strictness", [-1, 0])
def test_no_moment_overlaps_another_or_is_listed_twice(grounder, sample, query, strictness):
    listed = sorted(moment.span for moment in grounder.find(sample, query, strictness=strictness).moments)
    assert all(a[1] <= b[0] for a, b in itertools.pairwise(listed))


def test_the_shot_before_the_shot_before(grounder, sample):
    assert spans(grounder.find(sample, "the shot before the shot before a rabbit")) == [(7, 11)]


@pytest.mark.parametrize("query", ["is there a white dog barking?", "is there a train with a loud siren?"])
def test_a_sound_is_neither_promised_nor_ruled_out(grounder, sample, query):
    answer = grounder.find(sample, query)
    assert answer.verdict == "unsure" and answer.reply.startswith("Not sure")
