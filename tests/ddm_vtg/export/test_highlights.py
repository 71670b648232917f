import json
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageDraw

from ddm_vtg.errors import DDMError
from ddm_vtg.export import shortfall
from ddm_vtg.export.highlights import highlights, summarise
from ddm_vtg.index import index_frames
from ddm_vtg.index.video_index import VideoIndex
from tests.helpers.answers import make_answer


def scenes_shown(spans, lengths):
    """How many of the scenes, played end to end, have at least a second in the spans."""
    edges = np.cumsum([0, *lengths]).tolist()
    return sum(sum(max(min(e, b) - max(s, a), 0) for s, e in spans) >= 1 for a, b in pairwise(edges))


def test_highlights_are_the_best_seconds_in_time_order():
    saliency = np.zeros(30)
    saliency[20:24], saliency[3:6] = 0.9, 0.8
    assert highlights(make_answer(duration=30, saliency=saliency), 7) == [(3, 6), (20, 24)]


def test_highlights_are_not_padded_with_other_things_and_a_note_says_so():
    spans = highlights(
        make_answer(spans=[(4, 8)], saliency=[0.1] * 4 + [0.9, 0.9, 0.3, 0.9] + [0.2] * 12), 10
    )
    assert spans == [(4, 8)]
    assert "Only 4 s" in shortfall(spans, 10, 20)[0] and not shortfall(spans, 4, 20)


def test_a_summary_shows_short_scenes_beside_a_long_one():
    rng = np.random.default_rng(0)
    lengths = [6, 200, 6, 8, 6]
    rows = np.repeat(rng.normal(size=(5, 64)), lengths, axis=0) + 0.05 * rng.normal(size=(226, 64))
    assert scenes_shown(summarise(VideoIndex(rows, 226.0, "any"), 10), lengths) == 5


@pytest.mark.parametrize("duration", [0.5, 1.0, 7.3, 61.0, 10800.0])
@pytest.mark.parametrize("seconds", [0.4, 2.5, 7, 30, 600])
def test_spans_are_ordered_inside_the_video_and_as_long_as_asked(duration, seconds):
    rng = np.random.default_rng(1)
    clips = max(math.floor(duration + 0.5), 1)
    video = VideoIndex(rng.normal(size=(clips, 8)), duration, "any")
    answer = make_answer(duration=duration, saliency=rng.uniform(0.5, 1, clips))
    for spans in (summarise(video, seconds), highlights(answer, seconds)):
        edges = [edge for span in spans for edge in span]
        assert all(a < b for a, b in pairwise(edges)) and edges[0] >= 0 and edges[-1] <= duration
        assert sum(end - start for start, end in spans) == pytest.approx(min(seconds, duration))


def test_a_still_video_has_a_summary():
    spans = summarise(VideoIndex(np.ones((20, 8)), 20.0, "any"), 4)
    assert sum(end - start for start, end in spans) == 4


@pytest.mark.parametrize("seconds", [0, -1, math.nan, math.inf])
def test_a_length_must_be_positive(seconds):
    with pytest.raises(DDMError, match=r"above zero|seconds must be a number"):
        highlights(make_answer(), seconds)


@pytest.mark.parametrize("split", ["val", "test"])
def test_thirty_seconds_show_eight_of_a_reels_ten_clips(shared_data, split):
    folder = shared_data / "moments"
    rows = map(json.loads, (folder / f"{split}_reels.jsonl").read_text().splitlines())
    shown = []
    for reel in {row["vid"]: row["clips"] for row in rows}.values():
        clips = [np.load(folder / "features" / f"{vid}.npz")["features"] for vid in reel]
        video = VideoIndex(np.concatenate(clips), float(sum(map(len, clips))), "any")
        shown.append(scenes_shown(summarise(video, 30), [len(clip) for clip in clips]))
    print(f"{split}: clips shown, by reel: {shown}")
    assert min(shown) >= 8


def test_a_summary_leaves_out_black_and_credits(grounder, sample):
    frames = [Image.new("RGB", (640, 360)) for _ in range(8)]
    for n, frame in enumerate(frames[2:]):
        for row, job in enumerate(("Director", "Producer", "Music", "Editor", "Sound", "Animation")):
            text = f"{job}     {('Ana Example', 'Ben Sample', 'Cleo Instance')[(row + n) % 3]}"
            ImageDraw.Draw(frame).text((320, 80 + 44 * row - 12 * n), text, font_size=20, anchor="mm")
    filler = index_frames(list(map(np.asarray, frames)), 8, grounder.backbone, 1).features
    film = VideoIndex(np.vstack([filler[:2], sample.features, filler[2:]]), 31.0, sample.backbone)
    spans = summarise(film, 10)
    assert sum(end - start for start, end in spans) == 10 and spans[0][0] >= 2 and spans[-1][1] <= 25
    assert sum(end - start for start, end in summarise(film, 29)) == 29


def test_a_summary_of_a_trailer_leaves_out_its_cards(grounder, sample):
    cards = []
    for text in ("THE EXAMPLE FOUNDATION\npresents", "COMING SOON"):
        card = Image.new("RGB", (640, 360))
        ImageDraw.Draw(card).text((320, 180), text, "#d8c8a0", font_size=22, anchor="mm", align="center")
        cards += [np.asarray(card)] * 2
    rows = index_frames(cards, 4, grounder.backbone, 1).features
    trailer = VideoIndex(np.vstack([rows[:2], sample.features[:22], rows[2:]]), 26.0, sample.backbone)
    spans = summarise(trailer, 10)
    assert spans[0][0] >= 2 and spans[-1][1] <= 24


@pytest.mark.parametrize("seconds", [4, 60])
def test_highlights_lie_in_the_occurrences_although_a_look_alike_is_more_salient(seconds):
    saliency = np.zeros(800)
    saliency[246:248], saliency[752:754], saliency[663:695], saliency[670:674] = 0.95, 0.95, 0.4, 0.6
    answer = make_answer(spans=[(663.2, 694.9), (246, 248)], duration=800, saliency=saliency)
    spans = highlights(replace(answer, occurrences=answer.moments[:1]), seconds)
    assert spans == [(670, 674) if seconds == 4 else (663.2, 694.9)]
