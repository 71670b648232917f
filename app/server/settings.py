"""What the host can set. docs/hosting.md lists the variables."""

import ipaddress
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ddm_vtg.errors import DDMError, QueryError
from ddm_vtg.files import cache_dir
from ddm_vtg.query import normalise
from ddm_vtg.video import Limits

MOST_QUERIES = 12


@dataclass(frozen=True)
class Settings:
    folder: Path
    """Everything that visitors leave on the disk is under it, and expires."""
    limits: Limits
    max_query_length: int = 1000
    max_queue: int = 64
    max_indexing: int = 12
    keep_minutes: float = 60
    lab_seconds: int = 30
    """The most video that one lab run encodes again."""
    checkpoint: str | None = None
    other_checkpoints: tuple[str, ...] = ()
    device: str | None = None
    exact: bool = False
    samples: Path | None = None
    offline: bool = False
    zero_gpu: bool = False
    max_videos: int = 50
    """In one visit."""
    libraries: tuple[Path, ...] = ()
    password: str = field(default="", repr=False)
    max_marks: int = 1000
    """For one query."""

    @classmethod
    def from_env(
        cls,
        checkpoint: str | None = None,
        device: str | None = None,
        exact: bool = False,
        samples: str | None = None,
        libraries: Sequence[str] = (),
    ) -> "Settings":
        env = os.environ
        temp = env.get("GRADIO_TEMP_DIR")
        samples = samples or env.get("DDM_VTG_SAMPLES")
        for library in libraries:
            if not library or not Path(library).expanduser().is_dir():
                raise DDMError(f"--library needs a folder, and there is none at {library!r}.")
        others = (name.strip() for name in env.get("DDM_VTG_LAB_CHECKPOINTS", "").split(","))
        return cls(
            folder=(Path(temp) / "ddm-vtg" if temp else cache_dir() / "visitors").resolve(),
            limits=Limits.from_env(),
            max_query_length=math.ceil(_positive("DDM_VTG_MAX_QUERY_LENGTH", cls.max_query_length)),
            max_queue=math.ceil(_positive("DDM_VTG_MAX_QUEUE", cls.max_queue)),
            max_indexing=math.ceil(_positive("DDM_VTG_MAX_INDEXING", cls.max_indexing)),
            keep_minutes=_positive("DDM_VTG_KEEP_MINUTES", cls.keep_minutes),
            lab_seconds=math.ceil(_positive("DDM_VTG_LAB_SECONDS", cls.lab_seconds)),
            checkpoint=checkpoint or env.get("DDM_VTG_CHECKPOINT") or None,
            other_checkpoints=tuple(filter(None, others)),
            device=device,
            exact=exact,
            samples=Path(samples) if samples else None,
            offline=_flag("HF_HUB_OFFLINE"),
            zero_gpu=_flag("SPACES_ZERO_GPU"),
            max_videos=math.ceil(_positive("DDM_VTG_MAX_VIDEOS", cls.max_videos)),
            libraries=tuple(Path(library).expanduser().resolve() for library in libraries),
            password=env.get("DDM_VTG_PASSWORD", ""),
            max_marks=math.ceil(_positive("DDM_VTG_MAX_MARKS", cls.max_marks)),
        )

    @property
    def uploads(self) -> Path:
        """Gradio's folder. Uploads wait here until they are claimed."""
        return self.folder / "uploads"

    @property
    def files(self) -> Path:
        """Each visit's videos, and what is made from them."""
        return self.folder / "files"

    @property
    def visits(self) -> Path:
        """Each visit's state, marks and indexes."""
        return self.folder / "visits"

    def check_address(self, host: str | None) -> None:
        host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
        if self.libraries and not self.password and not is_loopback(host):
            raise DDMError(
                f"Everyone who can reach {host or 'this machine'} would see the library: "
                "set DDM_VTG_PASSWORD, or listen on 127.0.0.1."
            )

    def check_queries(self, text: object) -> tuple[str, ...]:
        """One query from each line that has words: not from a blank one, or a rule such as "---"."""
        rows = text.splitlines() if isinstance(text, str) else []
        lines = dict.fromkeys(row.strip() for row in rows if any(map(str.isalnum, row)))
        if len(lines) > MOST_QUERIES:
            raise QueryError(f"There are {len(lines)} queries and the limit is {MOST_QUERIES}.")
        return tuple(map(self.check_query, lines or rows[:1] or [""]))

    def check_marks(self, count: int) -> None:
        if count > self.max_marks:
            raise QueryError(
                f"That makes {count:,} marks for one query, and the limit is {self.max_marks:,}."
            )

    def check_query(self, query: object) -> str:
        """The query, if it can be asked."""
        text = query if isinstance(query, str) else ""
        if len(text) > self.max_query_length:
            raise QueryError(
                f"The query has {len(text):,} characters and the limit is {self.max_query_length:,}: "
                "describe the moment in one sentence."
            )
        normalise(text)
        return " ".join(text.encode(errors="replace").decode().split())


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _flag(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "t", "true", "yes", "on")


def _positive(name: str, default: float) -> float:
    text = os.environ.get(name) or str(default)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise DDMError(f"{name} must be a number above zero, not {text!r}.")
    return value
