"""Scan, then look: long videos, and many of them."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from ddm_vtg import Grounder, VideoIndex
from ddm_vtg.index import Outline
from ddm_vtg.senses import Finder, matched, stretches

CITY, DOG, BIRD = list(range(7)), list(range(7, 11)), list(range(11, 18))


def joined(sample, *parts, name=None):
    """Each part is a list of the sample's seconds, and a shot of its own."""
    rows = sample.rows[[second for part in parts for second in part]]
    shots = np.cumsum([len(part) for part in parts[:-1]], dtype=float).tolist()
    video = VideoIndex(rows.features, float(len(rows)), sample.backbone, path=name, shots=tuple(shots))
    return replace(video, cells=rows.cells, outline=Outline.of(rows.features))


@pytest.fixture(scope="module")
def hour(sample):
    """The dog is there from 2,800 to 2,804 s, and never again."""
    return joined(sample, CITY * 400, DOG, CITY * 114)


@pytest.fixture(scope="module")
def folder(sample):
    """Twelve videos of the city. The ninth has the dog and then the bird, and the fourth the bird alone."""
    videos = [joined(sample, CITY * (10 + n)) for n in range(12)]
    videos[3], videos[8] = joined(sample, CITY * 5, BIRD, CITY * 5), joined(sample, CITY * 5, DOG, BIRD, CITY)
    return videos


@pytest.fixture
def predicted():
    """The videos that the network has been shown."""
    with patch.object(Finder, "predict", autospec=True, side_effect=Finder.predict) as predict:
        yield lambda: [call.args[1] for call in predict.call_args_list]


@pytest.mark.parametrize("kept", ["cells and outline", "features alone"])
def test_four_seconds_are_found_in_an_hour_of_which_the_network_sees_little(grounder, hour, predicted, kept):
    video = hour if kept == "cells and outline" else replace(hour, cells=None, outline=None)
    answer = grounder.find(video, "a dog")
    assert [moment.span for moment in answer.occurrences] == [(2800, 2804)]
    assert len(answer.saliency) == len(hour.features) and 2800 <= np.argmax(answer.saliency) < 2804
    assert sum(len(shown.features) for shown in predicted()) < 150


@pytest.mark.parametrize("query", ["a dog", "no dog", "the city after the dog", "a dog appears"])
def test_a_search_of_one_video_is_its_find(grounder, hour, sample, query):
    for video in (sample, hour):
        answer = grounder.find(video, query)
        for top in (None, 1):
            hits = grounder.search([video], query, top=top)
            assert hits[0].answer == answer and tuple(hit.moment for hit in hits) == answer.moments


def test_every_time_is_found_however_many_there_are(grounder, sample):
    answer = grounder.find(joined(sample, *[CITY * 4, DOG] * 40), "a dog")
    assert [moment.span for moment in answer.occurrences] == [(32 * n + 28, 32 * n + 32) for n in range(40)]


def test_what_is_seen_is_followed_to_its_ends_though_the_scan_misses_them(grounder, sample):
    video = joined(sample, CITY * 40, DOG * 20, CITY * 40)
    promise = np.zeros(80)
    promise[35:45], promise[40] = -1, 1  # Of the dog's ten blocks, the scan puts all but one last.
    with patch.object(stretches, "_promise_of_blocks", return_value=promise):
        logits = matched(grounder.context(video), "a dog")
    assert np.flatnonzero(logits >= stretches.POSSIBLE).tolist() == list(range(280, 360))


def test_nothing_comes_or_goes_where_the_looking_stopped(grounder, sample):
    context = grounder.context(joined(sample, [3] * 800))
    with patch.object(Finder, "shown", side_effect=lambda rows, _: np.full((len(rows), 1), -1.0)) as shown:
        assert set(matched(context, "a dog")) == {-1}
    assert sum(len(call.args[0]) for call in shown.call_args_list) < 100


@pytest.mark.parametrize(("scenes", "weak_ones"), [(10, 5), (5000, 0)])
def test_among_much_footage_the_network_is_spared_weak_matches(grounder, hour, scenes, weak_ones):
    logits = np.full(len(hour.features), -5.0)
    logits[[800, 1600, 2400, 3200]], logits[3201:3300], logits[100:600:100] = 2.0, 0.0, 0.0
    with patch.object(stretches, "_looked_at", return_value=logits):
        shown = set(stretches.likely_clips(replace(grounder.context(hour), scenes=scenes), "a dog").tolist())
    assert shown >= {800, 1600, 2400, *range(3200, 3300)}
    assert len(shown & set(range(100, 600, 100))) == weak_ones


@pytest.mark.parametrize("query", ["a dog", "a bird after a dog", "a dog, then a bird", "a dog appears"])
def test_top_has_the_full_searchs_best_answer_and_looks_at_few(grounder, folder, query):
    with patch.object(Finder, "shown", autospec=True, side_effect=Finder.shown) as shown:
        few = grounder.search(folder, query, top=1)
        looks = shown.call_count
    best = grounder.search(folder, query)[0]
    assert {hit.video for hit in few} == {folder[8]} and few[0] == best
    assert looks < len(folder)


def test_top_helps_with_an_absence(grounder, sample, predicted):
    videos = [joined(sample, CITY, DOG, CITY) for _ in range(8)]
    videos[5] = joined(sample, CITY, BIRD)
    [hit] = grounder.search(videos, "no dog", top=1)
    assert (hit.video, hit.moment.span, predicted()) == (videos[5], (0, 14), [videos[5]])


def test_top_helps_with_a_bare_name_whose_writing_is_not_read(grounder, folder, predicted):
    assert len({hit.video for hit in grounder.search(folder, "Rex Marlow", top=2)}) == 2 == len(predicted())


def test_a_search_encodes_no_more_than_one_find_and_ranks_by_the_figure_that_it_shows(grounder, folder):
    def searched(videos):
        backbone = grounder.backbone
        with patch.object(backbone, "encode_texts", wraps=backbone.encode_texts) as encode:
            hits = Grounder(grounder.checkpoint, backbone).search(videos, "a white dog lies on the floor")
        return hits, [text for call in encode.call_args_list for text in call.args[0]]

    (hits, texts), (_, for_one) = searched(folder[6:9]), searched(folder[8:9])
    assert texts == for_one and len(set(texts)) == len(texts)
    assert (hits[0].video, hits[0].moment.span) == (folder[8], (35, 39))
    assert {hit.video for hit in hits if hit.answer.found} == {folder[8]}
    order = [hit.moment.relevance for hit in hits]
    assert order == sorted(order, reverse=True)


def test_a_date_keeps_a_search_to_its_videos_and_counts_those_with_none(grounder, sample):
    names = ["2019-07-14 park.mp4", "2021-03-03 park.mp4", "park.mp4"]
    videos = [joined(sample, CITY, DOG, name=name) for name in names]
    for query, wanted in (("a dog in 2019", videos[0]), ("a dog on 3 March", videos[1])):
        hits = grounder.search(videos, query, top=2)
        assert {hit.video for hit in hits} == {wanted} and hits[0].answer.found
        assert "1 of the 3 videos" in hits[0].answer.warnings[0]
    assert not any(hit.answer.found for hit in grounder.search(videos, "a dog in 2015"))
