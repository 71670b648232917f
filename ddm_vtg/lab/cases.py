"""Two runs, and what is expected of them. The paper's adversarial cases are in assets/lab/cases."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..errors import DataError
from ..files import assets_dir
from .runs import Setup
from .samples import SHORT_WAIT, Samples, Unavailable, read_data


@dataclass(frozen=True)
class Case:
    real: tuple[Setup, Setup]
    title: str = ""
    claim: str = ""
    stand_in: tuple[Setup, Setup] | None = None
    stand_in_is: str = ""

    @classmethod
    def read(cls, path: Path) -> "Case":
        try:
            return TypeAdapter(cls).validate_python(read_data(path))
        except ValidationError as error:
            problem = error.errors()[0]
            raise DataError(
                f"In {path.name}, {'.'.join(map(str, problem['loc']))}: {problem['msg'].lower()}."
            ) from None

    def choose(self, samples: Samples, wait: float = SHORT_WAIT) -> tuple[tuple[Setup, Setup], str]:
        """The real runs, or else the stand-ins with a sentence that says so."""
        try:
            samples.get([setup.video for setup in self.real if setup.video in samples.sources], wait)
        except Unavailable as error:
            if self.stand_in is None:
                raise
            return self.stand_in, f"{error} This is a stand-in: {self.stand_in_is}."
        return self.real, ""


def load_cases() -> list[Case]:
    return [Case.read(path) for path in sorted((assets_dir() / "lab" / "cases").glob("*.json"))]
