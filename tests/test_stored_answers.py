"""Whole answers of earlier releases. Never remake the files that they are compared with."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ddm_vtg import Grounder, VideoIndex
from ddm_vtg.backbones import Backbone, EncodedText
from ddm_vtg.checkpoint import Checkpoint

STORED = Path(__file__).parent / "stored" / "answers-1"
CASES = [json.loads(line) for line in (STORED / "answers.jsonl").read_text().splitlines()]


class StoredSentences(Backbone):
    """The vectors that the encoder gave then, so that only a change after it can move an answer."""

    name, dim = "google/siglip-base-patch16-224", 768

    def encode_frames(self, frames):
        raise NotImplementedError

    def encode_texts(self, texts):
        pieces = {case["answer"]["query"]: tuple(case["pieces"]) for case in CASES}
        with np.load(STORED / "sentences.npz") as vectors:
            return [EncodedText(vectors[text][0], vectors[text][1:], pieces[text]) for text in texts]


@pytest.fixture(scope="module")
def video():
    return pickle.loads((STORED / "sample.pickle").read_bytes())


def assert_holds(now, then, where="answer"):
    """`now` may have more keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{number}]")
    else:
        assert now == (pytest.approx(then, rel=1e-3, abs=2e-3) if isinstance(then, float) else then), where


def assert_answers_alike(answer, then, is_description=True):
    """The weights and the calibration are kept. How moments are listed, joined and warned of may change."""
    now = answer.to_dict()
    assert_holds(now, {key: then[key] for key in ("query", "found", "aleatoric", "epistemic")})
    if "occurrences" in then:
        spans = [[(each["start"], each["end"]) for each in x["occurrences"]] for x in (now, then)]
        assert spans[0] == spans[1]
    if then["found"]:
        best = then["moments"][0]
        assert_holds(
            now["moments"][0], {key: best[key] for key in ("start", "end", "start_band", "end_band")}
        )
    if is_description:
        listing = ("moments", "warnings")
        assert_holds(now, {key: value for key, value in then.items() if key not in listing})


def test_a_pickled_index_opens_whole(video):
    assert isinstance(video, VideoIndex)
    assert (video.features.shape, video.duration, video.backbone) == ((23, 768), 23, StoredSentences.name)
    assert np.array_equal(pickle.loads(pickle.dumps(video)).features, video.features)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['checkpoint']}, {case['case']}")
def test_each_checkpoint_gives_the_answers_that_it_gave(video, case):
    if rows := case["rows"]:
        video = replace(video, features=video.features[rows], duration=float(len(rows)))
    grounder = Grounder(Checkpoint.load(case["checkpoint"], StoredSentences.name), StoredSentences())
    assert_answers_alike(grounder.find(video, case["answer"]["query"]), case["answer"])


SECOND = STORED.with_name("release-2")
SECOND_CASES = [json.loads(line) for line in (SECOND / "answers.jsonl").read_text().splitlines()]


class SecondSentences(StoredSentences):
    name = "google/siglip2-base-patch16-224"

    def encode_texts(self, texts):
        pieces = json.loads((SECOND / "pieces.json").read_text())
        with np.load(SECOND / "sentences.npz") as stored:
            vectors = {text: stored[text].astype(np.float32) for text in texts}
        return [EncodedText(vectors[text][0], vectors[text][1:], tuple(pieces[text])) for text in texts]


@pytest.mark.parametrize("case", SECOND_CASES, ids=lambda case: case["case"])
def test_the_second_releases_checkpoint_gives_the_answers_that_it_gave(case):
    video = pickle.loads((SECOND / "sample.pickle").read_bytes())
    if rows := case["rows"]:
        video = replace(video, features=video.features[rows], duration=float(len(rows)))
    grounder = Grounder(Checkpoint.load(SECOND / "default"), SecondSentences())
    answer = grounder.find(video, case["answer"]["query"], **case["options"])
    is_joined = case["case"] in ("order", "time", "a stretch", "relation", "absence")
    assert_answers_alike(answer, case["answer"], is_description=not is_joined)


def test_a_pickled_answer_and_transcript_open_whole():
    answer, said = pickle.loads((SECOND / "values.pickle").read_bytes())
    assert_holds(answer.to_dict(), SECOND_CASES[0]["answer"])
    assert [(line.start, line.end, line.text) for line in said.lines] == [(5, 7, "What a view.")]
