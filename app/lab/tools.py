"""The lower half of the lab: closer looks at one of the two runs, and the report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from ddm_vtg import lab, views
from ddm_vtg.errors import DDMError
from ddm_vtg.lab import Finding, Lab, Part, Run
from ddm_vtg.results import by_network

from ..server.state import Comparison
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import links
from ..ui.wiring import Lazy, Parts, Wiring, chart, notice, panel
from .bench import Bench


@dataclass(frozen=True)
class Filmed(Finding):
    films: tuple[Path | None, ...] = ()
    maps: tuple[Path | None, ...] = ()


FINDING = Slot[Filmed]("finding", heavy=True)
REPORT = Slot[Path]("report", heavy=True)
TITLES = {"words": "The words of run {}", "sweep": "Run {} under noise", "inside": "Inside run {}"}
RESULTS = {(tool, run): Slot[list[Part]](f"{tool} {run}", heavy=True) for tool in TITLES for run in (0, 1)}
WORDS = "Each word is masked in turn. Its bar is the share of the match curve that changes without it."
SWEEP = (
    "Grain is added to the picture, and words are replaced by unrelated ones. A model that knows its limits "
    "grows unsure under both. It runs on at most {seconds} seconds, round the best moment."
)
ATTENTION = "This is where each word looks, in each fusion block. A stronger colour means more attention."
DENSITY = "This is where the best moment's true edges may lie, in seconds either way. The band is shaded."
NO_NETWORK = "The network plays no part in this answer, so it has no attention to show."


def on_show(visit: Visit) -> tuple[Comparison, Finding]:
    comparison, finding = visit.state.comparison, visit.work[FINDING].value
    if comparison is None or finding is None:
        raise DDMError("There is no comparison yet: run a case, or press “Compare A and B”.")
    return comparison, finding


def title(tool: str, run: int) -> str:
    return TITLES[tool].format("AB"[run])


class LabTools:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        self.sweep_note = SWEEP.format(seconds=lab.sweep_seconds(self.host.settings.lab_seconds))
        with gr.Column(elem_id="examine"):
            self._lay_out(wiring)

    def _lay_out(self, wiring: Wiring) -> None:
        with gr.Row(elem_classes=["line", "closer"]):
            panel("<h2>Examine</h2>", elem_classes="fit")
            self.which = gr.Radio([("A", 0), ("B", 1)], value=0, label="Run", container=False)
            report = gr.Button("Download the report", size="md", scale=0)
        self.link = panel(elem_id="report")
        with gr.Accordion("Words: which ones mattered?", open=False):
            panel(views.hint(WORDS))
            weigh = gr.Button("Weigh the words", size="md", elem_classes="fit")
            words = [panel(elem_id="words-status"), panel(elem_id="words")]
            with gr.Row(elem_classes="line"):
                self.word = gr.Textbox(label="Swap this word", max_lines=1, min_width=140)
                self.replacement = gr.Textbox(
                    label="For this one (or nothing, to mask it)", max_lines=1, min_width=140
                )
                self.swap = gr.Button("Compare with the swap", size="md", scale=0)
            self.swap_notice = panel(elem_id="swap-notice")
        with gr.Accordion("Sweep: what does noise do?", open=False):
            panel(views.hint(self.sweep_note))
            sweep = gr.Button("Run the sweep", size="md", elem_classes="fit")
            swept = [panel(elem_id="sweep-status"), panel(), chart(elem_id="sweep")]
        with gr.Accordion("Inside: attention, and the edges' densities", open=False):
            inside = gr.Button("Look inside", size="md", elem_classes="fit")
            seen = [
                panel(elem_id="inside-status"),
                panel(),
                chart(elem_id="attention"),
                panel(),
                chart(elem_id="density"),
            ]
        with gr.Accordion("The figures", open=False):
            self.table = panel()
        self.places: dict[str, list[Any]] = {"words": words, "sweep": swept, "inside": seen}
        """For each tool, where it says how it stands, and then where the parts of its result go."""
        for tool, button in {"words": weigh, "sweep": sweep, "inside": inside}.items():
            wiring.on([button.click], tool, partial(self.use, tool=tool), [self.which])
        wiring.on([report.click], "report", self.ask_for_report)

    def use(self, visit: Visit, which: int, tool: str) -> None:
        """The other run's result stays for the report, if it is finished."""
        comparison, asked = on_show(visit)[0], (tool, int(which == 1))
        kept = [
            x
            for x in comparison.tools
            if x != asked and not (x[0] == tool and visit.work[RESULTS[x]].running)
        ]
        visit.work.retry(RESULTS[asked])
        visit.update(comparison=replace(comparison, tools=(*kept, asked)))

    def ask_for_report(self, visit: Visit) -> None:
        visit.work.retry(REPORT)
        visit.update(comparison=replace(on_show(visit)[0], report=True))

    def plan(self, visit: Visit) -> None:
        comparison, (result, finding) = visit.state.comparison, visit.work[FINDING].latest
        if comparison is None or finding is None:
            return
        tools: dict[str, Callable[..., Any]] = {"words": _words, "sweep": _sweep, "inside": _inside}
        jobs = {
            (tool, run): visit.work.need(
                RESULTS[tool, run], result, partial(tools[tool], Bench(visit), finding.runs[run])
            )
            for tool, run in comparison.tools
        }
        done = {asked: job.value for asked, job in jobs.items() if job.value and not job.running}

        def report(_: object) -> Path:
            notes = {"words": [views.hint(WORDS)], "sweep": [views.hint(self.sweep_note)], "inside": []}
            sections = {title(*asked): [*notes[asked[0]], *parts] for asked, parts in done.items()}
            files = visit.files_for(visit.video) if visit.video else visit.files
            with files.new("report", "finding.html") as path:
                path.write_text(finding.html(sections), "utf-8", "replace")
            return path

        if comparison.report:
            visit.work.need(REPORT, (result, tuple(done), visit.state.video), report)

    def draw(self, visit: Visit) -> Parts:
        comparison, finding, report = visit.state.comparison, visit.work[FINDING].value, visit.work[REPORT]
        link = links.download(visit.link(report.value), "Download finding.html", visit.stamps.get("report"))
        parts: Parts = {
            self.link: notice(visit, "report", report, "Writing the report…") or link,
            self.table: lab.figure_table(finding.runs) if finding else "",
            self.swap_notice: notice(visit, "swap"),
        }
        latest = dict(comparison.tools if comparison and finding else ())
        for tool, (status, *places) in self.places.items():
            job = visit.work[RESULTS[tool, latest[tool]]] if tool in latest else Job()
            name = title(tool, latest.get(tool, 0))
            state = views.working(f"{name}…") if job.running else f"<h3>{name}</h3>" if job.value else ""
            parts[status] = notice(visit, tool, None if job.running else job) + state
            key, values = job.latest
            for n, place in enumerate(places):
                empty = None if isinstance(place, gr.Plot) else ""
                parts[place] = Lazy(key, partial(values.__getitem__, n)) if values else empty
        return parts


def _words(bench: Lab, run: Run, job: object) -> list[Part]:
    return [lab.word_table(lab.weigh_words(bench, run))]


def _sweep(bench: Lab, run: Run, job: object) -> Iterator[list[Part]]:
    steps, unreached = [], lab.unfiltered(run, "noise")
    for step in lab.sweep(bench, run):
        steps.append(step)
        yield [views.warning(unreached) if unreached else "", lab.sweep_chart(steps)]


def _inside(bench: Lab, run: Run, job: object) -> list[Part]:
    if not by_network(run.answer):
        raise DDMError(NO_NETWORK)
    attention = lab.attention_chart(*lab.look_inside(bench, run), run.index.clip_seconds, run.footage.stretch)
    return [views.hint(ATTENTION), attention, views.hint(DENSITY), lab.density_chart(run.answer)]
