"""What the bundled checkpoint makes of real footage."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from ddm_vtg import DDMError, Grounder, ModelError, QueryError, VideoError
from ddm_vtg.backbones import FIRST_SIGLIP
from ddm_vtg.files import assets_dir
from ddm_vtg.query import encoder_warnings
from tests.helpers import known_miss
from train.evaluation.official import top_iou

EXAMPLES = json.loads((assets_dir() / "samples" / "samples.json").read_text())["examples"]
DOG, BIRD = "a white dog lies on the floor", "a cockatoo looks into the camera"
CITY_CLIPS, DOG_CLIPS, BIRD_CLIPS = list(range(7)), list(range(7, 11)), list(range(11, 18))


def edit(video, clips):
    return replace(video.with_rows(video.rows[clips]), duration=float(len(clips)))


def spans(answer):
    return [(moment.start, moment.end) for moment in answer.moments]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["query"])
def test_the_samples_examples_get_the_right_answer(grounder, sample, example):
    answer = grounder.find(sample, example["query"])
    assert answer.found == bool(example["spans"])
    assert answer.moments
    if example["spans"]:
        assert top_iou(spans(answer)[0], example["spans"]) >= 0.5


def test_the_answer_is_plain_json(grounder, sample):
    answer = grounder.find(sample, DOG).to_dict()
    assert json.loads(json.dumps(answer, allow_nan=False)) == answer
    assert len(answer["saliency"]) == len(answer["head_epistemic"]) == 23
    assert 7 <= np.argmax(answer["saliency"]) < 11


def test_a_question_gets_one_answer_alone_in_a_batch_or_in_threads(grounder, sample):
    alone = [grounder.find(sample, query) for query in (DOG, BIRD)]
    assert Grounder.load(device="cpu").find_all(sample, [BIRD, "a car", DOG])[::-2] == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda query: grounder.find(sample, query), [DOG, BIRD] * 3)) == alone * 3


def test_wording_does_not_move_the_moment(grounder, sample):
    typed = grounder.find(sample, f"  Find the part where {DOG.upper()}. ")
    assert replace(typed, query=DOG) == grounder.find(sample, DOG)


@pytest.mark.parametrize("gap", [1, 9])
def test_a_moment_that_happens_three_times_is_listed_three_times(grounder, sample, gap):
    others = (CITY_CLIPS + BIRD_CLIPS) * gap
    answer = grounder.find(edit(sample, (others + DOG_CLIPS) * 3 + others), DOG)
    truth = [(n * (len(others) + 4) - 4, n * (len(others) + 4)) for n in (1, 2, 3)]
    np.testing.assert_allclose(sorted(spans(answer)[:3]), truth, atol=1)


@pytest.mark.parametrize(("before", "length"), [(49, 16), (56, 16), (70, 150)])
def test_a_moment_across_windows_or_longer_than_one_comes_out_whole(grounder, sample, before, length):
    city, bird = CITY_CLIPS + CITY_CLIPS[::-1], BIRD_CLIPS + BIRD_CLIPS[::-1]
    video = edit(sample, [*np.resize(bird, before), *np.resize(city, length), *np.resize(bird, 90)])
    assert (
        top_iou(spans(grounder.find(video, "skyscrapers at night"))[0], [(before, before + length)]) >= 0.85
    )


def test_a_long_moment_whose_match_rises_and_falls_comes_out_whole(grounder, sample):
    video = edit(sample, CITY_CLIPS * 4 + (BIRD_CLIPS + BIRD_CLIPS[::-1]) * 8 + CITY_CLIPS * 4)
    assert top_iou(spans(grounder.find(video, "a cockatoo"))[0], [(28, 140)]) >= 0.85


def test_half_a_second_is_enough(grounder, sample):
    answer = grounder.find(replace(edit(sample, [8]), duration=0.5), DOG)
    assert answer.found
    assert spans(answer) == [(0, 0.5)]


def test_the_verdict_does_not_drift_with_length(grounder, sample):
    hour = edit(sample, list(range(23)) * 160)
    assert not grounder.find(hour, "a man plays the guitar").found
    assert grounder.find(hour, DOG).found


def test_a_higher_level_widens_the_bands_and_moves_no_span(grounder, sample):
    answers = [grounder.find(sample, BIRD, level=level) for level in (0.8, 0.97, 0.99999)]
    widths = [np.ptp(answer.moments[0].start_band) for answer in answers]
    assert widths == sorted(set(widths))
    assert widths[-1] == sample.duration
    assert all(spans(answer) == spans(answers[0]) for answer in answers)


@pytest.mark.parametrize(
    "query", [known_miss("a dog swims", reason="it is rejected even at the loosest"), "a sheep"]
)
def test_strictness_moves_only_the_threshold(grounder, sample, query):
    loose, strict = (grounder.find(sample, query, strictness=value) for value in (-1, 1))
    assert loose.threshold < 0.5 < strict.threshold
    assert (loose.found, strict.found) == (True, False)
    assert (loose.presence, loose.moments) == (strict.presence, strict.moments)


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("the meaning of it all", "names nothing visible"),
        ("สุนัขสีขาวนอนอยู่บนพื้น", "reads the Thai script badly"),
        (f"{DOG} and " * 20, "cut at the encoder's limit"),
        ("a dog \N{DOG FACE}", "emoji"),
    ],
    ids=["abstract", "Thai", "paragraph", "emoji"],
)
def test_odd_input_is_answered_with_its_reason(grounder, sample, query, reason):
    assert any(reason in warning for warning in grounder.find(sample, query).warnings)


@pytest.mark.parametrize("query", ["a cartoon rabbit stretches on the grass", "a dog"])
def test_a_warning_about_footage_is_of_the_whole_video_whatever_is_asked(grounder, sample, query):
    cartoon = sample.only(np.arange(18, 23))
    assert "looks like animation" in grounder.find(cartoon, query).warnings[0]
    assert not grounder.find(sample, query).warnings


@pytest.mark.parametrize(
    "query", ["ein weißer Hund liegt auf dem Boden", "un perro blanco en el suelo", "白い犬が床に寝ている"]
)
def test_other_languages_find_the_dog_and_only_the_first_siglip_warns_of_them(grounder, sample, query):
    answer = grounder.find(sample, query)
    assert answer.found and spans(answer)[0] == (7, 11) and not answer.warnings
    assert (
        "not English" in encoder_warnings(query, grounder.backbone.encode_texts([query])[0], FIRST_SIGLIP)[0]
    )


def test_ordinary_input_gets_no_warning_and_less_doubt(grounder, sample):
    video = edit(sample, DOG_CLIPS + BIRD_CLIPS)
    plain, abstract = grounder.find_all(video, [DOG, "the meaning of it all"])
    assert plain.warnings == grounder.find(video, "dog").warnings == ()
    assert plain.epistemic < abstract.epistemic


def test_an_uncalibrated_checkpoint_says_so(grounder, sample):
    answer = Grounder(replace(grounder.checkpoint, calibration=None), grounder.backbone).find(sample, DOG)
    assert not answer.calibrated
    assert "not calibrated" in answer.warnings[0]
    assert "ddm-vtg-train calibrate" in answer.warnings[0]


def test_attention_is_by_block_word_and_second(grounder, sample):
    words, maps = grounder.attention(sample, "a white dog")
    assert "".join(words) == " a white dog"
    assert maps.shape == (4, len(words), 23)
    np.testing.assert_allclose(maps.sum(-1), 1, atol=1e-4)


def test_misuse_is_named(grounder, sample):
    with pytest.raises(ModelError, match="indexed by open_clip"):
        grounder.find(replace(sample, backbone="open_clip:ViT-B-32:openai"), DOG)
    with pytest.raises(VideoError, match="no video"):
        grounder.find(None, DOG)
    with pytest.raises(QueryError, match="list of queries"):
        grounder.find_all(sample, DOG)
    with pytest.raises(DDMError, match="between 0 and 1"):
        grounder.find(sample, DOG, level=90)
