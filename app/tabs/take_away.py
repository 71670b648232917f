"""The Find tab's panel that cuts a moment out, or saves a list of them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from ddm_vtg.errors import DDMError, QueryError
from ddm_vtg.export import moment_span
from ddm_vtg.inference import iou
from ddm_vtg.results import Answer, Moment

from ..server.state import Choice, Cut, Question
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import cards, downloads
from ..ui.wiring import Field, Parts, Wiring, notice, panel, within

CUT = Slot[Path]("cut", heavy=True)
FURTHEST_NUDGE = 10  # Seconds.


def name_of(moment: Moment) -> str:
    return f"{moment.start}-{moment.end}"


def chosen(answer: Answer, choice: Choice) -> Moment:
    """The moment that overlaps the chosen one most, or else the best."""
    if choice.moment is None:
        return answer.moments[0]
    spans = np.array([(moment.start, moment.end) for moment in answer.moments])
    return answer.moments[int(iou(np.array([choice.moment]), spans).argmax())]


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
            with gr.Row(elem_classes="line"):
                button = gr.Button("Cut the clip", variant="primary", size="md", scale=0)
                self.pad = gr.Checkbox(label="Pad it to its bands, to miss nothing", container=False)
            self.result = panel(elem_id="clip")
            self.saving = downloads.SaveButtons(wiring, "save", self._answers, self._choose_format)
        controls: list[Any] = [self.which, self.nudge_start, self.nudge_end, self.pad]
        wiring.on([control.input for control in controls], "choice", self.choose, controls)
        wiring.on([button.click], "cut", self.cut, controls)

    def choose(self, visit: Visit, which: object, start: float, end: float, pad: bool) -> bool:
        """False if nothing could be chosen."""
        question, answer = visit.state.question, self.shown(visit).value
        if not (question and answer and within(self.nudge_start, start) and within(self.nudge_end, end)):
            return False
        spans = {name_of(moment): (moment.start, moment.end) for moment in answer.moments[1:]}
        visit.update(question=replace(question, choice=Choice(spans.get(str(which)), start, end, bool(pad))))
        return True

    def cut(self, visit: Visit, which: object, start: float, end: float, pad: bool) -> None:
        visit.need_video()
        if (answer := self.shown(visit).value) is None:
            raise QueryError("There is nothing to cut yet: ask for a moment first.")
        if not self.choose(visit, which, start, end, pad):
            raise DDMError(
                f"An edge moves by a number of seconds from -{FURTHEST_NUDGE} to {FURTHEST_NUDGE}."
            )
        question = _asked(visit)
        moment = chosen(answer, question.choice)
        span = moment_span(moment, answer.duration, nudge_start=start, nudge_end=end, pad_to_bands=pad)
        visit.work.retry(CUT)
        visit.update(question=replace(question, cut=Cut((span,), visit.state.level if pad else None)))

    def plan(self, visit: Visit) -> None:
        video, question = visit.video, visit.state.question
        if video is None or question is None:
            return
        self.saving.plan(visit, self.shown(visit).latest[0], question.save)
        if (cut := question.cut) and cut.level in (None, visit.state.level):
            limits = self.host.settings.limits
            visit.work.need(CUT, (video.upload, cut), lambda _: downloads.cut(video, cut.spans, limits))

    def draw(self, visit: Visit) -> Parts:
        question, answer, job = visit.state.question or Question(""), self.shown(visit).value, visit.work[CUT]
        choice, result = question.choice, notice(visit, "cut", job, "Cutting…")
        if job.value and question.cut:
            [span] = question.cut.spans
            label = f"Download {cards.span(*span)} ({span[1] - span[0]:.1f} s, MP4)"
            result += cards.player(job.value) + cards.download(job.value, label)
        menu = Field("", choices=(("The best", ""),))
        if answer is not None:
            choices = tuple(
                (f"{n}: {cards.span(m.start, m.end)}", name_of(m)) for n, m in enumerate(answer.moments, 1)
            )
            menu = Field(name_of(chosen(answer, choice)), choices=choices)
        return self.saving.draw(visit) | {
            self.which: menu,
            self.nudge_start: Field(choice.nudge_start),
            self.nudge_end: Field(choice.nudge_end),
            self.pad: Field(choice.pad),
            self.result: result,
        }

    def _answers(self, visit: Visit) -> list[Answer]:
        return [answer] if (answer := self.shown(visit).value) else []

    def _choose_format(self, visit: Visit, suffix: str) -> None:
        visit.update(question=replace(_asked(visit), save=suffix))


def _asked(visit: Visit) -> Question:
    assert visit.state.question is not None  # Or no answer would be on show.
    return visit.state.question
