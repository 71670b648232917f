"""Writing as it comes in real pictures: turned, scrolling, and in other scripts."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ddm_vtg.cli.tables import one_video
from ddm_vtg.index import IndexCache
from ddm_vtg.tracks import Tracks, WritingTrack
from ddm_vtg.views.verdict import verdict
from ddm_vtg.writing import CANNOT_READ, Writing
from tests.helpers import STORED
from tests.helpers.videos import index, write_film

TRACK = WritingTrack()


def sign(text, font=None, degrees=0, x=None):
    """The text stands in the middle, or begins at `x`. `degrees` turns the picture anticlockwise."""
    picture = Image.new("RGB", (640, 640), "ivory")
    place, anchor = ((320, 320), "mm") if x is None else ((x, 320), "lm")
    ImageDraw.Draw(picture).text(place, text, "navy", font or ImageFont.load_default(36), anchor)
    return np.asarray(picture.rotate(degrees, Image.BICUBIC, fillcolor="ivory"))[160:480]


def system_font(name):
    try:
        return ImageFont.truetype(name, 36)
    except OSError:
        pytest.skip(f"the font {name} is not installed")


def film(folder, *pictures):
    """A second of each."""
    return write_film(folder / "film.mp4", (picture for picture in pictures for _ in range(4)), 4)


def read(folder, *pictures):
    return Writing.of(index(film(folder, *pictures)), Tracks(), TRACK)


def spans(writing, quotation):
    return [(place.start, place.end) for place in writing.find(quotation) if place.score >= 0.5]


def about(start, end):
    return [pytest.approx((start, end), abs=0.51)]


@pytest.mark.parametrize("degrees", [0, 30, 90, 180, 270])
def test_turned_writing_is_read_in_order(tmp_path, degrees):
    writing = read(tmp_path, sign("Fire exit only\nKeep it clear", degrees=degrees))
    [place] = writing.find("fire exit only keep it clear")
    assert place.exact and place.line == "Fire exit only Keep it clear"
    left, top, right, bottom = place.box
    assert 0.25 < left < 0.45 and 0.55 < right < 0.75 and top < 0.45 and bottom > 0.55
    assert writing.unread() == []


def test_a_plate_and_two_captions(tmp_path):
    writing = read(tmp_path, *map(sign, ["KX58 BDF", "", "", "never feed", "the ducks", ""]))
    assert spans(writing, "kx58 bdf") == about(0, 1)
    assert spans(writing, "kx58 bdp") == spans(writing, "ky58 bdf") == []
    assert spans(writing, "never feed the ducks") == about(3, 5)
    assert [(stretch.start, stretch.end) for stretch in writing.prominent()] == about(0, 1) + about(3, 5)


def test_a_ticker(tmp_path):
    text = "Storm latest: the night ferry to the islands will not sail before Sunday evening"
    writing = read(tmp_path, *(sign(text, x=500 - 230 * n) for n in range(9)))
    [(start, end)] = spans(writing, "the night ferry to the islands will not sail before sunday")
    assert 0.5 <= start <= 2 and 6 <= end <= 8
    assert spans(writing, "the night ferry to the islands will sail before sunday") == []


def test_accents_do_not_matter(tmp_path):
    font = system_font("DejaVuSans.ttf")
    writing = read(tmp_path, sign("Đường phố Hà Nội", font), sign(""), sign("Łódź główna", font))
    assert spans(writing, "Đường phố Hà Nội") == spans(writing, "duong pho ha noi") == about(0, 1)
    assert spans(writing, "Lodz glowna") == spans(writing, "Łódź") == about(2, 3)
    assert writing.unread() == []


@pytest.mark.parametrize(
    ("text", "font"), [("Выход на посадку", "DejaVuSans.ttf"), ("비상구는 오른쪽", "NotoSansCJK-Regular.ttc")]
)
def test_another_script_is_said_to_be_unreadable_and_never_absent(grounder, tmp_path, text, font):
    foreign = sign(text, system_font(font))
    video = grounder.index(film(tmp_path, sign("Welcome"), sign("Welcome"), foreign, foreign))
    writing = Writing.of(video, grounder.senses.tracks, TRACK)
    assert [(stretch.start, stretch.end) for stretch in writing.unread()] == about(2, 4)

    answer = grounder.find(video, f'a sign that says "{text.split()[0]}"')
    assert CANNOT_READ in answer.warnings
    assert "written anywhere" not in verdict(answer) + one_video(answer)
    assert CANNOT_READ not in grounder.find(video, 'a sign that says "goodbye"').warnings


def test_a_track_of_version_1_is_searched_and_one_that_was_stopped_goes_on(tmp_path):
    cache = IndexCache(tmp_path / "cache")
    video = index(film(tmp_path, sign(""), sign(""), sign("The end")), cache=cache)
    path = shutil.copy(
        STORED / "formats-3/stored.writing", cache.beside(video.recording.sha256, TRACK.suffix)
    )
    writing = Writing.of(video, Tracks(), TRACK)
    assert spans(writing, "coming soon") == about(1, 2) and spans(writing, "the end") == []
    assert [(stretch.line, stretch.box) for stretch in writing.prominent()] == [("Coming soon", None)]

    stopped = {"version": 1, "rows": [[0.0, []], [1.0, ["Coming\nsoon"]]], "until": 2.0, "whole": False}
    path.write_text(json.dumps(stopped))
    for _ in range(2):  # The second time, both versions' rows come from the one file.
        writing = Writing.of(video, Tracks(), TRACK)
        assert spans(writing, "coming soon") == about(1, 2) and spans(writing, "the end") == about(2, 3)


def test_a_track_of_version_2_opens_whole(tmp_path):
    shutil.copy(STORED / "version-2.writing", tmp_path)
    title, foreign = TRACK.read(TRACK.load(tmp_path / "version-2.writing").rows)
    assert (title.start, title.end, title.text) == (1, 2, "Coming\nsoon")
    assert title.rows[0][1:] == ((0.3, 0.4, 0.7, 0.5), True)
    assert (foreign.start, foreign.text, foreign.rows[0].box) == (2, "", (0.1, 0.8, 0.9, 0.9))
