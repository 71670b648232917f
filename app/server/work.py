"""A visit's results. Each records its origin, and is kept only while the state calls for it."""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ddm_vtg.tracks import reporting
from ddm_vtg.video import Supervisor

from .problems import sentence

T = TypeVar("T")
HEAVY_A_VISIT = 2  # So that one visitor never has all of the host's turns.
ENDING_SECONDS = 1.0  # How long a job waits for the one that it replaces.
LONGEST_REST = 5.0  # Seconds between a job and one that only brings it up to date.
SETTLING_SECONDS = 0.7  # The page waits this long for quick work, so that it does not flicker.


@dataclass(frozen=True)
class Slot(Generic[T]):
    """The place of one kind of result."""

    name: str
    heavy: bool = False
    """Cuts and lab runs queue apart from queries, which never wait for them."""


class Job(Generic[T]):
    """An empty one stands for work that nobody has asked for."""

    def __init__(self, origin: Hashable = None, supervisor: Supervisor | None = None) -> None:
        self.origin, self.supervisor = origin, supervisor or Supervisor()
        self.again: Hashable = None
        self.later: Hashable = None
        self.latest: tuple[str, T | None] = ("", None)
        """The value so far, after an id that no other value has."""
        self.problem = ""
        self.cost = 0.0
        """The processor's seconds that its own thread took, once it has ended."""
        self.running = origin is not None
        self.began = time.monotonic()
        self.progress: tuple[str, float, float] | None = None
        """Of the track that it is making, while it is."""

    @property
    def value(self) -> T | None:
        return self.latest[1]

    @property
    def wanted(self) -> bool:
        return not self.supervisor.stopped.is_set()


Compute = Callable[[Job[T]], T | Iterator[T]]
"""Gives a value, or yields better and better ones."""


class Work:
    """Its caller holds the visit's lock."""

    def __init__(
        self,
        decoders: threading.Semaphore,
        heavy_turn: Callable[[], contextlib.AbstractContextManager[None]],
        changed: Callable[[], None],
    ) -> None:
        self._decoders, self._heavy_turn, self._changed = decoders, heavy_turn, changed
        self._jobs: dict[Slot[Any], Job[Any]] = {}
        self._threads: dict[Slot[Any], threading.Thread] = {}
        self._needed: set[Slot[Any]] = set()
        self._own_turns = threading.Semaphore(HEAVY_A_VISIT)

    def __getitem__(self, slot: Slot[T]) -> Job[T]:
        return self._jobs.get(slot) or Job()

    @property
    def busy(self) -> bool:
        return any(job.running for job in list(self._jobs.values()))

    @property
    def settling(self) -> bool:
        quick = (job for slot, job in list(self._jobs.items()) if not slot.heavy)
        return any(
            j.running and j.value is None and time.monotonic() - j.began < SETTLING_SECONDS for j in quick
        )

    @contextlib.contextmanager
    def planning(self) -> Iterator[None]:
        """Whatever the block does not `need` is cancelled and forgotten."""
        self._needed = set()
        yield
        for slot in self._jobs.keys() - self._needed:
            self.forget(slot)

    def need(
        self,
        slot: Slot[T],
        origin: Hashable,
        compute: Compute[T],
        again: Hashable = None,
        later: Hashable = None,
    ) -> Job[T]:
        """The slot's job for `origin`, which must name everything that `compute` depends on.

        When only `again` changes, as when more of the video is read, the value stays on show until the next.
        When only `later` does, as it may many times a second, the job in hand finishes first, and then rests.
        """
        self._needed.add(slot)
        old = self[slot]
        is_same = (old.origin, old.again) == (origin, again)
        if is_same and (old.later == later or old.running):
            return old
        self.forget(slot)
        self._jobs[slot] = job = Job[T](origin, Supervisor(self._decoders))
        job.again, job.later = again, later
        if old.origin == origin:
            job.latest = old.latest
        rest = min(old.cost, LONGEST_REST) if is_same else 0.0
        arguments = (job, compute, slot.heavy, self._threads.get(slot), rest)
        self._threads[slot] = threading.Thread(target=self._run, args=arguments, daemon=True)
        self._threads[slot].start()
        return job

    def forget(self, slot: Slot[Any]) -> None:
        self._jobs.pop(slot, Job()).supervisor.stop()

    def retry(self, *slots: Slot[Any]) -> None:
        """Forget failures, so that asking again tries again."""
        for slot in slots:
            if self[slot].problem:
                self.forget(slot)

    def _run(
        self, job: Job[T], compute: Compute[T], heavy: bool, before: threading.Thread | None, rest: float
    ) -> None:
        def report(doing: str, done: float, total: float) -> None:
            job.progress = (doing, done, total) if done < total - 0.1 else None
            self._changed()

        if before is not None:  # So a slider that is dragged has one job running, and the rest never start.
            before.join(ENDING_SECONDS)
        job.supervisor.stopped.wait(rest)
        try:
            job.supervisor.check()
            with contextlib.ExitStack() as turns, job.supervisor.watching(), reporting(report):
                if heavy:
                    turns.enter_context(self._own_turns)
                    turns.enter_context(self._heavy_turn())
                job.supervisor.check()
                result = compute(job)
                for value in result if isinstance(result, Iterator) else [result]:
                    job.supervisor.check()
                    job.latest = (secrets.token_hex(8), value)
                    if isinstance(result, Iterator):
                        self._changed()
        except Exception as error:
            job.problem = sentence(error) if job.wanted else ""
        job.cost, job.running = time.thread_time(), False
        self._changed()
