"""The one panel under the answer, for all that is not needed at first sight."""

from dataclasses import replace
from typing import Any

import gradio as gr

from ddm_vtg import views
from ddm_vtg.results import Answer

from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from ..ui import downloads
from ..ui.stills import THUMBNAIL_HEIGHT, Stills, need_stills
from ..ui.wiring import Field, Parts, Wiring, chart, figure, moves, panel
from .answers import answered, shown
from .marks import MarkTools
from .speech import TRANSCRIPT, SpeechPanel

STRIP = Slot[Stills]("strip")
STRIP_FRAMES = 16
TITLE = "More: lists, speech and settings"


class Details:
    def __init__(self, wiring: Wiring) -> None:
        with gr.Accordion(TITLE, open=False, elem_id="more") as accordion:
            self.close_up = chart(timeline=True, elem_id="close-up")
            self.figures = panel(elem_id="figures")
            self.saving = downloads.SaveButtons(wiring, "save", _answers, _choose_format)
            self.marks = MarkTools(wiring)
            self.speech = SpeechPanel(wiring)
            with gr.Row(elem_id="settings"):
                held = "How often the range round an edge should hold the true edge."
                self.level = gr.Slider(50, 99, 90, step=1, label="Band level (%)", info=held)
                stricter = "The higher it is, the more readily a moment is turned down."
                self.strictness = gr.Slider(-1, 1, 0, step=0.1, label="Strictness", info=stricter)
        options = [self.level, self.strictness]
        wiring.on(moves(*options), "settings", self.adjust, options)
        wiring.on([accordion.expand], "details", self.unfold)

    def adjust(self, visit: Visit, level: float, strictness: float) -> None:
        visit.update(level=level, strictness=strictness)

    def unfold(self, visit: Visit) -> None:
        visit.shows_details = True

    def plan(self, visit: Visit, video: Video) -> None:
        (key, answer), question = shown(visit).latest, visit.state.question
        self.speech.plan(visit, video, is_spoken=answer is not None and answer.moments[0].source == "speech")
        self.marks.plan(visit)
        if question is not None:
            self.saving.plan(visit, key, question.save)
        if visit.shows_details and question is not None and (length := round(video.duration or 0, 1)):
            times = [(n + 0.5) * length / STRIP_FRAMES for n in range(STRIP_FRAMES)]
            need_stills(visit, STRIP, [(video, time) for time in times], THUMBNAIL_HEIGHT // 2)

    def draw(self, visit: Visit) -> Parts:
        job, video, work = shown(visit), visit.video, visit.work
        said, stills = work[TRANSCRIPT].value, work[STRIP].value or {}
        strip = [frame for (each, _), frame in stills.items() if each is video]

        def close_up(answer: Answer) -> Any:
            end = max((video and video.duration) or 0, answer.duration)
            return views.close_up(
                answer, end, strip if len(strip) == STRIP_FRAMES else [], said.lines if said else ()
            )

        parts: Parts = {
            self.close_up: figure(job, close_up, work[STRIP], work[TRANSCRIPT])
            if visit.shows_details
            else None,
            self.figures: views.doubt_figures(job.value) if job.value else "",
            self.level: Field(visit.state.level, once=True),
            self.strictness: Field(visit.state.strictness, once=True),
        }
        return parts | self.saving.draw(visit) | self.marks.draw(visit) | self.speech.draw(visit)


def _answers(visit: Visit) -> list[Answer]:
    return [answer] if (answer := shown(visit).value) else []


def _choose_format(visit: Visit, suffix: str) -> None:
    visit.update(question=replace(answered(visit)[0], save=suffix))
