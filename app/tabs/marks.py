"""The Find tab's "Right" and "Not this", and the list of the marks that they make."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import Path

from ddm_vtg import views
from ddm_vtg.answers import Mark, Marks
from ddm_vtg.arguments import flag, number
from ddm_vtg.errors import DDMError, QueryError
from ddm_vtg.export import write_text
from ddm_vtg.results import Moment

from ..server.state import Choice
from ..server.visit import Visit
from ..server.work import Slot
from ..ui import links
from ..ui.wiring import Parts, Wiring, notice, panel

TABLE = Slot[Path]("table of marks")
AROUND, STEP = 1.5, 0.5  # Seconds either side of the player's time, and by which an edge moves.


def buttons(moment: Moment) -> str:
    """For beside a moment."""
    right = views.chip("Right", "mark", moment.start, moment.end, True, pressed=moment.confidence >= 1)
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
        mark = _mark(visit, start, end, flag("right", right))
        _change(visit, lambda marks: marks.add(mark))

    def here(self, visit: Visit, time: object) -> None:
        self.mark(visit, (now := number("time", time)) - AROUND, now + AROUND, True)

    def move(self, visit: Visit, start: object, end: object, new_start: object, new_end: object) -> None:
        old, new = _mark(visit, start, end, True), _mark(visit, new_start, new_end, True)
        _change(visit, lambda marks: marks.add(new, old) if old in marks.all else marks)

    def remove(self, visit: Visit, video: object, start: object, end: object) -> None:
        own = [x for x in visit.book.marks.of(_query(visit), str(video)) if (x.start, x.end) == (start, end)]
        _change(visit, lambda marks: marks.remove(own[0]) if own else marks)

    def undo(self, visit: Visit) -> None:
        _change(visit, lambda marks: marks.undo(_query(visit)))

    def table(self, visit: Visit) -> None:
        visit.work.retry(TABLE)
        visit.update(marks_table=True)

    def plan(self, visit: Visit) -> None:
        marks, video = visit.book.marks, visit.video
        if video is None or not marks or not visit.state.marks_table:
            return
        names = {each.content: each.upload.name for each in visit.videos.values()}

        def save(_: object) -> Path:
            with video.files.new("marks", "marks.csv") as path:
                return write_text(path, marks.table(names, visit.host.models.get().clip_seconds), False)

        visit.work.need(TABLE, (marks, video.upload), save)

    def draw(self, visit: Visit, answered: bool) -> Parts:
        question, video, marks = visit.state.question, visit.video, visit.book.marks
        if question is None or question.like or video is None:
            return {self.panel: ""}
        names, rows = {each.content: each.upload.name for each in visit.videos.values()}, []
        for mark in (mark for mark in marks.of(question.query) if mark.video in names):
            a, b = mark.start, mark.end
            label = f"{'Right' if mark.right else 'Not this'}: {_time(a)} to {_time(b)}"
            label += f" in {names[mark.video]}" * visit.several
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
            movable = mark.right and mark.video == video.content
            edges = (views.chip(text, "edge", a, b, *new) for text, new in moves.items() if movable)
            rows.append(
                views.chips(
                    f"<b>{escape(label)}</b>", *edges, views.chip("Remove", "unmark", mark.video, a, b)
                )
            )
        job = visit.work[TABLE]
        tools = views.chips(
            views.chip("Mark what the player shows as right", "here", "now") * answered,
            views.chip("Undo", "undo") * marks.can_undo(question.query),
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


def _change(visit: Visit, how: Callable[[Marks], Marks]) -> None:
    """A clip that was chosen or cut was of the answer before."""
    visit.book.change(how)
    question = visit.state.question
    visit.update(marks_table=False, question=question and replace(question, choice=Choice(), cut=None))
