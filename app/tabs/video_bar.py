"""The top of the page: the videos, the open one that every tab works on, and how far each has been read."""

import contextlib
import math
from collections.abc import Iterator
from html import escape
from itertools import islice

import gradio as gr

from ddm_vtg import views
from ddm_vtg.errors import VideoError
from ddm_vtg.export import format_time
from ddm_vtg.index import proxies
from ddm_vtg.lab import SAMPLE

from ..server.videos import Video
from ..server.visit import EXPIRED, Visit
from ..server.work import Job, Slot
from ..ui import links
from ..ui.wiring import Parts, Wiring, notice, panel
from .hits import video_of

POSTERS = Slot[int]("posters")
MOST_NAMED = 50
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
                problems.append(f"{path.name}: " * (len(paths) > 1) + str(error))
    if problems:
        raise VideoError(
            " ".join([*problems[:3], f"And {len(problems) - 3} more." * (len(problems) > 3)]).strip()
        )


def open_sample(visit: Visit, stamp: float) -> None:
    if visit.video is not None and visit.video.upload.bundled:
        visit.resume()
    else:
        visit.open(SAMPLE, stamp)


def player(visit: Visit) -> str:
    if (video := visit.video) is None:
        return links.player(None)
    return links.player(
        visit.link(video.playable),
        video.preview_problem
        or ("Making a copy that browsers can play…" if video.info else "Opening the video…"),
    )


class VideoBar:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Row(elem_id="top"):
            with gr.Column(min_width=300):
                panel(TITLE)
            upload = gr.File(
                label="Upload a video",
                show_label=False,
                file_count="multiple",
                elem_id="upload",
                min_width=300,
            )
        limit = self.host.settings.limits.max_bytes
        panel(
            f'<p id="too-large" class="note problem" role="alert" data-bytes="{limit}"></p>'
        )  # For page.js.
        self.shelf, self.left_out = panel(elem_id="shelf"), panel(elem_id="left-out")
        wiring.on_act("video", "open", lambda visit, file: visit.show(video_of(visit, file)))
        wiring.on_act("drop", "open", self.drop)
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

    def drop(self, visit: Visit, file: object) -> None:
        if (video := video_of(visit, file)).upload.shared:
            raise VideoError("The library is never changed from here.")
        visit.remove_one(video)

    def plan(self, visit: Visit) -> None:
        """Each video looks after its own work, but for its picture on the shelf."""
        videos = list(visit.videos.values())

        def posters(job: Job[int]) -> Iterator[int]:
            for count, video in enumerate(video for video in videos if not video.poster.exists()):
                video.make_poster()
                yield count

        if visit.several:
            visit.work.need(POSTERS, tuple(video.upload for video in videos), posters)

    def draw(self, visit: Visit) -> Parts:
        video, own = visit.video, visit.shelf.videos.values()
        stopped = video is not None and not video.indexing and not video.complete
        shown = {
            self.sample: video is None,
            self.cancel: any(each.indexing and not each.stopping for each in own),
            self.resume: stopped or (visit.state.paused and any(each.waiting for each in own)),
        }
        opening = views.working("Opening the video…") if visit.opening else ""
        status = notice(visit, "video") + notice(visit, "indexing") + opening
        status += "".join(map(views.problem, visit.marks.problems))
        names = visit.names
        if video is not None:
            status += self._about(video, names.get(video, video.upload.name))
        elif not status:
            status = self._greeting(visit)
        cards = "".join(_card(visit, each, name) for each, name in names.items()) if visit.several else ""
        return {
            self.status: status,
            self.shelf: f'<div class="shelf">{cards}</div>' * bool(cards),
            self.left_out: _left_out(visit),
            self.remove: gr.update(
                visible=bool(own), value=f"Remove all {len(own)}" if len(own) > 1 else "Remove"
            ),
        } | {button: gr.update(visible=on) for button, on in shown.items()}

    def _greeting(self, visit: Visit) -> str:
        """Say so at once if the model is still on its way, or cannot be had."""
        models = self.host.models
        if models.ready:
            return views.problem(EXPIRED) if visit.expired else self._invitation()
        loading = views.working("Loading the model. The first start downloads about 1.5 GB.")
        return views.problem(models.problem) if models.problem else loading

    def _about(self, video: Video, name: str) -> str:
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
        note = views.warning(video.notice) if video.notice and not video.complete else ""
        kind = "file" if video.upload.bundled else "file own"
        return f'<p class="{kind}"><b>{escape(name)}</b> <span>{state}</span></p>{bar}{note}'

    def _invitation(self) -> str:
        minutes = self.host.settings.keep_minutes
        if self.host.library is not None:
            return views.hint(
                "The library's folder holds no video yet. One that is put there will show here."
            )
        return views.hint(
            f"Only you see your video. It is deleted {minutes:g} minutes after you last use it."
        )


def _card(visit: Visit, video: Video, name: str) -> str:
    name, file, done = (
        escape(name),
        video.upload.file,
        video.index.duration if video.index else 0,
    )
    state = format_time(done) if video.complete else "Cannot be read" if video.problem else "Waiting"
    state = f"<small>{state}</small>"
    if video.indexing and not video.complete:
        state = f'<small>Reading</small><progress max="{video.duration or 1}" value="{done}"></progress>'
    poster = f'<img alt="" loading="lazy" src="{links.address(visit.host.links.to(video.poster))}">'
    drop = f'<button class="drop" aria-label="Remove {name}" {views.act("drop", file)}>✕</button>'
    return (
        f'<div class="card{" open" * (video is visit.video)}">'
        f'<button title="{name}" {views.act("video", file)}>'
        f'<span class="thumb">{poster * video.poster.exists()}</span><b>{name}</b>{state}</button>'
        f"{drop * (not video.upload.shared)}</div>"
    )


def _left_out(visit: Visit) -> str:
    if (library := visit.library) is None or not (library.left_out or library.problem):
        return ""
    rows = (
        views.hint(f"{name}: {why}.".encode(errors="replace").decode())
        for name, why in library.left_out.items()
    )
    listed = f"<details><summary>Left out of the library: {len(library.left_out)}</summary>"
    return (
        views.problem(library.problem)
        if library.problem
        else f"{listed}{''.join(islice(rows, MOST_NAMED))}</details>"
    )
