"""The top of the page: the open video that every tab works on, and how far it has been read."""

import contextlib
import math
from html import escape

import gradio as gr

from ddm_vtg import views
from ddm_vtg.errors import VideoError
from ddm_vtg.export import format_time
from ddm_vtg.index import VideoIndex, proxies
from ddm_vtg.lab import SAMPLE
from ddm_vtg.uncertainty import footage_warning

from ..server.videos import Video
from ..server.visit import EXPIRED, Visit
from ..server.work import Slot
from ..ui import links
from ..ui.wiring import Parts, Wiring, notice, panel

FOOTAGE = Slot[str]("footage warning")
MOST_PROBLEMS = 3
TITLE = """<header><h1>DDM-VTG</h1>
<p>Describe a moment. Find it in your video. See how sure the answer is.</p></header>"""


def open_upload(visit: Visit, files: object, stamp: float) -> None:
    """The first that is a video is opened. One that is not keeps none of the others out."""
    problems, shown = [], False
    with contextlib.ExitStack() as stack:
        paths = [
            stack.enter_context(visit.host.uploads.claim(x))
            for x in (files if isinstance(files, list) else [files])
        ]
        spare = proxies(path.name for path in paths)
        for path in paths:
            try:
                if path.name in spare:
                    raise VideoError(f"It was left out, as {spare[path.name]}.")
                if visit.open(path, stamp, show=not shown) is (video := visit.video):
                    video.convert()
                shown = True
            except VideoError as error:
                problems.append(f"{path.name}: {error}" if len(paths) > 1 else str(error))
    if len(problems) > MOST_PROBLEMS:
        problems[MOST_PROBLEMS:] = [f"{len(problems) - MOST_PROBLEMS} more could not be added either."]
    if problems:
        raise VideoError(" ".join(problems))


def open_sample(visit: Visit, stamp: float) -> None:
    if visit.video is not None and visit.video.upload.bundled:
        visit.resume()
    else:
        visit.open(SAMPLE, stamp)


def player(visit: Visit) -> str:
    video = visit.need_video()
    waiting = "Making a copy that browsers can play…" if video.info else "Opening the video…"
    return links.player(visit.link(video.playable), video.preview_problem or waiting)


class VideoBar:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Row(elem_id="top"):
            panel(TITLE, elem_id="title")
            upload = gr.File(
                label="Upload a video", show_label=False, file_count="multiple", elem_id="upload"
            )
            with gr.Row(elem_id="bar", elem_classes="line"):
                self.status = panel(self._invitation(), elem_id="status")
                self.sample = gr.Button("Try the sample", size="sm", scale=0)
                self.cancel = gr.Button("Cancel", size="sm", scale=0, visible=False)
                self.resume = gr.Button("Continue", size="sm", scale=0, visible=False)
                self.remove = gr.Button("Remove", size="sm", scale=0, visible=False, elem_id="remove")
        limit = self.host.settings.limits.max_bytes  # page.js refuses a larger file before it is sent.
        panel(f'<p id="too-large" class="note problem" role="alert" data-bytes="{limit}"></p>')
        self.notes = panel(elem_id="video-notes")
        wiring.on([upload.upload], "video", open_upload, [upload], slow=True)
        wiring.on([self.sample.click], "video", open_sample, slow=True)
        wiring.on([self.remove.click], "video", Visit.remove)
        wiring.on([self.cancel.click], "indexing", Visit.pause)
        wiring.on([self.resume.click], "indexing", lambda visit, stamp: visit.resume(), slow=True)

    def plan(self, visit: Visit) -> None:
        if (video := visit.video) is not None and (index := video.widest) is not None:
            visit.work.need(FOOTAGE, video.upload, lambda _: self._footage_warning(index), video.complete)

    def draw(self, visit: Visit) -> Parts:
        video, own = visit.video, visit.shelf.videos.values()
        is_stopped = visit.state.paused and any(each.waiting for each in own)
        shown = {
            self.sample: video is None,
            self.cancel: not visit.state.paused and any(each.indexing for each in own),
            self.resume: is_stopped or (video is not None and bool(video.problem)),
        }
        notes = [notice(visit, "video"), notice(visit, "indexing"), *map(views.problem, visit.marks.problems)]
        if visit.opening:
            notes.append(views.working("Opening the video…"))
        if video is not None:
            status = self._about(visit, video)
            notes += _notes_on(video, visit.work[FOOTAGE].value or "")
        else:
            status = self._invitation()
            notes.append("" if any(notes) else self._greeting(visit))
        remove = f"Remove all {len(own)}" if len(own) > 1 else "Remove"
        return {
            self.status: status,
            self.notes: "".join(notes),
            self.remove: gr.update(visible=bool(own), value=remove),
        } | {button: gr.update(visible=on) for button, on in shown.items()}

    def _footage_warning(self, index: VideoIndex) -> str:
        finder = self.host.models.get().context(index).finder
        calibration = finder.checkpoint.calibration
        return footage_warning(finder.signs(index), calibration) if calibration else ""

    def _greeting(self, visit: Visit) -> str:
        """Say so at once if the model is still on its way, or cannot be had."""
        models = self.host.models
        if models.ready:
            return views.problem(EXPIRED) if visit.expired else ""
        loading = views.working("Loading the model. The first start downloads about 1.5 GB.")
        return views.problem(models.problem) if models.problem else loading

    def _about(self, visit: Visit, video: Video) -> str:
        name, total = visit.names.get(video, video.upload.name), video.duration
        done, bar = video.index.duration if video.index else 0.0, ""
        if total and done and not video.complete:
            bar = f'<progress max="{total}" value="{done}"></progress>'
        kind = "file" if video.upload.bundled else "file own"
        return f'<p class="{kind}"><b>{escape(name)}</b> <span>{self._stage(visit, video)}</span></p>{bar}'

    def _stage(self, visit: Visit, video: Video) -> str:
        done, total = video.index.duration if video.index else 0.0, video.duration
        part = f"{format_time(done)} of {format_time(total)}" if total else format_time(done)
        is_paused = visit.library.paused if visit.library and video.upload.shared else visit.state.paused
        if video.complete:
            return f"{format_time(done)} long, ready to search"
        if video.indexing and is_paused:
            return "stopping…"
        if video.indexing:
            if not self.host.models.ready:
                return "loading the model"
            if video.skimming:
                return "taking a quick first look"
            left = video.seconds_left
            return (
                f"read {part}, about {format_time(left)} left" if left and left < math.inf else f"read {part}"
            )
        stage = f"stopped at {part}" if is_paused or video.problem else "waiting for its turn to be read"
        if video.skimmed is not None:
            return f"{stage}; it can be searched roughly"
        return f"{stage}; the first {format_time(done)} can be searched" if done else stage

    def _invitation(self) -> str:
        if self.host.library is not None:
            return views.hint("The library holds no video yet. One that is put in its folder will show here.")
        minutes = self.host.settings.keep_minutes
        return views.hint(
            f"Only you see your video. It is deleted {minutes:g} minutes after you last use it."
        )


def _notes_on(video: Video, footage: str) -> list[str]:
    """What is true of the video, whatever is asked of it."""
    warnings = [footage, *(video.widest.warnings if video.widest else ())]
    if not video.complete:
        warnings.append(video.notice)
    return [
        views.problem(video.problem) if video.problem else "",
        *map(views.warning, filter(None, warnings)),
    ]
