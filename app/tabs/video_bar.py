"""The top of the page: the one video that every tab works on, and how far its indexing has got."""

import math
from html import escape

import gradio as gr

from ddm_vtg import views
from ddm_vtg.export import format_time
from ddm_vtg.lab import SAMPLE

from ..server.videos import Video
from ..server.visit import EXPIRED, Visit
from ..ui import links
from ..ui.wiring import Parts, Wiring, notice, panel

TITLE = """<header><h1>DDM-VTG</h1>
<p>Describe a moment. Find it in your video. See how sure the answer is.</p></header>"""


def open_upload(visit: Visit, file: object, stamp: float) -> None:
    with visit.host.uploads.claim(file) as path:
        visit.open(path, stamp).convert()


def open_sample(visit: Visit, stamp: float) -> None:
    if visit.video is not None and visit.video.upload.bundled:
        visit.resume()
    else:
        visit.open(SAMPLE, stamp)


def player(visit: Visit) -> str:
    if (video := visit.video) is None:
        return links.player(None)
    return links.player(
        visit.link(video.playable), video.preview_problem or "Making a copy that browsers can play…"
    )


class VideoBar:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Row(elem_id="top"):
            with gr.Column(min_width=300):
                panel(TITLE)
            upload = gr.File(label="Upload a video", show_label=False, elem_id="upload", min_width=300)
        limit = self.host.settings.limits.max_bytes
        panel(
            f'<p id="too-large" class="note problem" role="alert" data-bytes="{limit}"></p>'
        )  # For page.js.
        with gr.Row(elem_id="bar", elem_classes="line"):
            with gr.Column(min_width=180):
                self.status = panel(self._invitation(), elem_id="status")
            self.sample = gr.Button("Try the sample", size="sm", scale=0)
            self.cancel = gr.Button("Cancel", size="sm", scale=0, visible=False)
            self.resume = gr.Button("Continue", size="sm", scale=0, visible=False)
            self.remove = gr.Button("Remove", size="sm", scale=0, visible=False, elem_id="remove")
        wiring.on([upload.upload], "video", open_upload, [upload], slow=True)
        wiring.on([self.sample.click], "video", open_sample, slow=True)
        wiring.on([self.remove.click], "video", Visit.remove)
        wiring.on([self.cancel.click], "indexing", Visit.pause)
        wiring.on([self.resume.click], "indexing", lambda visit, stamp: visit.resume(), slow=True)

    def plan(self, visit: Visit) -> None:
        """The video looks after its own work."""

    def draw(self, visit: Visit) -> Parts:
        video = visit.video
        shown = {
            self.sample: video is None,
            self.cancel: video is not None and video.indexing and not video.stopping,
            self.resume: video is not None and not video.indexing and not video.complete,
            self.remove: video is not None,
        }
        opening = views.working("Opening the video…") if visit.opening else ""
        status = notice(visit, "video") + notice(visit, "indexing") + opening
        status += self._about(video) if video else "" if status else self._greeting(visit)
        return {self.status: status} | {button: gr.update(visible=on) for button, on in shown.items()}

    def _greeting(self, visit: Visit) -> str:
        """Say so at once if the model is still on its way, or cannot be had."""
        models = self.host.models
        if models.ready:
            return views.problem(EXPIRED) if visit.expired else self._invitation()
        loading = views.working("Loading the model. The first start downloads about 1.5 GB.")
        return views.problem(models.problem) if models.problem else loading

    def _about(self, video: Video) -> str:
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
            state = f"stopped at {part}" + "; that part can be searched" * bool(done)
            bar = views.problem(video.problem) if video.problem else bar * bool(done)
        elif not self.host.models.ready:
            state = "loading the model"
        else:
            left = video.seconds_left
            state = f"read {part}" + (f", about {format_time(left)} left" if left and left < math.inf else "")
        kind = "file" if video.upload.bundled else "file own"
        return f'<p class="{kind}"><b>{escape(video.upload.name)}</b> <span>{state}</span></p>{bar}'

    def _invitation(self) -> str:
        minutes = self.host.settings.keep_minutes
        return views.hint(
            f"Only you see your video. It is deleted {minutes:g} minutes after you last use it."
        )
