"""Changes and motion. Played backwards or mirrored, a video has exact labels."""

import numpy as np
import pytest
from PIL import Image

from ddm_vtg.video import frames_at
from tests.helpers.videos import ffmpeg, write_film

STAYS = [(6.5, 19.5), (23, 43.5), (50.5, 69.5), (75, 86), (92.5, 119), (123.5, 135.5)]


@pytest.fixture(scope="module")
def stills(sample_path):
    """The city and the dog."""
    return frames_at(sample_path, [1, 9], 360)


def middles(answer):
    return [(m.start + m.end) / 2 for m in answer.occurrences]


@pytest.mark.parametrize(
    ("move", "query", "opposite"),
    [
        ((1, 0, 0), "the camera pans right", "the camera pans left"),
        ((0, -1, 0), "the camera tilts up", "the camera tilts down"),
        ((0, 0, -1), "the camera zooms in", "the camera zooms out"),
    ],
)
def test_a_move_of_the_camera_is_timed_and_told_from_its_opposite(
    grounder, stills, tmp_path, move, query, opposite
):
    def view(time):
        x, y, size = np.multiply(move, 0.1 * np.clip(time - 3, -1, 1)) + np.array([0.5, 0.5, 0.35])
        picture = Image.fromarray(stills[0])
        box = np.multiply([x - size, y - size, x + size, y + size], picture.size * 2)
        return np.asarray(picture.resize((320, 180), box=tuple(box)))

    video = grounder.index(write_film(tmp_path / "a.mp4", map(view, np.arange(48) / 8), 8))
    [moment] = grounder.find(video, query).occurrences
    assert (moment.start, moment.end) == pytest.approx((2, 4), abs=0.6)
    assert not grounder.find(video, opposite).found
    assert len(grounder.find(video, "a still shot").occurrences) == 2


@pytest.fixture(scope="module", params=["left", "right"])
def small_dog(request, grounder, stills, tmp_path_factory):
    """The way that it goes before a fixed camera, and the video."""
    way, dog = request.param, Image.fromarray(stills[1]).resize((80, 46))

    def view(time):
        picture = Image.fromarray(stills[0]).resize((640, 360))
        if 4 <= time < 8:
            picture.paste(dog, (round(200 + 40 * (time - 4)), 250))
        return np.asarray(picture)[:, :: -1 if way == "left" else 1]

    path = tmp_path_factory.mktemp(way) / "a.mp4"
    return way, grounder.index(write_film(path, map(view, np.arange(48) / 4), 4))


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="the network misses a dog of 80 x 46 pixels")
def test_a_small_thing_before_a_fixed_camera_is_found_by_its_name(grounder, small_dog):
    assert middles(grounder.find(small_dog[1], "a dog")) == pytest.approx([6], abs=1)


def test_a_small_thing_before_a_fixed_camera_is_found_with_its_direction(grounder, small_dog):
    way, video = small_dog
    assert middles(grounder.find(video, "any motion")) == pytest.approx([6], abs=1)
    for each in "left", "right":
        assert grounder.find(video, f"something moves to the {each}").found == (each == way)


@pytest.mark.parametrize(("way", "opposite"), [("left", "right"), ("right", "left")])
def test_a_named_thing_is_followed_while_the_camera_overtakes_it(grounder, stills, tmp_path, way, opposite):
    """In the picture, the dog and all else drift the opposite way."""
    dog = Image.fromarray(stills[1]).resize((200, 130))

    def view(time):
        scene = Image.fromarray(stills[0]).resize((720, 270))
        scene.paste(dog, (round(190 + 30 * time), 90))
        picture = scene.crop((round(50 * time), 0, round(50 * time) + 480, 270))
        return np.asarray(picture)[:, :: -1 if way == "left" else 1]

    video = grounder.index(write_film(tmp_path / "a.mp4", map(view, np.arange(16) / 4), 4))
    [moment] = grounder.find(video, f"a dog runs to the {way}").occurrences
    assert moment.end - moment.start > 3 and 0.2 < (moment.box[0] + moment.box[2]) / 2 < 0.8
    assert not grounder.find(video, f"a dog runs to the {opposite}").found
    assert not grounder.find(video, f"a bus drives to the {way}").found


@pytest.mark.parametrize(
    "question", ["does the dog fall?", "does the dog sit down?", "does the dog stand up?"]
)
def test_a_change_that_was_not_seen_is_no_flat_yes_or_no(grounder, sample, question):
    answer = grounder.find(sample, question)
    assert answer.verdict == "unsure" and not answer.reply.startswith(("Yes", "No:"))


def test_only_a_sense_with_fitted_weights_is_calibrated(grounder, sample):
    fitted = grounder.checkpoint.calibration.senses
    assert "arrival" in fitted and grounder.find(sample, "the dog appears").calibrated
    stirring = grounder.find(sample, "any motion")
    assert "activity" not in fitted and stirring.found and not stirring.calibrated


def test_a_thing_appears_at_the_start_of_its_shot_and_disappears_at_the_end(grounder, sample):
    comes, goes = (grounder.find(sample, f"the dog {verb}").moments[0] for verb in ("appears", "disappears"))
    assert (comes.start, goes.end) == pytest.approx((7, 11), abs=0.1) and comes.end <= goes.start
    assert not grounder.find(sample, "a submarine appears").found


def test_a_thing_that_is_only_like_one_in_the_video_does_not_appear(grounder, sample):
    assert not grounder.find(sample, "a horse appears").found


@pytest.mark.ffmpeg
def test_entering_becomes_leaving_when_the_room_is_played_backwards(grounder, shared_data, tmp_path):
    path = shared_data / "footage/videos/one-by-one-person-detection.mp4"
    video, (starts, ends) = grounder.index(path), zip(*STAYS, strict=True)
    assert middles(grounder.find(video, "a person enters")) == pytest.approx(starts, abs=2)
    assert middles(grounder.find(video, "the second time someone leaves")) == pytest.approx([ends[1]], abs=2)
    assert grounder.find(video, "how many times does someone come in?").reply.endswith("6 times.")
    assert not grounder.find(video, "someone falls over").found
    ffmpeg("-t 12 -i", path, "-vf scale=480:-2,reverse -preset ultrafast", back := tmp_path / "back.mp4")
    assert middles(grounder.find(video := grounder.index(back), "a person leaves")) == pytest.approx(
        [5.5], abs=2
    )
    assert not grounder.find(video, "a person enters").found
