"""A short reel: the best seconds for a query, or a summary of the whole video."""

from collections.abc import Iterator

import gradio as gr

from ddm_vtg.export import highlights, summarise

from ..server.visitors import Host, Visitor
from ..ui import cards, downloads
from ..ui.wiring import HEAVY, Updates, connect, panel

LONGEST_REEL = 180
EMPTY = cards.player(None, "Your reel plays here")


class HighlightsTab:
    def __init__(self, host: Host) -> None:
        self.host = host
        with gr.Row(elem_classes="scene"):
            with gr.Column(scale=2, min_width=300):
                self.query = gr.Textbox(
                    label="Highlights of what?",
                    info="Leave it empty for a summary of the whole video.",
                    placeholder="someone scores a goal",
                    max_lines=1,
                    elem_id="reel-query",
                )
                self.seconds = gr.Slider(2, LONGEST_REEL, 10, step=1, label="Length (seconds)")
                self.button = gr.Button("Make the reel", variant="primary")
                self.notice = panel(elem_id="reel-notice")
            with gr.Column(scale=3, min_width=300):
                self.reel = panel(EMPTY, elem_id="reel")
        inputs = [self.query, self.seconds]
        for trigger in (self.button.click, self.query.submit):
            connect(host, trigger, self.make, inputs, [self.reel], self.notice, **HEAVY)

    def blank(self) -> Updates:
        return {self.notice: "", self.reel: EMPTY}

    def players(self) -> list[gr.HTML]:
        return []

    def make(self, visitor: Visitor, query: str, seconds: float) -> Iterator[Updates]:
        query = self.host.settings.check_query(query) if query and query.strip() else ""
        video, current = visitor.need_video(), visitor.take_turn("highlights")
        yield {self.notice: cards.working("Choosing and cutting…")}
        index = video.so_far()
        notes = cards.partial(index)
        if query:
            answer = self.host.models.get().find(index, query)
            spans = highlights(answer, seconds)
            doubts = (
                ()
                if answer.found
                else ("That is probably not in this video: these are the nearest seconds.",)
            )
            notes += "".join(map(cards.warning, (*doubts, *answer.warnings)))
        else:
            spans = summarise(index, seconds)
        name = "highlights" if query else "summary"
        path = downloads.cut(visitor, spans, name)
        link = cards.download(
            path, f"Download the {name} ({sum(end - start for start, end in spans):.0f} s, MP4)"
        )
        if current():
            where = cards.hint("Where it comes from:") + cards.stretches(
                spans, video.duration or index.duration
            )
            yield {self.notice: notes, self.reel: cards.player(path) + where + link}
