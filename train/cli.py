"""`ddm-vtg-train`. Each command imports what it needs when it runs, so that `--help` is quick."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ddm_vtg.console import add_version, write_any_text
from ddm_vtg.errors import DataError, DDMError
from ddm_vtg.files import cause_of

from .studies import STUDIES, run_studies

TRAIN_EXTRA = ("accelerate", "openpyxl", "sklearn", "tensorboard")


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0, 1 after an error, or 130 after Ctrl-C."""
    write_any_text()
    try:
        args = _parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            args.run(args)
    except DDMError as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        missing = (error.name or "").partition(".")[0]
        if missing not in TRAIN_EXTRA:
            raise
        return _fail(
            f'Training needs {missing}, which is missing: in a checkout, run `pip install ".[train]"`.'
        )
    except OSError as error:
        place = f"{error.filename} cannot be used" if error.filename else "A file cannot be read or written"
        return _fail(f"{place}: {cause_of(error)}.")
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from what was saved.", file=sys.stderr)
        return 130
    return 0


def _fail(message: str) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ddm-vtg-train", description="Train, calibrate, measure and publish DDM-VTG checkpoints."
    )
    add_version(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_data(commands)
    _add_rebuild(commands)
    _add_extract(commands)
    _add_fit(commands)
    _add_calibrate(commands)
    _add_evaluate(commands)
    _add_scoreboard(commands)
    _add_study(commands)
    _add_score(commands)
    _add_push(commands)
    return parser


def _command(commands: Any, name: str, summary: str, run: Callable[[argparse.Namespace], None]) -> Any:
    """Returns the new command's `add_argument`."""
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser.add_argument


def _add_data(commands: Any) -> None:
    add = _command(commands, "data", "Make the data folder that the bundled checkpoints learn from.", _data)
    add("--out", type=Path, required=True, metavar="DATA", help="gets the labels, videos and photos")
    add(
        "--from",
        dest="copies",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="a copy of MSR-VTT with its captions; may be repeated (default: download 1.2 GB)",
    )
    add("--mirror", metavar="URL", help="download from here, in place of GitHub")
    add("--overwrite", action="store_true", help="replace files in DATA that differ")


def _data(args: argparse.Namespace) -> None:
    from .rebuilding.data import make_data

    make_data(args.out, args.copies, args.mirror, args.overwrite)


def _add_rebuild(commands: Any) -> None:
    summary = "Extract, fit, calibrate and evaluate a bundled checkpoint, and print the README's table."
    add = _command(commands, "rebuild", summary, _rebuild)
    add("name", nargs="?", default="default", metavar="NAME", help='"default", "baseline" or another recipe')
    add("--data", type=Path, required=True, metavar="DATA", help="the folder that `data` made")
    add("--out", type=Path, metavar="DIR", help="where the checkpoint goes (default: runs/NAME)")
    add("--set", action="append", default=[], metavar="TABLE.KEY=VALUE", help="change one setting")
    add(
        "--verify-rows",
        metavar="N",
        type=int,
        default=60,
        help="for the second look; 0 skips it (default: 60)",
    )
    add("--check", action="store_true", help="train nothing: measure the checkpoint that has this name")


def _rebuild(args: argparse.Namespace) -> None:
    from .rebuilding.rebuild import check, rebuild

    if args.check and (args.out or args.set):
        raise DataError("--check trains nothing, so it cannot go with --out or --set.")
    out = args.out or Path("runs", Path(args.name).stem)
    print(
        check(args.name, args.data)
        if args.check
        else rebuild(args.name, args.data, out, args.set, args.verify_rows)
    )


def _add_extract(commands: Any) -> None:
    add = _command(commands, "extract", "Encode a folder of videos, and split their annotations.", _extract)
    add("videos", type=Path, metavar="VIDEOS", help="a folder, searched with its subfolders")
    add("annotations", type=Path, nargs="?", metavar="ANNOTATIONS", help="a table, or JSON lines")
    add("--out", type=Path, required=True, metavar="DIR", help="gets features/, and {train,val,test}.jsonl")
    add(
        "--backbone",
        help="a SigLIP model, or open_clip:ARCH:PRETRAINED (default: the bundled checkpoint's)",
    )
    add("--sentence-column", metavar="NAME", help="the column with the sentences, if several could be")
    add("--clip-seconds", type=float, default=1.0, metavar="S", help="between frames (default: 1)")
    add("--hold-out", type=float, default=0.15, metavar="SHARE", help="for val, and for test (default: 0.15)")
    add("--fast", action="store_true", help="use the machine's fastest arithmetic, not float32")
    add("--no-cache", action="store_true", help="encode even the videos that the page or `find` has indexed")
    add("--overwrite", action="store_true", help="replace other splits, and features made another way")


def _extract(args: argparse.Namespace) -> None:
    from .data.extract import extract
    from .processes import leave_processes

    names = ("backbone", "clip_seconds", "hold_out", "overwrite", "sentence_column")
    options = {name: getattr(args, name) for name in names}
    fast = args.fast or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no"
    extract(args.videos, args.annotations, args.out, fast=fast, reuse=not args.no_cache, **options)
    leave_processes()


def _add_fit(commands: Any) -> None:
    add = _command(commands, "fit", "Train a checkpoint, or resume the run in --out.", _fit)
    add("recipe", metavar="RECIPE", help="a TOML file, or the name of a bundled recipe")
    add("--out", type=Path, required=True, metavar="DIR", help="where the checkpoint, state and logs go")
    add("--data", type=Path, default=Path(), metavar="DIR", help="the folder that the recipe's paths are in")
    add("--train", type=Path, metavar="FILE", help="annotations to learn from; drops the recipe's val files")
    add("--val", type=Path, nargs="*", metavar="FILE", help="annotations to score, in place of the recipe's")
    add("--features", type=Path, nargs="+", metavar="DIR", help="a folder for each stream, in order")
    add("--text", type=Path, metavar="DIR", help="a folder of pre-extracted sentences")
    add("--set", action="append", default=[], metavar="TABLE.KEY=VALUE", help="change one setting")
    add("--mixed-precision", choices=("no", "bf16", "fp16"), help="default: what `accelerate launch` says")


def _fit(args: argparse.Namespace) -> None:
    from .loop.fit import fit
    from .loop.state import saved_settings
    from .processes import join_processes, leave_processes
    from .recipes.recipe import load_recipe, setting

    def from_data(path: Path) -> str:
        """Relative where it can be, so that a run resumes after its data folder has moved."""
        path, data = path.absolute(), args.data.absolute()
        return (path.relative_to(data) if path.is_relative_to(data) else path).as_posix()

    settings = ["data.val=[]", *args.set] if args.train else list(args.set)
    for key in ("train", "val", "features", "text"):
        if (given := getattr(args, key)) is not None:
            value = list(map(from_data, given)) if isinstance(given, list) else from_data(given)
            settings.append(setting(f"data.{key}", value))
    recipe = load_recipe(args.recipe, settings, saved_settings(args.out))
    if args.val is None and recipe.data.val == ["val.jsonl"] and not (args.data / "val.jsonl").exists():
        print("There is no val.jsonl, as `extract` holds nothing out of one or two videos.", file=sys.stderr)
        recipe = load_recipe(args.recipe, [*settings, "data.val=[]"], saved_settings(args.out))
    checkpoint, _ = fit(recipe, args.data, args.out, args.mixed_precision)
    if recipe.init and recipe.schedule.few_labels and join_processes().num_processes == 1:
        from .loop.comparison import compare

        print(compare(recipe, args.data, checkpoint))
    leave_processes()


def _held_out_command(commands: Any, name: str, summary: str) -> Any:
    """A command that takes a checkpoint and labelled rows. Returns its `add_argument`."""

    def run(args: argparse.Namespace) -> None:
        from .evaluation import commands

        getattr(commands, name)(
            commands.Source(args.checkpoint, args.features, args.text, args.overrun), args
        )

    add = _command(commands, name, summary, run)
    add("checkpoint", metavar="CHECKPOINT", help='a folder, a Hub id, "default", "baseline" or "siglip1"')
    add("annotations", metavar="ANNOTATIONS", nargs="+", type=Path, help="rows that it did not train on")
    add("--features", metavar="DIR", nargs="+", type=Path, required=True, help="one folder for each stream")
    add("--text", metavar="DIR", type=Path, help="pre-extracted sentences (default: encode them)")
    add("--overrun", metavar="SECONDS", type=float, default=0.0, help="how far a span may pass its video")
    add("--verify", metavar="VIDEOS", type=Path, help="also take the second look, at these videos")
    add("--verifier", metavar="MODEL", help="the second look's model, a Hub id or a folder")
    add("--verify-rows", metavar="N", type=int, default=150, help="of each kind, for it (default: 150)")
    return add


def _add_calibrate(commands: Any) -> None:
    add = _held_out_command(commands, "calibrate", "Fit a checkpoint's bands, chances and verdict.")
    add("--out", type=Path, help="a new folder for the result (default: CHECKPOINT itself)")
    add(
        "--senses",
        type=Path,
        metavar="DATA",
        help="also fit changes, motion, speech, writing and photos, on the folder that `data` made",
    )


def _add_evaluate(commands: Any) -> None:
    add = _held_out_command(commands, "evaluate", "Measure a checkpoint beside the no-training baseline.")
    add("--level", type=float, default=0.9, help="of the bands (default: 0.9)")
    add("--json", action="store_true", help="print the figures as JSON")
    add(
        "--videos",
        type=Path,
        metavar="DIR",
        help="so that answers get their shots and speech, as people's do",
    )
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
    add("--submission", type=Path, metavar="FILE", help="the first file's predictions, as in QVHighlights")
    add("--overwrite", action="store_true", help="replace those two files if they exist")


def _add_scoreboard(commands: Any) -> None:
    summary = "Measure every kind of search through `find` and `search`, beside the plain baseline."
    add = _command(commands, "scoreboard", summary, _scoreboard)
    add("kinds", nargs="*", metavar="KIND", help='such as "long takes" (default: all)')
    add("--data", type=Path, required=True, metavar="DATA", help="the folder that `data` made")
    add("--checkpoint", default="default", help='a folder, a Hub id, "default" or "baseline"')
    add("--split", choices=("val", "test"), default="val", help="choose on val; report test (default: val)")
    add("--quick", action="store_true", help="a fixed sample of each kind, from stored features alone")
    add("--json", action="store_true", help="print the figures as JSON")


def _scoreboard(args: argparse.Namespace) -> None:
    from ddm_vtg.checkpoint import Checkpoint

    from .scoreboard.board import as_markdown, scoreboard, values_of

    table = scoreboard(args.data, Checkpoint.load(args.checkpoint), args.split, args.kinds, args.quick)
    print(json.dumps(values_of(table), indent=1) if args.json else as_markdown(table))


def _add_study(commands: Any) -> None:
    add = _command(commands, "study", "Repeat the paper's studies, or resume those in --out.", _study)
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(STUDIES)} (default: the first nine)")
    add("--out", type=Path, required=True, metavar="DIR", help="where the tables, figures and runs go")
    add("--data", type=Path, default=Path(), metavar="DIR", help="the folder that the recipe's paths are in")
    add("--recipe", help="the recipe to vary (default: the study's own)")
    add("--set", action="append", default=[], metavar="TABLE.KEY=VALUE", help="change one setting")
    add("--seeds", type=int, default=3, metavar="N", help="runs of each model in the tables (default: 3)")
    add("--mixed-precision", choices=("no", "bf16", "fp16"), help="for training (default: no)")
    add("--test", action="store_true", help="score the Charades studies on their test videos, not on val")


def _study(args: argparse.Namespace) -> None:
    run_studies(
        args.names, args.data, args.out, args.recipe, args.set, args.seeds, args.mixed_precision, args.test
    )


def _add_score(commands: Any) -> None:
    add = _command(commands, "score", "Score a submission file with the benchmarks' measures.", _score)
    add("predictions", type=Path, metavar="PREDICTIONS")
    add("truth", type=Path, metavar="TRUTH")
    add("--json", action="store_true", help="print one JSON object")
    add("--extra", action="store_true", help="add R1@0.3 and the mean IoU")


def _score(args: argparse.Namespace) -> None:
    from .data.annotations import read_annotations
    from .evaluation.submissions import read_predictions, score

    scores = score(read_predictions(args.predictions), read_annotations(args.truth), extra=args.extra)
    width = max(map(len, scores))
    table = "\n".join(f"{name:<{width}}  {value:6.2f}" for name, value in scores.items())
    print(json.dumps(scores) if args.json else table)


def _add_push(commands: Any) -> None:
    add = _command(commands, "push", "Upload a checkpoint and its model card to the Hugging Face Hub.", _push)
    add("checkpoint", type=Path, metavar="CHECKPOINT")
    add("repository", metavar="OWNER/NAME")
    add("--private", action="store_true", help="only you can see it")


def _push(args: argparse.Namespace) -> None:
    from .push import push

    print(push(args.checkpoint, args.repository, private=args.private))
