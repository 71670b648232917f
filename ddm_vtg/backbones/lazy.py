"""Locks and build-once values that survive a fork."""

import os
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class ForkSafeLock:
    """A lock for each process: a fork would otherwise inherit one that a vanished thread holds."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.Lock()).acquire()

    def __exit__(self, *_: object) -> None:
        self._locks[os.getpid()].release()


class Shared(Generic[T]):
    """Values built once for each key, however many threads ask. A build that fails is tried again."""

    def __init__(self) -> None:
        self._values: dict[Hashable, T] = {}
        self._locks: dict[Hashable, ForkSafeLock] = {}

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        with self._locks.setdefault(key, ForkSafeLock()):
            if key not in self._values:
                self._values[key] = build()
            return self._values[key]
