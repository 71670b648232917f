"""What the three commands share about their output. The package takes its version from here."""

import argparse
import io
import sys

VERSION = "0.4.0"


def add_version(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")


def write_any_text() -> None:
    """Redirected output is UTF-8. On Windows it would be a code page, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
