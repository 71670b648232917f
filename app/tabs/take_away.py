"""The Find tab's panel that cuts a moment out, or saves a list of them."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from ddm_vtg import views
from ddm_vtg.errors import DDMError, QueryError
from ddm_vtg.export import joined, moment_span
from ddm_vtg.results import Answer, Moment, on_show
from ddm_vtg.spans import iou
from ddm_vtg.video import frames_at

from ..server.state import Choice, Cut, Question, Span
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import downloads, links
from ..ui.wiring import Field, Lazy, Parts, Wiring, moves, notice, panel

CUT = Slot[Path]("cut", heavy=True)
EDGES = Slot[list[np.ndarray]]("edges")
EDGE_HEIGHT = 144
FURTHEST_NUDGE = 10  # Seconds.


def name_of(moment: Moment) -> str:
    return f"{moment.start}-{moment.end}"


def chosen(answer: Answer, choice: Choice) -> Moment | None:
    """The best, until one is chosen. Its edges may since have moved, and None says that it is gone."""
    if choice.moment is None:
        return answer.moments[0]
    overlaps = iou(np.array([choice.moment]), np.array([(m.start, m.end) for m in on_show(answer)]))[0]
    return on_show(answer)[int(overlaps.argmax())] if overlaps.max() >= 0.5 else None


def still_there(answer: Answer, choice: Choice) -> Moment:
    if (moment := chosen(answer, choice)) is None:
        raise QueryError("The moment that you chose is no longer listed: choose another.")
    return moment


def edges(answer: Answer, moment: Moment, choice: Choice) -> Span:
    start, end = (count * _frame(answer) for count in choice.frames)
    nudges = {"nudge_start": choice.nudge_start + start, "nudge_end": choice.nudge_end + end}
    return moment_span(moment, answer.duration, pad_to_bands=choice.pad, **nudges)


def _frame(answer: Answer) -> float:
    return 1 / (answer.recording.frames_a_second if answer.recording else 25)


class TakeAway:
    def __init__(self, wiring: Wiring, shown: Callable[[Visit], Job[Answer]]) -> None:
        """`shown` gives the job whose answer is on show."""
        self.host, self.shown = wiring.host, shown
        with gr.Accordion("Take it away: a clip, or a list of the moments", open=False, elem_id="take"):
            with gr.Row():
                self.which = gr.Dropdown([("The best", "")], value="", label="Moment", filterable=False)
                reach = (-FURTHEST_NUDGE, FURTHEST_NUDGE, 0)
                self.nudge_start = gr.Slider(*reach, step=0.1, label="Move its start (seconds)")
                self.nudge_end = gr.Slider(*reach, step=0.1, label="Move its end (seconds)")
            with gr.Row(elem_id="edges"):
                self.stills = [self._stepper(wiring, side) for side in range(2)]
            with gr.Row(elem_classes="line"):
                button = gr.Button("Cut the clip", variant="primary", size="md", scale=0)
                self.every = gr.Button("Cut them all", size="md", scale=0, visible=False)
                self.pad = gr.Checkbox(label="Pad it to its bands, to miss nothing", container=False)
            self.result = panel(elem_id="clip")
            self.saving = downloads.SaveButtons(wiring, "save", self._answers, self._choose_format)
        controls: list[Any] = [self.which, self.nudge_start, self.nudge_end, self.pad]
        wiring.on(moves(*controls), "choice", self.choose, controls)
        wiring.on([button.click], "cut", self.cut, controls)
        wiring.on([self.every.click], "cut", partial(self.cut, every=True), controls)

    def _stepper(self, wiring: Wiring, side: int) -> gr.HTML:
        """The frame at the start or the end, and the buttons that move it."""
        with gr.Column(min_width=150, elem_id=("first-frame", "last-frame")[side]):
            still = panel()
            with gr.Row(elem_classes="line"):
                for label, by in (("A frame earlier", -1), ("A frame later", 1)):
                    button = gr.Button(label, size="sm", scale=0)
                    wiring.on([button.click], "cut", partial(self.step, side=side, by=by))
        return still

    def step(self, visit: Visit, side: int, by: int) -> None:
        if (answer := self.shown(visit).value) is None:
            raise QueryError("There is no edge to move yet: ask for a moment first.")
        question = _asked(visit)
        first, last = question.choice.frames
        choice = replace(question.choice, frames=(first, last + by) if side else (first + by, last))
        moment = still_there(answer, choice)
        if edges(answer, moment, choice) != edges(answer, moment, question.choice):  # Or it is at an end.
            visit.update(question=replace(question, choice=choice, cut=None))

    def choose(self, visit: Visit, which: object, start: float, end: float, pad: bool) -> None:
        """The clip on show is of the choice, and so goes with it."""
        if (question := visit.state.question) is None or (answer := self.shown(visit).value) is None:
            return
        old, times = question.choice, re.fullmatch(r"(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)", str(which))
        moment = times and (float(times[1]), float(times[2]))
        kept = moment is None or ((now := chosen(answer, old)) is not None and moment == (now.start, now.end))
        choice = Choice(old.moment if kept else moment, start, end, bool(pad), old.frames if kept else (0, 0))
        if choice != old:
            visit.update(question=replace(question, choice=choice, cut=None))

    def cut(
        self, visit: Visit, which: object, start: float, end: float, pad: bool, every: bool = False
    ) -> None:
        visit.need_video()
        if (answer := self.shown(visit).value) is None:
            raise QueryError("There is nothing to cut yet: ask for a moment first.")
        self.choose(visit, which, start, end, pad)
        question = _asked(visit)
        choice = replace(question.choice, frames=(0, 0)) if every else question.choice
        moments = answer.occurrences if every and answer.occurrences else [still_there(answer, choice)]
        spans = tuple(joined(edges(answer, moment, choice) for moment in moments))
        visit.work.retry(CUT)
        visit.update(question=replace(question, cut=Cut(spans, visit.state.level if pad else None)))

    def plan(self, visit: Visit) -> None:
        video, question = visit.video, visit.state.question
        if video is None or question is None:
            return
        self.saving.plan(visit, self.shown(visit).latest[0], question.save)
        limits, answer = self.host.settings.limits, self.shown(visit).value
        if answer is not None:
            with contextlib.suppress(DDMError):  # The nudges may leave nothing, which cutting then says.
                start, end = edges(answer, still_there(answer, question.choice), question.choice)
                times = (start + _frame(answer) / 2, end - _frame(answer) / 2)
                visit.work.need(
                    EDGES,
                    (video.upload, start, end),
                    lambda _: frames_at(video.path, times, EDGE_HEIGHT, limits),
                )
        if (cut := question.cut) and cut.level in (None, visit.state.level):
            visit.work.need(
                CUT,
                (video.upload, cut),
                lambda _: downloads.cut(visit.files_for(video), video, cut.spans, limits, question.query),
            )

    def draw(self, visit: Visit) -> Parts:
        question, answer, job = visit.state.question or Question(""), self.shown(visit).value, visit.work[CUT]
        choice, result = question.choice, notice(visit, "cut", job, "Cutting…")
        if job.value and question.cut:
            spans = question.cut.spans
            what = views.span(*spans[0]) if len(spans) == 1 else "them all"
            label = f"Download {what} ({sum(end - start for start, end in spans):.1f} s, MP4)"
            result += links.player(visit.link(job.value)) + links.download(visit.link(job.value), label)
        menu = Field("", choices=(("The best", ""),))
        if answer is not None:
            choices = tuple(
                (f"{n}: {views.span(m.start, m.end)}", name_of(m)) for n, m in enumerate(on_show(answer), 1)
            )
            now = chosen(answer, choice)
            gone = (("Yours is no longer listed", ""),) * (now is None)
            menu = Field(name_of(now) if now else "", choices=gone + choices)
        stills, times = visit.work[EDGES], len(answer.occurrences) if answer else 0
        parts: Parts = {
            **{
                part: Lazy((stills.origin, stills.latest[0]), partial(_still, stills, n))
                for n, part in enumerate(self.stills)
            },
            self.every: gr.update(visible=times > 1, value=f"Cut all {times} times"),
            self.which: menu,
            self.nudge_start: Field(choice.nudge_start),
            self.nudge_end: Field(choice.nudge_end),
            self.pad: Field(choice.pad),
            self.result: result,
        }
        return parts | self.saving.draw(visit)

    def _answers(self, visit: Visit) -> list[Answer]:
        return [answer] if (answer := self.shown(visit).value) else []

    def _choose_format(self, visit: Visit, suffix: str) -> None:
        visit.update(question=replace(_asked(visit), save=suffix))


def _still(job: Job[list[np.ndarray]], side: int) -> str:
    if not isinstance(job.origin, tuple):
        return ""
    return views.still(job.value[side] if job.value else None, ("Starts", "Ends")[side], job.origin[1 + side])


def _asked(visit: Visit) -> Question:
    assert visit.state.question is not None  # Or no answer would be on show.
    return visit.state.question
