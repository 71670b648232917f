"""The cards of the answer's moments: choose one, add it to the piece, or download it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ddm_vtg import views
from ddm_vtg.arguments import span_of
from ddm_vtg.errors import QueryError
from ddm_vtg.results import Answer, Moment, on_show

from ..piece import tray
from ..server.state import Question
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from ..ui import downloads, links
from ..ui.stills import Stills, need_stills
from ..ui.wiring import Lazy, Parts, Wiring, notice, panel
from . import marks
from .answers import answered, chosen_moment, moment_near, shown

THUMBNAILS = Slot[Stills]("thumbnails", heavy=True)
CLIP = Slot[Path]("clip", heavy=True)
MOST_THUMBNAILS = 48


class MomentCards:
    def __init__(self, wiring: Wiring) -> None:
        self.cards, self.status = panel(elem_id="moments"), panel(elem_id="clip")
        wiring.on_act("choose", "choice", self.choose)
        wiring.on_act("clip", "clip", self.download)
        wiring.on_act("add", "add", self.add, adds_up=True)
        wiring.on_act("add-all", "add", self.add_all, adds_up=True)

    def choose(self, visit: Visit, start: object, end: object) -> None:
        question, moment = _pressed(visit, start, end)
        visit.update(question=replace(question, chosen=moment.span))

    def download(self, visit: Visit, start: object, end: object) -> None:
        question, moment = _pressed(visit, start, end)
        visit.work.retry(CLIP)
        visit.update(question=replace(question, clip=moment.span))

    def add(self, visit: Visit, start: object, end: object) -> None:
        question, moment = _pressed(visit, start, end)
        tray.add(visit, [(visit.need_video(), moment, question.query)])

    def add_all(self, visit: Visit) -> None:
        question, answer = answered(visit)
        tray.add(visit, [(visit.need_video(), moment, question.query) for moment in answer.occurrences])

    def plan(self, visit: Visit, video: Video, question: Question) -> None:
        if (answer := shown(visit).value) is not None:
            need_stills(visit, THUMBNAILS, [(video, m.peak) for m in on_show(answer)[:MOST_THUMBNAILS]])
            if question.trim is not None:
                tray.add_trimmed(visit, video, answer, chosen_moment(question, answer), question)
        if (span := question.clip) is not None:
            limits = visit.host.settings.limits
            visit.work.need(
                CLIP,
                (video.upload, span),
                lambda _: downloads.cut(visit.files_for(video), video, [span], limits, question.query),
            )

    def draw(self, visit: Visit) -> Parts:
        video, question, (key, answer) = visit.video, visit.state.question, shown(visit).latest
        if video is None or question is None or answer is None:
            return {self.cards: "", self.status: ""}
        chosen, (stills_key, stills) = chosen_moment(question, answer), visit.work[THUMBNAILS].latest
        added = frozenset(m.span for m in on_show(answer) if tray.holds(visit, video, m))
        under = views.hint(views.edge_ranges(chosen))
        if not question.like:
            under += marks.buttons(video, answer, chosen)

        def cards() -> str:
            thumbnails = {time: frame for (each, time), frame in (stills or {}).items() if each is video}
            beside = partial(_buttons, added=added)
            listed = views.moment_list(
                answer, chosen, thumbnails, beside, f'<div class="under">{under}</div>'
            )
            if len(added) < len(answer.occurrences) > 1:
                listed += views.chip(
                    f"Add all {len(answer.occurrences)} to the piece", "add-all", look="link"
                )
            return listed

        return {
            self.cards: Lazy((key, stills_key, chosen.span, tuple(sorted(added))), cards),
            self.status: _move(visit, answer, chosen) + _clip(visit, question, answer) + _refusals(visit),
        }


def _pressed(visit: Visit, start: object, end: object) -> tuple[Question, Moment]:
    question, answer = answered(visit)
    if (moment := moment_near(answer, span_of("A moment", (start, end)))) is None:
        raise QueryError("That moment is no longer listed: choose another.")
    return question, moment


def _buttons(moment: Moment, added: frozenset[tuple[float, float]]) -> str:
    add = tray.add_button(moment.span in added, "add", *moment.span)
    return add + views.chip("", "clip", *moment.span, look="icon download", spoken="Download this clip")


def _move(visit: Visit, answer: Answer, chosen: Moment) -> str:
    """While more of the video is read, only the first answer and the last move the player."""
    request = f"{visit.stamps.get('question')} {visit.stamps.get('open')} {answer.partial}"
    return links.move_player(request, chosen.span, follows=not answer.partial or answer.marked)


def _clip(visit: Visit, question: Question, answer: Answer) -> str:
    if question.clip is None:
        return notice(visit, "clip")
    job, times = visit.work[CLIP], views.span(*question.clip)
    link = links.download(visit.link(job.value), f"Download {times} again", visit.stamps.get("clip"))
    if all(moment.span != question.clip for moment in on_show(answer)):
        # It was asked for, so the download starts. But it must not pass for a moment that is listed now.
        link = f"<div hidden>{link}</div>"
    return notice(visit, "clip", job, f"Cutting {times}…") + link


def _refusals(visit: Visit) -> str:
    return notice(visit, "choice") + notice(visit, "add")
