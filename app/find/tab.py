"""Ask for a moment."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import gradio as gr

from ddm_vtg import views
from ddm_vtg.answers import Options, read_query, suggestions
from ddm_vtg.errors import QueryError
from ddm_vtg.lab import example_queries
from ddm_vtg.query import Nth, refers_back
from ddm_vtg.results import Answer

from ..server.state import Question
from ..server.visit import Visit
from ..server.work import Slot
from ..tabs.asking import no_video, said_of_video
from ..tabs.video_bar import open_sample, player
from ..ui import links
from ..ui.wiring import Field, Parts, Wiring, chart, figure, notice, panel
from .answers import ANSWER, OFFERS, photo_of, plan_answer, shown
from .details import Details
from .marks import MarkList
from .moments import MomentCards
from .photos import PhotoSearch
from .ranking import RANKING, plan_ranking
from .speech import TRANSCRIPT
from .tools import PlayerTools

SUGGESTED = Slot[list[str]]("suggested", heavy=True)
STEPS = """<ol class="steps">
{}
<li><b>Describe what you see or hear in it</b><span>Such as “the last car” or “she says hello”.</span></li>
<li><b>Get the moment</b><span>You are told how sure the answer is.</span></li>
</ol>"""
ADD = "<li><b>Add a video</b><span>It can be in any format, and last seconds or hours.</span></li>"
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
            self.photos = PhotoSearch(wiring)
            button = gr.Button("Find", variant="primary", scale=0)
        with gr.Row(elem_classes=["line", "examples"]):
            panel(views.hint("Ask the sample for"), elem_classes="fit")
            examples = [gr.Button(query, size="sm", scale=0) for query in example_queries()]
        self.suggested, self.notice = panel(elem_id="suggested"), panel(elem_id="notice")
        with gr.Column(elem_classes=["scene", "answer"]):
            with gr.Column(elem_id="watching"):
                self.player = panel(elem_id="player")
                self.tools = PlayerTools(wiring)
            with gr.Column(elem_id="reading"):
                self.verdict = panel(STEPS.format(ADD), elem_id="verdict")
                self.moments = MomentCards(wiring)
            self.timeline = chart(timeline=True, elem_id="timeline")
            self.marks = MarkList(wiring)
            self.details = Details(wiring)

        wiring.on([self.query.submit, button.click], "question", self.ask, [self.query])
        for example in examples:
            example.click(None, None, self.query, js=f"() => {json.dumps(example.value)}")
            wiring.on([example.click], "question", partial(self.ask, query=example.value))
            wiring.on([example.click], "video", open_sample, slow=True)
        wiring.on_act("literal", "question", self.switch_reading)
        wiring.on_act("ask", "question", self.ask)
        wiring.on_act("offer", "offer", self.search_also)

    def ask(self, visit: Visit, query: str) -> None:
        """The same sentence again keeps what was chosen, and tries again whatever failed."""
        text, before = self.host.settings.check_query(query), visit.state.question
        question = Question(text)
        if before is not None and (whole := refers_back(text, before.query)):
            question = self._one_of(visit, before, whole)
        elif before is not None and before.query == text and not before.like:
            question = before
        visit.work.retry(ANSWER, TRANSCRIPT, RANKING)
        visit.update(question=question)

    def _one_of(self, visit: Visit, before: Question, whole: str) -> Question:
        """A place such as "the last one" chooses among the moments on show.

        If those are themselves one of several, as for "the first dog", the `whole` query is asked instead.
        """
        answer, index = shown(visit).value, visit.video.widest if visit.video else None
        if answer is None or index is None:
            return Question(whole)
        finder = self.host.models.get().context(index).finder
        wanted, earlier = (read_query(x, Options(), finder).readings[0].plan for x in (whole, before.query))
        if not isinstance(wanted, Nth) or (isinstance(earlier, Nth) and not (before.like or before.literal)):
            return Question(whole)
        if abs(wanted.place) > (count := len(answer.occurrences)):
            how_often = f"only {views.how_often(count)}" if count else "nowhere"
            raise QueryError(f"There is no such one: “{before.query}” is found {how_often}.")
        moment = answer.occurrences[wanted.place - 1 if wanted.place > 0 else wanted.place]
        return replace(before, chosen=moment.span, opened=True)

    def switch_reading(self, visit: Visit) -> None:
        if (question := visit.state.question) is not None and not question.like:
            visit.update(question=Question(question.query, literal=not question.literal))

    def search_also(self, visit: Visit, label: object) -> None:
        names = [
            name for offer in visit.work[OFFERS].value or () if offer.label == label for name in offer.names
        ]
        visit.update(tracks=tuple(dict.fromkeys((*visit.state.tracks, *names))))

    def plan(self, visit: Visit) -> None:
        if (video := visit.video) is None:
            return
        if (question := visit.state.question) is not None:
            plan_answer(visit, video, question)
            if visit.several:
                plan_ranking(visit, question)
            self.tools.plan(visit, video, question)
            self.moments.plan(visit, video, question)
        elif video.complete and (index := video.index) and not video.upload.bundled:
            models = self.host.models
            visit.work.need(SUGGESTED, video.upload, lambda _: suggestions(models.get().context(index)))
        self.details.plan(visit, video)

    def draw(self, visit: Visit) -> Parts:
        video, question, job = visit.video, visit.state.question, shown(visit)
        wait = "The answer will come as the video is read…" if video and video.indexing else "Looking…"

        def timeline(answer: Answer) -> Any:
            return views.timeline(answer, (0, max((video and video.duration) or 0, answer.duration)))

        parts = {
            self.query: Field(question.query if question and not question.like else "", once=True),
            self.notice: notice(visit, "question", job, wait) or no_video(visit, question),
            self.player: player(visit) if video else "",
            self.suggested: _suggested(visit.work[SUGGESTED].value),
            self.verdict: self._verdict(visit),
            self.timeline: figure(job, timeline),
        }
        for each in (self.tools, self.moments, self.marks, self.details):
            parts |= each.draw(visit)
        return parts

    def _verdict(self, visit: Visit) -> str:
        question, answer = visit.state.question, shown(visit).value
        if question is None or visit.video is None:
            return STEPS.format(ADDED if visit.video else ADD)
        if answer is None:
            return ""
        like = links.address(self.host.links.to(photo_of(visit, question))) if question.like else ""
        card = views.verdict(answer, visit.work[ANSWER].value, like, question.literal, said_of_video(visit))
        offers = (views.chip(offer.label, "offer", offer.label) for offer in visit.work[OFFERS].value or ())
        return card + views.chips(*offers)


def _suggested(queries: Sequence[str] | None) -> str:
    buttons = (f'<button class="chip" data-ask="{escape(x)}">{escape(x)}</button>' for x in queries or ())
    return views.chips(views.hint("Ask it for"), *buttons) if queries else ""
