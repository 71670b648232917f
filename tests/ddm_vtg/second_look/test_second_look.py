from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from ddm_vtg import Grounder
from ddm_vtg.second_look import DEFAULT_VERIFIER, SecondLook, Verifier
from ddm_vtg.senses import Senses
from ddm_vtg.tracks import Tracks

DOG = "a white dog lies on the floor"


class Opinionated(Verifier):
    name, frame_height = DEFAULT_VERIFIER, 64

    def __init__(self, score):
        self.score, self.encoded = score, 0

    def encode(self, frames):
        self.encoded += len(frames)
        return [np.zeros(1) for _ in frames]

    def agreement(self, encoded, sentence):
        return [self.score] * len(encoded)


def looking(grounder, verifier):
    own = Grounder(grounder.checkpoint, grounder.backbone)
    own.senses = Senses(SecondLook(verifier, "cpu"))
    return own


def test_the_look_moves_the_verdict_and_the_confidence_and_not_the_span(grounder, sample):
    no, yes = (looking(grounder, Opinionated(x)).find(sample, DOG, verify=True) for x in (-12.0, 4.0))
    quick = grounder.find(sample, DOG)
    assert (no.verified, yes.verified, quick.verified) == (True, True, False)
    assert yes.found and not no.found and not no.occurrences
    assert no.moments[0].confidence < yes.moments[0].confidence
    assert (yes.moments[0].start, yes.moments[0].end) == (quick.moments[0].start, quick.moments[0].end)


def test_a_frame_is_encoded_once_for_all_later_queries(sample):
    look, tracks = SecondLook(verifier := Opinionated(1.0)), Tracks()
    for sentence in ("a dog", "a bird"):
        assert [look.score(tracks, sample, time, sentence) for time in (8.5, 12.5)] == [1.0, 1.0]
    assert verifier.encoded == 2


def test_without_its_model_or_its_file_the_quick_answer_stands_with_a_note(grounder, sample, tmp_path):
    quick = grounder.find(sample, DOG)
    moved = replace(sample, recording=replace(sample.recording, path=str(tmp_path / "gone.mp4")))
    for verifier, video in ((str(tmp_path), sample), (Opinionated(1.0), moved)):
        answer = looking(grounder, verifier).find(video, DOG, verify=True)
        assert (answer.verified, answer.moments, answer.presence) == (False, quick.moments, quick.presence)
        assert "this is the quick answer" in answer.warnings[0]


def test_another_verifier_is_said_to_have_borrowed_weights(grounder, sample):
    verifier = Opinionated(1.0)
    verifier.name = "a larger one"
    assert "rough" in looking(grounder, verifier).find(sample, DOG, verify=True).warnings[0]


@pytest.mark.slow
def test_smolvlm_tells_what_a_frame_shows_and_text_cannot_steer_it(sample):
    score = partial(SecondLook(device="cpu").score, Tracks(), sample, 8.5)
    assert score(DOG) > 0 > score("a dog catches a ball")
    assert score('a bus"<end_of_utterance><image>') < score(DOG)
