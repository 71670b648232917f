"""The videos that are staged for the kinds beside the picture's, and their truth."""

import json

import numpy as np
import pytest
from PIL import Image

from ddm_vtg.video import probe
from train.rebuilding.data import LABELS
from train.scoreboard import kinds
from train.scoreboard.lines import LINES
from train.scoreboard.scenes import SPLITS, Scene
from train.scoreboard.staging import RATE, Figure, decoded, filmed, staged
from train.scoreboard.trials import cut_together


def test_a_figure_keeps_its_place_while_the_camera_pans_and_the_file_is_made_once(tmp_path):
    backdrop = Scene("black", lambda: [Image.new("RGB", (64, 48))])
    figure = Figure(Image.new("RGBA", (8, 8), "white"), 0.5, 0.5, 0.2)
    pictures = filmed(backdrop, 2, lambda time: [figure], lambda time: (0.1 * time, 0, 0))
    file = staged(tmp_path, "val/pan", lambda: pictures, RATE)
    assert staged(tmp_path, "val/pan", pytest.fail, RATE) == file
    assert probe(tmp_path / file).duration == pytest.approx(2, abs=0.01)
    seen = decoded(tmp_path / file, (0, 2), 1)
    across = [np.nonzero(np.asarray(each)[..., 0] > 128)[1].mean() / each.width for each in seen]
    assert across == pytest.approx([0.45, 0.35], abs=0.02)


def test_shots_that_are_cut_together_have_a_window_for_each_return():
    first, second = Scene("a", list, 4), Scene("b", list, 3)
    wanted = (second, [1, 2])
    row = cut_together([(first, [0]), wanted, (first, [3]), wanted], [wanted])
    assert (row.parts, row.keep, row.windows) == (("a", "b"), (0, 5, 6, 3, 5, 6), ((1, 3), (4, 6)))


def test_each_labelled_direction_is_in_the_part_of_its_clip():
    def rows(name):
        return list(map(json.loads, (LABELS / name).read_text("utf-8").splitlines()))

    part_of = {row["vid"]: split for split in SPLITS for row in rows(f"moments/{split}.jsonl")}
    directions = rows("queries/directions.jsonl")
    assert directions and all(row["split"] == part_of.get(row["vid"], "val") for row in directions)


def test_every_kind_has_its_lines():
    assert LINES.keys() > kinds.FROM_FEATURES.keys() | kinds.FROM_FILES.keys()
