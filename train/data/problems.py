"""What is wrong with many rows or files, gathered so that it can all be put right in one go."""

from collections.abc import Iterator
from contextlib import contextmanager

from ddm_vtg.errors import DataError, DDMError

MOST_SHOWN = 50


class Problems:
    def __init__(self, heading: str, alone: str | None = None) -> None:
        """In `heading`, "#" is the count. With `alone`, a single problem follows it on one line."""
        self.heading, self.alone = heading, alone
        self.found: list[tuple[int, str, str]] = []

    @classmethod
    def in_file(cls, path: object) -> "Problems":
        return cls(f"{path} has # bad rows:", f"{path}, ")

    def add(self, number: int, cause: str, place: str = "") -> None:
        """`number` sets the order. Without a `place`, it is a line's."""
        self.found.append((number, place or f"line {number}", cause))

    @contextmanager
    def at(self, number: int, place: str = "") -> Iterator[None]:
        """Note an error, and carry on after the block."""
        try:
            yield
        except DDMError as error:
            self.add(number, str(error), place)

    def check(self) -> None:
        found = sorted(self.found)
        lines = [f"{place}: {cause}" for _, place, cause in found[:MOST_SHOWN]]
        if len(lines) == 1 and self.alone is not None:
            raise DataError(self.alone + lines[0])
        if rest := found[MOST_SHOWN:]:
            lines.append(f"and {len(rest)} more, from {rest[0][1]} to {rest[-1][1]}.")
        if lines:
            raise DataError("\n  ".join([str(len(found)).join(self.heading.rsplit("#", 1)), *lines]))
