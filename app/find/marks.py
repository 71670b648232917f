"""The buttons that mark a moment as right or wrong, the list of those marks, and the table of them all."""

from dataclasses import replace
from html import escape
from pathlib import Path

from ddm_vtg import views
from ddm_vtg.answers import Mark, Marks
from ddm_vtg.arguments import flag, number
from ddm_vtg.errors import DDMError, QueryError
from ddm_vtg.results import Answer, Moment
from ddm_vtg.spans import shared

from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from ..ui import downloads, links
from ..ui.wiring import Parts, Wiring, notice, panel
from .answers import chosen_moment, shown

TABLE = Slot[Path]("table of marks")
AROUND, STEP = 1.5, 0.5  # Seconds either side of the player's time, and by which an edge moves.


def buttons(video: Video, answer: Answer, moment: Moment) -> str:
    """For the chosen moment's card. "Right" takes its own mark back."""
    right = views.chip("Right", "mark", *moment.span, True, pressed=False, look="quiet")
    if views.is_marked_right(answer, moment):
        right = views.chip("Right", "unmark", video.upload.file, *moment.span, pressed=True, look="quiet")
    return right + views.chip("Not this", "mark", *moment.span, False, look="quiet")


class MarkList:
    def __init__(self, wiring: Wiring) -> None:
        self.panel = panel(elem_id="marks")
        wiring.on_act("mark", "marks", self.mark)
        wiring.on_act("mark-here", "marks", self.here)
        wiring.on_act("mark-edges", "marks", self.move)
        wiring.on_act("unmark", "marks", self.remove)
        wiring.on_act("undo", "marks", self.undo)

    def mark(self, visit: Visit, start: object, end: object, right: object) -> None:
        mark, video = _mark(visit, start, end, flag("right", right)), visit.need_video()
        others = [
            x
            for own, x in visit.marks.of(mark.query)
            if own is not video or not shared((x.start, x.end), (mark.start, mark.end))
        ]
        visit.host.settings.check_marks(len(others) + 1)
        visit.marks.change(video, added=mark)
        _changed(visit, mark)

    def here(self, visit: Visit, time: object) -> None:
        self.mark(visit, (now := number("time", time)) - AROUND, now + AROUND, True)

    def move(self, visit: Visit, start: object, end: object, new_start: object, new_end: object) -> None:
        new = _mark(visit, new_start, new_end, True)
        if found := _listed(visit, visit.need_video().upload.file, start, end):
            video, old = found
            visit.marks.change(video, added=new, removed=old)
        _changed(visit, new)

    def remove(self, visit: Visit, file: object, start: object, end: object) -> None:
        if found := _listed(visit, file, start, end):
            video, mark = found
            visit.marks.change(video, removed=mark)
        _changed(visit)

    def undo(self, visit: Visit) -> None:
        visit.marks.undo(_query(visit))
        _changed(visit)

    def draw(self, visit: Visit) -> Parts:
        question, answer = visit.state.question, shown(visit).value
        if question is None or question.like or visit.video is None:
            return {self.panel: ""}
        marks, rows = visit.marks.of(question.query), []
        names, chosen = visit.names if marks else {}, answer and chosen_moment(question, answer).span
        for video, mark in marks:
            times = " to ".join(views.exact_time(time, 1) for time in (mark.start, mark.end))
            label = f"{'Right' if mark.right else 'Not this'}: {times}"
            if len(names) > 1:
                label += f" in {names.get(video, video.upload.name)}"
            is_chosen = mark.right and video is visit.video and (mark.start, mark.end) == chosen
            remove = views.chip("Remove", "unmark", video.upload.file, mark.start, mark.end, look="quiet")
            rows.append(views.chips(f"<b>{escape(label)}</b>", *(_edges(mark) if is_chosen else ()), remove))
        if visit.marks.can_undo(question.query):
            rows.append(views.chips(views.chip("Undo", "undo")))
        return {self.panel: "".join(rows) + notice(visit, "marks")}


class MarkTools:
    def __init__(self, wiring: Wiring) -> None:
        self.panel = panel(elem_id="mark-tools")
        wiring.on_act("table", "table", self.table)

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

    def draw(self, visit: Visit) -> Parts:
        question, job = visit.state.question, visit.work[TABLE]
        if question is None or question.like or shown(visit).value is None:
            return {self.panel: ""}
        tools = [views.hint("Marks"), views.chip("Mark what the player shows as right", "mark-here", "now")]
        if visit.marks.of(question.query):
            tools.append(views.chip("Save the marks as a table", "table"))
        tools.append(links.download(visit.link(job.value), "Download marks.csv", visit.stamps.get("table")))
        return {self.panel: views.chips(*tools) + notice(visit, "table", job, "Saving…")}


def _edges(mark: Mark) -> list[str]:
    """page.js puts the player's time in the place of "now"."""
    start, end = mark.start, mark.end
    moves: dict[str, tuple[object, object]] = {
        "Start earlier": (start - STEP, end),
        "Start later": (start + STEP, end),
        "Start at the player": ("now", end),
        "End earlier": (start, end - STEP),
        "End later": (start, end + STEP),
        "End at the player": (start, "now"),
    }
    return [views.chip(label, "mark-edges", start, end, *new, look="quiet") for label, new in moves.items()]


def _query(visit: Visit) -> str:
    if (question := visit.state.question) is None or question.like:
        raise QueryError("Marks belong to a sentence: ask for a moment first.")
    return question.query


def _mark(visit: Visit, start: object, end: object, right: bool) -> Mark:
    if not (video := visit.need_video()).content:
        raise DDMError("Nothing can be marked until some of the video has been read.")
    low, high = max(number("start", start), 0), min(number("end", end), video.duration or float("inf"))
    return Mark(_query(visit), video.content, low, high, right)


def _listed(visit: Visit, file: object, start: object, end: object) -> tuple[Video, Mark] | None:
    """The mark that a button names. Someone else may have changed it since the button was drawn."""
    for video, mark in visit.marks.of(_query(visit)):
        if (video.upload.file, mark.start, mark.end) == (file, start, end):
            return video, mark
    return None


def _changed(visit: Visit, mark: Mark | None = None) -> None:
    """What is marked right becomes the chosen moment. After "Not this", the best that is left does."""
    question = visit.state.question
    if question is not None and mark is not None:
        question = replace(question, chosen=(mark.start, mark.end) if mark.right else None, opened=True)
    visit.update(marks_table=False, question=question)
