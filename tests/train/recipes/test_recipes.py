import json
import math
import os

import numpy as np
import pytest
import torch

from ddm_vtg import DataError, Grounder, ModelError
from tests.helpers.made_up import (
    one_cpu_thread,  # noqa: F401
    write_lines,
)
from train.data.annotations import read_annotations
from train.data.corpus import Corpus
from train.loop.fit import fit
from train.recipes.recipe import BUNDLED, load_recipe

TABLE_4 = {
    "qvhighlights": (2, 32, 1e-4, 200, 10, 180, 1e-4, 30),
    "charades": (1, 32, 1e-4, 100, 10, 50, 1e-5, 10),
    "tacos": (2, 32, 1e-4, 150, 10, 80, 1e-5, 30),
    "tvsum": (2, 4, 1e-3, 400, 50, 0, 1e-5, 10),
}
PAPERS = sorted(name for name in BUNDLED if name.split("-")[0] in TABLE_4)
ON_I3D = ("tvsum-i3d", "tvsum-joint")
ANNOTATIONS = {
    "qvhighlights": "benchmarks/qvhighlights_val.jsonl",
    "charades": "benchmarks/charades_test.jsonl",
    "tacos": "benchmarks/tacos_test.jsonl",
    "tvsum": "tvsum/train.jsonl",
}


@pytest.mark.parametrize("name", [name for name in PAPERS if name not in ON_I3D])
def test_the_papers_recipes_hold_its_settings(name):
    recipe = load_recipe(name)
    data, loss, plan, first = recipe.data, recipe.loss, recipe.schedule, recipe.reconstruction
    found = (data.clip_seconds, plan.batch_size, plan.rate, plan.epochs, plan.warm_up, plan.drop)
    assert (*found, first.rate, first.epochs) == TABLE_4[name.split("-")[0]]
    assert (recipe.model.width, recipe.model.blocks, recipe.model.input_dropout) == (512, 4, 0.5)
    assert data.columns == ([512] if name.endswith("-clip") else [2304, 512])
    assert (loss.boundary, loss.giou, loss.foreground, loss.saliency) == (10, 4, 4, 0.2)
    assert (loss.der, loss.geom, plan.weight_decay) == (1e-3, 1e-2, 1e-4)
    assert (recipe.model.presence == "sum") == ("absent" in name) == bool(recipe.absent.files)
    assert f"{name.removesuffix('-clip')}-clip" in PAPERS


def link_features(folder, name, key, shape):
    """Files of one shape are links to one file, so that a whole benchmark takes little disk."""
    original = folder / f"original-{shape[0]}.npz"
    if not original.exists():
        folder.mkdir(exist_ok=True)
        np.savez(original, **{key: np.random.default_rng(shape).random(shape, "f").astype("e")})
    if not (folder / f"{name}.npz").exists():
        os.link(original, folder / f"{name}.npz")


@pytest.mark.filterwarnings("ignore:.*also trained on")
@pytest.mark.parametrize("name", PAPERS)
def test_each_trains_on_real_annotations_and_features_of_the_real_shapes(name, shared_data, tmp_path):
    """The four of Table 4 get the whole file. The network that they share has its full size once."""
    benchmark, whole = name.split("-")[0], name in TABLE_4
    short = ["schedule={max_steps=2, batch_size=1}", "reconstruction.sentences=8"]
    recipe = load_recipe(name, short + ["model={width=16, blocks=1}"] * (name != "qvhighlights"))
    data = recipe.data
    for file in (data.train, *recipe.absent.files, *data.val):
        _, absent, kind = file.partition("_absent")
        source = f"benchmarks/qvhighlights_val_absent{kind}" if absent else ANNOTATIONS[benchmark]
        lines = (shared_data / source).read_text().splitlines()
        count = 1 if file in data.val else None if whole else 12
        write_lines(tmp_path / file, map(json.loads, lines[:count]))
        for row in read_annotations(tmp_path / file):
            clips = math.ceil(row.duration / data.clip_seconds)
            for extra, (stream, columns) in enumerate(zip(data.features, data.columns, strict=True)):
                link_features(tmp_path / stream, row.vid, "features", (clips + extra, columns))
            tokens = (len(row.query.split()) + 2, 512)
            link_features(tmp_path / data.text, f"qid{row.qid}", "last_hidden_state", tokens)

    checkpoint, scores = fit(recipe, tmp_path, tmp_path / "run")
    network = checkpoint.network
    assert network.frames_in.linear.in_features == sum(data.columns) + 2
    assert all(p.isfinite().all() for p in network.parameters())
    assert not torch.equal(network.clip_norm.bias, torch.zeros(network.config.width))
    assert [part["rows"] for part in scores.values()] == [1] * len(data.val)
    (tmp_path / "run" / "state" / "state.safetensors").unlink()
    if len(data.features) == 2:
        with pytest.raises(ModelError, match="needs pre-extracted slowfast and clip features"):
            Grounder.load(tmp_path / "run")


def test_streams_are_cut_to_the_shortest_and_joined_in_the_order_named(tmp_path):
    for name, features in (("a", np.full((3, 2), 5.0)), ("b", np.full((4, 1), 7.0))):
        (tmp_path / name).mkdir()
        np.savez(tmp_path / name / "v.npz", features=features)
    a, b = tmp_path / "a", tmp_path / "b"
    assert Corpus([b, a], "", columns=[1, 2]).video("v").tolist() == [[7, 5, 5]] * 3
    with pytest.raises(DataError, match="has 2 columns, where 1 are needed"):
        Corpus([a, b], "", columns=[1, 2]).video("v")


def test_a_recipe_extends_another_and_takes_overrides(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "tacos-clip"\nloss.giou = 1\nloss.boundary = 2')
    recipe = load_recipe(tmp_path / "mine.toml", ["loss.giou=3", "loss.regulariser=nll"])
    assert (recipe.loss.giou, recipe.loss.boundary, recipe.loss.regulariser) == (3, 2, "nll")
    assert (recipe.name, recipe.data.features, recipe.schedule.epochs) == ("mine", ["tacos/clip"], 150)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("loss.gio = 1", "no setting loss.gio; it takes"),
        ("schedule.epochs = 1.5", "epochs cannot be 1.5: input should be a valid integer"),
        ("schedule.epochs = 0", "at least 1"),
        ("schedule.rate = -1", "from 0 up"),
        ("schedule.rate = nan", "from 0 up"),
        ("schedule.average = 1", "below 1"),
        ("data.clip_seconds = 0", "above 0"),
        ("data.features = [1]", "features cannot be 1: input should be a valid string"),
        ("loss.regulariser = 'l2'", "must be one of"),
        ("extends = 'bad.toml'", "extends itself"),
        ("extends = 'nothing'", "neither a recipe file nor"),
        ("extends = ['tacos']", "must name one recipe"),
        ("[data", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_named(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(DataError, match=cause):
        load_recipe(tmp_path / "bad.toml")
