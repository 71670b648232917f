"""The top of the page: the one video that every tab works on, and how far its reading has got."""

import math
import time
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Protocol

import gradio as gr

from ddm_vtg.errors import VideoError
from ddm_vtg.export import format_time

from ..server.samples import SAMPLE
from ..server.videos import Video
from ..server.visitors import NO_VIDEO, Host, Visitor
from . import cards
from .wiring import Updates, panel

TITLE = """<header><h1>DDM-VTG</h1>
<p>Describe a moment. Find it in your video. See how sure the answer is.</p></header>"""


class Tab(Protocol):
    def blank(self) -> Updates:
        """Every output, as it is before any question."""

    def players(self) -> list[gr.HTML]:
        """Where the tab shows the video."""


class VideoBar:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.tabs: Sequence[Tab] = ()
        with gr.Row(elem_id="top"):
            with gr.Column(min_width=300):
                panel(TITLE)
            self.upload = gr.File(label="Upload a video", show_label=False, elem_id="upload", min_width=300)
        limit = host.settings.limits.max_bytes
        panel(
            f'<p id="too-large" class="note problem" role="alert" data-bytes="{limit}"></p>'
        )  # For page.js.
        with gr.Row(elem_id="bar", elem_classes="line"):
            with gr.Column(min_width=180):
                self.status = panel(self._invitation(), elem_id="status")
            self.sample = gr.Button("Try the sample", size="sm", scale=0)
            self.cancel = gr.Button("Cancel", size="sm", scale=0, visible=False)
            self.resume = gr.Button("Continue", size="sm", scale=0, visible=False)
            self.remove = gr.Button("Remove", size="sm", scale=0, visible=False)

    @property
    def outputs(self) -> list[object]:
        return [*self.blank(), self.upload]

    def blank(self) -> Updates:
        updates = {self.status: self._invitation(), **self._buttons(self.sample)}
        for tab in self.tabs:
            updates |= tab.blank()
        return updates

    def greet(self, visitor: Visitor) -> Iterator[Updates]:
        """Say so at once if the model is still on its way, or cannot be had."""
        if self.host.models.ready:
            return
        yield {self.status: cards.working("Loading the model. The first start downloads about 800 MB.")}
        self.host.models.get()
        if visitor.video is None:
            yield {self.status: self._invitation()}

    def open(self, visitor: Visitor, upload: str | None) -> Iterator[Updates]:
        if not upload:
            raise VideoError(NO_VIDEO)
        visitor.close()
        yield self.blank() | {self.status: cards.working("Opening the video…"), self.upload: None}
        visitor.open(Path(upload)).convert(self.host.converting)

    def open_sample(self, visitor: Visitor) -> Iterator[Updates]:
        if not visitor.has_sample:
            yield from self.open(visitor, str(SAMPLE))
        visitor.need_video().start(self.host.indexing)
        yield from self.watch(visitor)

    def stop(self, visitor: Visitor) -> Iterator[Updates]:
        visitor.need_video().stop()
        yield {self.cancel: gr.update(visible=False)}

    def go_on(self, visitor: Visitor) -> Iterator[Updates]:
        visitor.need_video().start(self.host.indexing)
        yield {self.resume: gr.update(visible=False)}

    def close(self, visitor: Visitor) -> Iterator[Updates]:
        visitor.close()
        yield self.blank()

    def watch(self, visitor: Visitor) -> Iterator[Updates]:
        """Report on the video until nothing more is being done to it."""
        video, current = visitor.video, visitor.take_turn("bar")
        shown: Updates = {}
        while video is not None and current():
            busy = video.indexing or video.converting
            state = self._state(video)
            if changed := {part: value for part, value in state.items() if shown.get(part) != value}:
                yield {
                    part: dict(value) if isinstance(value, dict) else value for part, value in changed.items()
                }
            shown = state
            if not busy:
                return
            time.sleep(0.25)

    def _state(self, video: Video) -> Updates:
        action = [self.cancel] if video.indexing else [] if video.complete else [self.resume]
        screen = cards.player(
            video.playable, video.preview_problem or "Making a copy that browsers can play…"
        )
        players = {player: screen for tab in self.tabs for player in tab.players()}
        return {self.status: self._status(video), **self._buttons(self.remove, *action), **players}

    def _status(self, video: Video) -> str:
        if video.problem:
            return cards.problem(video.problem)
        done, total = video.index.duration if video.index else 0.0, video.duration
        part = format_time(done) + (f" of {format_time(total)}" if total else "")
        bar = (
            f'<progress max="{total}" value="{done}"></progress>'
            if total and done
            else "<progress></progress>"
        )
        if video.complete:
            state, bar = f"{format_time(done)} long, ready to search", ""
        elif not video.indexing:
            state = f"stopped at {part}; that part can be searched"
        elif not self.host.models.ready:
            state = "loading the model"
        else:
            left = video.seconds_left
            state = f"read {part}" + (f", about {format_time(left)} left" if left and left < math.inf else "")
        kind = "file" if video.bundled else "file own"
        return f'<p class="{kind}"><b>{escape(video.name)}</b> <span>{state}</span></p>{bar}'

    def _buttons(self, *shown: gr.Button) -> Updates:
        buttons = (self.sample, self.cancel, self.resume, self.remove)
        return {button: gr.update(visible=button in shown) for button in buttons}

    def _invitation(self) -> str:
        minutes = self.host.settings.keep_minutes
        return cards.hint(
            f"Only you see your video. It is deleted {minutes:g} minutes after you last use it."
        )
