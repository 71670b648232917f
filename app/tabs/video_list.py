"""The list of several videos. With a question it is the ranking: one row for each, with its best moment.

Only the rows that are in view, and a few either side, are drawn. page.js says how far the list is scrolled.
"""

import math
from collections.abc import Iterator
from functools import partial
from html import escape
from itertools import islice

import gradio as gr

from ddm_vtg import views
from ddm_vtg.arguments import flag, number
from ddm_vtg.errors import VideoError
from ddm_vtg.export import format_time
from ddm_vtg.results import FOUND, Answer

from ..find.ranking import RANKING, TOP, Ranking, ranking_on_show
from ..piece import tray
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..shelves.library import Library
from ..ui import links
from ..ui.stills import Stills, need_stills
from ..ui.wiring import Lazy, Parts, Wiring, notice, panel

POSTERS = Slot[int]("posters")
BEST_FRAMES = Slot[Stills]("best frames", heavy=True)
ROWS_BEFORE, ROWS_AFTER = 6, 18  # Round the first row in view.
MOST_NAMED = 50


class VideoList:
    def __init__(self, wiring: Wiring) -> None:
        with gr.Column(elem_id="videos"):
            self.heading, self.subfolders = panel(elem_id="videos-heading"), panel(elem_id="subfolders")
            self.rows, self.reading = panel(elem_id="shelf"), panel(elem_id="library-status")
            self.left_out = panel(elem_id="left-out")
        wiring.on_act("video", "open", lambda visit, file: visit.show(visit.video_with_id(file)))
        wiring.on_act("drop", "open", self.drop, adds_up=True)
        wiring.on_act("scroll", "scroll", self.scroll)
        wiring.on_act("subfolder", "open", self.keep_to)
        wiring.on_act("pause", "pause", lambda visit, paused: _library(visit).pause(flag("paused", paused)))
        wiring.on_act("try-again", "pause", lambda visit: _library(visit).try_again())
        wiring.on_act("add-found", "open", self.add_found, adds_up=True)

    def drop(self, visit: Visit, file: object) -> None:
        if (video := visit.video_with_id(file)).upload.shared:
            raise VideoError("The library is never changed from here.")
        visit.remove_one(video)

    def scroll(self, visit: Visit, first_row: object) -> None:
        visit.first_row = max(int(number("row", first_row)), 0)

    def keep_to(self, visit: Visit, subfolder: object) -> None:
        if subfolder and subfolder not in _library(visit).subfolders:
            raise VideoError("That folder no longer holds a video.")
        visit.keep_to(str(subfolder or ""))

    def add_found(self, visit: Visit) -> None:
        ranking = ranking_on_show(visit).items()
        tray.add(visit, [(video, m, answer.query) for video, answer in ranking for m in answer.occurrences])

    def plan(self, visit: Visit) -> None:
        if not visit.several:
            return
        ranking = ranking_on_show(visit)
        _, _, in_view = _window(visit, ranking)
        need_stills(visit, BEST_FRAMES, [(x, ranking[x].moments[0].peak) for x in in_view if x in ranking])
        # A poster is taken a third of the way in, so the video's length must be known.
        pictured = [video for video in in_view if video not in ranking and video.duration]

        def posters(job: Job[int]) -> Iterator[int]:
            for count, video in enumerate(video for video in pictured if not video.poster.exists()):
                video.make_poster()
                yield count

        visit.work.need(POSTERS, "posters", posters, again=visit.first_row, later=tuple(pictured))

    def draw(self, visit: Visit) -> Parts:
        library = visit.library
        parts: Parts = {
            self.heading: "",
            self.subfolders: "",
            self.rows: "",
            self.reading: _library_status(library) if library else "",
            self.left_out: _left_out(library) if library else "",
        }
        if not visit.several:
            return parts
        ranking = ranking_on_show(visit)
        parts[self.heading] = _heading(visit, ranking) + notice(visit, "open")
        parts[self.rows] = _rows(visit, ranking)
        if library is not None and (subfolders := library.subfolders):
            chosen = visit.state.subfolder
            parts[self.subfolders] = Lazy(
                (chosen, hash(tuple(subfolders))), partial(_menu, subfolders, chosen)
            )
        return parts


def _library(visit: Visit) -> Library:
    if visit.library is None:
        raise VideoError("This server has no library.")
    return visit.library


def _window(visit: Visit, ranking: Ranking) -> tuple[int, int, list[Video]]:
    """How many rows there are, the number of the first that is drawn, and the videos of those drawn."""
    videos = [*ranking, *(video for video in visit.searched if video not in ranking)]
    top = min(visit.first_row, len(videos))
    first = max(top - ROWS_BEFORE, 0)
    return len(videos), first, videos[first : top + ROWS_AFTER]


def _heading(visit: Visit, ranking: Ranking) -> str:
    videos, job = visit.searched, visit.work[RANKING]
    total = views.counted(len(videos), "video")
    if job.value is None:
        status = (
            views.problem(job.problem)
            if job.problem
            else views.hint("Asking them all…" if job.running else "")
        )
        return f"<h2>{total}</h2>{status if job.origin else ''}"
    found = [answer for answer in ranking.values() if answer.found]
    unseen = sum(video.widest is None and not video.problem for video in videos)
    unfinished = sum(not video.ended for video in videos)
    title, notes = f"Not found in {total}", []
    if found:
        how = "Found" if any(answer.verdict == FOUND for answer in found) else "Perhaps"
        title = f"{how} in {len(found)} of {total}"
    if unfinished:
        stage = "not been read yet" if unseen else "not been read in full"
        count = unseen or unfinished
        notes.append(views.hint(f"{count:,} {'has' if count == 1 else 'have'} {stage}, so more may come."))
    if len(found) >= TOP < len(videos):
        notes.append(views.hint(f"Only the likeliest {TOP} are ranked, and there may be more."))
    if len(found) > 1:
        count = sum(len(answer.occurrences) for answer in found)
        notes.append(views.chip(f"Add all {count} moments to the piece", "add-found", look="link"))
    return f"<h2>{title}</h2>{''.join(notes)}"


def _rows(visit: Visit, ranking: Ranking) -> str:
    """`data-order` changes with the question, and page.js then scrolls back to the top."""
    count, first, videos = _window(visit, ranking)
    names, question = visit.names, visit.state.question
    rows = "".join(
        _row(visit, video, names.get(video, video.upload.name), ranking.get(video)) for video in videos
    )
    order = escape(f"{visit.state.subfolder} {question.query if question else ''}")
    return (
        f'<ol class="rows" style="--count:{count};--first:{first}" data-first="{first}" data-count="{count}" '
        f'data-order="{order}">{rows}</ol>'
    )


def _row(visit: Visit, video: Video, name: str, answer: Answer | None) -> str:
    picture, about, look = "", _stage(video), "video-row"
    if answer is not None:
        best = answer.moments[0]
        picture = views.image((visit.work[BEST_FRAMES].value or {}).get((video, best.peak)), best.box)
        about, look = _best_moment(answer), "video-row hit" if answer.found else "video-row guess"
    elif video.poster.exists():
        picture = f'<img alt="" src="{links.address(visit.host.links.to(video.poster))}">'
    file, drop, is_open = video.upload.file, "", str(video is visit.video).lower()
    if not video.upload.shared:
        drop = views.chip("", "drop", file, look="icon cross", spoken=f"Remove {name}")
    return (
        f'<li><button class="{look}" title="{escape(name)}" aria-current="{is_open}" '
        f'{views.act("video", file)}><span class="thumb">{picture}</span>'
        f"<span><b>{escape(name.rpartition('/')[2])}</b>{about}</span></button>{drop}</li>"
    )


def _best_moment(answer: Answer) -> str:
    best = answer.moments[0]
    facts = [views.how_often(len(answer.occurrences)).capitalize() if answer.found else "Nearest guess"]
    if answer.found and answer.verdict != FOUND:
        facts.append("unsure")
    if answer.partial:
        facts.append("rough" if answer.skimmed else "so far")
    when = f"{views.span(*best.span)} · {views.chance(answer, best)}"
    return f"<small>{when}</small><small>{' · '.join(facts)}</small>"


def _stage(video: Video) -> str:
    if video.complete:
        return f"<small>{format_time(video.duration or 0)}</small>"
    if video.problem:
        return "<small>Cannot be read</small>"
    if video.indexing:
        return f'<small>Reading</small><progress value="{video.share_read:.2f}"></progress>'
    return f"<small>{'Waiting' if video.skimmed is None else 'Read roughly'}</small>"


def _menu(subfolders: list[str], chosen: str) -> str:
    options = []
    for name in dict.fromkeys(("", *subfolders, chosen)):
        selected = " selected" if name == chosen else ""
        options.append(f'<option value="{escape(name)}"{selected}>{escape(name) or "All folders"}</option>')
    return (
        f'<select aria-label="Folder to search" value="{escape(chosen)}" data-change="subfolder">'
        f"{''.join(options)}</select>"
    )


def _library_status(library: Library) -> str:
    videos = list(library.videos.values())
    problems = "".join(map(views.problem, library.problems))
    if not (left := [video for video in videos if not video.ended]):
        return problems
    unseen, seconds = sum(video.widest is None for video in left), library.pace.seconds_left
    status = f"{len(videos) - len(left):,} of {len(videos):,} read in full."
    if unseen:
        status = f"{len(videos) - unseen:,} of {len(videos):,} can be searched."
    if library.paused:
        status = f"{'Pausing…' if any(video.indexing for video in left) else 'Paused.'} {status}"
    elif seconds is not None:
        status += f" About {_roughly(seconds)} left."
    button = views.chip("Go on reading" if library.paused else "Pause", "pause", not library.paused)
    return problems + views.chips(views.hint(status), button)


def _roughly(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return views.counted(minutes, "minute") if minutes < 120 else views.counted(round(minutes / 60), "hour")


def _left_out(library: Library) -> str:
    if not (left_out := library.left_out):
        return ""
    rows = [views.hint(f"{name}: {why}.") for name, why in islice(left_out.items(), MOST_NAMED)]
    if library.has_refused:
        rows.append(views.chip("Try them again", "try-again"))
    title = f"{views.counted(len(left_out), 'file')} left out"
    return f"<details><summary>{title}</summary>{''.join(rows)}</details>"
