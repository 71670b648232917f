"""The named endpoints. `/upload` gives a video's id, which is the only key to it."""

import secrets
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from ddm_vtg.errors import DDMError, VideoError
from ddm_vtg.export import highlights, summarise
from ddm_vtg.results import Answer

from .server.problems import sentence
from .server.visitors import NO_VIDEO, Host, Visitor
from .tabs.chapters import check_queries
from .ui import downloads
from .ui.wiring import HEAVY

Spans = list[tuple[float, float]]


class Api:
    def __init__(self, host: Host) -> None:
        self.host = host
        with gr.Row(visible=False):
            upload, result, file = gr.File(label="file"), gr.JSON(label="result"), gr.File(label="file")
            video, query = gr.Textbox(label="video"), gr.Textbox(label="query")
            level, strictness = gr.Number(0.9, label="level"), gr.Number(0, label="strictness")
            start, end, seconds = (gr.Number(label=name) for name in ("start", "end", "seconds"))
            suffix = gr.Radio(list(downloads.FORMATS.values()), value="json", label="format")
            self._trigger = gr.Button()
        self._offer(self.upload, [upload], [result])
        self._offer(self.find, [video, query, level, strictness], [result])
        self._offer(self.moments, [video, query, suffix, level, strictness], [file])
        self._offer(self.cut, [video, start, end], [file], **HEAVY)
        self._offer(self.highlights, [video, query, seconds], [file, result], **HEAVY)
        self._offer(self.summary, [video, seconds], [file, result], **HEAVY)
        self._offer(self.forget, [video], [])

    def _offer(
        self, method: Callable[..., Any], inputs: Sequence[Any], outputs: Sequence[Any], **options: Any
    ) -> None:
        @wraps(method)
        def endpoint(*values: Any) -> Any:
            try:
                return method(*values)
            except Exception as error:
                raise gr.Error(sentence(error), print_exception=False) from None

        options = {"concurrency_limit": None} | options
        self._trigger.click(endpoint, inputs, outputs, api_name=method.__name__, **options)

    def upload(self, file: str | None) -> dict[str, Any]:
        """Index a video. Returns its id, under "video", with its duration and any warnings."""
        if not file:
            raise VideoError(NO_VIDEO)
        video = secrets.token_urlsafe(24)
        try:
            index = self.host.visitor(f"api:{video}").open(Path(file)).whole()
        except Exception:
            self.forget(video)
            raise
        return {"video": video, "duration": index.duration, "warnings": list(index.warnings)}

    def find(self, video: str, query: str, level: float, strictness: float) -> dict[str, Any]:
        """The answer to one query, as `ddm-vtg find --json` prints it."""
        [answer] = self._ask(video, [self.host.settings.check_query(query)], level, strictness)
        return answer.to_dict()

    def moments(self, video: str, queries: str, format: str, level: float, strictness: float) -> str:
        """The moments for each line of `queries`, as a json, csv or vtt file."""
        answers = self._ask(video, check_queries(self.host.settings, queries), level, strictness)
        return str(downloads.moments_file(self._visitor(video), answers, format))

    def cut(self, video: str, start: float, end: float) -> str:
        """An MP4 of the video from `start` to `end`, in seconds."""
        _need_numbers(start=start, end=end)
        return str(downloads.cut(self._visitor(video), [(start, end)]))

    def highlights(self, video: str, query: str, seconds: float) -> tuple[str, Spans]:
        """An MP4 of the best `seconds` for a query, and the spans that it joins."""
        _need_numbers(seconds=seconds)
        [answer] = self._ask(video, [self.host.settings.check_query(query)], 0.9, 0)
        spans = highlights(answer, seconds)
        return str(downloads.cut(self._visitor(video), spans, "highlights")), spans

    def summary(self, video: str, seconds: float) -> tuple[str, Spans]:
        """An MP4 of the `seconds` that best cover the video, and the spans that it joins."""
        _need_numbers(seconds=seconds)
        visitor = self._visitor(video)
        spans = summarise(visitor.need_video().whole(), seconds)
        return str(downloads.cut(visitor, spans, "summary")), spans

    def forget(self, video: str) -> None:
        """Delete a video and its cuts now."""
        self.host.forget(f"api:{video}")

    def _visitor(self, video: str) -> Visitor:
        visitor = self.host.known(f"api:{video}")
        if visitor is None:
            raise VideoError("No video has that id, or it has expired: send the file to /upload first.")
        visitor.touch()
        return visitor

    def _ask(self, video: str, queries: list[str], level: float, strictness: float) -> list[Answer]:
        _need_numbers(level=level, strictness=strictness)
        index = self._visitor(video).need_video().whole()
        return self.host.models.get().find_all(index, queries, level=level, strictness=strictness)


def _need_numbers(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, int | float):
            raise DDMError(f"{name} must be a number.")
