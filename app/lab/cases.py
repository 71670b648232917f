"""The paper's adversarial cases, from assets/lab/cases."""

from dataclasses import dataclass

from ddm_vtg.files import assets_dir

from ..server.samples import Samples, Unavailable, read_data
from ..server.state import Setup
from .runs import BUNDLED, SHORT_WAIT


@dataclass(frozen=True)
class Case:
    title: str
    claim: str
    real: list[Setup]
    stand_in: list[Setup]
    stand_in_is: str

    def choose(self, samples: Samples, wait: float = SHORT_WAIT) -> tuple[list[Setup], str]:
        """The real runs, or else the stand-ins with a sentence that says so."""
        try:
            samples.get([setup.video for setup in self.real if setup.video not in BUNDLED], wait)
        except Unavailable as error:
            return self.stand_in, f"{error} This is a stand-in: {self.stand_in_is}."
        return self.real, ""


def load_cases() -> list[Case]:
    cases = []
    for fields in map(read_data, sorted((assets_dir() / "lab" / "cases").glob("*.json"))):
        for key in ("real", "stand_in"):
            fields[key] = [Setup(**setup) for setup in fields[key]]
        cases.append(Case(**fields))
    return cases
