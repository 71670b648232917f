"""From files to a calibrated checkpoint, or to a printed report."""

import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ddm_vtg.answers import Options
from ddm_vtg.backbones import FIRST_SIGLIP
from ddm_vtg.checkpoint import BUNDLED, CONFIG, Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole
from ddm_vtg.second_look import DEFAULT_VERIFIER

from ..calibration.calibrate import calibrated
from ..calibration.held_out import of_rows
from ..calibration.looks import fit_second_look
from ..calibration.senses import with_senses
from ..data.annotations import Row, read_annotations
from ..data.corpus import Corpus
from ..data.features import first_record
from ..data.joining import by_video, joined
from ..data.seen import check_unseen
from . import metrics, report
from .asking import Asker
from .baselines import svm_verdicts
from .cases import CAMERA_STYLES, Case, ask_rows, ordinary
from .looking import Kept, sample, with_absent
from .plots import uncertainty_figure
from .submissions import score, write_predictions

VIDEOS_AN_ODD_QUERY = 5
SVM_KEEPS = 0.955  # Of the true queries that it is fitted on.


class Source:
    """A checkpoint, and the features that it is asked about."""

    def __init__(
        self, name: str, features: Sequence[Path], text: Path | None, overrun: float, backbone: str = ""
    ) -> None:
        """A bundled `name` stands for the checkpoint that reads `backbone`: by default, the features' own."""
        self.name, self.overrun = name, overrun
        backbone = backbone or first_record(features).get("backbone", FIRST_SIGLIP)
        self.checkpoint = model = Checkpoint.load(name, backbone)
        self.corpus = Corpus(features, model.backbone, model.clip_seconds, text, list(model.streams.values()))

    def but(self, name: str | None = None, features: Sequence[Path] = ()) -> "Source":
        streams, text = features or self.corpus.streams, self.corpus.text_folder
        return Source(name or self.name, streams, text, self.overrun, self.checkpoint.backbone)

    def cases(self, rows: Sequence[Row]) -> list[Case]:
        self.corpus.prepare(rows, self.overrun)
        return ask_rows(self.checkpoint, self.corpus, rows)


def calibrate(source: Source, args: Namespace) -> None:
    files, out = args.annotations, args.out
    if out is None and (source.name in BUNDLED or not Path(source.name).is_dir()):
        raise DataError(f"{source.name} is not a folder of yours to change: name a new one with --out.")
    if out is not None and (out / CONFIG).exists():
        raise DataError(f"{out} already holds a checkpoint: choose another --out.")
    rows = [row for file in files for row in read_annotations(file)]
    source.corpus.prepare(rows, source.overrun)
    check_unseen(source.checkpoint.trained_on, rows, source.corpus)
    ask = partial(of_rows, corpus=source.corpus, rows=rows)
    checkpoint = calibrated(source.checkpoint, source.corpus, ask, ", ".join(file.name for file in files))
    if args.senses is not None:
        checkpoint = with_senses(checkpoint, args.senses)
    if args.verify is not None:
        chosen = sample(with_absent(rows, source.corpus), args.verify_rows)
        checkpoint = with_second_look(checkpoint, source.corpus, chosen, args.verify, args.verifier)
    checkpoint.save(out or Path(source.name))
    assert checkpoint.calibration is not None
    count = len(checkpoint.calibration.residuals)
    print(f"Calibrated {out or source.name} on {len(rows)} rows; its bands rest on {count} boundaries.")
    if count < 100:
        print(f"That is few: a band at a level above {count / (count + 1):.0%} will be the whole video.")


def with_second_look(
    checkpoint: Checkpoint, corpus: Corpus, rows: Sequence[Row], videos: Path, verifier: str | None = None
) -> Checkpoint:
    assert checkpoint.calibration is not None
    asker = Asker(checkpoint, corpus, videos)
    asker.use(Kept(verifier or DEFAULT_VERIFIER))
    weights = fit_second_look(rows, asker)
    return replace(checkpoint, calibration=replace(checkpoint.calibration, second_look=weights))


def evaluate(source: Source, args: Namespace) -> None:
    files = args.annotations
    Options.checked(args.level, 0)
    for path in (args.plots, args.submission):
        if path is not None and path.exists() and not args.overwrite:
            raise DataError(f"{path} already exists: choose another name, or pass --overwrite.")
    calibration = source.checkpoint.calibration
    names = [file.name for file in files]
    names = names if len(set(names)) == len(names) else list(map(str, files))
    labelled = args.submission is None
    rows = {name: read_annotations(file, labelled=labelled) for name, file in zip(names, files, strict=True)}
    cases = {name: source.cases(part) for name, part in rows.items()}
    first, everything = cases[names[0]], [case for part in cases.values() for case in part]
    if args.submission is not None:
        write_predictions(report.predictions(metrics.ask(first, calibration)), args.submission)

    asker = Asker(source.checkpoint, source.corpus, args.videos or args.verify)
    asked = {name: asker.answers(part, args.level) for name, part in cases.items()}
    if len(cases) > 1:
        asked["all files"] = [pair for part in asked.values() for pair in part]
    if args.joined:
        long = source.cases(joined(by_video(rows[names[0]]), source.corpus))
        asked[f"{names[0]}, joined"] = asker.answers(long, args.level)
    if args.verify is not None:
        if calibration is None or calibration.second_look is None:
            raise DataError(
                f"{source.name} has no weights for the second look: run `calibrate --verify` first."
            )
        asker.use(Kept(args.verifier or calibration.second_look.verifier))
        by_row = {case.row: case for case in everything}
        chosen = [by_row[row] for row in sample(list(by_row), args.verify_rows)]
        asked["a sample, quick"] = asker.answers(chosen, args.level)
        asked["the same sample, with the second look"] = asker.answers(chosen, args.level, verify=True)
    figures = {name: report.file_report(part, args.level) for name, part in asked.items()}
    for name in (name for name in names if any(row.saliency for row in rows[name])):
        figures[name]["official"] = score(report.predictions(asked[name]), rows[name])
    figures["epistemic"] = report.unfamiliar_report(first, _odd_sets(source, first, args), calibration)
    if args.svm:
        figures["SVM baseline"] = {"verdicts": _svm(source, args.svm, [case.row for case in everything])}
    if args.plots is not None:
        write_whole(args.plots, uncertainty_figure(cases, calibration).to_html().encode())
    print(json.dumps(figures, indent=2) if args.json else report.as_text(figures))


def _odd_sets(source: Source, cases: Sequence[Case], args: Namespace) -> dict[str, list[Case]]:
    sets = {}
    for name, file, features in args.unfamiliar:
        rows = read_annotations(file, labelled=False)
        # Footage that was odd already would flatter the figure.
        camera = [row for row in rows if row.style in CAMERA_STYLES]
        sets[name] = source.but(features=[Path(features)]).cases(camera or rows)
    if args.odd_queries is not None:
        queries = [line for line in args.odd_queries.read_text("utf-8-sig").splitlines() if line.strip()]
        videos = list({case.row.vid: case.row for case in ordinary(cases)}.values())
        if source.corpus.text_folder is not None or not videos:
            raise DataError("--odd-queries needs labelled camera footage, and a backbone rather than --text.")
        sets[args.odd_queries.name] = source.cases(
            [
                replace(videos[number % len(videos)], query=query, windows=())
                for number, query in enumerate(queries * VIDEOS_AN_ODD_QUERY)
            ]
        )
    return sets


def _svm(source: Source, arguments: Sequence[str], rows: Sequence[Row]) -> metrics.Figures:
    if len(arguments) < 2:
        raise DataError("--svm takes a checkpoint, and then the annotation files to fit the SVM on.")
    plain = source.but(name=arguments[0])
    asked = plain.cases(rows)
    fitting = plain.cases([row for file in arguments[1:] for row in read_annotations(file)])
    return metrics.verdicts(asked, svm_verdicts(fitting, asked, SVM_KEEPS).tolist())
