"""The named endpoints. `/upload` gives a video's id, which is the only key to it."""

import secrets
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import gradio as gr

from ddm_vtg.arguments import number
from ddm_vtg.errors import DDMError, VideoError
from ddm_vtg.export import highlights, summarise
from ddm_vtg.results import Answer

from .server.gate import uploaded
from .server.host import Host
from .server.problems import sentence
from .server.videos import Video
from .ui import downloads

Spans = list[tuple[float, float]]
HEAVY: dict[str, Any] = {"concurrency_limit": 4, "concurrency_id": "heavy"}
"""Cuts queue apart from queries, which never wait for them."""


class FileData(gr.FileData):
    """A file that was uploaded."""

    @classmethod
    def model_validate(cls, obj: Any, **_: Any) -> Any:
        """Whatever was sent reaches the endpoint, which says what is wrong with it."""
        return obj


class Api:
    def __init__(self, host: Host) -> None:
        self.host = host
        with gr.Row(visible=False):
            upload, result, file = gr.File(label="file"), gr.JSON(label="result"), gr.File(label="file")
            upload.data_model = FileData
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

        # Gradio's own reading of a wrong value fails with no word of which it was. The gate checks paths.
        options = {"concurrency_limit": None, "preprocess": False} | options
        self._trigger.click(endpoint, inputs, outputs, api_name=method.__name__, **options)

    def upload(self, file: Any) -> dict[str, Any]:
        """Index a video. Returns its id, under "video", with its duration and any warnings."""
        path = uploaded(file)
        video = secrets.token_urlsafe(24)
        try:
            index = self.host.visit(f"api:{video}").open(path, cache=self.host.expiring).whole()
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
        if format not in downloads.FORMATS.values():
            raise DDMError(f"format must be one of {', '.join(downloads.FORMATS.values())}.")
        answers = self._ask(video, self.host.settings.check_queries(queries), level, strictness)
        return str(downloads.moments_file(self._video(video), answers, format))

    def cut(self, video: str, start: float, end: float) -> str:
        """An MP4 of the video from `start` to `end`, in seconds."""
        return self._cut(video, [(number("start", start), number("end", end))])

    def highlights(self, video: str, query: str, seconds: float) -> tuple[str, Spans]:
        """An MP4 of the best `seconds` for a query, and the spans that it joins."""
        [answer] = self._ask(video, [self.host.settings.check_query(query)], 0.9, 0)
        spans = highlights(answer, seconds)
        return self._cut(video, spans, "highlights"), spans

    def summary(self, video: str, seconds: float) -> tuple[str, Spans]:
        """An MP4 of the `seconds` that best cover the video, and the spans that it joins."""
        spans = summarise(self._video(video).whole(), seconds)
        return self._cut(video, spans, "summary"), spans

    def forget(self, video: str) -> None:
        """Delete a video and its cuts now."""
        self.host.forget(f"api:{video}")

    def _video(self, video: str) -> Video:
        visit = self.host.known(f"api:{video}")
        if visit is None:
            raise VideoError("No video has that id, or it has expired: send the file to /upload first.")
        visit.touch()
        return visit.need_video()

    def _cut(self, video: str, spans: Spans, name: str = "") -> str:
        own = self._video(video)
        with own.supervisor.watching():
            return str(downloads.cut(own, spans, self.host.settings.limits, name))

    def _ask(self, video: str, queries: Sequence[str], level: float, strictness: float) -> list[Answer]:
        index = self._video(video).whole()
        return self.host.models.get().find_all(index, queries, level=level, strictness=strictness)
