"""The named endpoints. `/upload` gives a video's id, which is the only key to it."""

import contextlib
import secrets
from collections.abc import Callable, Sequence, Sized
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from ddm_vtg.arguments import count_of, instance, listed, number, span_of
from ddm_vtg.errors import DDMError, QueryError, VideoError
from ddm_vtg.export import PIECE_SUFFIXES, highlights, summarise
from ddm_vtg.index import VideoIndex
from ddm_vtg.results import Answer, Hit

from .server.folders import Files
from .server.host import Host
from .server.problems import sentence
from .server.videos import Video, working_on
from .server.visit import Visit
from .ui import downloads

Spans = list[tuple[float, float]]
OPTIONS = ("level", "strictness", "verify", "literal", "everywhere", "right", "wrong")
PIECE_FORMATS = [suffix.removeprefix(".") for suffix in PIECE_SUFFIXES]
MOST_PICKS = 999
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
            suffix = gr.Radio(list(downloads.SUFFIXES), value="json", label="format")
            videos, verify = gr.JSON(label="videos"), gr.Checkbox(False, label="verify")
            literal = gr.Checkbox(False, label="literal")
            everywhere, top = gr.Checkbox(False, label="everywhere"), gr.Number(0, label="top")
            right, wrong = gr.JSON([], label="right"), gr.JSON([], label="wrong")
            picks, height = gr.JSON(label="picks"), gr.Number(0, label="height")
            piece_format = gr.Radio(PIECE_FORMATS, value="mp4", label="format")
            self._trigger = gr.Button()
        asking = [verify, literal, everywhere, right, wrong]
        self._offer(self.upload, [upload], [result])
        self._offer(self.find, [video, query, level, strictness, *asking], [result])
        self._offer(self.find_like, [video, upload, level, strictness], [result])
        self._offer(self.search, [videos, query, level, strictness, *asking, top], [result])
        kind = gr.Radio(["mp4", *downloads.SUFFIXES], value="mp4", label="format", visible=False)
        self._offer(self.gather, [videos, query, kind, strictness, *asking, top], [file], **HEAVY)
        self._offer(self.subtitles, [video, upload], [])
        self._offer(self.transcript, [video], [file, result], **HEAVY)
        self._offer(self.cut_all, [video, query, strictness, *asking], [file, result], **HEAVY)
        self._offer(self.moments, [video, query, suffix, level, strictness, *asking], [file])
        self._offer(self.cut, [video, start, end], [file], **HEAVY)
        self._offer(self.piece, [picks, piece_format, height], [file], **HEAVY)
        self._offer(self.highlights, [video, query, seconds, strictness, *asking], [file, result], **HEAVY)
        self._offer(self.summary, [video, seconds], [file, result], **HEAVY)
        self._offer(self.forget, [video], [])
        if host.library is not None:
            self._offer(self.library, [], [result])

    def _offer(
        self, method: Callable[..., Any], inputs: Sequence[Any], outputs: Sequence[Any], **options: Any
    ) -> None:
        @wraps(method)
        def endpoint(*values: Any) -> Any:
            try:
                result = method(*values)
            except Exception as error:
                raise gr.Error(sentence(error), print_exception=False) from None
            return tuple(map(self._sent, result)) if len(outputs) > 1 else self._sent(result)

        # Gradio's own reading of a wrong value fails with no word of which it was. The gate checks files.
        options = {"concurrency_limit": None, "preprocess": False, "postprocess": False} | options
        self._trigger.click(endpoint, inputs, outputs, api_name=method.__name__, **options)

    def _sent(self, value: Any) -> Any:
        if not isinstance(value, Path):
            return value
        link = self.host.links.to(value)
        return gr.FileData(path=link.token, orig_name=link.name, size=value.stat().st_size).model_dump()

    def upload(self, file: Any) -> dict[str, Any]:
        """Index a video. Returns its id, under "video", with its duration and any warnings."""
        video = secrets.token_urlsafe(24)
        try:
            with self.host.uploads.claim(file) as path:
                own = self.host.visit(f"api:{video}", page=False).open(path, cache=self.host.resumable)
            index = own.whole()
        except Exception:
            self.host.forget(f"api:{video}")
            raise
        return {"video": video, "duration": index.duration, "warnings": list(index.warnings)}

    def find(
        self, video: str, query: str, level: float, strictness: float,
        verify: bool, literal: bool, everywhere: bool, right: Any, wrong: Any,
    ) -> dict[str, Any]:  # fmt: skip
        """The answer to one query, as `ddm-vtg find --json` prints it. A mark is [start, end]."""
        return self._ask(video, query, level, strictness, verify, literal, everywhere, right, wrong).to_dict()

    def find_like(self, video: str, picture: Any, level: float, strictness: float) -> dict[str, Any]:
        """The same, with a picture as the query."""
        with self.host.uploads.claim(picture) as path:
            index = self._whole(self._video(video))
            return self.host.models.get().find_like(index, path, level=level, strictness=strictness).to_dict()

    def search(
        self, videos: list[str], query: str, level: float, strictness: float,
        verify: bool, literal: bool, everywhere: bool, right: Any, wrong: Any, top: Any,
    ) -> list[dict[str, Any]]:  # fmt: skip
        """The moments of a list of videos, in one ranking. A mark is [id, start, end]. `top` 0 means all."""
        return [
            {"video": video, "found": hit.answer.found, "warnings": hit.answer.warnings}
            | hit.moment.to_dict()
            for video, hit in self._search(
                videos, query, top, level, strictness, verify, literal, everywhere, right, wrong
            )
        ]

    def gather(
        self, videos: list[str], query: str, format: str, strictness: float,
        verify: bool, literal: bool, everywhere: bool, right: Any, wrong: Any, top: Any, request: gr.Request,
    ) -> Path:  # fmt: skip
        """Every time that it happens in a list of videos, as one MP4 or one timeline."""
        if format not in ("mp4", *downloads.SUFFIXES):
            raise DDMError(f"format must be mp4, or one of {', '.join(downloads.SUFFIXES)}.")
        hits = self._search(videos, query, top, 0.9, strictness, verify, literal, everywhere, right, wrong)
        found = [(video, hit) for video, hit in hits if hit.moment in hit.answer.occurrences]
        chosen = [(self._video(video), hit) for video, hit in found]
        with working_on([video for video, _ in chosen], self.host):
            return downloads.gathered(self._files((found or hits)[0][0], request), chosen, format)

    def library(self) -> list[dict[str, Any]]:
        """The library's videos, with the ids that the other routes take."""
        videos = self.host.library.videos if self.host.library else {}
        return [{"video": file, "name": x.upload.name, "ready": x.complete} for file, x in videos.items()]

    def subtitles(self, video: str, file: Any) -> None:
        """Take the video's transcript from this .srt, .vtt or .ass file. None removes the last one."""
        with contextlib.nullcontext() if file is None else self.host.uploads.claim(file) as path:
            self._video(video).use_subtitles(path)

    def transcript(self, video: str, request: gr.Request) -> tuple[Path, list[dict[str, Any]]]:
        """What is said, as an .srt file and as a list of lines."""
        own = self._video(video)
        with own.supervisor.watching():
            said = self.host.models.get().transcribe(self._whole(own))
        lines = [{"start": line.start, "end": line.end, "text": line.text} for line in said.lines]
        return downloads.transcript_file(self._files(video, request), own, said), lines

    def moments(
        self, video: str, queries: str, format: str, level: float, strictness: float,
        verify: bool, literal: bool, everywhere: bool, right: Any, wrong: Any, request: gr.Request,
    ) -> Path:  # fmt: skip
        """The moments for each line of `queries`, as a list, as subtitles or as an editor's timeline."""
        if format not in downloads.SUFFIXES:
            raise DDMError(f"format must be one of {', '.join(downloads.SUFFIXES)}.")
        if len(lines := self.host.settings.check_queries(queries)) > 1 and (right or wrong):
            raise QueryError("Marks belong to one query, so queries must be one line.")
        answers = [
            self._ask(video, x, level, strictness, verify, literal, everywhere, right, wrong) for x in lines
        ]
        return downloads.moments_file(self._files(video, request), self._video(video), answers, format)

    def cut_all(
        self, video: str, query: str, strictness: float,
        verify: bool, literal: bool, everywhere: bool, right: Any, wrong: Any, request: gr.Request,
    ) -> tuple[Path, Spans]:  # fmt: skip
        """An MP4 of every time that it happens, and the spans that it joins."""
        answer = self._found(video, query, strictness, verify, literal, everywhere, right, wrong)
        spans = [(moment.start, moment.end) for moment in answer.occurrences]
        return self._cut(request, video, spans, query), spans

    def cut(self, video: str, start: float, end: float, request: gr.Request) -> Path:
        """An MP4 of the video from `start` to `end`, in seconds."""
        return self._cut(request, video, [(number("start", start), number("end", end))])

    def piece(self, picks: Any, format: str, height: Any, request: gr.Request) -> Path:
        """Picks in the order given, as an MP4 or a timeline. Each is [id, start, end], and perhaps a name."""
        if format not in PIECE_FORMATS:
            raise DDMError(f"format must be one of {', '.join(PIECE_FORMATS)}.")
        rows = [listed("Each of picks", pick) for pick in listed("picks", picks)]
        if not 1 <= len(rows) <= MOST_PICKS or any(len(row) not in (3, 4) for row in rows):
            raise DDMError(f"picks must be 1 to {MOST_PICKS} of [id, start, end] or [id, start, end, name].")
        chosen = []
        for video, start, end, *name in rows:
            label = instance("A pick's name", name[0], str) if name else ""
            chosen.append((self._video(video), *span_of("A pick", (start, end)), label))
        seconds = sum(max(min(end, video.duration or end) - start, 0) for video, start, end, _ in chosen)
        self.host.settings.limits.check_seconds(seconds)
        with working_on([video for video, *_ in chosen], self.host):
            files = self._files(rows[0][0], request)
            return downloads.piece(files, chosen, "piece", format, _count("height", height))

    def highlights(
        self, video: str, query: str, seconds: float, strictness: float,
        verify: bool, literal: bool, everywhere: bool, right: Any, wrong: Any, request: gr.Request,
    ) -> tuple[Path, Spans]:  # fmt: skip
        """An MP4 of the best `seconds` for a query, and the spans that it joins."""
        spans = highlights(
            self._found(video, query, strictness, verify, literal, everywhere, right, wrong), seconds
        )
        return self._cut(request, video, spans, "highlights"), spans

    def summary(self, video: str, seconds: float, request: gr.Request) -> tuple[Path, Spans]:
        """An MP4 of the `seconds` that best cover the video, and the spans that it joins."""
        spans = summarise(self._whole(self._video(video)), seconds)
        return self._cut(request, video, spans, "summary"), spans

    def forget(self, video: str, request: gr.Request) -> None:
        """Delete a video and its cuts now. Of a library's video, only your own cuts are deleted."""
        self.host.forget(self._visit_key(video, request))

    def _shared(self, video: str) -> Video | None:
        return self.host.library.videos.get(str(video)) if self.host.library else None

    def _video(self, video: str) -> Video:
        return self._shared(video) or self._uploader(video).need_video()

    def _uploader(self, video: str) -> Visit:
        visit = self.host.known(f"api:{video}")
        if visit is None:
            raise VideoError("No video has that id, or it has expired: send the file to /upload first.")
        visit.touch()
        return visit

    def _visit_key(self, video: str, request: gr.Request) -> str:
        """Everyone has the ids of a library's videos, so each client gets a visit of its own to one."""
        if self._shared(video) is None:
            return f"api:{video}"
        return f"client:{request.session_hash or secrets.token_hex(16)}:{video}"

    def _files(self, video: str, request: gr.Request) -> Files:
        if (shared := self._shared(video)) is not None:
            return self.host.visit(self._visit_key(video, request), page=False).files_for(shared)
        visit = self._uploader(video)
        return visit.files_for(visit.need_video())

    def _whole(self, video: Video) -> VideoIndex:
        if self.host.library is not None and video.upload.shared:
            return self.host.library.read(video)
        return video.whole()

    def _cut(self, request: gr.Request, video: str, spans: Spans, name: str = "") -> Path:
        own = self._video(video)
        with own.supervisor.watching():
            return downloads.cut(self._files(video, request), own, spans, self.host.settings.limits, name)

    def _found(self, video: str, query: str, *options: Any) -> Answer:
        answer = self._ask(video, query, 0.9, *options)
        if not answer.found:
            raise QueryError("This does not seem to be in the video, so there is nothing to cut.")
        return answer

    def _ask(self, video: str, query: str, *values: Any) -> Answer:
        """`values` are those of `OPTIONS`."""
        query, own = self.host.settings.check_query(query), self._video(video)
        options = self._options(values)
        with own.supervisor.watching():
            return self.host.models.get().find(self._whole(own), query, **options)

    def _search(self, videos: Any, query: str, top: Any, *values: Any) -> list[tuple[str, Hit]]:
        query, options = self.host.settings.check_query(query), self._options(values)
        own = {str(video): self._video(video) for video in listed("videos", videos)}
        indexes = {video: self._whole(each) for video, each in own.items()}
        ids = {index: video for video, index in indexes.items()}
        for kind in ("right", "wrong"):
            marks, options[kind] = listed(kind, options[kind]), {}
            for video, *span in (listed(f"Each of {kind}", mark) or [None] for mark in marks):
                if str(video) not in indexes:
                    raise DDMError(f"Each of {kind} must be [id, start, end], with an id from videos.")
                options[kind].setdefault(indexes[video], []).append(span)
        with working_on(list(own.values()), self.host):
            hits = self.host.models.get().search(ids, query, top=_count("top", top), **options)
        return [(ids[hit.video], hit) for hit in hits]

    def _options(self, values: Sequence[Any]) -> dict[str, Any]:
        options = dict(zip(OPTIONS, values, strict=True))
        marks = {kind: options[kind] or () for kind in ("right", "wrong")}
        self.host.settings.check_marks(sum(len(each) for each in marks.values() if isinstance(each, Sized)))
        return options | marks


def _count(name: str, value: Any) -> int | None:
    """None for 0. JSON may send a whole number as a float."""
    if not value:
        return None
    return count_of(name, int(value) if isinstance(value, float) and value.is_integer() else value)
