"""Where a visit's marks, or a library's, are kept. Each names its video by the file's SHA-256."""

import json
import threading
from collections.abc import Callable
from pathlib import Path

from ddm_vtg.answers import Marks
from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole


class MarkBook:
    def __init__(self, path: Path) -> None:
        self.path, self.marks, self._problem, self._lock = path, Marks(), "", threading.Lock()
        try:
            self.marks = Marks.from_json(json.loads(path.read_bytes()))
        except FileNotFoundError:
            pass
        except (
            OSError,
            ValueError,
            DataError,
        ) as error:  # The file is left as it is, and never written over.
            self._problem = str(error) if isinstance(error, DataError) else "The stored marks cannot be read."

    def change(self, how: Callable[[Marks], Marks]) -> None:
        with self._lock:
            if (marks := how(self.marks)) != self.marks:
                if self._problem:
                    raise DataError(f"{self._problem} No new mark is made, so that they are not lost.")
                write_whole(self.path, json.dumps(marks.to_json()).encode())
                self.marks = marks
