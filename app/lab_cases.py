"""The paper's adversarial cases, from assets/lab/cases. `python -m app.lab_cases` prints what they give."""

import argparse
from dataclasses import dataclass

from ddm_vtg.paths import assets_dir

from . import lab_cards
from .lab import BUNDLED, SHORT_WAIT, Lab, Setup
from .samples import Samples, Unavailable, read_data
from .settings import Settings
from .visitors import Host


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


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the lab's cases, and print a Markdown table.")
    parser.add_argument("--samples", help="a folder that holds the real samples (default: download them)")
    parser.add_argument("--checkpoint")
    args = parser.parse_args()
    host = Host(Settings.from_env(args.checkpoint, samples=args.samples))
    lab, notes = Lab(host.visitor("cases")), []
    print("| Case | Video | Query |", " | ".join(lab_cards.MEASURES), "|")
    print("|---" * (3 + len(lab_cards.MEASURES)) + "|")
    for case in load_cases():
        setups, stand_in = case.choose(host.samples, wait=120)
        runs = lab.compare(setups)
        for title, run in zip((case.title, ""), runs, strict=True):
            cells = (measure(run.answer) for measure in lab_cards.MEASURES.values())
            print(f"| {title} | {lab_cards.video_title(run)} | {run.setup.query} |", " | ".join(cells), "|")
        notes.append(f"- **{case.title}** {lab_cards.against_paper(case.claim, *runs)} {stand_in}".strip())
    print("", *notes, sep="\n")
    host.forget("cases")


if __name__ == "__main__":
    main()
