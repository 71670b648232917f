"""Two runs side by side."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import gradio as gr
import numpy as np

from ddm_vtg import views
from ddm_vtg.errors import DDMError
from ddm_vtg.lab import (
    BACKWARDS,
    BASELINE,
    BUNDLED,
    DEFAULT,
    FILTERS,
    OWN,
    Setup,
    example_queries,
    filtered,
    finding_card,
    load_cases,
    run_heading,
    swap,
)

from ..server.host import Host
from ..server.state import Comparison
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import links
from ..ui.wiring import Field, Lazy, Parts, Wiring, chart, figure, moves, notice, panel
from .bench import Bench
from .tools import FINDING, Filmed, LabTools, on_show

INTRO = """<div class="intro"><h2>Where does it break, and does it know?</h2>
<p>Start from one of the paper's four cases, or set up two runs of your own.</p></div>"""
TINT = "The picture glows where the words match, and is dimmed elsewhere. Both runs have one scale."
NO_PREVIEW = "A copy of this video that browsers can play is still being made."


class Controls:
    """One run's `Setup`, and a preview of its filter."""

    def __init__(self, host: Host, name: str, setup: Setup) -> None:
        videos = [("Your video", OWN), *((title, key) for key, (title, _) in BUNDLED.items())]
        videos += [(source.title, key) for key, source in host.samples.sources.items()]
        effects = [
            ("None", ""),
            *(
                ("Played backwards" if effect == BACKWARDS else f"Simulated {effect}", effect)
                for effect in FILTERS
            ),
        ]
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
        self.inputs: list[Any] = [self.video, self.query, self.model, self.filter, self.strength]
        self.stills = Slot[list[np.ndarray]](f"stills {name}", heavy=True)

    def read(self, values: Sequence[Any]) -> Setup:
        *texts, strength = values
        video, query, model, effect = (str(text or "") for text in texts)
        return Setup(
            video,
            query,
            model,
            effect if effect in FILTERS else "",
            strength,
        )

    def plan(self, visit: Visit, setup: Setup) -> None:
        if setup.effect:
            lab = Bench(visit)
            visit.work.need(self.stills, (setup.video, visit.state.video), lambda _: lab.stills(setup.video))

    def draw(self, visit: Visit, setup: Setup) -> Parts:
        job = visit.work[self.stills]
        key, frames = job.latest

        def preview() -> str:
            strip = views.filmstrip(filtered(frames or [], setup.filter, setup.strength))
            return strip + views.hint(f"Preview of the {setup.effect}.")

        shown: Lazy | str = views.problem(job.problem) if job.problem else ""
        if frames:
            shown = Lazy((key, setup.effect), preview)
        return dict(zip(self.inputs, map(Field, astuple(setup)), strict=True)) | {self.preview: shown}


class Side:
    """One run's result."""

    def __init__(self, name: str, number: int) -> None:
        self.name, self.number = name, number
        with gr.Column(min_width=320, elem_classes="scene", elem_id=f"run-{name.lower()}"):
            self.screen, self.timeline, self.verdict = panel(), chart(timeline=True), panel()

    def draw(self, visit: Visit, job: Job[Filmed]) -> Parts:
        key, finding = job.latest
        if finding is None:
            return {self.screen: "", self.timeline: None, self.verdict: ""}
        run, where = finding.runs[self.number], finding.maps[self.number]
        marks = links.move_player(key, run.answer.moments[0].span) + links.match_map(visit.link(where))
        tint = views.hint(TINT) if where else ""
        return {
            self.screen: run_heading(self.name, run)
            + links.player(visit.link(finding.films[self.number]), NO_PREVIEW),
            self.timeline: figure(job, lambda _: finding.timelines()[self.number]),
            self.verdict: marks + views.verdict(run.answer) + tint,
        }


class LabTab:
    def __init__(self, wiring: Wiring) -> None:
        host = self.host = wiring.host
        self.cases = {case.title: case for case in load_cases()}
        panel(INTRO)
        with gr.Row(elem_classes="cases"):
            for title in self.cases:
                wiring.on([gr.Button(title, min_width=150).click], "lab", partial(self.run_case, title=title))
        self.example = Setup("sample", example_queries()[0])
        with gr.Row():
            self.controls = [
                Controls(host, "A", self.example),
                Controls(host, "B", replace(self.example, model=BASELINE)),
            ]
        with gr.Row(elem_classes="line"):
            compare = gr.Button("Compare A and B", variant="primary", size="md", scale=0)
            baseline = gr.Button("A against the paper's baseline", size="md", scale=0)
            bound = f"A filter is run on at most {host.settings.lab_seconds} seconds, round the best moment."
            with gr.Column(min_width=240):
                panel(views.hint(bound))
        self.notice = panel(elem_id="lab-notice")
        self.finding = panel(elem_id="finding")
        with gr.Row():
            self.sides = [Side("A", 0), Side("B", 1)]
        tools = self.tools = LabTools(wiring)

        inputs = [each for controls in self.controls for each in controls.inputs]
        wiring.on(moves(*inputs), "controls", self.edit, inputs)
        wiring.on(
            [compare.click, *(each.query.submit for each in self.controls)], "lab", self.compare, inputs
        )
        wiring.on([baseline.click], "lab", self.against_baseline, inputs)
        wiring.on([tools.swap.click], "swap", self.swap, [tools.which, tools.word, tools.replacement])

    def setups(self, visit: Visit) -> tuple[Setup, ...]:
        """What the controls show. Until they are touched, that is the visitor's own video and query."""
        state, finding = visit.state, visit.work[FINDING].value
        if state.controls:
            return state.controls
        if finding is not None:
            return tuple(run.setup for run in finding.runs)
        first = self.example
        if state.video is not None and not state.video.bundled:
            first = Setup(OWN, state.question.query if state.question else "")
        return first, replace(first, model=BASELINE)

    def edit(self, visit: Visit, *values: Any) -> None:
        setups = self._read(values)
        if setups != self.setups(visit):
            visit.work.retry(*(controls.stills for controls in self.controls))
            visit.update(controls=setups)

    def run_case(self, visit: Visit, title: str) -> None:
        visit.work.forget(FINDING)  # Its real videos may have arrived since.
        visit.update(controls=(), comparison=Comparison(case=title))

    def compare(self, visit: Visit, *values: Any) -> None:
        self._run(visit, self._read(values))

    def against_baseline(self, visit: Visit, *values: Any) -> None:
        setup = self._read(values)[0]
        model = DEFAULT if setup.model == BASELINE else setup.model
        self._run(visit, [replace(setup, model=model), replace(setup, model=BASELINE)])

    def swap(self, visit: Visit, which: int, word: str, replacement: str) -> None:
        setup = on_show(visit)[1].runs[which == 1].setup
        query = swap(setup.query, str(word or ""), str(replacement or ""))
        self._run(visit, [setup, replace(setup, query=query)])
        visit.is_newest("lab", visit.stamps.get("swap", 0))

    def plan(self, visit: Visit) -> None:
        video, comparison = visit.video, visit.state.comparison

        def finding(job: Job[Filmed]) -> Filmed:
            assert comparison is not None
            lab.wanted, case = lambda: job.wanted, self.cases.get(comparison.case)
            setups, stand_in = case.choose(self.host.samples) if case else (comparison.setups, "")
            runs = lab.compare(setups)
            films, maps = tuple(map(lab.film, runs)), tuple(map(lab.map_file, runs))
            return Filmed(runs, case.claim if case else "", stand_in, films, maps)

        if comparison is not None:
            lab, own = Bench(visit), video and any(setup.video == OWN for setup in comparison.setups)
            footage = (video.upload, video.starts, video.complete, video.playable) if video and own else None
            visit.work.need(FINDING, (comparison.setups, comparison.case, footage), finding)
        for controls, setup in zip(self.controls, self.setups(visit), strict=True):
            controls.plan(visit, setup)
        self.tools.plan(visit)

    def draw(self, visit: Visit) -> Parts:
        job, stamp = visit.work[FINDING], visit.stamps.get("lab")
        wait = notice(visit, "lab", job, "Running A and B. A new video or filter takes some seconds…")
        summary = finding_card(job.value.runs, job.value.claim, job.value.stand_in) if job.value else ""
        refused = "lab" in visit.notices
        parts: Parts = {
            self.notice: wait if refused or job.problem else links.revealed(wait, stamp),
            self.finding: links.revealed(summary, None if refused else stamp, "start"),
        }
        for controls, side, setup in zip(self.controls, self.sides, self.setups(visit), strict=True):
            parts |= controls.draw(visit, setup) | side.draw(visit, job)
        return parts | self.tools.draw(visit)

    def _read(self, values: Sequence[Any]) -> tuple[Setup, ...]:
        halves = values[: len(values) // 2], values[len(values) // 2 :]
        return tuple(map(Controls.read, self.controls, halves))

    def _run(self, visit: Visit, setups: Sequence[Setup]) -> None:
        """Whatever can be refused is, before the comparison on show is given up."""
        checked = tuple(replace(setup, query=self.host.settings.check_query(setup.query)) for setup in setups)
        for setup in checked:
            if setup.video == OWN:
                visit.need_video()
            elif setup.video not in (*BUNDLED, *self.host.samples.sources):
                raise DDMError("Choose a video for each run.")
        visit.work.retry(FINDING)
        visit.update(controls=checked, comparison=Comparison(checked))
