import csv

import numpy as np
import pytest
from PIL import Image

from ddm_vtg import QueryError, VideoError, VideoIndex, save_moments
from ddm_vtg.senses import open_photo
from ddm_vtg.video import frames_at

DOG = "a white dog lies on the floor"


@pytest.fixture(scope="module")
def dog(sample_path):
    return Image.fromarray(frames_at(sample_path, [9], 360)[0])


def part(sample, start, stop):
    return VideoIndex(sample.features[start:stop], float(stop - start), sample.backbone)


def test_a_cropped_shrunken_jpeg_is_found_in_place_and_nowhere_else(grounder, sample, dog, tmp_path):
    dog.crop((60, 30, dog.width - 60, dog.height - 30)).reduce(2).save(path := tmp_path / "a.jpg", quality=50)
    answer = grounder.find_like(sample, path)
    assert answer.found and 7 <= answer.moments[0].start < answer.moments[0].end <= 11
    assert answer.calibrated and not grounder.find_like(part(sample, 0, 23), path).calibrated
    assert not grounder.find_like(part(sample, 11, 23), path).found


def test_a_file_an_image_and_an_array_are_one_query(grounder, sample, dog, tmp_path):
    dog.save(path := tmp_path / "dog.png")
    first, *others = (grounder.find_like(sample, each).moments for each in (path, dog, np.array(dog)))
    assert others == [first, first]


def test_a_phone_photo_comes_upright(dog, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    dog.transpose(Image.Transpose.ROTATE_90).save(path := tmp_path / "phone.jpg", exif=exif, quality=95)
    assert np.abs(open_photo(path).astype(int) - np.array(dog)).mean() < 4


def test_what_is_no_picture_or_too_large_gets_a_sentence(tmp_path):
    (tmp_path / "notes.png").write_text("These are my notes.")
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    for name, cause in (
        ("notes.png", "not a picture"),
        ("huge.png", "the limit is"),
        ("gone.png", "gone.png"),
    ):
        with pytest.raises(QueryError, match=cause):
            open_photo(tmp_path / name)


def test_more_videos_are_more_chances_of_a_look_alike(grounder, sample):
    alone = grounder.search([sample], "a cat lies on the floor")[0].answer
    among = grounder.search([sample, *(part(sample, 0, 7) for _ in range(30))], "a cat lies on the floor")
    assert next(hit.answer for hit in among if hit.video is sample).presence < alone.presence


def test_hits_can_be_saved_and_no_videos_is_refused(grounder, sample, tmp_path):
    path = save_moments(grounder.search([sample], DOG), tmp_path / "hits.csv")
    assert next(csv.DictReader(path.read_text("utf-8-sig").splitlines()))["file"] == "sample.mp4"
    with pytest.raises(VideoError, match="no video"):
        grounder.search([], DOG)


def test_a_phones_heic_photo_is_a_query():
    from ddm_vtg.senses import open_photo
    from tests.helpers import STORED

    photo = open_photo(STORED.with_name("helpers") / "red.heic")
    assert photo.shape == (48, 64, 3) and photo[..., 0].mean() > 180 > 80 > photo[..., 1].mean()


@pytest.mark.parametrize("kind", ["AVIF", "WEBP", "TIFF", "PNG", "JPEG", "GIF", "BMP"])
def test_a_damaged_picture_gets_a_sentence_or_is_read(tmp_path, kind):
    rng, path, refused = np.random.default_rng(0), tmp_path / "damaged", 0
    Image.fromarray(rng.integers(0, 255, (48, 64, 3), np.uint8)).save(path, kind)
    whole = path.read_bytes()
    for at in range(8, min(len(whole), 400), 7):
        path.write_bytes(whole[:at] + rng.bytes(8) + whole[at + 8 : len(whole) // rng.integers(1, 3)])
        try:
            assert open_photo(path).shape[2] == 3
        except QueryError:
            refused += 1
    assert refused
