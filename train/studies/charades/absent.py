"""The negative-query paper on Charades-STA: the presence head, the moment queries and the SVM."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from ...data.annotations import Row
from ...data.corpus import Corpus
from ...data.parsing import json_records, read_lines
from ...data.problems import Problems
from ...data.splits import as_json_lines
from ...evaluation.metrics import auroc
from ...evaluation.official import recall_at_one
from ...recipes.recipe import Recipe, flatten, load_recipe
from .. import probes
from ..absent import DETR, svm_scores
from ..output import Result, mean_of
from ..runs import Changes, Probe, Run
from ..variants import FULL
from . import controls
from .benchmark import Benchmark

FAR_TOPICS = "queries/far_topics.jsonl"
KINDS = {"in_domain": "Another video's", "out_of_domain": "Far topic", "unseen_topic": "Unseen topic"}
"""Each kind of absent query, and its column."""
WITH_QUERIES = {**DETR, "loss.absent": 0.05}  # The weight is that of the paper's QD-DETR.


class Outcome(NamedTuple):
    """What one model makes of the scored rows."""

    presence: np.ndarray
    """A score for each true query, and then for each absent one. Under 0 is a rejection."""
    overlaps: np.ndarray
    """Each true query's IoU."""
    shifted_overlaps: np.ndarray


def charades_absent(benchmark: Benchmark) -> Result:
    corpus, true, train = benchmark.corpus, benchmark.rows, benchmark.split["train"]
    topics = _read_topics(benchmark.source / FAR_TOPICS)
    for kind, rows in (
        ("in_domain", from_other_videos(train, corpus)),
        ("out_of_domain", from_topics(train, topics["train"], "out_of_domain")),
    ):
        write_whole(benchmark.folder / f"train_absent_{kind}.jsonl", as_json_lines(rows))
    val = _with_absent_queries(benchmark.split["val"], topics, corpus)
    asked = _with_absent_queries(true, topics, corpus)
    shifted = controls.shifted(true, corpus)

    def by_svm(val_table: np.ndarray, table: np.ndarray) -> np.ndarray:
        return svm_scores(val_table, val, table, asked, usable=[row.kind != "unseen_topic" for row in val])

    def measure(run: Run, probe: Probe, rows: Sequence[Row], key: str) -> np.ndarray:
        return run.measure(probe, corpus, rows)[key]

    def outcome(run: Run, presence: np.ndarray) -> Outcome:
        return Outcome(presence, *(measure(run, probes.answers, rows, "iou") for rows in (true, shifted)))

    blind = Outcome(
        by_svm(controls.sentence_vectors(val, corpus), controls.sentence_vectors(asked, corpus)),
        controls.guess_from_sentence(train, true, corpus),
        controls.guess_from_sentence(train, shifted, corpus),
    )
    table = [{"Model": "Blind: SVM on the sentence"} | _columns([blind], asked)]

    seeds = []
    for run in benchmark.trained(FULL):
        saliencies = [measure(run, probes.saliencies, rows, "saliency") for rows in (val, asked)]
        seeds.append(outcome(run, by_svm(*saliencies)))
    table.append({"Model": "SVM on the full model's saliency"} | _columns(seeds, asked))

    aware = _absent_recipe(benchmark.runs.base)
    for name, changes in {"Presence head": aware, "Moment queries": {**aware, **WITH_QUERIES}}.items():
        runs = benchmark.trained(changes, name.lower())
        seeds = [outcome(run, measure(run, probes.presence, asked, "head")) for run in runs]
        table.append({"Model": name} | _columns(seeds, asked))

    note = (
        f"{benchmark.conditions()} Shifted is R1@0.5 with each moment moved to a random place. Kept is "
        "R1@0.5 where a rejected query is a miss. The next four are the shares rejected, of true queries and "
        "of each absent kind. AUROC is of true queries against another video's. The SVMs are fitted on val, "
        "and never on the video that they score."
    )
    return Result(table, note)


def _absent_recipe(base: Recipe) -> Changes:
    """What the recipe `charades-absent` changes in `charades`, but for what `base` has set in its own way."""
    plain, aware, own = map(flatten, (load_recipe("charades"), load_recipe("charades-absent"), base))
    return {key: value for key, value in aware.items() if value != plain[key] and own[key] == plain[key]}


def _columns(seeds: Sequence[Outcome], asked: Sequence[Row]) -> dict[str, str]:
    kinds = np.array([row.kind for row in asked])
    true = np.array([not row.absent for row in asked])
    columns = {
        "R1@0.5": mean_of([recall_at_one(seed.overlaps, 0.5) for seed in seeds]),
        "Shifted": mean_of([recall_at_one(seed.shifted_overlaps, 0.5) for seed in seeds]),
        "Kept": mean_of([recall_at_one(seed.overlaps, 0.5, seed.presence[true] >= 0) for seed in seeds]),
        "True": mean_of([100 * np.mean(seed.presence[true] < 0) for seed in seeds]),
    }
    for kind, title in KINDS.items():
        columns[title] = mean_of([100 * np.mean(seed.presence[kinds == kind] < 0) for seed in seeds])
    areas = [auroc(seed.presence[true], seed.presence[kinds == "in_domain"]) for seed in seeds]
    return columns | {"AUROC": mean_of(areas, 2)}


def _with_absent_queries(rows: Sequence[Row], topics: dict[str, list[str]], corpus: Corpus) -> list[Row]:
    """The held-out rows, followed by absent queries of each kind on their videos."""
    absent = [
        *from_other_videos(rows, corpus),
        *from_topics(rows, topics["test"], "out_of_domain"),
        *from_topics(rows, topics["ood_test"], "unseen_topic"),
    ]
    corpus.prepare(absent)
    return [*rows, *absent]


def from_other_videos(rows: Sequence[Row], corpus: Corpus) -> list[Row]:
    """Each sentence, asked of a video from the half whose own sentences are least like it.

    Every sentence is then true once and absent once, so its wording gives nothing away.
    """
    rng, sentences = np.random.default_rng(0), controls.sentence_vectors(rows, corpus)
    owners = np.array([row.vid for row in rows])
    videos = list({row.vid: row for row in rows}.values())
    likenesses = np.stack([(sentences @ sentences[owners == video.vid].T).max(1) for video in videos], 1)
    absent = []
    for row, likeness in zip(rows, likenesses, strict=True):
        others = [number for number in rng.permutation(len(videos)) if videos[number].vid != row.vid]
        median = np.median(likeness[others])
        video = next(videos[number] for number in others if likeness[number] <= median)
        absent.append(
            replace(video, qid=f"in_domain-{row.qid}", query=row.query, windows=(), kind="in_domain")
        )
    return absent


def from_topics(rows: Sequence[Row], sentences: Sequence[str], kind: str) -> list[Row]:
    """One of the sentences for each row's video. They are used in turn."""
    return [
        replace(row, qid=f"{kind}-{row.qid}", query=sentences[number % len(sentences)], windows=(), kind=kind)
        for number, row in enumerate(rows)
    ]


def _read_topics(path: Path) -> dict[str, list[str]]:
    """The far topics' sentences, by split. Those of `ood_test` are on a topic that the others lack."""
    if not path.is_file():
        raise DataError(f"This study needs {path}, which `ddm-vtg-train data` makes.")
    problems = Problems.in_file(path)
    records = [record for _, record in json_records(read_lines(path), problems) if "sentence" in record]
    problems.check()
    topics = {}
    for split in ("train", "test", "ood_test"):
        topics[split] = [record["sentence"] for record in records if record.get("split") == split]
        if not topics[split]:
            raise DataError(f"{path} has no sentence in its {split} split.")
    return topics
