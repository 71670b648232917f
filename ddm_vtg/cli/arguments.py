"""The `ddm-vtg` command: its arguments and its errors. `commands` does the work."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ..console import add_version, write_any_text
from ..errors import DDMError

TIME = r"(?:\d{1,6}:){0,2}\d{1,9}(?:\.\d+)?"


def mark(text: str) -> tuple[str, float, float]:
    """The video's name, which may be empty, and a span in seconds."""
    name, _, span = text.rpartition("@")
    if not (times := re.fullmatch(rf"\s*({TIME})\s*[-\N{{EN DASH}}]\s*({TIME})\s*", span)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a span such as 0:15-0:19, or clip.mp4@0:15-0:19")
    start, end = (sum(float(x) * 60**n for n, x in enumerate(reversed(t.split(":")))) for t in times.groups())
    if start >= end:
        raise argparse.ArgumentTypeError(f"{text!r} must end after it starts")
    return name, start, end


def pick(text: str) -> tuple[str, float, float]:
    name, start, end = mark(text)
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} must name its video, as in clip.mp4@0:15-0:19")
    return name, start, end


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ddm-vtg", description="Find the moment that a sentence describes.")
    add_version(parser)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(
        name: str, summary: str, video: str = "a video file", needed: bool = True
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        sub.add_argument("video", metavar="VIDEO", type=Path, help=video).required = needed
        add = sub.add_argument_group("model and cache").add_argument
        add("--checkpoint", help='a folder, a Hub id, "baseline" or "siglip1" (default: the bundled one)')
        add("--verifier", metavar="MODEL", help="the second look's model, a Hub id or a folder")
        add("--device", help="cpu, cuda or mps (default: the best there is)")
        add("--exact", action="store_true", help="encode every frame in plain float32, more slowly")
        add("--reader", choices=("pyav", "decord"), default="pyav", help="what decodes the video")
        add("--no-cache", action="store_true", help="neither read nor write the index cache")
        sub.add_argument("--overwrite", action="store_true", help="replace an output file that exists")
        return sub

    def asking(add: Callable[..., argparse.Action]) -> None:
        add("--level", type=float, default=0.9, help="how often a band should hold its edge (default: 0.9)")
        add(
            "--strictness", type=float, default=0.0, help='from -1 to 1: higher says "not in this video" more'
        )
        add("--verify", action="store_true", help="take the second look, which downloads 2 GB once")
        reading(add)

    def reading(add: Callable[..., argparse.Action]) -> None:
        add("--literal", action="store_true", help="take the sentence whole: no grammar, no mending")
        add("--everywhere", action="store_true", help="search the speech and the writing on screen too")
        for name, says in (("right", "that is right, as 0:15-0:19"), ("wrong", "that is not it")):
            help = f"a span {says}; in a folder, NAME@SPAN. It may be repeated"
            add(f"--{name}", type=mark, action="append", default=[], metavar="SPAN", help=help)

    add = command("find", "find each query's moments", "a video file, or a folder of them").add_argument
    # Not nargs="*", which would lose a query that follows a flag.
    add("queries", metavar="QUERY", nargs="+", help="a sentence, in quotes").required = False
    add("--like", type=Path, action="append", default=[], metavar="PICTURE", help="a picture as a query")
    add("--json", action="store_true", help="print one JSON line a query")
    formats = "as .json, .csv, .vtt or .srt, or for an editor as .otio, .edl or .xml"
    add("--save", type=Path, action="append", default=[], metavar="FILE", help=formats)
    add("--top", type=int, metavar="N", help="in a folder, answer only for the N likeliest videos")
    add("--rough", action="store_true", help="answer from key frames, without waiting for the full reading")
    add("--marks-table", type=Path, metavar="FILE.csv", help="save the marks for calibrate and fit")
    asking(add)

    add = command("cut", "save a query's moment as an MP4", "a video file, or a folder of them").add_argument
    add("query", metavar="QUERY")
    add("out", metavar="OUT.mp4", type=Path)
    add("--rank", type=int, default=1, help="which of the moments (default: 1, the best)")
    add("--nudge-start", type=float, default=0.0, metavar="SECONDS", help="positive is later")
    add("--nudge-end", type=float, default=0.0, metavar="SECONDS", help="positive is later")
    add("--pad-to-bands", action="store_true", help="cut from the start's band to the end's")
    add("--all", action="store_true", help="cut every time that it happens, end to end")
    asking(add)

    add = command("highlights", "save the best seconds for a query as an MP4").add_argument
    add("query", metavar="QUERY")
    add("out", metavar="OUT.mp4", type=Path)
    add("--seconds", type=float, default=10.0, help="its length (default: 10)")
    reading(add)

    add = command("summarise", "save the stretches that best cover the video as an MP4").add_argument
    add("out", metavar="OUT.mp4", type=Path)
    add("--seconds", type=float, default=30.0, help="its length (default: 30)")

    summary = "join stretches of any videos, in the order given, as an MP4 or an editor's timeline"
    add = commands.add_parser("piece", help=summary, description=f"J{summary[1:]}.").add_argument
    add("out", metavar="OUT", type=Path, help="an .mp4, or for an editor .otio, .edl or .xml")
    add("picks", metavar="VIDEO@SPAN", type=pick, nargs="+", help="such as park.mp4@0:15-0:19.5")
    add("--height", type=int, metavar="PIXELS", help="make a small and quick draft, such as 360")
    add("--overwrite", action="store_true", help="replace an output file that exists")

    add = command("transcript", "print what is said, or save it as subtitles").add_argument
    add("out", metavar="OUT.srt", type=Path, nargs="?")

    add = command(
        "lab",
        "compare two runs, as the page's lab does",
        "a video file, unless the case names samples",
        False,
    ).add_argument
    add("query", metavar="QUERY").required = False
    add("--against", metavar="QUERY", help="run B's query")
    add(
        "--filter",
        metavar="NAME",
        default="",
        help="run B's: cartoon, infrared, noise, blur, darkness or backwards",
    )
    add("--strength", metavar="S", type=float, default=0.6, help="the filter's, from 0 to 1 (default: 0.6)")
    add("--case", metavar="FILE", type=Path, help="both runs, from a JSON file")
    add("--samples", metavar="FOLDER", type=Path, help="holds a case's real samples; stops their download")
    add("--json", action="store_true", help="print each run's answer on a line")
    add("--save", metavar="FILE.html", type=Path, help="write the report")

    summary = "run every path of a GPU on random weights, and check it against the CPU"
    add = commands.add_parser(
        "check-device", help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    ).add_argument
    add("--device", help="cpu, cuda or mps (default: the best there is)")
    return parser


def _run(args: argparse.Namespace) -> None:
    if args.command == "piece":  # It needs no model, and so does not wait for PyTorch to load.
        from .piece import piece

        return piece(args)
    from ..tracks import bars
    from . import commands

    with bars(True):
        getattr(commands, args.command.replace("-", "_"))(args)


def main(argv: Sequence[str] | None = None) -> None:
    write_any_text()
    args = build_parser().parse_args(argv)
    try:
        _run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DDMError, OSError) as error:
        sys.exit(f"ddm-vtg: {error}")
    except KeyboardInterrupt:
        print("ddm-vtg: stopped.", file=sys.stderr)
        sys.exit(130)
