"""`ddm-vtg piece`. It imports nothing that needs a model."""

import os
from argparse import Namespace
from pathlib import Path

from ..errors import DDMError
from ..export import Pick, one_line, save_piece


def piece(args: Namespace) -> None:
    check_output(args.out, args.overwrite)
    picks = [Pick(*pick) for pick in args.picks]
    save_piece(picks, args.out, height=args.height, overwrite=args.overwrite)
    count = "1 pick" if len(picks) == 1 else f"{len(picks)} picks"
    print(one_line(f"Saved {count} as {args.out}"))


def check_output(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not overwrite:
        raise DDMError(f"{path} exists already: choose another name, or pass --overwrite.")
