"""A short reel: the best seconds for a query, or a summary of the whole video."""

from pathlib import Path
from typing import NamedTuple

import gradio as gr

from ddm_vtg import views
from ddm_vtg.export import highlights, shortfall, summarise
from ddm_vtg.results import FOUND, Answer
from ddm_vtg.spans import Span

from ..server.state import Reel
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import downloads, links
from ..ui.wiring import Field, Parts, Wiring, notice, panel
from .asking import Asking, looks_asked, said_of_video

SHORTEST_REEL, LONGEST_REEL, USUAL_REEL = 2, 180, 10
NEAREST = "That is probably not in this video, so these are only the nearest seconds."
ROUGH = "This is from a quick first reading. It will be made again when the video has been read in full."
UNSURE = "It is not certain that these seconds show what you asked for ({}), so check them yourself."


class Made(NamedTuple):
    path: Path
    spans: list[Span]
    duration: float
    notes: str


REEL = Slot[Made]("reel", heavy=True)


class HighlightsTab:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        with gr.Row(elem_classes="scene"):
            with gr.Column(scale=2, min_width=300):
                self.query = gr.Textbox(
                    label="Highlights of what?",
                    info="Leave it empty for a summary of the whole video.",
                    placeholder="someone scores a goal",
                    max_lines=1,
                    elem_id="reel-query",
                )
                self.seconds = gr.Slider(
                    SHORTEST_REEL, LONGEST_REEL, USUAL_REEL, step=1, label="Length (seconds)"
                )
                button = gr.Button("Make the reel", variant="primary")
                self.notice = panel(elem_id="reel-notice")
            with gr.Column(scale=3, min_width=300):
                self.reel = panel(elem_id="reel")
        wiring.on([button.click, self.query.submit], "reel", self.make, [self.query, self.seconds])

    def make(self, visit: Visit, query: str, seconds: float) -> None:
        query = self.host.settings.check_query(query) if query and str(query).strip() else ""
        visit.need_video()
        visit.work.retry(REEL)
        visit.update(reel=Reel(query, seconds))

    def plan(self, visit: Visit) -> None:
        video, state, reel, asking = visit.video, visit.state, visit.state.reel, Asking.of(visit)
        if video is None or reel is None:
            return

        def made(job: Job[Made]) -> Made:
            index = video.so_far(lambda: job.wanted)
            duration, model = video.duration or index.duration, self.host.models.get()
            if reel.query:
                answer = asking.with_second_look(model, index, asking.find(model, index, reel.query), state)
                spans = highlights(answer, reel.seconds)
                notes = [*_doubt(answer), *(x for x in answer.warnings if x not in said_of_video(visit))]
            else:
                spans, notes = summarise(index, reel.seconds), [ROUGH] if index.skimmed else []
            notes += shortfall(spans, reel.seconds, index.duration)
            kind = "highlights" if reel.query else "summary"
            path = downloads.cut(visit.files_for(video), video, spans, self.host.settings.limits, kind)
            return Made(path, spans, duration, views.partial_note(index) + "".join(map(views.warning, notes)))

        origin = (video.upload, reel, reel.query and asking)
        visit.work.need(
            REEL,
            origin,
            made,
            (video.starts, video.complete, reel.query and (looks_asked(state), visit.marks.of(reel.query))),
        )

    def draw(self, visit: Visit) -> Parts:
        reel, job, shown = visit.state.reel or Reel("", USUAL_REEL), visit.work[REEL], ""
        if made := job.value:
            length = sum(end - start for start, end in made.spans)
            title = f"Highlights of “{reel.query}”" if reel.query else "A summary of the video"
            kind = "highlights" if reel.query else "summary"
            shown = links.revealed(
                links.player(visit.link(made.path))
                + views.hint(f"{title}. It comes from these stretches:")
                + views.stretches(made.spans, made.duration)
                + links.download(visit.link(made.path), f"Download the {kind} ({length:.0f} s, MP4)"),
                visit.stamps.get("reel"),
            )
        return {
            self.query: Field(reel.query, once=True),
            self.seconds: Field(reel.seconds, once=True),
            self.notice: notice(visit, "reel", job, "Choosing and cutting…") + (made.notes if made else ""),
            self.reel: shown,
        }


def _doubt(answer: Answer) -> list[str]:
    if not answer.found:
        return [NEAREST]
    return [] if answer.verdict == FOUND else [UNSURE.format(views.chance(answer, answer.moments[0]))]
