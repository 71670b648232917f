"""The `ddm-vtg` command: its arguments and its errors. `commands` does the work."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import DDMError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ddm-vtg", description="Find the moment that a sentence describes.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, video: str = "a video file") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        sub.add_argument("video", metavar="VIDEO", type=Path, help=video)
        add = sub.add_argument_group("model and cache").add_argument
        add("--checkpoint", help="a folder or a Hub id (default: the bundled checkpoint)")
        add("--device", help="cpu, cuda or mps (default: the best there is)")
        add("--exact", action="store_true", help="encode every frame in plain float32, more slowly")
        add("--reader", choices=("pyav", "decord"), default="pyav", help="what decodes the video")
        add("--no-cache", action="store_true", help="neither read nor write the index cache")
        sub.add_argument("--overwrite", action="store_true", help="replace an output file that exists")
        return sub

    add = command("find", "find each query's moments", "a video file, or a folder of them").add_argument
    add("queries", metavar="QUERY", nargs="+", help="a sentence, in quotes")
    add("--json", action="store_true", help="print one JSON line a query")
    add("--level", type=float, default=0.9, help="how often a band should hold its boundary (default: 0.9)")
    add("--strictness", type=float, default=0.0, help='from -1 to 1: higher says "not in this video" more')
    add("--save", type=Path, action="append", default=[], metavar="FILE", help="as .json, .csv or .vtt")

    add = command("cut", "save a query's moment as an MP4").add_argument
    add("query", metavar="QUERY")
    add("out", metavar="OUT.mp4", type=Path)
    add("--rank", type=int, default=1, help="which of the moments (default: 1, the best)")
    add("--nudge-start", type=float, default=0.0, metavar="SECONDS", help="positive is later")
    add("--nudge-end", type=float, default=0.0, metavar="SECONDS", help="positive is later")
    add("--pad-to-bands", action="store_true", help="cut from the start's band to the end's")
    add("--level", type=float, default=0.9, help="of those bands (default: 0.9)")

    add = command("highlights", "save the best seconds for a query as an MP4").add_argument
    add("query", metavar="QUERY")
    add("out", metavar="OUT.mp4", type=Path)
    add("--seconds", type=float, default=10.0, help="its length (default: 10)")

    add = command("summarise", "save the stretches that best cover the video as an MP4").add_argument
    add("out", metavar="OUT.mp4", type=Path)
    add("--seconds", type=float, default=30.0, help="its length (default: 30)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    args = build_parser().parse_args(argv)
    try:
        from . import commands

        getattr(commands, args.command)(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DDMError, OSError) as error:
        sys.exit(f"ddm-vtg: {error}")
    except KeyboardInterrupt:
        print("ddm-vtg: stopped.", file=sys.stderr)
        sys.exit(130)
