"""Locks and build-once values that survive a fork."""

import os
import threading
from collections import deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Turns:
    """A lock that is given in the order in which it was asked for, so that no thread can keep it.

    Each process has its own: a fork would otherwise inherit one that a vanished thread holds.
    """

    def __init__(self) -> None:
        self._queues: dict[int, tuple[threading.Condition, deque[object]]] = {}

    def __enter__(self) -> None:
        changed, queue = self._queues.setdefault(os.getpid(), (threading.Condition(), deque()))
        with changed:
            queue.append(place := object())
            try:
                changed.wait_for(lambda: queue[0] is place)
            except BaseException:  # Ctrl-C.
                queue.remove(place)
                changed.notify_all()
                raise

    def __exit__(self, *_: object) -> None:
        changed, queue = self._queues[os.getpid()]
        with changed:
            queue.popleft()
            changed.notify_all()


class Shared(Generic[T]):
    """Values built once for each key, however many threads ask. A build that fails is tried again."""

    def __init__(self) -> None:
        self._values: dict[Hashable, T] = {}
        self._locks: dict[Hashable, Turns] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        with self._locks.setdefault(key, Turns()):
            if key not in self._values:
                self._values[key] = build()
            return self._values[key]
