"""Ask for one moment."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import gradio as gr
import numpy as np

from ddm_vtg import views
from ddm_vtg.answers import Offer, Options, offers, suggestions
from ddm_vtg.errors import QueryError, VideoError
from ddm_vtg.grounder import aim
from ddm_vtg.index import VideoIndex
from ddm_vtg.lab import example_queries
from ddm_vtg.results import Answer, on_show
from ddm_vtg.video import frames_at

from ..server.state import Question
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import links
from ..ui.wiring import Field, Lazy, Parts, Wiring, chart, figure, moves, notice, panel
from . import marks
from .asking import Asking, calls_for_look, can_look, no_video
from .hits import HITS, HitsPanel
from .photos import PhotoButtons, photo_of
from .speech import TRANSCRIPT, SpeechPanel
from .take_away import TakeAway
from .video_bar import open_sample, player

ANSWER = Slot[Answer]("answer")
SECOND_LOOK = Slot[Answer]("second look")
OFFERS = Slot[tuple[Offer, ...]]("offers")
SUGGESTED = Slot[list[str]]("suggested", heavy=True)
STRIP = Slot[list[np.ndarray]]("strip")
THUMBNAILS = Slot[dict[float, np.ndarray]]("thumbnails", heavy=True)
THUMBNAIL_HEIGHT = 108
STRIP_FRAMES = 16
MOST_THUMBNAILS = 24
STEPS = """<ol class="steps">
{}
<li><b>Describe what you see or hear in it</b><span>Such as “the last car” or “she says hello”.</span></li>
<li><b>Get the moment</b><span>With how sure the model is, or a plain “not in this video”.</span></li>
</ol>"""
ADD = "<li><b>Add a video</b><span>Any format, a few seconds or a few hours.</span></li>"
ADDED = '<li class="done"><b>Your video is here</b><span>You can ask while it is being read.</span></li>'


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
            panel(views.hint("Or ask the sample for"), elem_classes="fit")
            examples = [gr.Button(query, size="sm", scale=0) for query in example_queries()]
        self.suggested, self.notice = panel(elem_id="suggested"), panel(elem_id="notice")
        self.hits = HitsPanel(wiring)
        with gr.Column(elem_classes=["scene", "answer"]):
            self.player = panel(links.player(None), elem_id="player")
            self.verdict = panel(STEPS.format(ADD), elem_id="verdict")
            with gr.Row(elem_id="tools", elem_classes="line"):
                self.closer = gr.Button("Look closer", size="sm", scale=0, visible=False, elem_id="closer")
                self.photos = PhotoButtons(wiring)
            literal = gr.Button(elem_id="literal")  # The link beside "Read as" presses it.
            self.timeline = chart(timeline=True, elem_id="timeline")
            self.moments = panel(elem_id="moments")
            self.marks = marks.MarksPanel(wiring)

        self.take = TakeAway(wiring, self.shown)
        self.speech = SpeechPanel(wiring)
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
        wiring.on([self.closer.click], "closer", self.look_closer)
        wiring.on([literal.click], "question", self.switch_reading)
        wiring.on_act("ask", "question", self.ask)
        wiring.on_act("offer", "offer", self.search_also)
        options = [self.level, self.strictness]
        wiring.on(moves(*options), "settings", self.adjust, options)

    def ask(self, visit: Visit, query: str) -> None:
        question = Question(self.host.settings.check_query(query))
        visit.work.retry(ANSWER, TRANSCRIPT, HITS)
        visit.update(question=question)

    def switch_reading(self, visit: Visit) -> None:
        if (question := visit.state.question) is not None and not question.like:
            visit.update(question=Question(question.query, literal=not question.literal))

    def search_also(self, visit: Visit, label: object) -> None:
        names = (
            name for offer in visit.work[OFFERS].value or () if offer.label == label for name in offer.names
        )
        visit.update(tracks=tuple(dict.fromkeys((*visit.state.tracks, *names))))

    def adjust(self, visit: Visit, level: float, strictness: float) -> None:
        visit.update(level=level, strictness=strictness)

    def look_closer(self, visit: Visit) -> None:
        if (question := visit.state.question) is None or not can_look(visit.work[ANSWER].value):
            raise QueryError("There is nothing to look at yet: ask for a moment first.")
        if (second := visit.work[SECOND_LOOK]).problem or (second.value and not second.value.verified):
            visit.work.forget(SECOND_LOOK)
        visit.update(question=replace(question, verify=True), looks_closer=True)

    def shown(self, visit: Visit) -> Job[Answer]:
        return visit.work[SECOND_LOOK] if visit.work[SECOND_LOOK].value else visit.work[ANSWER]

    def plan(self, visit: Visit) -> None:
        self._plan_answer(visit)
        answer = self.shown(visit).value
        self.speech.plan(visit, answer is not None and answer.moments[0].source == "speech")
        self.hits.plan(visit, visit.work[ANSWER].latest[0] if answer and answer.partial else "")
        self.marks.plan(visit)
        if (video := visit.video) and video.complete and (index := video.index) and not video.upload.bundled:
            models = self.host.models
            visit.work.need(SUGGESTED, video.upload, lambda _: suggestions(models.get().context(index)))

    def _plan_answer(self, visit: Visit) -> None:
        video, state, question = visit.video, visit.state, visit.state.question
        if video is None or question is None:
            return
        asking = Asking.of(visit)

        def ask(index: VideoIndex, verify: bool = False) -> Answer:
            model = self.host.models.get()
            others = [x for each in visit.videos.values() if each is not video and (x := each.widest)]
            if not question.like:
                options = asking.options(question.query, verify, question.literal)
                right, wrong = options.pop("right"), options.pop("wrong")
                videos, chosen = [index, *others], Options.checked(**options)
                return model.answers(videos, question.query, chosen, right, wrong, only=index)[0][1]
            photo = photo_of(visit, question)
            answer = model.find_like(index, photo, level=asking.level, strictness=asking.strictness)
            return replace(answer, query=question.query, understood="")

        def answers(job: Job[Answer]) -> Iterator[Answer]:
            skims = not video.complete and not question.like
            directions = aim(self.host.models.get(), question.query, question.literal) if skims else None
            yield from map(ask, video.growing(lambda: job.wanted, directions))

        def frames(times: Sequence[float], height: int, _: object) -> list[np.ndarray]:
            with contextlib.suppress(VideoError):  # An answer does not need them.
                return frames_at(video.path, times, height, self.host.settings.limits)
            return []

        origin = (video.upload, question.query, question.like, question.literal, asking)
        read, said = (
            sum(each.complete for each in visit.videos.values() if each is not video),
            visit.work[TRANSCRIPT],
        )
        marked = visit.marks.of(question.query)
        again = (video.starts, read, marked, state.speech.wanted and said.value is not None)
        key, quick = visit.work.need(ANSWER, origin, answers, again).latest
        if quick and not question.like and not question.literal and (index := video.index):
            visit.work.need(OFFERS, key, lambda _: offers(self.host.models.get().senses, index, quick))
        if quick and calls_for_look(state, quick):
            visit.work.need(
                SECOND_LOOK,
                key,
                lambda job: ask(
                    (quick.skimmed and video.widest) or video.so_far(lambda: job.wanted), verify=True
                ),
            )
        if answer := self.shown(visit).value:
            pictured = answer.moments[: min(len(on_show(answer)), MOST_THUMBNAILS)]
            times = tuple(views.middle(m) for m in pictured)
            visit.work.need(
                THUMBNAILS,
                (video.upload, times),
                lambda _: dict(zip(times, frames(times, THUMBNAIL_HEIGHT, None), strict=False)),
            )
        if (answer or visit.work[STRIP].origin) and (length := video.duration):
            spread = [(n + 0.5) * length / STRIP_FRAMES for n in range(STRIP_FRAMES)]
            visit.work.need(
                STRIP, (video.upload, round(length)), partial(frames, spread, THUMBNAIL_HEIGHT // 2)
            )
        self.take.plan(visit)

    def draw(self, visit: Visit) -> Parts:
        video, state, job, work = visit.video, visit.state, self.shown(visit), visit.work
        wait = "The answer will come as the video is read…" if video and video.indexing else "Looking…"
        waiting = no_video(visit, state.question)
        typed = state.question.query if state.question and not state.question.like else ""
        said, strip = work[TRANSCRIPT].value, work[STRIP].value or []

        def timeline(answer: Answer) -> Any:
            lines = said.lines if said else ()
            return views.timeline(
                answer, (0, max((video and video.duration) or 0, answer.duration)), strip=strip, lines=lines
            )

        parts = {
            self.query: Field(typed, once=True),
            self.level: Field(state.level, once=True),
            self.strictness: Field(state.strictness, once=True),
            self.notice: notice(visit, "question", job, wait) or waiting,
            self.player: player(visit),
            self.suggested: _suggested(work[SUGGESTED].value),
            self.verdict: STEPS.format(ADDED if video else ADD),
            self.closer: gr.update(visible=False),
            self.timeline: figure(job, timeline, work[STRIP], work[TRANSCRIPT]),
            self.moments: "",
        }
        if (answer := job.value) and video and (question := state.question):
            # Of a run of partial answers, only the first and the last move the player.
            move, second = f"{visit.stamps.get('question')}-{answer.partial}", work[SECOND_LOOK]
            time = question.opened if any(m.start == question.opened for m in answer.moments) else None
            move += f"-{visit.stamps.get('open')}" * visit.several
            size = (
                ""
                if self.host.models.get().senses.second_look.downloaded
                else " (downloads about 2 GB, once)"
            )
            looking = notice(visit, "closer", second, f"Looking closer{size}…")
            like = links.address(self.host.links.to(photo_of(visit, question))) if question.like else ""
            parts[self.verdict] = views.verdict(
                answer, move, work[ANSWER].value, looking, like, question.literal, time
            ) + views.chips(
                *(views.chip(offer.label, "offer", offer.label) for offer in work[OFFERS].value or ())
            )
            offered = can_look(answer) and not answer.verified and not second.running
            parts[self.closer] = gr.update(visible=offered, value=f"Look closer{size}")
            (key, frames), beside = (
                work[THUMBNAILS].latest,
                (lambda _: "") if question.like else marks.buttons,
            )
            parts[self.moments] = Lazy(
                (job.latest[0], key), partial(views.moment_list, answer, frames, beside)
            )
        parts |= self.hits.draw(visit) | self.marks.draw(visit, job.value is not None)
        return parts | self.take.draw(visit) | self.speech.draw(visit)


def _suggested(queries: Sequence[str] | None) -> str:
    buttons = (f'<button class="chip" data-ask="{escape(x)}">{escape(x)}</button>' for x in queries or ())
    return views.chips(views.hint("Or ask it for"), *buttons) if queries else ""
