"""Bring over what earlier releases kept in the cache: each library's `marks.json` and indexes."""

import contextlib
import hashlib
import json
import logging
from pathlib import Path

from ddm_vtg.answers import Marks, MarkStep
from ddm_vtg.errors import DataError, VideoError
from ddm_vtg.files import cause_of
from ddm_vtg.video import sha256_of

from ..server.settings import Settings
from ..server.state import State
from .book import MarkBook
from .known_files import known_in, libraries_dir


def bring_marks_over(book: MarkBook, settings: Settings) -> None:
    """Of every library, wherever its folder is now. Each file is read once, and left as it is.

    Such a file also holds the marks that visitors made on their own uploads. Those go to their visits.
    """
    for file in sorted(libraries_dir().glob("*/marks.json")):
        try:
            steps, source = _read(file)
            contents = {known.content for known in known_in(file.parent).values()}
            private = [step for step in steps if contents and step.subject[1] not in contents]
            shared = [step for step in steps if not contents or step.subject[1] in contents]
            if not book.has_imported(source):
                _hand_to_visits(private, source, settings)
                _append(book, shared, source)
        except DataError as error:
            _report(book, file, error)


def bring_visit_over(book: MarkBook) -> None:
    """The file is then deleted, so that removing a video removes every trace of its marks."""
    file = book.path.with_name("marks.json")
    if file.exists():
        try:
            _append(book, *_read(file))
        except DataError as error:
            _report(book, file, error)
        else:
            with contextlib.suppress(OSError):
                file.unlink()


def bring_indexes_over(folder: Path) -> None:
    """Each library had a folder of its own. Of two files with one name, the larger has read further."""
    for file in list(libraries_dir().glob("*/indexes/*")):
        with contextlib.suppress(OSError):  # Another server may be moving it too.
            folder.mkdir(exist_ok=True)
            target = folder / file.name
            if target.exists() and target.stat().st_size >= file.stat().st_size:
                file.unlink()
            else:
                file.replace(target)


def _read(file: Path) -> tuple[list[MarkStep], str]:
    """Its steps, and its SHA-256."""
    try:
        stored = file.read_bytes()
        return list(Marks.from_json(json.loads(stored)).steps), hashlib.sha256(stored).hexdigest()
    except OSError as error:
        raise DataError(f"The stored marks cannot be read: {cause_of(error)}.") from None
    except ValueError:
        raise DataError("The stored marks are damaged.") from None


def _append(book: MarkBook, steps: list[MarkStep], source: str) -> None:
    book.change(lambda marks: Marks((*marks.steps, *steps)), source)


def _hand_to_visits(steps: list[MarkStep], source: str, settings: Settings) -> None:
    for file in settings.visits.glob("*/state.json") if steps else ():
        contents = set()
        for upload in (State.load(file) or State()).videos:
            with contextlib.suppress(VideoError):
                contents.add(sha256_of(settings.files / file.parent.name / upload.file))
        if own := [step for step in steps if step.subject[1] in contents]:
            _append(MarkBook(file.parent), own, source)


def _report(book: MarkBook, file: Path, error: DataError) -> None:
    problem = f"An earlier release's marks.json could not be brought over, and is left as it is. {error}"
    book.left_behind.append(problem)
    logging.getLogger("ddm_vtg.app").error("%s See %s", problem, file)
