"""From files to a calibrated checkpoint, or to a printed report."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ddm_vtg.answering import check_options
from ddm_vtg.checkpoint import BUNDLED, CONFIG, Checkpoint
from ddm_vtg.errors import DataError

from ..annotations import read_annotations
from ..corpus import Corpus
from ..rows import Row
from ..submissions import score, write_predictions
from . import measures, report
from .baselines import svm_verdicts
from .calibrate import calibrate
from .cases import CAMERA_STYLES, Case, ordinary, read_cases
from .pairs import by_video, joined
from .plots import uncertainty_figure
from .verdict import KEPT

VIDEOS_AN_ODD_QUERY = 5


class Source:
    """A checkpoint, and the features that it is asked about."""

    def __init__(self, name: str, features: Sequence[Path], text: Path | None, overrun: float) -> None:
        self.name, self.overrun = name, overrun
        self.checkpoint = model = Checkpoint.load(name)
        self.corpus = Corpus(features, model.backbone, model.clip_seconds, text, list(model.streams.values()))

    def but(self, name: str | None = None, features: Sequence[Path] = ()) -> "Source":
        return Source(
            name or self.name, features or self.corpus.streams, self.corpus.text_folder, self.overrun
        )

    def cases(self, rows: Sequence[Row]) -> list[Case]:
        self.corpus.prepare(rows, self.overrun)
        return read_cases(self.checkpoint, self.corpus, rows)


@dataclass(frozen=True)
class Extras:
    """The options of `evaluate`."""

    level: float
    json: bool
    joined: bool
    unfamiliar: list[list[str]]
    odd_queries: Path | None
    svm: list[str] | None
    plots: Path | None
    submission: Path | None
    overwrite: bool


def run_calibrate(source: Source, files: Sequence[Path], out: Path | None) -> None:
    if out is None and (source.name in BUNDLED or not Path(source.name).is_dir()):
        raise DataError(f"{source.name} is not a folder of yours to change: name a new one with --out.")
    if out is not None and (out / CONFIG).exists():
        raise DataError(f"{out} already holds a checkpoint: choose another --out.")
    rows = [row for file in files for row in read_annotations(file)]
    source.corpus.prepare(rows, source.overrun)
    checkpoint = calibrate(source.checkpoint, source.corpus, rows, ", ".join(file.name for file in files))
    checkpoint.save(out or Path(source.name))
    assert checkpoint.calibration is not None
    count = len(checkpoint.calibration.residuals)
    print(f"Calibrated {out or source.name} on {len(rows)} rows; its bands rest on {count} boundaries.")
    if count < 100:
        print(f"That is few: a band at a level above {count / (count + 1):.0%} will be the whole video.")


def run_evaluate(source: Source, files: Sequence[Path], extras: Extras) -> None:
    check_options(extras.level, 0)
    for path in (extras.plots, extras.submission):
        if path is not None and path.exists() and not extras.overwrite:
            raise DataError(f"{path} already exists: choose another name, or pass --overwrite.")
    calibration = source.checkpoint.calibration
    names = [file.name for file in files]
    names = names if len(set(names)) == len(names) else list(map(str, files))
    labelled = extras.submission is None
    rows = {name: read_annotations(file, labelled=labelled) for name, file in zip(names, files, strict=True)}
    cases = {name: source.cases(part) for name, part in rows.items()}
    first, everything = cases[names[0]], [case for part in cases.values() for case in part]
    if extras.submission is not None:
        write_predictions(report.predictions(measures.ask(first, calibration)), extras.submission, True)

    figures: report.Report = {}
    for name, part in cases.items():
        figures[name] = report.file_report(part, calibration, extras.level)
        if any(row.saliency for row in rows[name]):
            figures[name]["official"] = score(report.predictions(measures.ask(part, calibration)), rows[name])
    if len(cases) > 1:
        figures["all files"] = report.file_report(everything, calibration, extras.level)
    if extras.joined:
        long = source.cases(joined(by_video(rows[names[0]]), source.corpus))
        figures[f"{names[0]}, joined"] = report.file_report(long, calibration, extras.level)
    figures["epistemic"] = report.unfamiliar_report(first, _odd_sets(source, first, extras), calibration)
    if extras.svm:
        figures["SVM baseline"] = {"verdicts": _svm(source, extras.svm, [case.row for case in everything])}
    if extras.plots is not None:
        uncertainty_figure(cases, calibration).write_html(extras.plots)
    print(json.dumps(figures, indent=2) if extras.json else report.as_text(figures))


def _odd_sets(source: Source, cases: Sequence[Case], extras: Extras) -> dict[str, list[Case]]:
    sets = {}
    for name, file, features in extras.unfamiliar:
        rows = read_annotations(file, labelled=False)
        # Footage that was odd already would flatter the figure.
        camera = [row for row in rows if row.style in CAMERA_STYLES]
        sets[name] = source.but(features=[Path(features)]).cases(camera or rows)
    if extras.odd_queries is not None:
        queries = [line for line in extras.odd_queries.read_text("utf-8-sig").splitlines() if line.strip()]
        videos = list({case.row.vid: case.row for case in ordinary(cases)}.values())
        if source.corpus.text_folder is not None or not videos:
            raise DataError("--odd-queries needs labelled camera footage, and a backbone rather than --text.")
        sets[extras.odd_queries.name] = source.cases(
            [
                replace(videos[number % len(videos)], query=query, windows=())
                for number, query in enumerate(queries * VIDEOS_AN_ODD_QUERY)
            ]
        )
    return sets


def _svm(source: Source, arguments: Sequence[str], rows: Sequence[Row]) -> measures.Figures:
    if len(arguments) < 2:
        raise DataError("--svm takes a checkpoint, and then the annotation files to fit the SVM on.")
    plain = source.but(name=arguments[0])
    asked = plain.cases(rows)
    fitting = plain.cases([row for file in arguments[1:] for row in read_annotations(file)])
    return measures.verdicts(asked, svm_verdicts(fitting, asked, KEPT).tolist())
