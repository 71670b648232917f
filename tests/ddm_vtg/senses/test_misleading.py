"""What is not there is not found: look-alikes, blank pictures, and words that are only written."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ddm_vtg.index import index_frames
from ddm_vtg.video import frames_at
from tests.helpers import known_miss


@pytest.fixture(scope="module")
def stills(sample_path):
    return dict(
        zip(
            ("city", "dog", "rabbit"),
            map(Image.fromarray, frames_at(sample_path, [4, 9, 21], 360)),
            strict=True,
        )
    )


def film(grounder, *pictures):
    """Each is held for three seconds."""
    video = index_frames(
        [np.asarray(picture) for picture in pictures], 3.0 * len(pictures), grounder.backbone, 1
    )
    return video.with_rows(video.rows[np.repeat(range(len(pictures)), 3)])


@pytest.mark.parametrize("thing", ["a sheep", "a bear", "a horse", "a person", "a cat", "a train", "a boat"])
def test_the_sample_holds_only_its_own_animals(grounder, sample, thing):
    assert not grounder.find(sample, thing).found


@pytest.mark.parametrize(("thing", "shot"), [("a bird", (11, 18)), ("a rabbit", (18, 23))])
def test_a_thing_that_stays_through_a_shot_is_one_moment(grounder, sample, thing, shot):
    [moment] = grounder.find(sample, thing).occurrences
    assert moment.span == pytest.approx(shot, abs=1)


@pytest.mark.parametrize(
    ("thing", "start"),
    [("dog", 7), ("bird", 11), ("rabbit", 18), ("buildings", 0)],
)
def test_one_word_finds_what_it_holds(grounder, sample, thing, start):
    answer = grounder.find(sample, thing)
    assert answer.verdict == "found" and answer.occurrences[0].start == pytest.approx(start, abs=1)


@pytest.mark.parametrize("query", ["a dog", "a white dog lies on the floor"])
def test_the_box_is_on_the_subject_and_not_on_a_stray_cell_or_the_setting(grounder, sample, query):
    middle = np.reshape(grounder.find(sample, query).moments[0].box, (2, 2)).mean(0)
    assert middle == pytest.approx((0.42, 0.45), abs=0.15)


@pytest.fixture(scope="module")
def blanks(grounder, stills):
    """The city, and then black, grey and noise."""
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (360, 640, 3), np.uint8))
    flat = (Image.new("RGB", (640, 360), x) for x in ("black", "grey"))
    return film(grounder, stills["city"], *flat, noise)


def test_a_blank_picture_is_nobody_and_is_found_as_what_it_is(grounder, blanks):
    assert not any(grounder.find(blanks, query).found for query in ("a person", "someone", "a man talks"))
    [black] = grounder.find(blanks, "a black screen").occurrences
    assert black.start == 3 <= black.peak < 6


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="the span runs on over the grey")
def test_a_grey_screen_is_not_a_black_one(grounder, blanks):
    assert [m.span for m in grounder.find(blanks, "a black screen").occurrences] == [(3, 6)]


@pytest.mark.parametrize(
    ("words", "thing"),
    [("We came here by train", "a train"), ("Next week: the beach", "a beach"), ("Garage", "a garage")],
)
def test_a_caption_is_not_the_thing_that_it_names(grounder, stills, words, thing):
    captioned = stills["city"].copy()
    font = ImageFont.load_default(26)
    ImageDraw.Draw(captioned).text(
        (320, 330), words, "white", font, "mm", stroke_width=2, stroke_fill="black"
    )
    answer = grounder.find(film(grounder, captioned, stills["dog"]), thing)
    assert not answer.found and answer.moments[0].source == "writing"


@pytest.mark.parametrize(
    ("thing", "span"),
    [("a dog", (3, 6)), known_miss("a rabbit", (6, 9), reason="the cartoon is too blurred at that size")],
)
def test_a_picture_that_is_boxed_on_four_sides_keeps_its_subject(grounder, stills, thing, span):
    video = film(grounder, *(ImageOps.expand(x.resize((202, 114)), (219, 123)) for x in stills.values()))
    found = grounder.find(video, thing).occurrences
    assert [m.span for m in found] == [span] and 0.33 < found[0].box[0] < found[0].box[2] < 0.67
    assert not grounder.find(video, "a train").found
