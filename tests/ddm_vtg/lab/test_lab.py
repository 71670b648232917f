"""The lab's parts, and the charts, without a browser."""

import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ddm_vtg import QueryError
from ddm_vtg.cli import main
from ddm_vtg.lab import (
    OWN,
    SAMPLE,
    Finding,
    Lab,
    Run,
    Samples,
    Setup,
    charts,
    filters,
    load_cases,
    probes,
    summaries,
)
from ddm_vtg.lab.samples import Source, Unavailable
from ddm_vtg.video import frames_at
from ddm_vtg.views import cards, figures, verdict
from tests.app.rig import PATIENCE
from tests.helpers.answers import make_answer


@pytest.fixture
def listed(file_server, tmp_path, monkeypatch):
    """Makes `Samples` with one video, whose address is on the test's own server."""
    monkeypatch.setenv("DDM_VTG_CACHE", str(tmp_path / "cache"))
    (tmp_path / "www" / "a.mp4").write_bytes(b"video")
    source = Source("A", "a.mp4", f"{file_server.url}/a.mp4", hashlib.sha256(b"video").hexdigest(), "", "")
    return lambda **options: Samples(sources={"a": source}, **options)


def test_a_sample_is_downloaded_once_on_first_use_without_being_waited_for(listed, file_server):
    samples = listed()
    assert not file_server.asked
    file_server.open.clear()
    with pytest.raises(Unavailable, match="still downloading"):
        samples.get(["a"], wait=0.05)
    file_server.open.set()
    assert samples.get(["a"], PATIENCE)[0].read_bytes() == b"video"
    assert listed(offline=True).get(["a"], 0)[0].read_bytes() == b"video"
    assert file_server.asked == ["/a.mp4"]


def test_a_download_with_another_hash_is_not_used(listed, tmp_path):
    (tmp_path / "www" / "a.mp4").write_bytes(b"something else")
    with pytest.raises(Unavailable, match="cannot be downloaded"):
        listed().get(["a"], PATIENCE)


def test_a_named_folder_or_being_offline_stops_downloads(listed, file_server, tmp_path):
    assert listed(folder=tmp_path / "www").get(["a"], 0) == [tmp_path / "www" / "a.mp4"]
    for options, why in (({"folder": tmp_path}, "samples folder"), ({"offline": True}, "downloaded here")):
        with pytest.raises(Unavailable, match=why):
            listed(**options).get(["a"], PATIENCE)
    assert not file_server.asked


def test_every_real_sample_has_the_listed_hash_and_every_case_uses_them(shared_data):
    samples = Samples(shared_data / "footage" / "videos")
    assert len(samples.get(list(samples.sources), 0)) == len(samples.sources)
    for case in load_cases():
        assert case.choose(samples) == (case.real, "")


@pytest.mark.parametrize("name", [name for name in filters.FILTERS if name != filters.BACKWARDS])
def test_a_filter_grows_with_its_strength_and_repeats(name):
    [frame] = frames_at(SAMPLE, [13], 96)
    changes = [np.abs(filters.filtered([frame], name, s)[0].astype(int) - frame).mean() for s in (0, 0.4, 1)]
    assert 0 == changes[0] < changes[1] < changes[2]
    assert np.array_equal(*(filters.filtered([frame], name, 0.5)[0] for _ in range(2)))


def test_words_are_swapped_masked_and_garbled():
    assert probes.swap("A Dog runs.", "dog", "cat") == "a cat runs"
    assert probes.swap("a dog runs", "dog", " ") == "a runs"
    with pytest.raises(QueryError):
        probes.swap("a dog runs", "cat", "")
    query = "a dog runs home"
    for strength, kept in ((0, 4), (0.5, 2), (1, 0)):
        assert len(set(probes.garble(query, strength, 0).split()) & set(query.split())) == kept


@pytest.mark.parametrize(("head", "words"), [(0.9, "does: "), (0.52, "does not"), (0.1, "opposite")])
def test_the_papers_claim_is_judged_by_the_papers_own_quantity_and_both_are_given(head, words):
    answers = (
        make_answer(head_epistemic=(0.5,) * 20),
        make_answer(head_epistemic=(head,) * 20, epistemic=0.99),
    )
    said = summaries.against_paper("it rises", *(Run(Setup(OWN, "a dog"), None, None, a) for a in answers))
    assert words in said and f"from 0.50 s to {head:.2f} s" in said
    assert "not the paper's, rises, from 0.20 to 0.99" in said


def test_infrared_grows_more_thermal_and_never_foggy():
    for frame in frames_at(SAMPLE, [9, 13, 20], 96):
        steps = [filters.filtered([frame], "infrared", s)[0].astype(float) for s in (0, 0.3, 0.6, 1)]
        colour = [np.ptp(step, axis=-1).mean() for step in steps]
        assert colour[0] > colour[1] > colour[2] == colour[3] == 0
        assert min(step.mean(-1).std() for step in steps) > 0.75 * min(steps[0].mean(-1).std(), 60)


def test_the_attention_chart_says_when_it_leaves_words_out():
    chart = charts.attention_chart([" a"] * 30, np.ones((1, 30, 20)), 1, (0, 20))
    assert "the first 24 of 30 words" in chart.layout.annotations[0].text


def test_a_warning_stands_once_among_the_chapters_and_none_found_is_said():
    answers = [make_answer(query, warnings=("Cut short.",), found=False) for query in ("a", "b", "c")]
    listed = cards.chapter_list(answers)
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
        assert ("Nearest guess" in cards.moment_list(answer)) != found


def test_the_verdict_owns_up_to_a_weak_match_and_gives_presence_as_no_chance():
    good, weak = (verdict(make_answer(presence=presence)) for presence in (0.97, 0.6))
    assert "look-alike" in weak and "look-alike" not in good and "97%" not in good
    assert "score is 0.10, and it takes 0.40" in verdict(make_answer(found=False, presence=0.1))


@pytest.fixture
def lab(grounder, sample_path, tmp_path):
    """Of four seconds, with the sample and some subtitles as one's own video."""
    path = shutil.copy(sample_path, tmp_path / "talk.mp4")
    (tmp_path / "talk.srt").write_text("1\n00:00:12,000 --> 00:00:14,000\nWho is a pretty bird?\n")
    return Lab(
        lambda _: grounder, grounder.index, Samples(tmp_path), lambda: ("talk", path, grounder.index(path)), 4
    )


def test_each_query_gets_its_own_stretch_and_times_are_the_videos_own(lab):
    setups = [
        Setup("sample", "skyscrapers at night"),
        Setup("sample", "a white dog", filter="blur", strength=0.05),
    ]
    _, dog = runs = lab.compare(setups)
    best = dog.answer.moments[0]
    assert dog.answer.found and 6 <= best.start < best.end <= 12
    assert f"found at {cards.span(best.start, best.end)}" in summaries.figure_table(runs)
    assert Finding(runs).timelines()[1].layout.xaxis.range == dog.footage.stretch == (7, 11)


@pytest.mark.parametrize(
    "query",
    [
        "a cockatoo after 0:12",
        'she says "a pretty bird"',
        "the shot after the white dog",
        "the last cockatoo",
    ],
)
def test_a_time_a_quotation_and_an_order_are_found_under_a_filter_and_in_a_sweep(lab, query):
    runs = lab.compare([Setup(OWN, query), Setup(OWN, query, filter="blur", strength=0.02)])
    for answer in (*(run.answer for run in runs), next(probes.sweep(lab, runs[0])).noisy_video):
        assert answer.found and 11 <= answer.moments[0].start < answer.moments[0].end <= 18


def test_the_headline_names_the_heads_own_doubt_when_it_differs():
    a, b = (
        Run(Setup(OWN, x), None, None, make_answer(head_epistemic=(y,) * 20))
        for x, y in (("a", 0.2), ("b", 0.8))
    )
    assert "about as sure" not in summaries.what_changed(
        a, b
    ) and "0.20 s to 0.80 s" in summaries.what_changed(a, b)
    assert "about as sure" in summaries.what_changed(a, replace(b, answer=a.answer))


def test_the_command_runs_two_queries_or_a_case_and_saves_a_report(sample_path, tmp_path, capsys):
    main(
        [
            "lab",
            str(sample_path),
            "a white dog",
            "--against",
            "a piano",
            "--json",
            "--save",
            str(tmp_path / "a.html"),
        ]
    )
    assert [json.loads(line)["found"] for line in capsys.readouterr().out.splitlines()] == [True, False]
    assert "With the other query" in (tmp_path / "a.html").read_text("utf-8")
    case = {
        "version": 1,
        "real": [{"video": "own", "query": "a white dog"}, {"video": "sample", "query": "a piano"}],
    }
    (path := tmp_path / "case.json").write_text(json.dumps(case))
    main(["lab", str(sample_path), "--case", str(path)])
    assert "“found at 0:07" in capsys.readouterr().out
    for arguments, cause in (
        (["--case", path], "give a VIDEO"),
        ([sample_path], "a QUERY"),
        ([sample_path, "a dog", "--filter", "fog"], "A filter is one of"),
    ):
        with pytest.raises(SystemExit, match=cause):
            main(["lab", *map(str, arguments)])
