"""Ask for one moment, and take it away."""

import secrets
from collections.abc import Iterator
from functools import partial

import gradio as gr

from ddm_vtg.errors import QueryError
from ddm_vtg.export import moment_span
from ddm_vtg.index import VideoIndex

from ..server.samples import example_queries
from ..server.videos import Video
from ..server.visitors import Host, Visitor
from ..ui import cards, downloads, figures
from ..ui.video_bar import VideoBar
from ..ui.wiring import HEAVY, Updates, chart, connect, panel

STEPS = """<ol class="steps">
<li><b>Add a video</b><span>Any format, a few seconds or a few hours.</span></li>
<li><b>Describe what you see in it</b><span>One plain English sentence, then Enter.</span></li>
<li><b>Get the moment</b><span>With how sure the model is, or a plain “not in this video”.</span></li>
</ol>"""


class FindTab:
    def __init__(self, host: Host) -> None:
        self.host = host
        with gr.Row(elem_classes="ask"):
            self.query = gr.Textbox(
                label="Describe the moment",
                placeholder="Describe the moment: a dog catches a ball",
                elem_id="query",
                container=False,
                max_lines=1,
                scale=1,
            )
            self.button = gr.Button("Find", variant="primary", scale=0)
        with gr.Row(elem_classes=["line", "examples"]):
            panel(cards.hint("Or ask the sample for"), elem_classes="fit")
            self.examples = [gr.Button(query, size="sm", scale=0) for query in example_queries()]
        self.notice = panel(elem_id="notice")
        with gr.Column(elem_classes=["scene", "answer"]):
            self.player = panel(cards.player(None), elem_id="player")
            self.verdict = panel(STEPS, elem_id="verdict")
            self.timeline = chart(timeline=True, elem_id="timeline")
            self.moments = panel(elem_id="moments")

        with gr.Accordion("Take it away: a clip, or a list of the moments", open=False, elem_id="take"):
            with gr.Row():
                self.which = gr.Dropdown([("The best", 1)], value=1, label="Moment", allow_custom_value=True)
                self.nudge_start = gr.Slider(-10, 10, 0, step=0.1, label="Move its start (seconds)")
                self.nudge_end = gr.Slider(-10, 10, 0, step=0.1, label="Move its end (seconds)")
            with gr.Row(elem_classes="line"):
                self.cut_button = gr.Button("Cut the clip", variant="primary", size="md", scale=0)
                self.pad = gr.Checkbox(label="Pad it to its bands, to miss nothing", container=False)
            self.cut_panel = panel(elem_id="clip")
            self.link = downloads.save_buttons(host, "find")
        title = "Settings: band width and strictness"
        with gr.Accordion(title, open=False, elem_id="settings"), gr.Row():
            self.level = gr.Slider(
                50, 99, 90, step=1, label="Band level (%)", info="How often a band should hold the true edge."
            )
            self.strictness = gr.Slider(
                -1, 1, 0, step=0.1, label="Strictness", info="Higher says “not in this video” more readily."
            )

    def blank(self) -> Updates:
        empty = dict.fromkeys((self.notice, self.moments, self.cut_panel, self.link), "")
        return empty | {self.player: cards.player(None), self.verdict: STEPS, self.timeline: None}

    def players(self) -> list[gr.HTML]:
        return [self.player]

    def wire(self, bar: VideoBar, opened: list[gr.events.Dependency]) -> None:
        """`opened` are the events after which there is a video, or more of one, to ask."""
        host, options = self.host, [self.level, self.strictness]
        outputs = [*self.blank(), self.which]
        for trigger in (self.query.submit, self.button.click):
            connect(
                host, trigger, self.ask, [self.query, *options], outputs, self.notice, trigger_mode="multiple"
            )
        for event in opened:
            connect(
                host, event.then, self.ask_waiting, options, outputs, self.notice, trigger_mode="multiple"
            )
        for slider in options:
            connect(
                host, slider.change, self.adjust, options, outputs, self.notice, trigger_mode="always_last"
            )
        for button in self.examples:
            handler = partial(self.example, bar, button.value)
            connect(host, button.click, handler, options, [*bar.outputs, *outputs, self.query], self.notice)
        choices = [self.which, self.nudge_start, self.nudge_end, self.pad]
        connect(host, self.cut_button.click, self.cut, choices, [], self.cut_panel, **HEAVY)

    def example(self, bar: VideoBar, query: str, visitor: Visitor, *options: float) -> Iterator[Updates]:
        visitor.results["example"] = query
        yield {self.query: query}
        yield from bar.open_sample(visitor)
        if visitor.has_sample and visitor.results.get("example", query) == query:
            yield from self.ask(visitor, query, *options)

    def ask_waiting(self, visitor: Visitor, level: float, strictness: float) -> Iterator[Updates]:
        asked = visitor.results.get("find")
        query = visitor.waiting or (asked and asked[0].query)
        if query and visitor.video is not None:
            yield from self.ask(visitor, query, level, strictness)

    def ask(self, visitor: Visitor, query: str, level: float, strictness: float) -> Iterator[Updates]:
        visitor.waiting = query = self.host.settings.check_query(query)
        video, current = visitor.need_video(), visitor.take_turn("find")
        visitor.waiting, visitor.results["options"] = None, (level, strictness)
        wait = "The answer will come as the video is read…" if video.indexing else "Looking…"
        yield {self.notice: cards.working(wait), self.cut_panel: "", self.link: ""}
        cue, seek = secrets.token_hex(4), True
        for index in video.growing(current):
            # Of a run of partial answers, only the first and the last move the player.
            for updates in self._answer(
                visitor, video, index, query, cue if seek or not index.partial else ""
            ):
                if current():
                    yield updates
            seek = False

    def adjust(self, visitor: Visitor, level: float, strictness: float) -> Iterator[Updates]:
        visitor.results["options"] = (level, strictness)
        video, asked = visitor.video, visitor.results.get("find")
        if video is not None and video.index is not None and asked:
            for updates in self._answer(visitor, video, video.index, asked[0].query, ""):
                if visitor.video is video:
                    yield updates

    def _answer(
        self, visitor: Visitor, video: Video, index: VideoIndex, query: str, cue: str
    ) -> Iterator[Updates]:
        results = visitor.results
        level, strictness = results.get("options", (90, 0))
        answer = self.host.models.get().find(index, query, level=level / 100, strictness=strictness)
        results["find"] = [answer]
        choices = [(f"{n}: {cards.span(m.start, m.end)}", n) for n, m in enumerate(answer.moments, 1)]
        yield {
            self.notice: "",
            self.verdict: cards.verdict(answer, cue),
            self.timeline: figures.timeline(answer, video.duration),
            self.moments: cards.moments(answer),
            self.which: gr.update(choices=choices, value=1),
        }
        thumbnails = video.thumbnails([round((m.start + m.end) / 2, 1) for m in answer.moments])
        if results["find"][0] is answer:
            yield {self.moments: cards.moments(answer, thumbnails)}

    def cut(
        self, visitor: Visitor, which: int | str, start: float, end: float, pad: bool
    ) -> Iterator[Updates]:
        [answer] = downloads.last_answers(visitor, "find")
        moment = {str(n): m for n, m in enumerate(answer.moments, 1)}.get(str(which))
        if moment is None:
            raise QueryError(f"Choose a moment from 1 to {len(answer.moments)}.")
        span = moment_span(moment, answer.duration, nudge_start=start, nudge_end=end, pad_to_bands=pad)
        yield {self.cut_panel: cards.working("Cutting…")}
        path = downloads.cut(visitor, [span])
        label = f"Download {cards.span(*span)} ({span[1] - span[0]:.1f} s, MP4)"
        yield {self.cut_panel: cards.player(path) + cards.download(path, label)}
