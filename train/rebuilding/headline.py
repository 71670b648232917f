"""The README's table: a checkpoint's figures on the test split, through `find`."""

from pathlib import Path

from ..data.annotations import read_annotations
from ..evaluation.asking import Asker
from ..evaluation.commands import Source
from ..evaluation.report import Report, file_report

FILES = ("test.jsonl", "test_reels.jsonl", "test_absent.jsonl")
ALL = "all files"
LEVEL = 0.9
ROUNDED = "spans, edges rounded like the labels"


def measure(source: Source, moments: Path) -> Report:
    """What `evaluate --videos` gives for those files."""
    asker = Asker(source.checkpoint, source.corpus, moments / "videos")
    asked = {name: asker.answers(source.cases(read_annotations(moments / name)), LEVEL) for name in FILES}
    asked[ALL] = [pair for part in asked.values() for pair in part]
    return {name: file_report(part, LEVEL) for name, part in asked.items()}


def table(report: Report) -> str:
    """In Markdown."""

    def recalls(file: str, spans: str = "spans") -> list[str]:
        columns = (
            report[file].get(spans, report[file]["spans"]),
            report[file]["spans, no-training baseline"],
        )
        return [f"{figures['R1@0.5']:.1f} / {figures['R1@0.7']:.1f}" for figures in columns]

    bands, verdicts = report[FILES[0]]["bands on camera footage"], report[ALL]["verdicts"]
    rows = [
        ["Measure", "DDM-VTG", "SigLIP 2 with no training"],
        ["R1@0.5 / R1@0.7 on clips", *recalls(FILES[0])],
        ["The same, with edges rounded to whole seconds like the labels", *recalls(FILES[0], ROUNDED)],
        ["On reels of ten clips", *recalls(FILES[1])],
        ["The same, with edges rounded", *recalls(FILES[1], ROUNDED)],
        [
            f"Boundaries that the {LEVEL:.0%} bands hold, on camera footage",
            f"{bands['cover']:.1f}%, at a median width of {bands['median width']:.1f} s",
            "",
        ],
        [
            "True queries kept, and other videos' sentences rejected",
            f"{verdicts['true kept']:.1f}% and {verdicts['other_video rejected']:.1f}%",
            "",
        ],
    ]
    lines = [f"| {' | '.join(row)} |".replace("  ", " ") for row in rows]
    return "\n".join([lines[0], "|---|---|---|", *lines[1:]])
