"""Several queries on one timeline, to compare wordings or to chapter a video."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import gradio as gr

from ddm_vtg import views
from ddm_vtg.errors import QueryError
from ddm_vtg.lab import example_queries
from ddm_vtg.results import Answer, Moment

from ..piece import tray
from ..server.settings import MOST_QUERIES
from ..server.state import Chapters
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import downloads, links
from ..ui.wiring import Field, Parts, Wiring, chart, figure, notice, panel
from .asking import Asking, looks_asked, no_video, said_of_video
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
                    self.player = panel(elem_id="chapter-player")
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
        wiring.on_act("add-chapter", "add chapter", self.add, adds_up=True)

    def add(self, visit: Visit, query: object, start: object, end: object) -> None:
        for answer in visit.work[ANSWERS].value or ():
            for moment in answer.occurrences:
                if (answer.query, *moment.span) == (query, start, end):
                    tray.add(visit, [(visit.need_video(), moment, answer.query)])
                    return
        raise QueryError("That moment is no longer listed: choose another.")

    def ask(self, visit: Visit, text: str) -> None:
        chapters = Chapters(self.host.settings.check_queries(text))
        visit.work.retry(ANSWERS)
        visit.update(chapters=chapters)

    def plan(self, visit: Visit) -> None:
        video, state = visit.video, visit.state
        if video is None or state.chapters is None:
            return
        queries, asking = state.chapters.queries, Asking.of(visit)

        def answers(job: Job[list[Answer]]) -> Iterator[list[Answer]]:
            for index in video.growing(lambda: job.wanted):
                model = self.host.models.get()
                yield (found := [asking.find(model, index, query) for query in queries])
                for n, quick in enumerate(found):
                    if (second := asking.with_second_look(model, index, quick, state)) is not quick:
                        yield (found := [*found[:n], second, *found[n + 1 :]])

        again = (video.starts, looks_asked(state), tuple(map(visit.marks.of, queries)))
        job = visit.work.need(ANSWERS, (video.upload, queries, asking), answers, again)
        self.saving.plan(visit, job.latest[0], state.chapters.save)

    def draw(self, visit: Visit) -> Parts:
        video, asked, job = visit.video, visit.state.chapters, visit.work[ANSWERS]
        waiting = no_video(visit, asked)

        def add(answer: Answer, moment: Moment) -> str:
            is_added = video is not None and tray.holds(visit, video, moment)
            return tray.add_button(is_added, "add-chapter", answer.query, *moment.span)

        found = ""
        if job.value:
            found = views.partial_note(job.value[0]) + views.chapter_list(
                job.value, add, said_of_video(visit)
            )
        return self.saving.draw(visit) | {
            self.queries: Field("\n".join(asked.queries) if asked else "", once=True),
            self.player: player(visit) if video else "",
            self.notice: (notice(visit, "chapters", job, "Looking…") or waiting)
            + notice(visit, "add chapter"),
            self.chapters: links.revealed(found, visit.stamps.get("chapters")),
            self.timeline: figure(
                job, lambda answers: views.several(answers, video.duration if video else None)
            ),
        }

    def _choose_format(self, visit: Visit, suffix: str) -> None:
        visit.update(chapters=visit.state.chapters and replace(visit.state.chapters, save=suffix))
