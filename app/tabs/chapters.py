"""Several queries on one timeline, to compare wordings or to chapter a video."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import gradio as gr

from ddm_vtg.results import Answer

from ..server.samples import example_queries
from ..server.settings import MOST_QUERIES
from ..server.state import Chapters
from ..server.visit import NO_VIDEO, Visit
from ..server.work import Job, Slot
from ..ui import cards, downloads, figures
from ..ui.wiring import Field, Parts, Wiring, chart, figure, notice, panel
from .speech import listening, wait_for_speech
from .video_bar import open_sample, player

ANSWERS = Slot[list[Answer]]("chapters")


class ChaptersTab:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Column(elem_classes="scene"):
            with gr.Row():
                with gr.Column(min_width=300):
                    self.queries = gr.Textbox(
                        label="One query a line",
                        info="Name each scene to chapter the video, or word one scene in several ways.",
                        placeholder="the cake is brought in\nthe candles are blown out\npeople are dancing",
                        lines=6,
                        max_lines=MOST_QUERIES,
                        elem_id="queries",
                    )
                    button = gr.Button("Find them all", variant="primary")
                    with gr.Row(elem_classes=["line", "examples"]):
                        example = gr.Button("Chapter the sample", size="sm", scale=0)
                with gr.Column(min_width=300):
                    self.player = panel(cards.player(None), elem_id="chapter-player")
            self.notice = panel()
            self.chapters = panel(elem_id="chapters")
            self.timeline = chart(timeline=True, elem_id="chapter-timeline")
        self.saving = downloads.SaveButtons(
            wiring, "save-chapters", lambda visit: visit.work[ANSWERS].value or [], self._choose_format
        )
        text = "\n".join(example_queries())
        wiring.on([button.click], "chapters", self.ask, [self.queries])
        example.click(None, None, self.queries, js=f"() => {json.dumps(text)}")
        wiring.on([example.click], "chapters", partial(self.ask, text=text))
        wiring.on([example.click], "video", open_sample, slow=True)

    def ask(self, visit: Visit, text: str) -> None:
        chapters = Chapters(self.host.settings.check_queries(text))
        visit.notices.pop(self.saving.place, None)
        visit.work.retry(ANSWERS)
        visit.update(chapters=chapters)

    def plan(self, visit: Visit) -> None:
        video, state = visit.video, visit.state
        if video is None or state.chapters is None:
            return
        queries, level, strictness = state.chapters.queries, state.level / 100, state.strictness

        def answers(job: Job[list[Answer]]) -> Iterator[list[Answer]]:
            wait_for_speech(visit, job, queries)
            for index in video.growing(lambda: job.wanted):
                yield self.host.models.get().find_all(index, queries, level=level, strictness=strictness)

        origin = (video.origin, queries, state.level, strictness, state.speech.subtitles)
        job = visit.work.need(ANSWERS, origin, answers)
        self.saving.plan(visit, job.latest[0], state.chapters.save)

    def draw(self, visit: Visit) -> Parts:
        video, asked, job = visit.video, visit.state.chapters, visit.work[ANSWERS]
        waiting = cards.warning(NO_VIDEO) if asked and not video and not visit.opening else ""
        found = cards.partial(job.value[0]) + cards.chapter_list(job.value) if job.value else ""
        return self.saving.draw(visit) | {
            self.queries: Field("\n".join(asked.queries) if asked else "", once=True),
            self.player: player(visit),
            self.notice: notice(visit, "chapters", job, listening(visit) or "Looking…") or waiting,
            self.chapters: cards.revealed(found, visit.stamps.get("chapters")),
            self.timeline: figure(
                job, lambda answers: figures.several(answers, video.duration if video else None)
            ),
        }

    def _choose_format(self, visit: Visit, suffix: str) -> None:
        visit.update(chapters=visit.state.chapters and replace(visit.state.chapters, save=suffix))
