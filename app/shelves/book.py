"""Marks in an SQLite file, which threads and servers can share. Each names its video by its SHA-256."""

import contextlib
import json
import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from ddm_vtg.answers import Mark, Marks, MarkStep
from ddm_vtg.errors import DataError, DDMError
from ddm_vtg.files import cause_of, drafted

FORMAT_VERSION = 1
SCHEMA = f"""
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, added TEXT, removed TEXT, author TEXT NOT NULL, time REAL NOT NULL
);
CREATE TABLE imported (source TEXT PRIMARY KEY);
PRAGMA user_version = {FORMAT_VERSION};
"""
LOCK_SECONDS = 10  # How long to wait for another server's write.
DAMAGED = "their file, marks.sqlite, is damaged, and has been left as it is"
CAUSES = {
    sqlite3.SQLITE_FULL: "the server's disk is full",
    sqlite3.SQLITE_READONLY: "the server may not write to their folder",
    sqlite3.SQLITE_CANTOPEN: "the server may not open their file, or write to its folder",
    sqlite3.SQLITE_PERM: "the server may not open their file",
    sqlite3.SQLITE_IOERR: "the server's disk refused",
    sqlite3.SQLITE_BUSY: "another program holds their file",
}
"""By SQLite's error. Any other means damage."""

Row = tuple[int, str | None, str | None, str, float]


class Unusable(Exception):
    """Its message is the cause, to end a sentence with."""


class MarkBook:
    """The file is made with the first mark, and is open only while it is in use."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "marks.sqlite"
        self.marks = Marks()
        """As they were last read or written."""
        self.problem = ""
        """Why they could not be read, the last time that it was tried."""
        self.left_behind: list[str] = []
        """Why an earlier release's marks could not be brought here."""
        self._steps: dict[Row, MarkStep] = {}
        self._lock = threading.Lock()

    def refresh(self) -> bool:
        """Read what others have written. Returns whether the marks or the problem changed."""
        with self._lock:
            marks, problem = self.marks, self.problem
            try:
                if self.path.exists():
                    with self._transaction("BEGIN") as database:
                        self._read(database)
                elif self._steps:
                    self.marks, self._steps = Marks(), {}
                self.problem = ""
            except (Unusable, OSError, sqlite3.Error) as error:
                self.problem = f"The stored marks cannot be read: {_cause(error)}."
                if self.problem != problem:
                    logging.getLogger("ddm_vtg.app").error("%s See %s", self.problem, self.path)
            return self.marks is not marks or self.problem != problem

    def change(self, how: Callable[[Marks], Marks], source: str = "") -> None:
        """When it returns, the change is on the disk. `how` may append steps, or leave some out.

        It is given the latest marks, and no one else writes meanwhile. A `source` makes its change only once.
        """
        with self._lock:
            try:
                if not self.path.exists():
                    if not source and not how(Marks()).steps:
                        return
                    self._create()
                with self._transaction("BEGIN IMMEDIATE") as database:
                    self._read(database)
                    if not source or _is_new(database, source):
                        self._write(database, how(self.marks))
                    written = self._parsed(database)
            except (Unusable, OSError, sqlite3.Error) as error:
                raise DataError(f"The marks could not be saved: {_cause(error)}.") from None
            self._steps, self.marks, self.problem = written, Marks(tuple(written.values())), ""

    def has_imported(self, source: str) -> bool:
        """False too if the book cannot be read, which the change will then say."""
        with contextlib.suppress(Unusable, OSError, sqlite3.Error):
            if self.path.exists():
                with self._transaction("BEGIN") as database:
                    return bool(
                        database.execute("SELECT 1 FROM imported WHERE source = ?", [source]).fetchall()
                    )
        return False

    def _create(self) -> None:
        """It appears with its tables, so that an empty file can only be a damaged one."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if not self.path.exists():
                with drafted(self.path) as draft, contextlib.closing(sqlite3.connect(draft)) as database:
                    database.executescript(f"BEGIN; {SCHEMA} COMMIT;")

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        database = sqlite3.connect(self.path, timeout=LOCK_SECONDS, isolation_level=None)
        with contextlib.closing(database):  # Closing rolls back whatever was not committed.
            database.execute("PRAGMA secure_delete = ON")  # A sentence that is taken back leaves no trace.
            database.execute(begin)
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise Unusable("a later release stored them, so upgrade to open them")
            yield database
            database.execute("COMMIT")

    def _read(self, database: sqlite3.Connection) -> None:
        """A row is never changed and an id never used again, so the count and the last id show any change."""
        count, last = database.execute("SELECT count(*), max(id) FROM steps").fetchone()
        last_known = next(reversed(self._steps), [None])[0]
        if self.problem or (count, last) != (len(self._steps), last_known):
            self._steps = self._parsed(database)
            self.marks = Marks(tuple(self._steps.values()))

    def _parsed(self, database: sqlite3.Connection) -> dict[Row, MarkStep]:
        rows = database.execute("SELECT id, added, removed, author, time FROM steps ORDER BY id")
        return {row: self._steps.get(row) or _step(row) for row in rows}

    def _write(self, database: sqlite3.Connection, marks: Marks) -> None:
        # Steps are told apart by identity, as two of an earlier release's can be equal.
        kept, stored = set(map(id, marks.steps)), set(map(id, self._steps.values()))
        gone = [row[:1] for row, step in self._steps.items() if id(step) not in kept]
        database.executemany("DELETE FROM steps WHERE id = ?", gone)
        new = [
            (_json(step.added), _json(step.removed), step.author, step.time)
            for step in marks.steps
            if id(step) not in stored
        ]
        database.executemany("INSERT INTO steps (added, removed, author, time) VALUES (?, ?, ?, ?)", new)


def _is_new(database: sqlite3.Connection, source: str) -> bool:
    """Notes the source, and says whether this is the first time."""
    return database.execute("INSERT OR IGNORE INTO imported VALUES (?)", [source]).rowcount == 1


def _json(mark: Mark | None) -> str | None:
    return None if mark is None else json.dumps(asdict(mark))


def _step(row: Row) -> MarkStep:
    _, *marks, author, time = row
    try:
        added, removed = (None if x is None else Mark(**json.loads(str(x))) for x in marks)
    except (DDMError, TypeError, ValueError):
        raise Unusable(DAMAGED) from None
    if added is None and removed is None:
        raise Unusable(DAMAGED)
    return MarkStep(added, removed, author, time)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return cause_of(error)
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The higher bits only add detail.
        return CAUSES.get(code, DAMAGED)
    return str(error)
