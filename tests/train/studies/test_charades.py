import zlib
from dataclasses import replace

import numpy as np
import pytest

from ddm_vtg.backbones import EncodedText
from ddm_vtg.checkpoint import Checkpoint
from tests.helpers.made_up import (
    NOUNS,
    one_cpu_thread,  # noqa: F401
    write_lines,
)
from train.cli import main
from train.data.annotations import read_annotations
from train.sampling.masking import Noun
from train.studies import CHARADES, absent, probes
from train.studies.charades import Benchmark, controls
from train.studies.charades.absent import from_other_videos
from train.studies.runs import Runs

from .test_studies import table

SMALL = ["model={width=8, heads=2, blocks=1}", "schedule.max_steps=1"]
VIDEOS = 14


class Words:
    """A text encoder with one random vector for each word."""

    def encode_texts(self, texts):
        encoded = []
        for words in map(str.split, texts):
            tokens = np.stack([np.random.default_rng(zlib.crc32(w.encode())).normal(size=512) for w in words])
            encoded.append(EncodedText(tokens.mean(0), tokens, tuple(words)))
        return encoded


@pytest.fixture
def data(tmp_path, monkeypatch):
    """The published files' layout. Every moment fills the first third of its video."""
    monkeypatch.setenv("DDM_VTG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("train.data.corpus.load_backbone", lambda _: Words())
    monkeypatch.setattr(
        "train.sampling.batches.pick_nouns", lambda queries, *_: [Noun("", "a", " b")] * len(queries)
    )
    data, rng, rows = tmp_path / "data", np.random.default_rng(0), []
    (data / "charades/embeddings").mkdir(parents=True)
    for number in range(VIDEOS):
        seconds = 9 + number % 3 * 3
        path = data / f"charades/embeddings/V{number}__ViT-B_32__fps_1.npz"
        np.savez(path, image_embeddings=rng.normal(size=(seconds, 512)))
        video = {"vid": f"V{number}", "duration": seconds - 0.25, "relevant_windows": [[0, seconds / 3]]}
        for verb in ("moves", "stops", "turns"):
            rows.append(video | {"qid": len(rows), "query": f"a {NOUNS[number % len(NOUNS)]} {verb}"})
    write_lines(data / "charades/charades_test.jsonl", rows)
    topics = [{"sentence": f"some {split} topic", "split": split} for split in ("train", "test", "ood_test")]
    write_lines(data / "queries/far_topics.jsonl", topics)
    return data


@pytest.fixture
def benchmark(data):
    return Benchmark(data, Runs("study-charades", SMALL, data.parent / "out", data.parent / "out", 1), "val")


def study(data, *arguments):
    places = [f"--data={data}", f"--out={data.parent / 'out'}"]
    return main(["study", *places, "--seeds=1", *(f"--set={each}" for each in SMALL), *arguments])


@pytest.mark.slow
def test_the_studies_share_their_runs_and_read_test_only_when_asked(data, monkeypatch):
    out, asked, predict = data.parent / "out", set(), probes._by_row

    def noting(describe, model, corpus, rows):
        asked.update(row.vid for row in rows)
        return predict(describe, model, corpus, rows)

    monkeypatch.setattr(probes, "_by_row", noting)
    assert study(data, *CHARADES) == 0
    train, val, test = (
        {row.vid for row in read_annotations(out / f"charades/{part}.jsonl")}
        for part in ("train", "val", "test")
    )
    assert (len(train), len(val), len(test), len(train | val | test)) == (10, 2, 2, VIDEOS)
    assert asked == val
    for kind in ("in_domain", "out_of_domain"):
        rows = read_annotations(out / f"charades/train_absent_{kind}.jsonl")
        assert {row.vid for row in rows} <= train and all(row.absent for row in rows)
    assert {row.query for row in rows} == {"some train topic"}

    runs = out / "runs" / "study-charades"
    assert len(list(runs.iterdir())) == 8
    assert Checkpoint.load(runs / "presence head, seed 0").network.config.presence == "sum"
    assert Checkpoint.load(runs / "moment queries, seed 0").network.config.moment_queries == 10
    blind = table(out / "charades.md")[0]
    assert (blind["R1@0.7"], blind["Blinded"]) == ("100.0", "100.0") and float(blind["Shifted"]) < 70
    assert [len(table(out / f"{name}.md")) for name in CHARADES] == [8, 6, 4]

    asked.clear()
    monkeypatch.setattr("train.studies.runs.fit", None)
    assert study(data, "charades", "charades-absent", "--test") == 0
    assert asked == test
    assert "2 test videos" in (out / "charades-test.md").read_text()
    assert "2 val videos" in (out / "charades.md").read_text()


def test_a_shifted_moment_keeps_its_frames_and_may_lie_anywhere(benchmark):
    corpus, row = benchmark.corpus, replace(benchmark.rows[0], windows=((2.5, 4.25),))
    frames, firsts = corpus.video(row.vid), set()
    for moved in controls.shifted([row] * 300, corpus):
        [(start, end)] = moved.windows
        assert (start % 1, end - start) == (0.5, 1.75)
        assert np.array_equal(corpus.index(moved).features[int(start) : int(end) + 1], frames[2:5])
        assert sorted(moved.keep) == list(range(len(frames)))
        firsts.add(int(start))
    assert firsts == set(range(len(frames) - 2))


def test_a_blinded_query_keeps_its_length_and_none_of_its_frames(benchmark):
    corpus, rows = benchmark.corpus, benchmark.split["train"]
    for row, blind in zip(rows, controls.blinded(rows, corpus), strict=True):
        own, other = corpus.index(row), corpus.index(blind)
        assert (other.features.shape, other.duration) == (own.features.shape, own.duration)
        assert (blind.query, blind.windows) == (row.query, row.windows)
        assert not np.isin(other.features[:, 0], own.features[:, 0]).any()


def test_only_the_blind_model_that_reads_the_sentence_learns_where_each_verb_lies(benchmark, monkeypatch):
    monkeypatch.setattr(controls, "NEIGHBOURS", 3)
    corpus, rows = benchmark.corpus, []
    for row in benchmark.split["train"]:
        verb = row.query.split()[-1]
        late = ((row.duration * 2 / 3, row.duration),)
        rows.append(replace(row, query=verb, windows=late if verb == "stops" else row.windows))
    assert (controls.guess_from_sentence(rows, rows, corpus) > 0.9).all()
    hits = controls.guess_from_position(rows, rows, corpus) > 0.9
    assert hits.tolist() == [row.query != "stops" for row in rows]


def test_an_absent_sentence_goes_to_a_video_that_does_not_have_it(benchmark):
    rows = benchmark.split["train"]
    made = from_other_videos(rows, benchmark.corpus)
    assert [row.query for row in made] == [row.query for row in rows]
    assert not {(row.vid, row.query) for row in made} & {(row.vid, row.query) for row in rows}
    assert {(row.vid, row.duration) for row in made} <= {(row.vid, row.duration) for row in rows}


def test_the_svm_never_scores_a_video_that_it_was_fitted_on(benchmark):
    """A row's only input names its video, which tells nothing about any other video."""
    rows = benchmark.split["train"]
    vids = sorted({row.vid for row in rows})
    rows = [replace(row, windows=()) if vids.index(row.vid) % 2 else row for row in rows]
    true, usable = np.array([not row.absent for row in rows]), [True] * len(rows)
    names = np.eye(len(vids))[[vids.index(row.vid) for row in rows]]
    scores = absent.svm_scores(names, rows, names, rows, usable)
    assert np.abs(scores).max() < 0.1
    telling = true[:, None].astype(float)
    assert ((absent.svm_scores(telling, rows, telling, rows, usable) > 0) == true).all()


@pytest.mark.parametrize(
    ("removed", "arguments", "cause"),
    [
        ("charades/charades_test.jsonl", ["charades"], "The Charades studies need"),
        ("charades/embeddings/V3__ViT-B_32__fps_1.npz", ["charades"], "1 of the videos, such as V3"),
        ("queries/far_topics.jsonl", ["charades-absent"], "which `ddm-vtg-train data` makes"),
        ("queries/far_topics.jsonl", ["components", "--test"], "--test goes only with"),
    ],
)
def test_a_mistake_is_named(data, capsys, removed, arguments, cause):
    (data / removed).unlink()
    assert study(data, *arguments) == 1
    assert cause in capsys.readouterr().err


def test_the_split_never_replaces_the_benchmarks_own(data, capsys):
    (data / "charades/train.jsonl").write_text("mine")
    assert main(["study", "charades", f"--data={data}", f"--out={data}"]) == 1
    assert "choose another --out" in capsys.readouterr().err
    assert (data / "charades/train.jsonl").read_text() == "mine"
