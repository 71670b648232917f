"""The Find tab's panel of what is said. Nothing is transcribed until a query or the visitor asks for it."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import gradio as gr

from ddm_vtg.export import format_time
from ddm_vtg.query import asks_for_speech
from ddm_vtg.speech import Transcript

from ..server.state import Speech
from ..server.visit import NO_VIDEO, Visit
from ..server.work import Job, Slot
from ..ui import cards, downloads
from ..ui.wiring import Lazy, Parts, Wiring, notice, panel

TRANSCRIPT = Slot[Transcript]("transcript", heavy=True)
SAVED = Slot[Path]("saved transcript")


def speech_is_ready(visit: Visit, queries: Sequence[str]) -> bool:
    """The transcript has a job of its own, so that a query that does not need it never waits for it."""
    return not (visit.work[TRANSCRIPT].running and any(map(asks_for_speech, queries)))


def awaited(visit: Visit) -> str:
    """What a query that has no job yet is waiting for."""
    if visit.video is None:
        return "" if visit.opening else cards.warning(NO_VIDEO)
    return cards.working(listening(visit))


def listening(visit: Visit) -> str:
    """How far Whisper has got, while it runs."""
    video = visit.video
    if video is None or not visit.work[TRANSCRIPT].running:
        return ""
    if video.heard is None:
        return "Looking for speech…"
    if not video.heard:
        return "Listening… The first time, this downloads about 300 MB."
    return (
        f"Listening: {format_time(video.heard)} of {format_time(video.duration or video.heard)} transcribed…"
    )


class SpeechPanel:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Accordion("What is said: the transcript", open=False, elem_id="speech"):
            with gr.Row(elem_classes="line"):
                button = gr.Button("Show the transcript", size="sm", scale=0)
                upload = gr.UploadButton(
                    "Use my subtitles (.srt, .vtt)", size="sm", scale=0, elem_id="subtitles"
                )
                self.remove = gr.Button("Remove my subtitles", size="sm", scale=0, visible=False)
            self.status, self.lines = panel(elem_id="speech-status"), panel(elem_id="transcript")
        wiring.on([button.click], "speech", self.show)
        wiring.on([upload.upload], "speech", self.add_subtitles, [upload], slow=True)
        wiring.on([self.remove.click], "speech", self.remove_subtitles)

    def show(self, visit: Visit) -> None:
        visit.need_video()
        visit.work.retry(TRANSCRIPT)
        visit.update(speech=replace(visit.state.speech, wanted=True))

    def add_subtitles(self, visit: Visit, file: object, stamp: float) -> None:
        with self.host.uploads.claim(file) as path:
            (video := visit.need_video()).use_subtitles(path)
        with visit.lock:
            if visit.video is video:
                visit.update(speech=Speech(wanted=True, subtitles=secrets.token_hex(4)))

    def remove_subtitles(self, visit: Visit) -> None:
        visit.need_video().use_subtitles(None)
        visit.update(speech=Speech())

    def plan(self, visit: Visit) -> None:
        video, state = visit.video, visit.state
        if video is None:
            return
        queries = [
            *(state.chapters.queries if state.chapters else ()),
            state.reel.query if state.reel else "",
        ]
        queries += [state.question.query] if state.question and not state.question.like else []
        needed = state.speech.wanted or any(map(asks_for_speech, filter(None, queries)))
        origin = (video.upload, state.speech.subtitles)
        if not needed and (visit.work[TRANSCRIPT].value is None or visit.work[TRANSCRIPT].origin != origin):
            return

        def transcribe(job: Job[Transcript]) -> Transcript:
            def report(seconds: float) -> None:
                job.supervisor.check()
                video.heard = seconds
                visit.changed()

            return self.host.models.get().senses.listener.transcript(video.so_far(lambda: job.wanted), report)

        key, said = visit.work.need(TRANSCRIPT, origin, transcribe).latest
        if said and said.lines:
            visit.work.need(SAVED, key, lambda _: downloads.transcript_file(video, said))

    def draw(self, visit: Visit) -> Parts:
        job, saved = visit.work[TRANSCRIPT], visit.work[SAVED].value
        key, said = job.latest
        status = notice(visit, "speech", job, listening(visit))
        return {
            self.status: status + cards.download(visit.link(saved), "Download the transcript (SRT)"),
            self.remove: gr.update(visible=bool(visit.state.speech.subtitles)),
            self.lines: Lazy(key, partial(cards.transcript, said)) if said else "",
        }
