"""The switches under the player: show where the words match, and look closer."""

from dataclasses import replace
from pathlib import Path

from ddm_vtg import views
from ddm_vtg.arguments import flag
from ddm_vtg.errors import QueryError
from ddm_vtg.lab import match_map
from ddm_vtg.results import PICTURE, by_network

from ..server.state import Question
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Slot
from ..tabs.asking import can_look
from ..ui import downloads, links
from ..ui.wiring import Parts, Wiring, notice, panel
from . import photos
from .answers import ANSWER, SECOND_LOOK, answered, shown

MAP = Slot[Path | None]("match map")
NO_MAP = "This query looks for nothing in the picture, so there is nothing to show."


class PlayerTools:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        self.tools = panel(elem_id="tools")
        wiring.on_act("where", "where", self.show_where)
        wiring.on_act("closer", "closer", self.look_closer)

    def show_where(self, visit: Visit, wanted: object) -> None:
        visit.work.retry(MAP)
        visit.update(shows_where=flag("wanted", wanted))

    def look_closer(self, visit: Visit, wanted: object) -> None:
        """Switching it on looks at the answer on show, however sure that is."""
        question, looks = answered(visit)[0], flag("wanted", wanted)
        if looks and not can_look(visit.work[ANSWER].value):
            raise QueryError("This kind of answer cannot be looked at more closely.")
        if (second := visit.work[SECOND_LOOK]).problem or (second.value and not second.value.verified):
            visit.work.forget(SECOND_LOOK)
        visit.update(question=replace(question, verify=looks), looks_closer=looks)

    def plan(self, visit: Visit, video: Video, question: Question) -> None:
        answer, index = shown(visit).value, video.widest
        if answer is None or index is None or not visit.state.shows_where or not _has_map(visit):
            return

        def save(_: object) -> Path | None:
            model = self.host.models.get()
            found = match_map(model, index, question.query, question.literal)
            if found is None and by_network(answer):
                found = match_map(model, index, question.query, literal=True)
            return downloads.map_file(visit.files_for(video), found) if found else None

        visit.work.need(
            MAP, (video.upload, question.query, question.literal), save, again=(index.duration, index.partial)
        )

    def draw(self, visit: Visit) -> Parts:
        if visit.video is None:
            return {self.tools: ""}
        state, switches, notes = visit.state, [], []
        if _has_map(visit):
            job, is_on = visit.work[MAP], state.shows_where
            switches.append(views.chip("Show where", "where", not is_on, pressed=is_on, look="switch"))
            notes += [
                links.match_map(visit.link(job.value)),
                notice(visit, "where", job if job.problem else None),
            ]
            if is_on and job.origin and not (job.running or job.value or job.problem):
                notes.append(views.hint(NO_MAP))
        if can_look(shown(visit).value):
            is_here, is_on = self.host.models.get().senses.second_look.downloaded, state.looks_closer
            label = "Look closer" if is_here else "Look closer (2 GB download)"
            switches.append(views.chip(label, "closer", not is_on, pressed=is_on, look="switch"))
            notes.append(notice(visit, "closer", visit.work[SECOND_LOOK], "Looking closer…"))
        return {self.tools: views.chips(*switches, photos.BOX_BUTTON) + photos.BOX_HELP + "".join(notes)}


def _has_map(visit: Visit) -> bool:
    """An earlier release's index has no cells, and a photo, speech and writing are not matched by them."""
    question, answer = visit.state.question, shown(visit).value
    index = visit.video.widest if visit.video else None
    if question is None or question.like or answer is None or index is None or index.cells is None:
        return False
    return by_network(answer) or answer.moments[0].source == PICTURE
