"""The Find tab's panel of what is said. Nothing is transcribed until a query or the visitor asks for it."""

from functools import partial
from pathlib import Path

import gradio as gr

from ddm_vtg import views
from ddm_vtg.speech import Transcript

from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import downloads, links
from ..ui.wiring import Lazy, Parts, Wiring, notice, panel

TRANSCRIPT = Slot[Transcript]("transcript")
SAVED = Slot[Path]("saved transcript")


class SpeechPanel:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Row(elem_classes="line", elem_id="speech"):
            panel(views.hint("What is said"), elem_classes="fit")
            button = gr.Button("Show the transcript", size="sm", scale=0)
            upload = gr.UploadButton("Use my subtitles", size="sm", scale=0, elem_id="subtitles")
            self.remove = gr.Button("Remove my subtitles", size="sm", scale=0, visible=False)
        self.status, self.lines = panel(elem_id="speech-status"), panel(elem_id="transcript")
        wiring.on([button.click], "speech", self.show)
        wiring.on([upload.upload], "speech", self.add_subtitles, [upload], slow=True)
        wiring.on([self.remove.click], "speech", self.remove_subtitles)

    def show(self, visit: Visit) -> None:
        visit.need_video()
        visit.work.retry(TRANSCRIPT)
        visit.update(transcript=True)

    def add_subtitles(self, visit: Visit, file: object, stamp: float) -> None:
        with self.host.uploads.claim(file) as path:
            (video := visit.need_video()).use_subtitles(path)
        with visit.lock:
            if visit.video is video:
                visit.update(transcript=True)

    def remove_subtitles(self, visit: Visit) -> None:
        visit.need_video().use_subtitles(None)
        visit.update(transcript=False, tracks=())

    def plan(self, visit: Visit, video: Video, is_spoken: bool) -> None:
        """If the answer on show is from speech, the transcript is at hand, and it then stays."""
        origin = (video.upload, video.subtitles_seen)
        if not (visit.state.transcript or is_spoken or visit.work[TRANSCRIPT].origin == origin):
            return

        def transcribe(job: Job[Transcript]) -> Transcript:
            return self.host.models.get().transcribe(video.so_far(lambda: job.wanted))

        key, said = visit.work.need(TRANSCRIPT, origin, transcribe).latest
        if said and said.lines:
            visit.work.need(
                SAVED, key, lambda _: downloads.transcript_file(visit.files_for(video), video, said)
            )

    def draw(self, visit: Visit) -> Parts:
        job, saved = visit.work[TRANSCRIPT], visit.work[SAVED].value
        key, said = job.latest
        has_own = visit.video is not None and not visit.video.upload.shared and visit.video.subtitles.exists()
        status = notice(visit, "speech", job, "Looking for speech…")
        return {
            self.status: status + links.download(visit.link(saved), "Download the transcript (SRT)"),
            self.remove: gr.update(visible=has_own),
            self.lines: Lazy(key, partial(views.transcript_lines, said)) if said else "",
        }
