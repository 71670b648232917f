"""The Find tab's "Right" and "Not this", and the list of the marks that they make."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import Path

from ddm_vtg import views
from ddm_vtg.answers import Mark, Marks
from ddm_vtg.arguments import flag, number
from ddm_vtg.errors import DDMError, QueryError
from ddm_vtg.results import Moment

from ..server.state import Choice
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from ..ui import downloads, links
from ..ui.wiring import Parts, Wiring, notice, panel

TABLE = Slot[Path]("table of marks")
AROUND, STEP = 1.5, 0.5  # Seconds either side of the player's time, and by which an edge moves.


def buttons(moment: Moment) -> str:
    """For beside a moment."""
    right = views.chip("Right", "mark", moment.start, moment.end, True, pressed=moment.relevance >= 1)
    return views.chips(right, views.chip("Not this", "mark", moment.start, moment.end, False))


class MarksPanel:
    def __init__(self, wiring: Wiring) -> None:
        self.panel = panel(elem_id="marks")
        actions: dict[str, Callable[..., None]] = {
            "mark": self.mark,
            "here": self.here,
            "edge": self.move,
            "unmark": self.remove,
        }
        for name, action in (actions | {"undo": self.undo, "table": self.table}).items():
            wiring.on_act(name, "marks", action)

    def mark(self, visit: Visit, start: object, end: object, right: object) -> None:
        mark, video = _mark(visit, start, end, flag("right", right)), visit.need_video()
        others = [x for own, x in visit.marks.of(mark.query) if own is not video or not _overlap(x, mark)]
        visit.host.settings.check_marks(len(others) + 1)
        visit.marks.change(video, added=mark)
        _changed(visit)

    def here(self, visit: Visit, time: object) -> None:
        self.mark(visit, (now := number("time", time)) - AROUND, now + AROUND, True)

    def move(self, visit: Visit, start: object, end: object, new_start: object, new_end: object) -> None:
        new = _mark(visit, new_start, new_end, True)
        if found := _listed(visit, visit.need_video().upload.file, start, end):
            video, old = found
            visit.marks.change(video, added=new, removed=old)
        _changed(visit)

    def remove(self, visit: Visit, file: object, start: object, end: object) -> None:
        if found := _listed(visit, file, start, end):
            video, mark = found
            visit.marks.change(video, removed=mark)
        _changed(visit)

    def undo(self, visit: Visit) -> None:
        visit.marks.undo(_query(visit))
        _changed(visit)

    def table(self, visit: Visit) -> None:
        visit.work.retry(TABLE)
        visit.update(marks_table=True)

    def plan(self, visit: Visit) -> None:
        if not visit.state.marks_table or not (marks := visit.marks.all()):
            return
        names = visit.names

        def save(_: object) -> Path:
            named = Marks.given(replace(mark, video=names[video]) for video, mark in marks if video in names)
            table = named.table({name: name for name in names.values()}, visit.host.models.get().clip_seconds)
            return downloads.marks_file(visit.files, [video for video, _ in marks], table)

        visit.work.need(TABLE, marks, save)

    def draw(self, visit: Visit, answered: bool) -> Parts:
        question = visit.state.question
        if question is None or question.like or visit.video is None:
            return {self.panel: ""}
        marks, names, rows = visit.marks.of(question.query), visit.names, []
        for video, mark in marks:
            a, b = mark.start, mark.end
            label = f"{'Right' if mark.right else 'Not this'}: {_time(a)} to {_time(b)}"
            if len(names) > 1:
                label += f" in {names.get(video, video.upload.name)}"
            moves: dict[str, tuple[object, object]] = {
                "Start earlier": (a - STEP, b),
                "Start later": (a + STEP, b),
                "Start at the player": ("now", b),
            }
            moves |= {
                "End earlier": (a, b - STEP),
                "End later": (a, b + STEP),
                "End at the player": (a, "now"),
            }
            movable = mark.right and video is visit.video
            edges = (views.chip(text, "edge", a, b, *new) for text, new in moves.items() if movable)
            rows.append(
                views.chips(
                    f"<b>{escape(label)}</b>", *edges, views.chip("Remove", "unmark", video.upload.file, a, b)
                )
            )
        job = visit.work[TABLE]
        tools = views.chips(
            views.chip("Mark what the player shows as right", "here", "now") * answered,
            views.chip("Undo", "undo") * visit.marks.can_undo(question.query),
            views.chip("Save the marks as a table", "table") * bool(rows),
            links.download(visit.link(job.value), "Download marks.csv", visit.stamps.get("marks")),
        )
        return {self.panel: "".join(rows) + tools + notice(visit, "marks", job, "Saving…")}


def _time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _query(visit: Visit) -> str:
    if (question := visit.state.question) is None or question.like:
        raise QueryError("Marks belong to a sentence: ask for a moment first.")
    return question.query


def _mark(visit: Visit, start: object, end: object, right: bool) -> Mark:
    if not (video := visit.need_video()).content:
        raise DDMError("Nothing can be marked until some of the video has been read.")
    low, high = max(number("start", start), 0), min(number("end", end), video.duration or float("inf"))
    return Mark(_query(visit), video.content, low, high, right)


def _overlap(a: Mark, b: Mark) -> bool:
    return a.start < b.end and b.start < a.end


def _listed(visit: Visit, file: object, start: object, end: object) -> tuple[Video, Mark] | None:
    """The mark that a button names. Someone else may have changed it since the button was drawn."""
    for video, mark in visit.marks.of(_query(visit)):
        if (video.upload.file, mark.start, mark.end) == (file, start, end):
            return video, mark
    return None


def _changed(visit: Visit) -> None:
    """A clip that was chosen or cut was of the answer before."""
    question = visit.state.question
    visit.update(marks_table=False, question=question and replace(question, choice=Choice(), cut=None))
