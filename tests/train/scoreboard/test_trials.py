"""The scoreboard's parts, the videos that it stages, and a trial put to the product and to the baseline."""

import json

import numpy as np
import pytest
from PIL import Image

from ddm_vtg import DataError
from ddm_vtg.backbones import DEFAULT_BACKBONE, unit
from train.data.corpus import Corpus
from train.evaluation.asking import Videos
from train.scoreboard import figures, kinds
from train.scoreboard.board import played
from train.scoreboard.outcomes import Baseline, Product
from train.scoreboard.plain import cosines
from train.scoreboard.scenes import FEATURES, SPLITS, Part, Scene, encode_scenes
from train.scoreboard.trials import Film, Trial

THINGS = [f"thing{letter}" for letter in "abcdefghijklmnopqrstuvwx"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A data folder in miniature. Each COCO photo has one large thing, one small one, and a speck."""
    data = tmp_path_factory.mktemp("data")
    for folder in ("coco", "sentences", "imagenet", "imagen"):
        (data / "photos" / folder).mkdir(parents=True)
    coco, sentences = data / "photos/coco", data / "photos/sentences"
    (coco / "config.yaml").write_text("names:\n" + "".join(f"  {n}: {x}\n" for n, x in enumerate(THINGS)))
    for number in range(40):
        Image.new("RGB", (8, 8)).save(coco / f"{number:02}.jpg")
        sizes = {number % 4: 0.5, 4 + number % 4: 0.1, 9: 0.01}
        (coco / f"{number:02}.txt").write_text("".join(f"{n} 0.5 0.5 {x} {x}\n" for n, x in sizes.items()))
    names = [f"{number}_a.jpg" for number in range(24)]
    (sentences / "Flickr8k.token.txt").write_text("".join(f"{name}#0\tA dog runs .\n" for name in names))
    (sentences / "ExpertAnnotations.txt").write_text("".join(f"{x}\t{x}#0\t4\t4\t4\n" for x in names[:12]))
    header = "Flickr30kID,gold_label,hypothesis\n"
    (sentences / "esnlive_dev.csv").write_text(
        header + "".join(f"{n}.jpg,entailment,Yes\n" for n in range(8, 20))
    )
    (sentences / "esnlive_test.csv").write_text(header)
    (data / "moments").mkdir()
    for split in SPLITS:
        row = {"qid": 1, "query": "a dog", "vid": split, "duration": 9, "relevant_windows": [[1, 3]]}
        (data / "moments" / f"{split}.jsonl").write_text(json.dumps(row))
    labels = [
        {"vid": split, "shows": {"dog": [[1, 3]]}, "arguable": [], "suits": ["cat"]} for split in SPLITS
    ]
    (data / "moments/things.jsonl").write_text("\n".join(map(json.dumps, labels)))
    return data


def test_the_parts_share_no_picture(data):
    def pictures(part):
        filmed = [x for x in part.scenes if not x.vid.startswith("misleading")]
        assert all(any(x.vid in made.vid for x in filmed) for made in (*part.captioned, *part.at_night))
        return {scene.vid.removeprefix("tours/") for scene in filmed}

    parts = [pictures(Part.of(data, split)) for split in SPLITS]
    assert sum(map(len, parts)) == len(set.union(*parts)) > 60


def test_a_slide_show_asks_for_large_small_and_absent_things_and_never_a_speck(data):
    trials = list(kinds.slide_shows(Part.of(data, "val")))
    for group, things in {"large": [*THINGS[:4], "vehicle"], "small": THINGS[4:8]}.items():
        own = [trial for trial in trials if trial.group == group]
        assert own and all(trial.query.split()[-1] in things and not trial.absent for trial in own)
    absent = [trial for trial in trials if trial.group == "absent"]
    assert len(absent) == len(trials) / 2 and all(trial.absent for trial in absent)
    assert not any(trial.query.endswith(THINGS[9]) for trial in trials)
    assert trials == list(kinds.slide_shows(Part.of(data, "val")))


def test_a_staged_films_truth_follows_the_frames_that_are_shown():
    first = Scene("a", list, 3, {"dog": np.array([False, True, True])})
    second = Scene("b", list, 1, checked=frozenset({"dog"}))
    row = Film("film", [first, second], (0, 1, 1, 3, 3, 2)).row("dog", "a dog")
    assert (row.query, row.parts, row.windows) == ("a dog", ("a", "b"), ((1, 3), (5, 6)))


def test_without_the_photos_it_says_how_to_get_them(tmp_path):
    with pytest.raises(DataError, match="ddm-vtg-train data --out"):
        Part.of(tmp_path, "val")


def test_the_product_and_the_baseline_are_asked_the_same_trials(grounder, sample_path, tmp_path):
    scene = Scene("sample", sample_path, 23, {"dog": np.isin(range(23), range(7, 11))}, frozenset({"train"}))
    encode_scenes(tmp_path, [scene])
    corpus = Corpus([tmp_path / FEATURES], DEFAULT_BACKBONE)
    videos = Videos(corpus)
    wordings = [
        (thing, form.format(thing)) for form in ("a {}", "a photo of a {}") for thing in ("dog", "train")
    ]
    trials = [Trial("clips", "", (Film.of(scene).row(*wording),)) for wording in wordings]
    plain = Baseline(cosines, lambda text: unit(corpus.sentences.get(text).sentence), videos)
    plain.fit_thresholds(trials)
    for outcomes in played(trials, {"product": Product(grounder, videos), "plain": plain}).values():
        assert [each.best.found for each in outcomes] == [True, False] * 2
        assert figures.f1_by_second(outcomes).value > 0.7
