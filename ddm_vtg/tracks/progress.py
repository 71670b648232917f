"""How far a track has got, told to whoever is waiting on this thread."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from tqdm import tqdm

Report = Callable[[str, float, float], None]
"""Given what is being done, and the seconds of video that are done and in all."""

_report: ContextVar[Report | None] = ContextVar("report", default=None)


@contextlib.contextmanager
def reporting(to: Report) -> Iterator[None]:
    token = _report.set(to)
    try:
        yield
    finally:
        _report.reset(token)


@contextlib.contextmanager
def bars(shown: bool | None = None) -> Iterator[None]:
    """A bar on stderr for each track that is made, unless someone else is told. None needs a terminal."""
    with contextlib.ExitStack() as stack:
        drawn: dict[str, tqdm] = {}

        def draw(doing: str, done: float, total: float) -> None:
            if doing not in drawn:
                hidden = None if shown is None else not shown
                drawn[doing] = stack.enter_context(
                    tqdm(desc=doing, total=round(total), unit="s", disable=hidden, leave=False)
                )
            drawn[doing].update(round(done) - drawn[doing].n)

        with reporting(_report.get() or draw):
            yield


def report(doing: str, done: float, total: float) -> None:
    if to := _report.get():
        to(doing, done, total)
