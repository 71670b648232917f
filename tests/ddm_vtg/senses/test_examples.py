"""A photo or a mark is compared with each part of a frame, so its subject is found in other settings."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from ddm_vtg.index import index_frames
from ddm_vtg.video import frames_at

HELD = 3  # Seconds that each picture lasts.


@pytest.fixture(scope="module")
def stills(sample_path):
    frames = map(Image.fromarray, frames_at(sample_path, [1, 9, 15, 21], 360))
    return dict(zip(("city", "dog", "bird", "meadow"), frames, strict=True))


def with_inset(scene, thing, corner):
    """The thing takes up a ninth of the scene."""
    picture = scene.resize((640, 360))
    picture.paste(thing.resize((213, 120)), corner)
    return picture


def film(grounder, *pictures):
    video = index_frames(list(map(np.asarray, pictures)), HELD * len(pictures), grounder.backbone, 1)
    return video.with_rows(video.rows[np.repeat(range(len(pictures)), HELD)])


def spans(answer):
    return [m.span for m in answer.occurrences]


def test_a_photo_is_found_where_its_subject_is_small(grounder, stills):
    city, dog, bird = (stills[name] for name in ("city", "dog", "bird"))
    video = film(grounder, city, with_inset(city, bird, (400, 200)), with_inset(city, dog, (400, 200)), city)
    [moment] = grounder.find_like(video, dog).occurrences
    across, down = np.reshape(moment.box, (2, 2)).mean(0) * (640, 360)
    assert moment.span == (6, 9) and 400 < across < 613 and 200 < down < 320


@pytest.fixture(scope="module")
def found_by_a_mark(grounder, stills):
    """A dog in the city is marked. Then come the city, a bird in it, a meadow, and the dog in that."""
    city, meadow, dog, bird = (stills[name] for name in ("city", "meadow", "dog", "bird"))
    marked = film(grounder, city, with_inset(city, dog, (60, 200)), city)
    elsewhere = with_inset(meadow, ImageOps.mirror(dog), (400, 40))
    later = film(grounder, city, with_inset(city, bird, (60, 200)), meadow, elsewhere)
    return spans(grounder.find(later, "Zorblat", right={marked: [(3, 6)]}))


def test_a_marked_name_is_the_visitor_and_not_the_place(found_by_a_mark):
    assert found_by_a_mark[-1] == (9, 12) and found_by_a_mark[0][0] >= 3


def test_a_marked_name_is_not_another_visitor_in_the_same_spot(found_by_a_mark):
    assert found_by_a_mark == [(9, 12)]
