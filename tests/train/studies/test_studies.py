import numpy as np
import pytest

from ddm_vtg.backbones import EncodedText
from tests.helpers.made_up import (
    one_cpu_thread,  # noqa: F401
    write_data,
    write_lines,
)
from train.cli import main
from train.data.annotations import read_annotations
from train.evaluation.official import tvsum_top5_map
from train.sampling.corruption import swap_words
from train.sampling.masking import Noun
from train.studies import OWN_RECIPES, STUDIES, probes, stats, tables, tvsum, variants
from train.studies.runs import Runs

SMALL = ["schedule={epochs=1, batch_size=6}", "reconstruction.epochs=1"]


def study(folder, *arguments):
    places = [f"--data={folder}", f"--out={folder / 'out'}", f"--recipe={folder / 'tiny.toml'}"]
    return main(["study", *places, *(f"--set={each}" for each in SMALL), *arguments])


def table(path):
    head, _, *lines = (line[2:-2].split(" | ") for line in path.read_text().splitlines() if line[:1] == "|")
    return [dict(zip(head, line, strict=True)) for line in lines]


@pytest.fixture(autouse=True)
def _without_spacy(monkeypatch):
    """Loading spaCy for each run would take most of the time."""
    monkeypatch.setattr(
        "train.sampling.batches.pick_nouns", lambda queries, *_: [Noun("", "a", "")] * len(queries)
    )


@pytest.mark.slow
def test_every_study_is_written_and_no_run_is_trained_twice(tmp_path, monkeypatch, capsys):
    rows = write_data(tmp_path, 6, 6)
    rows[6]["query"] = "a <b>dog</b> | [barks](x)"
    write_lines(tmp_path / "val.jsonl", rows[6:])
    write_lines(
        tmp_path / "val_absent.jsonl", [row | {"relevant_windows": [], "vid": "v6"} for row in rows[:3]]
    )
    monkeypatch.setattr(tables, "SWEEPS", {"loss.der": (1,)})
    assert study(tmp_path, "--seeds=1") == 0
    out, printed = tmp_path / "out", capsys.readouterr().out
    names = set(STUDIES) - set(OWN_RECIPES)
    assert {path.stem for path in out.glob("*.md")} == names
    assert {path.stem for path in out.glob("*.html")} == names - {"components"}
    assert len(list((out / "runs" / "tiny").iterdir())) == 10
    assert all(name in (out / "absent.md").read_text() for name in ("SVM", "DETR-style"))
    assert (
        r"a \<b>dog\</b> \| \[barks](x)" in printed and "\\u003cb" not in (out / "examples.html").read_text()
    )

    runs = Runs(str(tmp_path / "tiny.toml"), SMALL, tmp_path, out, 1)
    baseline = variants.trained(runs, variants.COMPONENTS["Baseline"]).checkpoint()
    assert baseline.network.config.fusion == "concat"
    answers = probes.answers(baseline, runs.loaded[0], runs.loaded[2])
    assert table(out / "components.md")[0]["mAP"] == f"{answers['ap'].mean():.1f}"
    noise = probes.noise(baseline, runs.loaded[0], runs.loaded[2])
    for levels in noise.values():
        assert levels[0] == pytest.approx(answers["epistemic"], rel=1e-3)
        assert (levels[-1] != levels[0]).all()

    monkeypatch.setattr("train.studies.runs.fit", None)
    assert study(tmp_path, "--seeds=1") == 0 and capsys.readouterr().out == printed
    assert study(tmp_path, "--set=loss.giou=1") == 1 and "(loss.giou)" in capsys.readouterr().err


@pytest.mark.parametrize("study_name", ["tvsum", "tvsum-joint"])
def test_tvsum_chooses_its_head_without_the_val_videos(tmp_path, monkeypatch, study_name):
    rows = write_data(tmp_path, 2, 1)
    for row in rows:
        [[start, end]] = row.pop("relevant_windows")
        row |= {"domain": "VT", "label": [[1 + 4 * (start <= clip < end)] for clip in range(12)]}
    write_lines(tmp_path / "train.jsonl", rows[:2])
    write_lines(tmp_path / "val.jsonl", rows[2:])
    curve, runs = tvsum._curve, []

    def rigged(studies, name, changes, seed, scored):
        """The foreground does best on the train videos, and worst on the val one."""
        trained = read_annotations(tmp_path / studies.recipe(changes).data.train)
        runs.append(([row.qid for row in trained], [row.qid for row in scored]))
        assert curve(studies, name, changes, seed, scored).shape == (2, 1, 3)
        return np.array(
            [[[0, 0, 9]], [[1, 2, 1]]] if "fold" in name else [[[99, 80, 99]], [[99, 60 + seed, 99]]]
        )

    monkeypatch.setattr(tvsum, "_curve", rigged)
    assert (
        study(tmp_path, study_name, "--seeds=2", "--set=schedule.epochs=2", "--set=data.clip_seconds=2") == 0
    )
    assert runs == [([1], [0]), ([0], [1]), ([0, 1], [2]), ([0, 1], [2])]
    last, one, best, best_by_chance = (row["Mean"] for row in table(tmp_path / "out" / f"{study_name}.md"))
    assert (last, best) == ("60.5 ± 0.7", "80.0 ± 0.0")
    [row], rng = read_annotations(tmp_path / "val.jsonl"), np.random.default_rng(1)
    draws = np.array([tvsum_top5_map(rng.random(12), row) for _ in range(1000)]).reshape(-1, 2)
    assert [float(one), float(best_by_chance)] == pytest.approx([draws.mean(), draws.max(1).mean()], abs=6)


def test_the_measures_on_cases_worked_by_hand():
    error = np.array([0.0, 1, 2])
    assert stats.eucm(error, 5 + 3 * error) == 0
    assert stats.eucm(error, -error) == pytest.approx(2 / 3)
    assert stats.eucm(error, np.zeros(3)) == pytest.approx(1.25 / 3)
    assert stats.spread_entropy(np.ones(9)) == 0
    assert stats.spread_entropy(np.arange(200.0)) == pytest.approx(1)
    assert (
        stats.spearman(error, -(error**3)),
        stats.spearman(error, np.ones(3)),
    ) == (-1, 0)
    assert stats.risk_by_coverage(np.array([1, 0, 0]), -error).tolist() == [0, 0, 1 / 3]
    assert stats.equalised(np.array([-1, 1, 9]), error).tolist() == [0, 0.5, 1]
    assert stats.sensitivity(np.stack([error, error])) == 0
    assert stats.sensitivity(np.array([[1.0], [9.0]])) == 0.25**2


def test_text_noise_replaces_that_share_of_the_tokens():
    text, other = EncodedText(np.ones(2), np.ones((4, 2))), EncodedText(-np.ones(2), -np.ones((3, 2)))
    swapped = swap_words(text, other, np.array([3, 0, 1, 2]), 0.5)
    assert swapped.tokens[:, 0].tolist() == [-1, 1, 1, -1] and (text.tokens == 1).all()
