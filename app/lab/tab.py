"""Two runs side by side."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import gradio as gr

from ..server.models import BASELINE, DEFAULT
from ..server.samples import example_queries
from ..server.visitors import Host, Visitor
from ..ui import cards
from ..ui.wiring import HEAVY, Handler, Updates, chart, connect, panel
from . import filters, probes, summaries
from .cases import Case, load_cases
from .report import Finding
from .runs import BUNDLED, OWN, Lab, Setup
from .tools import LabTools, last_finding

INTRO = """<div class="intro"><h2>Where does it break, and does it know?</h2>
<p>Start from one of the paper's four cases, or set up two runs of your own.</p></div>"""


class Controls:
    """One run's `Setup`."""

    def __init__(self, host: Host, name: str, setup: Setup) -> None:
        videos = [("Your video", OWN), *((title, key) for key, (title, _) in BUNDLED.items())]
        videos += [(source.title, key) for key, source in host.samples.sources.items()]
        effects = [("None", ""), *((f"Simulated {effect}", effect) for effect in filters.FILTERS)]
        menu = partial(gr.Dropdown, filterable=False, min_width=150)
        with gr.Column(min_width=320, elem_id=f"setup-{name.lower()}"):
            with gr.Group():
                self.query = gr.Textbox(setup.query, label=f"Query {name}", max_lines=1)
                with gr.Row():
                    self.video = menu(videos, value=setup.video, label=f"Video {name}")
                    self.model = menu(host.models.names, value=setup.model, label=f"Model {name}")
                with gr.Row():
                    self.filter = menu(effects, value=setup.filter, label=f"Filter {name}")
                    self.strength = gr.Slider(
                        0, 1, setup.strength, step=0.05, label="Strength", min_width=150
                    )
            self.preview = panel()
        self.inputs = [self.video, self.query, self.model, self.filter, self.strength]
        changes = partial(gr.on, [self.video.change, self.filter.change, self.strength.change])
        connect(host, changes, self.show_preview, self.inputs, [], self.preview, trigger_mode="always_last")

    def show(self, setup: Setup) -> Updates:
        return dict(zip(self.inputs, astuple(setup), strict=True))

    def show_preview(self, visitor: Visitor, *values: Any) -> Iterator[Updates]:
        setup = Setup(*values)
        strip = cards.filmstrip(Lab(visitor).preview(setup)) if setup.effect else ""
        yield {self.preview: strip and strip + cards.hint(f"Preview of the {setup.effect}.")}


class Side:
    """One run's result."""

    def __init__(self, name: str) -> None:
        with gr.Column(min_width=320, elem_classes="scene", elem_id=f"run-{name.lower()}"):
            self.screen, self.timeline, self.verdict = panel(), chart(timeline=True), panel()


class LabTab:
    def __init__(self, host: Host) -> None:
        self.host = host
        panel(INTRO)
        with gr.Row(elem_classes="cases"):
            cases = [(gr.Button(case.title, min_width=150), case) for case in load_cases()]
        first = Setup("sample", example_queries()[0])
        with gr.Row():
            self.a = Controls(host, "A", first)
            self.b = Controls(host, "B", replace(first, model=BASELINE))
        with gr.Row(elem_classes="line"):
            compare = gr.Button("Compare A and B", variant="primary", size="md", scale=0)
            baseline = gr.Button("A against the paper's baseline", size="md", scale=0)
            bound = f"A filter is run on at most {host.settings.lab_seconds} s, round the best moment."
            with gr.Column(min_width=240):
                panel(cards.hint(bound))
        self.notice = panel(elem_id="lab-notice")
        self.finding = panel(elem_id="finding")
        with gr.Row():
            self.sides = [Side("A"), Side("B")]
        self.tools = LabTools(host)

        setups = [*self.a.inputs, *self.b.inputs]

        def on(trigger: Callable[..., Any], handler: Handler, inputs: list[Any]) -> None:
            connect(host, trigger, handler, inputs, [*self.blank(), *setups], self.notice, **HEAVY)

        for button, case in cases:
            on(button.click, partial(self.run_case, case), [])
        for trigger in (compare.click, self.a.query.submit, self.b.query.submit):
            on(trigger, self.compare, setups)
        on(baseline.click, self.against_baseline, self.a.inputs)
        on(self.tools.swap.click, self.swap, [self.tools.which, self.tools.word, self.tools.replacement])

    def blank(self) -> Updates:
        updates: Updates = {self.notice: "", self.finding: ""}
        for side in self.sides:
            updates |= {side.screen: "", side.timeline: None, side.verdict: ""}
        return updates | self.tools.blank()

    def players(self) -> list[gr.HTML]:
        return []

    def run_case(self, case: Case, visitor: Visitor) -> Iterator[Updates]:
        yield {self.notice: cards.working("Getting the videos…")}
        setups, stand_in = case.choose(self.host.samples)
        yield from self._run(visitor, setups, case.claim, stand_in)

    def compare(self, visitor: Visitor, *values: Any) -> Iterator[Updates]:
        half = len(values) // 2
        yield from self._run(visitor, [Setup(*values[:half]), Setup(*values[half:])])

    def against_baseline(self, visitor: Visitor, *values: Any) -> Iterator[Updates]:
        setup = Setup(*values)
        model = DEFAULT if setup.model == BASELINE else setup.model
        yield from self._run(visitor, [replace(setup, model=model), replace(setup, model=BASELINE)])

    def swap(self, visitor: Visitor, which: int, word: str, replacement: str) -> Iterator[Updates]:
        setup = last_finding(visitor).runs[which].setup
        query = probes.swap(setup.query, word or "", replacement or "")
        yield from self._run(visitor, [setup, replace(setup, query=query)])

    def _run(
        self, visitor: Visitor, setups: list[Setup], claim: str = "", stand_in: str = ""
    ) -> Iterator[Updates]:
        current = visitor.take_turn("lab")
        visitor.results.pop("lab", None)
        wait = cards.working("Running A and B. A new video or filter takes some seconds on a CPU…")
        yield (
            self.blank()
            | self.a.show(setups[0])
            | self.b.show(setups[1])
            | {self.notice: cards.revealed(wait)}
        )
        finding = Finding(Lab(visitor).compare(setups), claim, stand_in)
        summary = cards.revealed(summaries.finding(finding.runs, claim, stand_in), "start")
        updates: Updates = {self.notice: "", self.finding: summary}
        for name, side, run, timeline in zip(
            "AB", self.sides, finding.runs, finding.timelines(), strict=True
        ):
            playable = run.footage.playable
            screen = cards.player(playable) if playable else cards.filmstrip(run.stills())
            updates[side.screen] = summaries.heading(name, run) + screen
            updates[side.timeline] = timeline
            updates[side.verdict] = cards.verdict(run.answer, secrets.token_hex(4))
        if current():
            visitor.results["lab"] = finding
            yield updates | self.tools.ready(finding)
