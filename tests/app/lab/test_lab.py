"""The lab's parts, and the charts, without a browser."""

import hashlib
import shutil

import numpy as np
import pytest

from app.lab import charts, filters, probes, summaries
from app.lab.cases import load_cases
from app.lab.report import Finding
from app.lab.runs import Lab, Run, _still_times
from app.server.samples import SAMPLE, Samples, Source, Unavailable
from app.server.state import OWN, Setup
from app.ui import cards, figures
from app.ui.verdict import verdict
from ddm_vtg import QueryError
from ddm_vtg.files import assets_dir
from ddm_vtg.video import frames_at
from tests.app.rig import PATIENCE, clock, length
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


@pytest.mark.parametrize("name", filters.FILTERS)
def test_a_filter_grows_with_its_strength_and_repeats(name):
    [frame] = frames_at(SAMPLE, [13], 96)
    changes = [np.abs(filters.apply([frame], name, s)[0].astype(int) - frame).mean() for s in (0, 0.4, 1)]
    assert 0 == changes[0] < changes[1] < changes[2]
    assert np.array_equal(*(filters.apply([frame], name, 0.5)[0] for _ in range(2)))


def test_a_filter_on_a_long_video_encodes_one_bounded_stretch_once(make_host, tmp_path):
    host = make_host(lab_seconds=5)
    visitor = host.visit("a")
    whole = visitor.open(clock(tmp_path / "clock.mp4", 40)).whole()
    began, lab = host.backbone.encoded, Lab(visitor)
    for _ in range(2):
        plain, dark = lab.compare([Setup(OWN, "a dog"), Setup(OWN, "a dog", filter="darkness")])
    assert host.backbone.encoded - began == 5
    assert plain.answer.duration == dark.answer.duration == 5
    assert length(dark.footage.playable) == dark.on_own_clock().duration == dark.footage.start + 5
    assert plain.footage.start == dark.footage.start
    assert dark.stills()[0].max() < 60 < plain.stills()[0].max()
    assert "simulated darkness" in summaries.heading("B", dark) and "only" in summaries.heading("B", dark)
    assert visitor.video.index is whole


def test_the_host_can_install_checkpoints(make_host, tmp_path):
    folder = shutil.copytree(assets_dir() / "baseline", tmp_path / "mine")
    host = make_host(other_checkpoints=(str(folder),))
    (visit := host.visit("a")).update()
    a, b = Lab(visit).compare([Setup("sample", "a dog"), Setup("sample", "a dog", "mine")])
    assert a.answer.saliency != b.answer.saliency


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
    said = summaries.against_paper(
        "it rises", *(Run(Setup(OWN, "a dog"), None, a, list, False) for a in answers)
    )
    assert words in said and f"from 0.50 s to {head:.2f} s" in said
    assert "not the paper's, rises, from 0.20 to 0.99" in said


def test_infrared_grows_more_thermal_and_never_foggy():
    for frame in frames_at(SAMPLE, [9, 13, 20], 96):
        steps = [filters.apply([frame], "infrared", s)[0].astype(float) for s in (0, 0.3, 0.6, 1)]
        colour = [np.ptp(step, axis=-1).mean() for step in steps]
        assert colour[0] > colour[1] > colour[2] == colour[3] == 0
        assert min(step.mean(-1).std() for step in steps) > 0.75 * min(steps[0].mean(-1).std(), 60)


def test_each_query_gets_its_own_stretch_and_times_are_the_videos_own(
    grounder, sample, sample_path, make_host
):
    host = make_host(lab_seconds=4)
    host.models.get().backbone = grounder.backbone
    host.backbone.encode_texts = grounder.backbone.encode_texts
    (visit := host.visit("a")).update()
    setups = [
        Setup("sample", "skyscrapers at night"),
        Setup("sample", "a white dog", filter="blur", strength=0.05),
    ]
    _, dog = runs = Lab(visit).compare(setups)
    best = dog.on_own_clock().moments[0]
    assert dog.answer.found and 6 <= best.start < best.end <= 12
    assert f"found at {cards.span(best.start, best.end)}" in summaries.table(runs)
    assert Finding(runs).timelines()[1].layout.xaxis.range == (dog.footage.start, dog.footage.start + 4)


def test_a_still_shows_the_moment_however_short():
    assert any(41 <= time <= 42 for time in _still_times(make_answer(spans=[(41, 42)], duration=100.0)))


def test_the_attention_chart_says_when_it_leaves_words_out():
    chart = charts.attention([" a"] * 30, np.ones((1, 30, 20)), make_answer(), 0)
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
        bands = [trace.x[:2] for trace in traces if trace.name == "band"]
        assert bands == [band for m in answer.moments for band in (m.start_band, m.end_band)]
        first, second = (trace for trace in traces if trace.name == "moment")
        assert first.fillcolor == figures.tint(colour, 1.0)
        assert max(first.y) < min(second.y)  # Their bands overlap.
        assert ("Nearest guess" in cards.moments(answer)) != found


def test_the_verdict_owns_up_to_a_weak_match_and_gives_presence_as_no_chance():
    good, weak = (verdict(make_answer(presence=presence)) for presence in (0.97, 0.6))
    assert "look-alike" in weak and "look-alike" not in good and "97%" not in good
    assert "score is 0.10, and it takes 0.40" in verdict(make_answer(found=False, presence=0.1))
