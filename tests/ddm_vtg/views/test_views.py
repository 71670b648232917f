"""What an answer looks like, and what is said of it."""

import base64
import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ddm_vtg import save_moments, views
from ddm_vtg.views import figures
from tests.helpers.answers import make_answer, make_moment


def found(spans=((4, 8),), **fields):
    answer = make_answer(spans=spans, **fields)
    return replace(answer, occurrences=tuple(sorted(answer.moments, key=lambda moment: moment.start)))


def cards(answer, thumbnails=None):
    return views.moment_list(answer, answer.moments[0], thumbnails or {}, lambda _: "", "")


def text_of(markup):
    return re.sub(r"<[^>]*>", " ", markup)


@pytest.mark.parametrize(
    ("answer", "headline"),
    [
        (found(), "Found at 0:04\N{EN DASH}0:08"),
        (found([(10.1, 10.4)]), "Found at 0:10"),
        (found([(4, 8), (12, 15)]), "Found twice"),
        (found(verdict="unsure"), "Perhaps at 0:04\N{EN DASH}0:08"),
        (found(reply="Yes, once."), "Yes, once."),
        (make_answer(found=False), "Not in this video"),
        (make_answer(found=False, verdict="unsure"), "Not found, but it may be there"),
    ],
)
def test_the_headline_is_the_verdict_in_words_and_holds_no_percentage(answer, headline):
    card = views.verdict(answer)
    assert f"<h2>{headline}</h2>" in card and "%" not in text_of(card)
    assert "start and end are clear" in card and "knows such footage and words well" in card


def test_a_moment_has_one_percentage_which_is_likely_only_if_it_is_calibrated():
    answer = found()
    moment = replace(answer.moments[0], relevance=0.93, confidence=0.41)
    answer = replace(answer, moments=(moment,), occurrences=(moment,))
    for listed in (cards, lambda each: views.chapter_list([each])):
        assert re.findall(r"\d+%(?: likely)?", text_of(listed(answer))) == ["93% likely"]
        rough = text_of(listed(replace(answer, calibrated=False)))
        assert "rough score 93%" in rough and "likely" not in rough


def test_the_box_is_drawn_on_the_thumbnail_of_the_best_frame():
    moment = replace(make_moment(4, 8), peak=5.5, box=(0.5, 0.25, 1.0, 0.75))
    answer = replace(make_answer(), moments=(moment,), occurrences=(moment,))
    [data] = re.findall(r"base64,(.*?)\"", cards(answer, {5.5: np.zeros((96, 160, 3), np.uint8)}))
    rows, columns = np.nonzero(np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("L")) > 100)
    np.testing.assert_allclose(
        [columns.min(), rows.min(), columns.max(), rows.max()], [80, 24, 159, 71], atol=1
    )


def test_a_weak_match_is_unsure_among_the_chapters_and_in_their_files(tmp_path):
    answers = [found(query="a dog"), found([(10, 12)], query="a cat", verdict="unsure")]
    assert re.findall(r"(a \w+)\s+unsure", text_of(views.chapter_list(answers))) == ["a cat"]
    for suffix in ("vtt", "srt"):
        saved = save_moments(answers, tmp_path / f"chapters.{suffix}").read_text()
        assert re.findall(r"a (?:dog|cat).*", saved) == ["a dog", "a cat (unsure)"]


def test_the_csv_has_the_numbers_of_the_page(tmp_path):
    best = replace(make_moment(12, 15), relevance=0.9, confidence=0.3, peak=13.5, box=(0, 0.1, 0.5, 0.6))
    other, guess = make_moment(4, 8, 0.7), make_moment(17, 18, 0.2)
    answer = replace(make_answer(), moments=(best, other, guess), occurrences=(other, best))
    with save_moments(answer, tmp_path / "m.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    saved = sorted((row["number"], f"{float(row['relevance']):.0%}") for row in rows if row["number"])
    assert saved == re.findall(r'"rank">(\d+)<.*?(\d+%)', cards(answer)) == [("1", "70%"), ("2", "90%")]
    assert [rows[0][name] for name in ("verdict", "peak", "box_bottom")] == ["found", "13.5", "0.6"]
    assert (rows[2]["number"], rows[2]["box_left"]) == ("", "")


def test_a_closer_look_says_what_it_dropped():
    quick = found([(4, 8), (12, 15)])
    said = views.verdict(replace(quick, occurrences=quick.moments[:1], verified=True), quick=quick)
    assert "dropped 0:12" in said and "agrees" not in said
    assert "agrees" in views.verdict(replace(quick, verified=True), quick=quick)


def test_a_warning_stands_once_among_the_chapters_and_none_found_is_said():
    answers = [make_answer(query, warnings=("Cut short.",), found=False) for query in ("a", "b", "c")]
    listed = views.chapter_list(answers)
    assert listed.count("Cut short.") == 1 and "there is no chapter" in listed


def test_a_three_hour_timeline_is_small_and_keeps_a_one_second_peak():
    saliency = np.full(10_800, 0.1)
    saliency[7777] = 0.97
    figure = figures.timeline(make_answer(spans=[(7777, 7778)], duration=10_800.0, saliency=saliency))
    [match] = [trace for trace in figure.data if trace.name == "Match"]
    assert max(match.y) == 0.97 and abs(match.x[np.argmax(match.y)] - 7777) < 11
    assert len(figure.to_json()) < 120_000
    assert "2:00:00" in figure.layout.xaxis.ticktext


def test_both_bands_are_drawn_and_guesses_are_grey():
    for found, colour in ((True, figures.BLUE), (False, figures.GREY)):
        answer = make_answer(spans=[(4, 8), (9, 12)], found=found)
        traces = figures.timeline(answer).data
        bands, bars = (next(trace for trace in traces if trace.name == name) for name in ("band", "moment"))
        assert list(zip(bands.x[::5], bands.x[1::5], strict=True)) == [
            x for m in answer.moments for x in (m.start_band, m.end_band)
        ]
        assert bars.fillcolor == figures.tint(colour, 1.0)
        assert max(bars.y[:4]) < min(bars.y[5:9])  # Their bands overlap.
        assert ("Nearest guess" in cards(answer)) != found
