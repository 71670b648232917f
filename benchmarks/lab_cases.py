"""Run the lab's four cases, and print what they give as Markdown: `python -m benchmarks.lab_cases`."""

import argparse

from app.lab import summaries
from app.lab.cases import load_cases
from app.lab.runs import Lab
from app.server.host import Host
from app.server.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the lab's cases, and print a Markdown table.")
    parser.add_argument("--samples", help="a folder that holds the real samples (default: download them)")
    parser.add_argument("--checkpoint")
    args = parser.parse_args()
    host = Host(Settings.from_env(args.checkpoint, samples=args.samples))
    (visit := host.visit("cases")).update()
    lab, notes = Lab(visit), []
    print("| Case | Video | Query |", " | ".join(summaries.MEASURES), "|")
    print("|---" * (3 + len(summaries.MEASURES)) + "|")
    for case in load_cases():
        setups, stand_in = case.choose(host.samples, wait=120)
        runs = lab.compare(setups)
        for title, run in zip((case.title, ""), runs, strict=True):
            cells = (measure(run) for measure in summaries.MEASURES.values())
            print(f"| {title} | {summaries.video_title(run)} | {run.setup.query} |", " | ".join(cells), "|")
        notes.append(f"- **{case.title}** {summaries.against_paper(case.claim, *runs)} {stand_in}".strip())
    print("", *notes, sep="\n")
    host.forget("cases")


if __name__ == "__main__":
    main()
