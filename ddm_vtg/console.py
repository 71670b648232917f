"""What the three commands share about their output."""

import io
import sys


def write_any_text() -> None:
    """Redirected output is UTF-8. On Windows it would be a code page, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
