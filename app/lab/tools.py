"""The lower half of the lab: closer looks at one of the two runs, and the report."""

from collections.abc import Iterator

import gradio as gr

from ddm_vtg.errors import DDMError

from ..server.visitors import Host, Visitor
from ..ui import cards
from ..ui.wiring import HEAVY, Updates, chart, connect, panel
from . import charts, probes, summaries
from .report import Finding
from .runs import Lab

WORDS = "Each word is masked in turn. Its bar is the share of the match curve that changes without it."
SWEEP = (
    "Grain is added to the picture, and words are replaced by unrelated ones. A model that knows its limits "
    "grows unsure under both. It runs on at most {seconds} s, round the best moment."
)
ATTENTION = "Where each word looks, in each fusion block. A stronger colour is more attention."
DENSITY = "Where the best moment's true edges may lie, in seconds before or after. The band is shaded."


def last_finding(visitor: Visitor) -> Finding:
    if "lab" not in visitor.results:
        raise DDMError("There is no comparison yet: run a case, or press “Compare A and B”.")
    return visitor.results["lab"]


class LabTools:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.sweep_note = cards.hint(SWEEP.format(seconds=probes.sweep_seconds(host.settings.lab_seconds)))
        with gr.Row(elem_classes=["line", "closer"]):
            panel("<h2>Look closer at</h2>", elem_classes="fit")
            self.which = gr.Radio([("A", 0), ("B", 1)], value=0, label="Run", container=False)
            report = gr.Button("Download the report", size="md", scale=0)
        self.link = panel()
        with gr.Accordion("Words: which ones mattered?", open=False):
            panel(cards.hint(WORDS))
            weigh = gr.Button("Weigh the words", size="md", elem_classes="fit")
            self.words = panel(elem_id="words")
            with gr.Row(elem_classes="line"):
                self.word = gr.Textbox(label="Swap this word", max_lines=1, min_width=140)
                self.replacement = gr.Textbox(label="for (empty masks it)", max_lines=1, min_width=140)
                self.swap = gr.Button("Compare with the swap", size="md", scale=0)
        with gr.Accordion("Sweep: what does noise do?", open=False):
            panel(self.sweep_note)
            sweep = gr.Button("Run the sweep", size="md", elem_classes="fit")
            self.sweep_status, self.sweep = panel(elem_id="sweep-status"), chart(elem_id="sweep")
        with gr.Accordion("Inside: attention, and the edges' densities", open=False):
            inside = gr.Button("Look inside", size="md", elem_classes="fit")
            self.attention_note, self.attention = panel(), chart(elem_id="attention")
            self.density_note, self.density = panel(), chart(elem_id="density")
        with gr.Accordion("The figures", open=False):
            self.table = panel()

        outputs = list(self.blank())
        connect(host, weigh.click, self.weigh, [self.which], [], self.words, **HEAVY)
        connect(host, sweep.click, self.run_sweep, [self.which], outputs, self.sweep_status, **HEAVY)
        connect(host, inside.click, self.look_inside, [self.which], outputs, self.attention_note, **HEAVY)
        connect(host, report.click, self.report, [], [], self.link, **HEAVY)

    def blank(self) -> Updates:
        panels = (
            self.link,
            self.words,
            self.sweep_status,
            self.attention_note,
            self.density_note,
            self.table,
        )
        return dict.fromkeys(panels, "") | dict.fromkeys((self.sweep, self.attention, self.density))

    def ready(self, finding: Finding) -> Updates:
        return self.blank() | {self.table: summaries.table(finding.runs)}

    def weigh(self, visitor: Visitor, which: int) -> Iterator[Updates]:
        finding = last_finding(visitor)
        run = finding.runs[which]
        yield {self.words: cards.working("Masking each word…")}
        table = summaries.words(probes.weigh_words(run, self.host.models.get(run.setup.model)))
        finding.sections[f"The words of run {'AB'[which]}"] = [cards.hint(WORDS), table]
        if visitor.results.get("lab") is finding:
            yield {self.words: table}

    def run_sweep(self, visitor: Visitor, which: int) -> Iterator[Updates]:
        finding, steps, total = last_finding(visitor), [], len(probes.STRENGTHS)
        yield {self.sweep_status: cards.working("Reading the frames…"), self.sweep: None}
        for step in probes.sweep(Lab(visitor), finding.runs[which]):
            if visitor.results.get("lab") is not finding:
                return
            steps.append(step)
            figure = charts.sweep(steps)
            yield {self.sweep_status: cards.working(f"Level {len(steps)} of {total}…"), self.sweep: figure}
        finding.sections[f"Run {'AB'[which]} under noise"] = [self.sweep_note, figure]
        yield {self.sweep_status: cards.hint(f"Run {'AB'[which]}, at {total} levels of noise.")}

    def look_inside(self, visitor: Visitor, which: int) -> Iterator[Updates]:
        finding = last_finding(visitor)
        run = finding.runs[which]
        pieces, maps = self.host.models.get(run.setup.model).attention(run.footage.index, run.setup.query)
        updates = {
            self.attention_note: cards.hint(ATTENTION),
            self.attention: charts.attention(pieces, maps, run.answer),
            self.density_note: cards.hint(DENSITY),
            self.density: charts.densities(run.answer),
        }
        finding.sections[f"Inside run {'AB'[which]}"] = list(updates.values())
        if visitor.results.get("lab") is finding:
            yield updates

    def report(self, visitor: Visitor) -> Iterator[Updates]:
        path = last_finding(visitor).write(visitor.new_file("report", "finding.html"))
        yield {self.link: cards.download(path, "Download finding.html", at_once=True)}
