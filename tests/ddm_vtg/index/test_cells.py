"""Cells, flat borders, and how both are kept."""

import os
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from ddm_vtg.backbones import CELLS, SMALL, load_backbone, load_codebook, unit
from ddm_vtg.index import IndexCache, Outline, Rows, index_chunks, index_frames
from ddm_vtg.index.cache import Entry
from ddm_vtg.video import WHOLE, Limits, fit, frames_at
from tests.helpers.videos import Quarters, index, write_film


class WithCells(Quarters):
    has_cells, frame_fit, dim = True, "trim", 768

    def encode_with_cells(self, frames):
        cells = np.zeros(len(frames), CELLS)
        cells["codes"] = frames.mean((1, 2, 3))[:, None, None] / 2
        return np.tile(self.encode_frames(frames), 64), cells


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    frames = [np.full((64, 96, 3), 20 + 4 * n, np.uint8) for n in range(50)]
    return write_film(tmp_path_factory.mktemp("cells") / "film.mp4", frames, 1)


@pytest.fixture(scope="module")
def dog(sample_path):
    return Image.fromarray(frames_at(sample_path, [9], 180, Limits())[0])


def trimmed(image):
    return fit(image, image.size, (224, 224), "trim").box


@pytest.mark.parametrize("colour", ["black", "white", "navy"])
@pytest.mark.parametrize("borders", [(0, 30), (100, 0), (160, 90)])
def test_flat_borders_are_trimmed(dog, colour, borders):
    boxed = ImageOps.expand(dog, borders, colour)
    left, top = np.divide(borders, boxed.size)
    assert trimmed(boxed) == pytest.approx((left, top, 1 - left, 1 - top), abs=0.015)


def test_a_clear_sky_a_thing_on_a_plain_ground_and_a_blank_frame_are_left_whole(dog):
    sky, ball = dog.copy(), Image.new("RGB", (320, 180), "white")
    ImageDraw.Draw(sky).rectangle((0, 0, 320, 90), "skyblue")
    ImageDraw.Draw(ball).ellipse((110, 40, 210, 140), "red")
    assert {trimmed(x) for x in (dog, sky, ball, Image.new("RGB", (320, 180)))} == {WHOLE}


def test_the_best_cell_is_on_the_thing_on_the_fast_path_and_the_exact_one(dog, sample_path):
    frame = Image.fromarray(frames_at(sample_path, [3], 540, Limits())[0])
    frame.paste(dog, (frame.width - dog.width, 0))
    logits = []
    for exact in (False, True):
        backbone = load_backbone(device="cpu", exact=exact)
        [cells] = index_frames([np.asarray(frame)], 1, backbone, 1).cells
        [text] = load_backbone(device="cpu").encode_texts(["a dog"])
        logits.append(load_codebook().logits(cells["codes"], unit(text.sentence[None]))[SMALL, 0])
        row, column = divmod(logits[-1].argmax(), 7)
        assert row <= 2 and column >= 4
    assert np.corrcoef(logits)[0, 1] > 0.97


def test_cells_are_stored_resumed_and_pickled(film, tmp_path):
    cache, whole = IndexCache(tmp_path), index(film, WithCells())
    chunks = index_chunks(film, WithCells(), cache=cache)
    next(chunks)
    chunks.close()
    resumed, again = index(film, WithCells(), cache=cache), index(film, backbone := WithCells(), cache=cache)
    assert backbone.encoded == 0 and len(np.unique(whole.cells["codes"][:, 0, 0])) > 40
    pickled = pickle.dumps(again)
    shutil.rmtree(tmp_path)
    for video in (resumed, again, pickle.loads(pickled)):
        assert video.cells.tobytes() == whole.cells.tobytes()


def test_an_hour_takes_under_60_mb_and_damage_to_it_is_noticed(film, tmp_path):
    video, cache = index(film, WithCells()), IndexCache(tmp_path)
    hour = video.with_rows(Rows(np.ones((3600, 768)), video.cells[np.zeros(3600, int)]))
    cache.save("hour", Entry(replace(hour, outline=Outline.of(hour.features)), (96, 64)))
    path = cache.path("hour")
    assert path.stat().st_size < 60e6
    assert cache.load("hour").index.cells[-1] == video.cells[0]
    with path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\xff")
    assert cache.load("hour") is None


def test_an_index_without_cells_answers_at_once_and_is_kept_until_it_is_replaced(film, tmp_path):
    cache = IndexCache(tmp_path)
    older, [stored] = index(film, cache=cache), tmp_path.iterdir()
    chunks = index_chunks(film, backbone := WithCells(), cache=cache)
    first = next(chunks)
    assert backbone.encoded == 0 and first.cells is None and first.skimmed
    assert np.array_equal(first.features, older.features) and first.duration == older.duration
    next(chunks)
    chunks.close()
    assert stored.exists()
    whole = index(film, backbone, cache=cache)
    assert len(whole.cells) == 50 == backbone.encoded and not whole.partial
    assert not stored.exists() and len(list(tmp_path.iterdir())) == 1
