"""Run the lab's four cases, and print what they give as Markdown: `python -m benchmarks.lab_cases`."""

import argparse
from pathlib import Path

from ddm_vtg import Grounder
from ddm_vtg.lab import SAMPLE, Lab, Samples, load_cases, summaries


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the lab's cases, and print a Markdown table.")
    parser.add_argument(
        "--samples", type=Path, help="a folder that holds the real samples (default: download them)"
    )
    parser.add_argument("--checkpoint")
    args = parser.parse_args()
    grounder, samples, notes = Grounder.load(args.checkpoint), Samples(args.samples), []
    lab = Lab(
        lambda _: grounder, grounder.index, samples, lambda: (SAMPLE.name, SAMPLE, grounder.index(SAMPLE))
    )
    print("| Case | Video | Query |", " | ".join(summaries.MEASURES), "|")
    print("|---" * (3 + len(summaries.MEASURES)) + "|")
    for case in load_cases():
        setups, stand_in = case.choose(samples, wait=120)
        runs = lab.compare(setups)
        for title, run in zip((case.title, ""), runs, strict=True):
            cells = (measure(run) for measure in summaries.MEASURES.values())
            print(f"| {title} | {summaries.video_title(run)} | {run.setup.query} |", " | ".join(cells), "|")
        notes.append(f"- **{case.title}** {summaries.against_paper(case.claim, *runs)} {stand_in}".strip())
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
