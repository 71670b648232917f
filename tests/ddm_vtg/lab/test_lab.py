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
from ddm_vtg.query import Seen, Written
from ddm_vtg.video import frames_at
from ddm_vtg.views import cards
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
    assert probes.swap("A Dog runs.", "dog", "cat") == "A cat runs."
    for word in ("sintel", "“Sintel”"):
        assert probes.swap('the text "Sintel"', word, "Bunny") == 'the text "Bunny"'
    assert probes.swap("she says “good morning”", "good", "") == 'she says "morning"'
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
    assert "not the paper's, rises from 0.20 to 0.99" in said and "nearest guess" not in said


def test_a_case_says_when_its_figures_are_a_guesss_or_are_not_the_networks():
    def judged(**fields):
        runs = (Run(Setup(OWN, "a dog"), None, None, x) for x in (make_answer(), make_answer(**fields)))
        return summaries.against_paper("it rises", *runs)

    assert "Nothing was found in B" in judged(found=False) and "stays at 0.30 s" in judged(found=False)
    assert "cannot be judged" in judged(head_aleatoric=(0.0,) * 20)


def test_the_headline_says_when_one_of_two_occurrences_is_lost():
    both = make_answer(spans=[(4, 8), (12, 15)])
    a, b = (
        Run(
            Setup(OWN, "a dog", filter=name),
            None,
            None,
            replace(both, occurrences=both.moments[:count]),
            leaves=(Seen("a dog"),),
        )
        for name, count in (("", 2), ("blur", 1))
    )
    assert "A finds it twice, and B once." in summaries.what_changed(a, b)


def test_infrared_grows_more_thermal_and_never_foggy():
    for frame in frames_at(SAMPLE, [9, 13, 20], 96):
        steps = [filters.filtered([frame], "infrared", s)[0].astype(float) for s in (0, 0.3, 0.6, 1)]
        colour = [np.ptp(step, axis=-1).mean() for step in steps]
        assert colour[0] > colour[1] > colour[2] == colour[3] == 0
        assert min(step.mean(-1).std() for step in steps) > 0.75 * min(steps[0].mean(-1).std(), 60)


def test_the_attention_chart_says_when_it_leaves_words_out():
    chart = charts.attention_chart([" a"] * 30, np.ones((1, 30, 20)), 1, (0, 20))
    assert "the first 24 of 30 words" in chart.layout.annotations[0].text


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


def test_the_lab_says_where_a_filter_or_a_model_plays_no_part(lab):
    for query, track in (('she says "a pretty bird"', "speech"), ("the camera zooms in", "motion")):
        a, b = lab.compare([Setup(OWN, query), Setup(OWN, query, filter="darkness", strength=1)])
        said = summaries.what_changed(a, b)
        assert f"the {track} is read from the unfiltered video" in said and "about as sure" not in said
    written = replace(b, leaves=(Written("sintel"),), answer=make_answer(head_aleatoric=(0.0,) * 20))
    assert summaries.unfiltered(written, "blur").startswith("The filter plays no part: the writing")
    assert not summaries.unfiltered(b, filters.BACKWARDS)
    other_model = replace(written, setup=replace(written.setup, model="another"))
    assert "The model plays no part" in summaries.what_changed(written, other_model)
    assert "0.00" not in summaries.figure_table([written, other_model])


def test_both_runs_have_a_map_on_one_scale_which_the_filter_moves(lab):
    clean, noisy = lab.compare([Setup(OWN, "a dog"), Setup(OWN, "a dog", filter="noise", strength=1)])
    with_dog, with_noise = (run.match.strengths[9].astype(float) for run in (clean, noisy))
    on_the_dog = np.s_[2:5, 2:5]
    assert with_dog[on_the_dog].max() > 128 > with_noise[on_the_dog].max()
    assert with_dog[on_the_dog].mean() > with_dog.mean()
    assert with_dog.max() > clean.match.strengths[3].max() + 64  # The city is at 3 s.
    grey = np.full((70, 70, 3), 128, np.uint8)
    dog, city = (clean.match.painted(grey, time)[20:50, 20:50, 0].max() for time in (9.5, 3.5))
    assert dog > 128 > city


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
