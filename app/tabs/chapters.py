"""Several queries on one timeline, to compare wordings or to chapter a video."""

from collections.abc import Iterator

import gradio as gr

from ddm_vtg.errors import QueryError

from ..server.samples import example_queries
from ..server.settings import Settings
from ..server.visitors import Host, Visitor
from ..ui import cards, downloads, figures
from ..ui.video_bar import VideoBar
from ..ui.wiring import Updates, chart, connect, panel

MOST_QUERIES = 12


def check_queries(settings: Settings, text: str) -> list[str]:
    """One query from each line that is not blank."""
    lines = list(dict.fromkeys(line.strip() for line in (text or "").splitlines() if line.strip()))
    if len(lines) > MOST_QUERIES:
        raise QueryError(f"There are {len(lines)} queries and the limit is {MOST_QUERIES}.")
    return [settings.check_query(line) for line in lines or [""]]


class ChaptersTab:
    def __init__(self, host: Host) -> None:
        self.host = host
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
                    self.button = gr.Button("Find them all", variant="primary")
                    with gr.Row(elem_classes=["line", "examples"]):
                        self.example = gr.Button("Chapter the sample", size="sm", scale=0)
                with gr.Column(min_width=300):
                    self.player = panel(cards.player(None), elem_id="chapter-player")
            self.notice = panel()
            self.timeline = chart(timeline=True, elem_id="chapter-timeline")
            self.chapters = panel(elem_id="chapters")
        self.link = downloads.save_buttons(host, "chapters")

    def blank(self) -> Updates:
        empty = dict.fromkeys((self.notice, self.chapters, self.link), "")
        return empty | {self.player: cards.player(None), self.timeline: None}

    def players(self) -> list[gr.HTML]:
        return [self.player]

    def wire(self, bar: VideoBar, options: list[gr.Slider]) -> None:
        def example(visitor: Visitor, level: float, strictness: float) -> Iterator[Updates]:
            text = "\n".join(example_queries())
            yield {self.queries: text}
            yield from bar.open_sample(visitor)
            yield from self.ask(visitor, text, level, strictness)

        host, inputs = self.host, [self.queries, *options]
        connect(
            host,
            self.button.click,
            self.ask,
            inputs,
            list(self.blank()),
            self.notice,
            trigger_mode="multiple",
        )
        connect(host, self.example.click, example, options, [*bar.outputs, self.queries], self.notice)

    def ask(self, visitor: Visitor, text: str, level: float, strictness: float) -> Iterator[Updates]:
        queries = check_queries(self.host.settings, text)
        video, current = visitor.need_video(), visitor.take_turn("chapters")
        yield {self.notice: cards.working("Looking…"), self.link: ""}
        for index in video.growing(current):
            answers = self.host.models.get().find_all(
                index, queries, level=level / 100, strictness=strictness
            )
            if current():
                visitor.results["chapters"] = answers
                yield {
                    self.notice: cards.partial(index),
                    self.timeline: figures.several(answers, video.duration),
                    self.chapters: cards.chapters(answers),
                }
