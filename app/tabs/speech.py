"""The Find tab's panel of what is said. Nothing is transcribed until a query or the visitor asks for it."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from ddm_vtg.export import format_time
from ddm_vtg.query import asks_for_speech
from ddm_vtg.speech import Transcript

from ..server.gate import uploaded
from ..server.state import Speech
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import cards, downloads
from ..ui.wiring import Lazy, Parts, Wiring, notice, panel

TRANSCRIPT = Slot[Transcript]("transcript", heavy=True)
SAVED = Slot[Path]("saved transcript")


def wait_for_speech(visit: Visit, job: Job[Any], queries: Sequence[str]) -> None:
    """The transcript has a job of its own, so that a query that does not need it never waits for it."""
    while any(map(asks_for_speech, queries)):
        job.supervisor.check()
        with visit.lock:
            if not visit.work[TRANSCRIPT].running:
                return
        time.sleep(0.1)


def listening(visit: Visit) -> str:
    """How far Whisper has got, while it runs."""
    video = visit.video
    if video is None or video.heard is None or not visit.work[TRANSCRIPT].running:
        return ""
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
            self.status, self.lines = panel(elem_id="speech-status"), panel(elem_id="transcript")
        wiring.on([button.click], "speech", self.show)
        wiring.on([upload.upload], "speech", self.add_subtitles, [upload], slow=True)

    def show(self, visit: Visit) -> None:
        visit.need_video()
        visit.work.retry(TRANSCRIPT)
        visit.update(speech=replace(visit.state.speech, wanted=True))

    def add_subtitles(self, visit: Visit, file: object, stamp: float) -> None:
        with self.host.used_once(uploaded(file)) as path, visit.lock:
            visit.need_video().add_subtitles(path)
            visit.update(speech=Speech(wanted=True, subtitles=secrets.token_hex(4)))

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
        if not needed and visit.work[TRANSCRIPT].value is None:
            return

        def transcribe(job: Job[Transcript]) -> Transcript:
            def report(seconds: float) -> None:
                job.supervisor.check()
                video.heard = seconds
                visit.changed()

            return self.host.models.get().senses.listener.transcript(video.so_far(lambda: job.wanted), report)

        key, said = visit.work.need(TRANSCRIPT, (video.upload, state.speech.subtitles), transcribe).latest
        if said and said.lines:
            visit.work.need(SAVED, key, lambda _: downloads.transcript_file(video, said))

    def draw(self, visit: Visit) -> Parts:
        job, saved = visit.work[TRANSCRIPT], visit.work[SAVED].value
        key, said = job.latest
        status = notice(visit, "speech", job, listening(visit) or "Looking for speech…")
        return {
            self.status: status + (cards.download(saved, "Download the transcript (SRT)") if saved else ""),
            self.lines: Lazy(key, partial(cards.transcript, said)) if said else "",
        }
