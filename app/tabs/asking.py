"""The page's settings, with which every tab asks, so that no two give different verdicts."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from ddm_vtg import views
from ddm_vtg.answers import AT_HAND, Among
from ddm_vtg.grounder import Grounder
from ddm_vtg.index import VideoIndex
from ddm_vtg.query import GUESS, wanted
from ddm_vtg.results import Answer, by_network
from ddm_vtg.uncertainty import FOOTAGE_WARNINGS, UNCALIBRATED

from ..server.state import State
from ..server.visit import NO_VIDEO, Visit

DOUBTFUL = (0.1, 0.995)  # Of presence. Outside it, a second look seldom changes the verdict.


def can_look(answer: Answer | None) -> bool:
    return answer is not None and by_network(answer) and UNCALIBRATED not in answer.warnings


@dataclass(frozen=True)
class Asking:
    level: float
    strictness: float
    subtitles: Hashable
    tracks: tuple[str, ...]
    visit: Visit = field(compare=False)

    @classmethod
    def of(cls, visit: Visit) -> "Asking":
        state, subtitles = visit.state, visit.video and visit.video.subtitles_seen
        return cls(state.level / 100, state.strictness, subtitles, state.tracks, visit)

    def options(self, query: str, verify: bool = False, literal: bool = False) -> dict[str, Any]:
        """The tracks that a video has are searched unasked, and marks count in whichever video they are."""
        return {
            "level": self.level,
            "strictness": self.strictness,
            "verify": verify,
            "literal": literal,
            "everywhere": Among(() if literal else (AT_HAND, *self.tracks)),
        } | self.visit.marks.options(query)

    def find(self, model: Grounder, index: VideoIndex, query: str, **options: bool) -> Answer:
        return model.find(index, query, **self.options(query, **options))

    def with_second_look(self, model: Grounder, index: VideoIndex, quick: Answer, state: State) -> Answer:
        return self.find(model, index, quick.query, verify=True) if calls_for_look(state, quick) else quick


def calls_for_look(state: State, quick: Answer) -> bool:
    """While Look closer is on, every doubtful answer gets a second look, and so does a sentence of parts."""
    asked = state.question is not None and state.question.verify and state.question.query == quick.query
    doubtful = DOUBTFUL[0] < quick.presence < DOUBTFUL[1]
    doubtful = (doubtful or views.has_parts(quick) or wanted(quick.query).kind == GUESS) and not quick.partial
    return can_look(quick) and (asked or (state.looks_closer and doubtful))


def looks_asked(state: State) -> tuple[bool, str]:
    """All of the state that `calls_for_look` reads."""
    return state.looks_closer, state.question.query if state.question and state.question.verify else ""


def said_of_video(visit: Visit) -> tuple[str, ...]:
    """The warnings that stand once, by the video's name, and so are left out of every answer."""
    index = visit.video and visit.video.widest
    return (*FOOTAGE_WARNINGS, *(index.warnings if index else ()))


def no_video(visit: Visit, asked: object) -> str:
    return views.warning(NO_VIDEO) if asked and visit.video is None and not visit.opening else ""
