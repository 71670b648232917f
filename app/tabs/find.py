"""Ask for one moment."""

import contextlib
import json
from collections.abc import Iterator
from functools import partial

import gradio as gr
import numpy as np

from ddm_vtg.errors import VideoError
from ddm_vtg.results import Answer
from ddm_vtg.video import frames_at

from ..server.samples import example_queries
from ..server.state import Question
from ..server.visit import NO_VIDEO, Visit
from ..server.work import Job, Slot
from ..ui import cards, figures
from ..ui.wiring import Field, Lazy, Parts, Wiring, chart, figure, notice, panel, within
from .take_away import TakeAway
from .video_bar import open_sample, player

ANSWER = Slot[Answer]("answer")
THUMBNAILS = Slot[list[np.ndarray]]("thumbnails", heavy=True)
THUMBNAIL_HEIGHT = 108
STEPS = """<ol class="steps">
<li><b>Add a video</b><span>Any format, a few seconds or a few hours.</span></li>
<li><b>Describe what you see in it</b><span>One plain English sentence, then Enter.</span></li>
<li><b>Get the moment</b><span>With how sure the model is, or a plain “not in this video”.</span></li>
</ol>"""


class FindTab:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Row(elem_classes="ask"):
            self.query = gr.Textbox(
                label="Describe the moment",
                placeholder="Describe the moment: a dog catches a ball",
                elem_id="query",
                container=False,
                max_lines=1,
                scale=1,
            )
            button = gr.Button("Find", variant="primary", scale=0)
        with gr.Row(elem_classes=["line", "examples"]):
            panel(cards.hint("Or ask the sample for"), elem_classes="fit")
            examples = [gr.Button(query, size="sm", scale=0) for query in example_queries()]
        self.notice = panel(elem_id="notice")
        with gr.Column(elem_classes=["scene", "answer"]):
            self.player = panel(cards.player(None), elem_id="player")
            self.verdict = panel(STEPS, elem_id="verdict")
            self.timeline = chart(timeline=True, elem_id="timeline")
            self.moments = panel(elem_id="moments")

        self.take = TakeAway(wiring, self.shown)
        title = "Settings: band width and strictness"
        with gr.Accordion(title, open=False, elem_id="settings"), gr.Row():
            self.level = gr.Slider(
                50, 99, 90, step=1, label="Band level (%)", info="How often a band should hold the true edge."
            )
            self.strictness = gr.Slider(
                -1, 1, 0, step=0.1, label="Strictness", info="Higher says “not in this video” more readily."
            )

        wiring.on([self.query.submit, button.click], "question", self.ask, [self.query])
        for example in examples:
            example.click(None, None, self.query, js=f"() => {json.dumps(example.value)}")
            wiring.on([example.click], "question", partial(self.ask, query=example.value))
            wiring.on([example.click], "video", open_sample, slow=True)
        options = [self.level, self.strictness]
        wiring.on([slider.input for slider in options], "settings", self.adjust, options)

    def ask(self, visit: Visit, query: str) -> None:
        question = Question(self.host.settings.check_query(query))
        for place in ("cut", "save"):
            visit.notices.pop(place, None)
        visit.work.retry(ANSWER)
        visit.update(question=question)

    def adjust(self, visit: Visit, level: float, strictness: float) -> None:
        visit.update(
            level=level if within(self.level, level) else visit.state.level,
            strictness=strictness if within(self.strictness, strictness) else visit.state.strictness,
        )

    def shown(self, visit: Visit) -> Job[Answer]:
        return visit.work[ANSWER]

    def plan(self, visit: Visit) -> None:
        video, state = visit.video, visit.state
        if video is None or state.question is None:
            return
        query, options = state.question.query, {"level": state.level / 100, "strictness": state.strictness}

        def answers(job: Job[Answer]) -> Iterator[Answer]:
            for index in video.growing(lambda: job.wanted):
                yield self.host.models.get().find(index, query, **options)

        def thumbnails(_: object) -> list[np.ndarray]:
            with contextlib.suppress(VideoError):  # An answer does not need them.
                return frames_at(video.path, times, THUMBNAIL_HEIGHT, self.host.settings.limits)
            return []

        visit.work.need(ANSWER, (video.origin, query, state.level, state.strictness), answers)
        if answer := self.shown(visit).value:
            times = tuple(round((m.start + m.end) / 2, 1) for m in answer.moments)
            visit.work.need(THUMBNAILS, (video.upload, times), thumbnails)
        self.take.plan(visit)

    def draw(self, visit: Visit) -> Parts:
        video, state, job = visit.video, visit.state, self.shown(visit)
        wait = "The answer will come as the video is read…" if video and video.indexing else "Looking…"
        waiting = state.question and not video and not visit.opening
        parts = {
            self.query: Field(state.question.query if state.question else "", once=True),
            self.level: Field(state.level, once=True),
            self.strictness: Field(state.strictness, once=True),
            self.notice: notice(visit, "question", job, wait) or (cards.warning(NO_VIDEO) if waiting else ""),
            self.player: player(visit),
            self.verdict: STEPS,
            self.timeline: figure(
                job, lambda answer: figures.timeline(answer, video.duration if video else None)
            ),
            self.moments: "",
        }
        if answer := job.value:
            # Of a run of partial answers, only the first and the last move the player.
            parts[self.verdict] = cards.verdict(answer, f"{visit.stamps.get('question')}-{answer.partial}")
            pictures, frames = visit.work[THUMBNAILS].latest
            parts[self.moments] = Lazy(
                (job.latest[0], pictures), partial(cards.moments, answer, frames or ())
            )
        return parts | self.take.draw(visit)
