"""The `calibrate` and `evaluate` commands: their arguments. `running` does the work."""

import argparse
from pathlib import Path
from typing import Any


def register(subparsers: Any) -> None:
    calibrate = subparsers.add_parser("calibrate", help="fit a checkpoint's bands, chances and verdict")
    _add_inputs(calibrate)
    calibrate.add_argument(
        "--out", type=Path, help="a new folder for the result (default: CHECKPOINT itself)"
    )
    calibrate.set_defaults(run=_calibrate)

    evaluate = subparsers.add_parser("evaluate", help="measure a checkpoint beside the no-training baseline")
    _add_inputs(evaluate)
    add = evaluate.add_argument
    add("--level", type=float, default=0.9, help="of the bands (default: 0.9)")
    add("--json", action="store_true", help="print the figures as JSON")
    add("--joined", action="store_true", help="also play the first file's videos end to end, as one video")
    add(
        "--unfamiliar",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "ANNOTATIONS", "FEATURES"),
        help="odd footage, for `epistemic` to tell from the first file's camera footage; may be repeated",
    )
    add("--odd-queries", type=Path, metavar="FILE", help="the same for odd sentences, one a line")
    add(
        "--svm",
        nargs="+",
        metavar="CHECKPOINT_THEN_FILES",
        help="add the SVM baseline: a checkpoint that saw no absent query, then the annotations to fit it on",
    )
    add("--plots", type=Path, metavar="FILE.html", help="draw reliability, risk-coverage and band coverage")
    add(
        "--submission",
        type=Path,
        metavar="FILE",
        help="write the first file's predictions, as QVHighlights does",
    )
    add("--overwrite", action="store_true", help="replace those two files if they exist")
    evaluate.set_defaults(run=_evaluate)


def _add_inputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoint", metavar="CHECKPOINT", help='a folder, a Hub id, "default" or "baseline"')
    add("annotations", metavar="ANNOTATIONS", nargs="+", type=Path, help="rows that it did not train on")
    add("--features", metavar="DIR", nargs="+", type=Path, required=True, help="one folder for each stream")
    add("--text", metavar="DIR", type=Path, help="pre-extracted sentences (default: encode them)")
    add(
        "--overrun",
        metavar="SECONDS",
        type=float,
        default=0.0,
        help="how far a span may pass its video's end",
    )


def _calibrate(args: argparse.Namespace) -> None:
    from .running import Source, run_calibrate

    run_calibrate(Source(args.checkpoint, args.features, args.text, args.overrun), args.annotations, args.out)


def _evaluate(args: argparse.Namespace) -> None:
    from .running import Extras, Source, run_evaluate

    extras = Extras(**{name: getattr(args, name) for name in Extras.__dataclass_fields__})
    run_evaluate(Source(args.checkpoint, args.features, args.text, args.overrun), args.annotations, extras)
