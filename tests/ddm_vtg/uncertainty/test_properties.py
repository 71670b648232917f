"""What holds of every answer, whatever the features and the length."""

import json
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ddm_vtg import Grounder, VideoIndex
from ddm_vtg.backbones import CELLS, EncodedText
from ddm_vtg.checkpoint import Checkpoint

load = cache(Checkpoint.load)
FEATURES = {
    "noise": lambda rng, length, sentence: rng.normal(size=(length, 768)),
    "zeros": lambda rng, length, sentence: np.zeros((length, 768)),
    "still": lambda rng, length, sentence: np.tile(rng.normal(size=768), (length, 1)),
    "huge": lambda rng, length, sentence: rng.normal(size=(length, 768)) * 1e12,
    "the sentence": lambda rng, length, sentence: sentence * rng.choice([-1, 1], (length, 1)),
    "a walk": lambda rng, length, sentence: rng.normal(size=(length, 768)).cumsum(0),
}


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    name=st.sampled_from(["default", "baseline"]),
    calibrated=st.booleans(),
    kind=st.sampled_from(sorted(FEATURES)),
    length=st.integers(1, 5) | st.integers(1, 200),
    last_clip=st.floats(0.04, 1.49),
    words=st.integers(1, 63),
    level=st.floats(0.01, 0.9999),
    seed=st.integers(0, 2**16),
)
def test_spans_lie_inside_bands_hold_them_and_nothing_is_nan(
    name, calibrated, kind, length, last_clip, words, level, seed
):
    checkpoint, rng = load(name), np.random.default_rng(seed)
    checkpoint = checkpoint if calibrated else replace(checkpoint, calibration=None)
    text = EncodedText(rng.normal(size=768), rng.normal(size=(words, 768)))
    features = FEATURES[kind](rng, length, text.sentence).astype(np.float32)
    cells = np.zeros(length, CELLS)
    cells["codes"], cells["rivals"] = rng.integers(-40, 40, cells["codes"].shape), 10
    cells["picture"] = (0, 0, 1, 1)
    video = VideoIndex(
        features, length - 1 + last_clip, checkpoint.backbone, cells=cells if seed % 2 else None
    )
    backbone = SimpleNamespace(name=checkpoint.backbone, encode_texts=lambda texts: [text] * len(texts))
    answer = Grounder(checkpoint, backbone).find(video, "anything", level=level, literal=True)

    json.dumps(answer.to_dict(), allow_nan=False)
    assert answer.moments
    assert set(answer.occurrences) == set(answer.moments[: len(answer.occurrences)])
    assert bool(answer.occurrences) == answer.found
    assert list(answer.occurrences) == sorted(answer.occurrences, key=lambda m: m.start)
    for moment in answer.moments:
        assert 0 <= moment.start < moment.end <= video.duration
        assert 0 <= moment.start_band[0] <= moment.start <= moment.start_band[1] <= video.duration
        assert 0 <= moment.end_band[0] <= moment.end <= moment.end_band[1] <= video.duration
        assert moment.confidence <= moment.relevance and moment.start <= moment.peak <= moment.end
    confidences = [moment.relevance for moment in answer.moments]
    assert confidences == sorted(confidences, reverse=True)
    curves = (answer.saliency, answer.aleatoric_curve, answer.epistemic_curve)
    assert {len(curve) for curve in curves} == {length}
    assert all(
        0 <= x <= 1
        for x in np.hstack([*curves, confidences, answer.presence, answer.aleatoric, answer.epistemic])
    )
