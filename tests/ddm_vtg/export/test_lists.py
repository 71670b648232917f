import csv
import html
import json
from dataclasses import replace

import pytest

from ddm_vtg.errors import DDMError
from ddm_vtg.export import chapters
from ddm_vtg.export.lists import format_time, moment_span, save_moments
from tests.helpers.answers import HOSTILE, make_answer, make_moment


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0:00"), (7.4, "0:07"), (59.6, "1:00"), (754, "12:34"), (10805, "3:00:05")]
)
def test_format_time(seconds, text):
    assert format_time(seconds) == text


def test_a_span_is_padded_then_nudged_and_stays_inside_the_video():
    moment = make_moment(4, 8)
    assert moment_span(moment, 20) == (4, 8)
    assert moment_span(moment, 20, pad_to_bands=True, nudge_end=0.5) == (3, 9.5)
    assert moment_span(moment, 10, nudge_start=-9, nudge_end=9) == (0, 10)


@pytest.mark.parametrize("nudge", [4, 30, float("nan")])
def test_a_nudge_that_leaves_nothing_is_refused(nudge):
    with pytest.raises(DDMError, match="nudge"):
        moment_span(make_moment(4, 8), 20, nudge_start=nudge)


def test_json_holds_the_whole_answers(tmp_path):
    answer = make_answer(HOSTILE)
    saved = json.loads(save_moments(answer, tmp_path / "m.JSON").read_text("utf-8"))
    assert saved == {"version": 1, "answers": [answer.to_dict()]}


@pytest.mark.parametrize("query", [HOSTILE, "+1", "-1", "@a", " \t=cmd", "\r\n=a,b"])
def test_csv_cells_are_never_formulas(tmp_path, query):
    out = save_moments([make_answer(query, [(4, 8), (10, 12)], found=False)], tmp_path / "m.csv")
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["query"] for row in rows] == ["'" + query.strip()] * 2
    assert [(row["rank"], row["start"], row["found"]) for row in rows] == [
        ("1", "4", "false"),
        ("2", "10", "false"),
    ]


def test_chapters_are_in_time_order_and_hold_only_text(tmp_path):
    answers = [
        make_answer(HOSTILE + "\n\nmore", [(3661.5, 3670)]),
        make_answer("first"),
        make_answer("absent", found=False),
    ]
    head, first, second = save_moments(answers, tmp_path / "m.vtt").read_text().strip().split("\n\n")
    assert (head, first) == ("WEBVTT", "1\n00:00:04.000 --> 00:00:08.000\nfirst")
    _, times, title = second.split("\n")
    assert times == "01:01:01.500 --> 01:01:10.000"
    assert "<" not in title and "-->" not in title
    assert html.unescape(title) == HOSTILE + " more"


def test_a_file_is_overwritten_only_when_asked(tmp_path):
    out = tmp_path / "m.vtt"
    out.write_text("mine")
    with pytest.raises(DDMError, match="exists already"):
        save_moments(make_answer(), out)
    assert out.read_text() == "mine"
    save_moments(make_answer(), out, overwrite=True)
    assert out.read_text().startswith("WEBVTT")
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(("name", "cause"), [("m.txt", "none of those"), ("no/m.csv", "cannot be written")])
def test_a_bad_destination_gets_a_sentence(tmp_path, name, cause):
    with pytest.raises(DDMError, match=cause):
        save_moments(make_answer(), tmp_path / name)


def test_chapters_hold_occurrences_and_never_partly_overlap():
    def found(query, *spans):
        answer = make_answer(query, [*spans, (18, 19, 0.13)])
        return replace(answer, occurrences=answer.moments[:-1])

    answers = [found("a", (0, 6, 0.5), (12, 14, 0.9)), found("b", (4, 10, 0.8)), found("c", (5, 7, 0.4))]
    assert [(c.answer.query, c.start, c.end) for c in chapters(answers)] == [
        ("a", 0, 4), ("b", 4, 10), ("c", 5, 7), ("a", 12, 14)
    ]  # fmt: skip


def test_a_partial_or_empty_list_says_that_it_is(tmp_path):
    answer = make_answer(partial=True, found=False)
    with save_moments(answer, tmp_path / "m.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["partial"] == "true"
    notes = save_moments(answer, tmp_path / "m.vtt").read_text()
    assert "NOTE Partial: only the first 0:20" in notes and "NOTE Nothing was found" in notes
