"""The tab shows once there is a pick. piece.js plays the picks from their own videos, with nothing cut."""

import math
from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import Path

import gradio as gr

from ddm_vtg import views
from ddm_vtg.errors import DDMError
from ddm_vtg.export import format_time

from ..server.state import TrayPick
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from ..ui import downloads, links
from ..ui.stills import THUMBNAIL_HEIGHT, Stills, need_stills
from ..ui.wiring import Lazy, Parts, Wiring, notice, panel
from . import tray

SAVED = Slot[Path]("piece", heavy=True)
FIRST_FRAMES = Slot[Stills]("first frames", heavy=True)
AROUND = Slot[Stills]("frames round a pick")
FORMS = {"Save as a video": "mp4", "Quick draft": "draft"} | downloads.TIMELINES
CHANGES: dict[str, Callable[..., None]] = {
    "set-edge": tray.set_edge,
    "step-edge": tray.step_edge,
    "widen": tray.widen,
    "move-pick": tray.move,
    "copy-pick": tray.copy,
    "unpick": tray.remove,
    "empty": tray.empty,
    "undo-tray": tray.undo,
}
DRAFT_HEIGHT = 360
STRIP_FRAMES = 8
REACH_SECONDS = 4  # The bar shows at least so much either side of a pick, and moves in steps of it.
PLAYER = '<div class="stage"><video class="screen" controls playsinline preload="auto"></video></div>'
EMPTY = "The piece is empty. Press Add on any moment to put it here."


class PieceTab:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Tab("Piece", visible=False) as self.tab, gr.Column(elem_id="piece"):
            with gr.Column(elem_id="trimming"):
                panel(PLAYER, elem_id="piece-player")
                self.edges = panel(elem_id="edges")
            with gr.Column(elem_id="ordering"):
                self.heading, self.picks = panel(elem_id="piece-heading"), panel(elem_id="picks")
                self.saving = panel(elem_id="piece-saving")
        wiring.on_act("pick", "pick", tray.choose)
        for name, change in CHANGES.items():
            wiring.on_act(name, "tray", change, adds_up=True)
        wiring.on_act("save-piece", "piece", self.save)

    def save(self, visit: Visit, form: object) -> None:
        if form not in FORMS.values() or not visit.state.tray.picks:
            raise DDMError(EMPTY)
        visit.work.retry(SAVED)
        visit.update(tray=replace(visit.state.tray, save=str(form)))

    def plan(self, visit: Visit) -> None:
        picks, form = visit.state.tray.picks, visit.state.tray.save
        here = {pick: video for pick in picks if (video := visit.video_of(pick.video))}
        for video in here.values():
            if not video.preview_problem:
                video.convert()
        need_stills(
            visit, FIRST_FRAMES, [(video, _edge_times(pick, video)[0]) for pick, video in here.items()]
        )
        if (chosen := tray.chosen_pick(visit.state.tray)) in here:
            video = here[chosen]
            times = (*_edge_times(chosen, video), *_strip_times(chosen, video))
            need_stills(visit, AROUND, [(video, time) for time in times], THUMBNAIL_HEIGHT)

        def save(_: object) -> Path:
            stretches = [(tray.video_of(visit, pick), pick.start, pick.end, pick.name) for pick in picks]
            self.host.settings.limits.check_seconds(_seconds(picks))
            if form == "draft":
                return downloads.piece(visit.files, stretches, "piece draft", "mp4", DRAFT_HEIGHT)
            return downloads.piece(visit.files, stretches, "piece", form)

        if picks and form:
            visit.work.need(SAVED, (picks, form), save)

    def draw(self, visit: Visit) -> Parts:
        picks, chosen = visit.state.tray.picks, tray.chosen_pick(visit.state.tray)
        undo = views.chip("Undo", "undo-tray", look="quiet") if visit.earlier_trays else ""
        refusals = notice(visit, "pick") + notice(visit, "tray")
        if chosen is None:
            return {
                self.tab: gr.update(visible=bool(undo), label="Piece"),
                self.heading: views.chips(views.hint(EMPTY), undo) + refusals,
            } | dict.fromkeys((self.edges, self.picks, self.saving), "")
        title = f"<h2>{views.counted(len(picks), 'pick')}, {_seconds(picks):.1f} seconds</h2>"
        play = '<button class="chip play" data-play>Play it through</button>'
        playable = tuple(video and video.playable for video in (visit.video_of(pick.video) for pick in picks))
        return {
            self.tab: gr.update(visible=True, label=f"Piece ({len(picks)})"),
            self.heading: views.chips(title, undo, play) + refusals,
            self.picks: Lazy(
                (picks, chosen.id, playable, visit.work[FIRST_FRAMES].latest[0]),
                lambda: _list(visit, picks, chosen),
            ),
            self.edges: _edges(visit, chosen),
            self.saving: self._saving(visit),
        }

    def _saving(self, visit: Visit) -> str:
        job, forms = visit.work[SAVED], list(FORMS.items())
        video, draft, *timelines = (
            views.chip(label, "save-piece", form, look="foremost" if form == "mp4" else "")
            for label, form in forms
        )
        label = f"Download {job.value.name} again" if job.value else ""
        minutes = self.host.settings.keep_minutes
        return "".join(
            [
                views.chips(video, draft, views.chip("Empty the piece", "empty", look="quiet")),
                views.chips(views.hint("For an editor"), *timelines),
                notice(visit, "piece", job, "Putting it together. A large picture can take minutes…"),
                links.download(visit.link(job.value), label, visit.stamps.get("piece")),
                views.hint(f"The piece is kept for {minutes:g} minutes after you last use this page."),
            ]
        )


def _seconds(picks: tuple[TrayPick, ...]) -> float:
    return sum(pick.end - pick.start for pick in picks)


def _edge_times(pick: TrayPick, video: Video) -> tuple[float, float]:
    """The middles of its first and last frames."""
    rate = tray.rate_of(video)
    first, stop = tray.frames_of(pick, rate)
    return (first + 0.5) / rate, (stop - 0.5) / rate


def _reach(pick: TrayPick, video: Video) -> tuple[int, int]:
    """The frames between which the bar runs. It keeps still for small moves of an edge."""
    start, end = pick.found or (pick.start, pick.end)
    step = max(REACH_SECONDS, (end - start) / 4)
    low = start - step * (1 + max(math.floor((start - pick.start) / step + 0.25), 0))
    high = end + step * (1 + max(math.floor((pick.end - end) / step + 0.25), 0))
    rate = tray.rate_of(video)
    first, stop = tray.frames_of(pick, rate)
    return min(round(max(low, 0) * rate), first), max(round(min(high, video.duration or high) * rate), stop)


def _strip_times(pick: TrayPick, video: Video) -> list[float]:
    low, high = _reach(pick, video)
    return [
        (low + (n + 0.5) * (high - low) / STRIP_FRAMES) / tray.rate_of(video) for n in range(STRIP_FRAMES)
    ]


def _list(visit: Visit, picks: tuple[TrayPick, ...], chosen: TrayPick) -> str:
    stills, names, rows = visit.work[FIRST_FRAMES].value or {}, visit.names, []
    for number, pick in enumerate(picks, 1):
        picture, source, name = "", "", f"{pick.video.name} is no longer here"
        if (video := visit.video_of(pick.video)) is not None:
            first, last = _edge_times(pick, video)
            picture, name = views.image(stills.get((video, first))), names.get(video, video.upload.name)
            if link := visit.link(video.playable):
                source = f'data-source="{links.address(link)}" data-first="{first}" data-last="{last}"'
        about = f"{pick.end - pick.start:.1f} s from {format_time(pick.start)} · {escape(name)}"
        buttons = [
            views.chip("", "move-pick", pick.id, -1, look="icon up", spoken="Move earlier"),
            views.chip("", "move-pick", pick.id, 1, look="icon down", spoken="Move later"),
            views.chip("", "unpick", pick.id, look="icon cross", spoken="Remove from the piece"),
        ]
        rows.append(
            f'<li class="card"><button class="moment" aria-current="{str(pick is chosen).lower()}" '
            f'data-pick="{pick.id}" {source} {views.act("pick", pick.id)}>'
            f'<span class="thumb">{picture}<span class="rank">{number}</span></span>'
            f"<span><b>{escape(pick.name)}</b><small>{about}</small></span></button>{''.join(buttons)}</li>"
        )
    return f'<ol class="cards">{"".join(rows)}</ol>'


def _edges(visit: Visit, pick: TrayPick) -> str:
    """Two sliders, in frames, over a strip of pictures. Under them are its first and last frames."""
    if (video := visit.video_of(pick.video)) is None:
        return ""
    rate, stills = tray.rate_of(video), visit.work[AROUND].value or {}
    low, high = _reach(pick, video)
    strip = "".join(
        f"<span>{views.image(stills.get((video, time)))}</span>" for time in _strip_times(pick, video)
    )
    sliders, ends = [], []
    for side, frame, time in zip(
        ("start", "end"), tray.frames_of(pick, rate), _edge_times(pick, video), strict=True
    ):
        when = views.exact_time(frame / rate, 2)
        sliders.append(
            f'<input type="range" min="{low}" max="{high}" value="{frame}" data-side="{side}" '
            f'aria-label="The {side} of the pick" aria-valuetext="{when}">'
        )
        earlier, later = (
            views.chip(
                "",
                "step-edge",
                pick.id,
                side,
                by,
                look=f"icon {look}",
                spoken=f"{side.title()} a frame {word}",
            )
            for by, look, word in ((-1, "left", "earlier"), (1, "right", "later"))
        )
        ends.append(
            f'<div class="edge {side}"><span class="thumb">{views.image(stills.get((video, time)))}</span>'
            f"{earlier}<p><small>{side.title()}s at</small><b>{when}</b></p>{later}</div>"
        )
    others = [views.chip("Copy it", "copy-pick", pick.id, look="quiet")]
    if pick.bands and (pick.bands[0] < pick.start - 1 / rate or pick.bands[1] > pick.end + 1 / rate):
        others.append(views.chip("Widen it, to miss nothing", "widen", pick.id, look="quiet"))
    waiting = (
        "" if video.playable else views.hint(video.preview_problem or "Making a copy that browsers can play…")
    )
    return (
        f'<div class="trim" data-pick="{pick.id}" data-rate="{rate}"><div class="frames">{strip}</div>'
        f'{"".join(sliders)}</div><div class="edges">{"".join(ends)}</div>{views.chips(*others)}{waiting}'
    )
