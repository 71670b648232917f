"""How the page meets Gradio. Events only change the visit's state, and one function draws the page from it.

visit.js asks `pulse` whether anything has changed, and if so calls that function with a digest of each part
that it shows. So a reply that was lost, a reload and a restart of the server all mend in the same way.
"""

import hashlib
import inspect
import json
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import gradio as gr
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from ddm_vtg import views
from ddm_vtg.errors import DDMError
from ddm_vtg.export import format_time

from ..server.host import Host
from ..server.problems import sentence
from ..server.visit import SAME_CLICK, Visit
from ..server.work import Job
from . import links

SHORTEST_KEY = 32


@dataclass(frozen=True)
class Lazy:
    """A part that is made only when `key` changes, such as a chart."""

    key: Hashable
    make: Callable[[], Any]


@dataclass(frozen=True)
class Field:
    """A control's value. It is not sent back to a visitor who has just typed it."""

    value: Any
    once: bool = False
    """Set it only when the page loads."""
    choices: tuple[tuple[str, Any], ...] | None = None


Parts = dict[Any, Any]
"""By component: HTML, None for no chart, `gr.update`, `Lazy` or `Field`."""


class Tab(Protocol):
    def plan(self, visit: Visit) -> None:
        """Call `visit.work.need` for each result that the state calls for."""

    def draw(self, visit: Visit) -> Parts:
        """Every one of its parts, from the state and the results alone."""


def panel(value: str = "", **options: Any) -> gr.HTML:
    return gr.HTML(value, js_on_load=None, apply_default_css=False, **options)


@dataclass(frozen=True)
class Act:
    """What a button that `views.act` has named does. The fields are as in `Wiring.on_act`."""

    place: str
    action: Callable[..., object]
    slow: bool
    adds_up: bool


def chart(timeline: bool = False, **options: Any) -> gr.Plot:
    """Hidden by the style sheet while it is empty. A click on a timeline seeks."""
    classes = ["chart", "timeline"] if timeline else ["chart"]
    return gr.Plot(show_label=False, container=False, elem_classes=classes, **options)


def figure(job: Job[Any], make: Callable[[Any], Any], *others: Job[Any]) -> Lazy | None:
    """A chart of the job's value. It is drawn again when one of the `others` has a new value too."""
    key, value = job.latest
    return None if value is None else Lazy((key, *(other.latest[0] for other in others)), lambda: make(value))


def notice(visit: Visit, place: str, job: Job[Any] | None = None, working: str = "") -> str:
    """Why the latest request here was refused; or else why its job failed, or that it is under way."""
    if place in visit.notices:
        text, stamp = visit.notices[place]
        return links.revealed(views.problem(text), stamp)
    if job is not None and job.problem:
        return links.revealed(views.problem(job.problem), visit.stamps.get(place))
    if job is not None and job.running and job.progress:
        doing, done, total = job.progress
        if not done:
            return views.working(f"{doing}… A model may have to be downloaded first.")
        return views.working(f"{doing}: {format_time(done)} of {format_time(total)}…")
    return views.working(working) if job is not None and job.running and job.value is None else ""


def on_slider(slider: gr.Slider, value: object) -> float:
    """What the slider shows once its box is left: the nearest number in its range, where nothing is 0."""
    number = value if isinstance(value, int | float) and value == value else 0
    return min(max(number, slider.minimum), slider.maximum)


def moves(*controls: Any) -> list[Any]:
    """The events by which a visitor changes them. A slider's reset arrow fires only `release`."""
    sliders = [each.release for each in controls if isinstance(each, gr.Slider)]
    return [each.blur if isinstance(each, gr.Textbox) else each.input for each in controls] + sliders


def perform(
    visit: Visit,
    place: str,
    stamp: float,
    action: Callable[[], None],
    slow: bool = False,
    adds_up: bool = False,
) -> None:
    """Any failure becomes a sentence at `place`. A `slow` action runs outside the visit's lock.

    An action that arrives after a later one at its place is dropped, unless such actions add up.
    """

    def attempt() -> None:
        try:
            action()
        except Exception as error:
            if visit.is_newest(place, stamp):
                visit.notices[place] = sentence(error), stamp

    with visit.lock:
        if not visit.is_newest(place, stamp) and not adds_up:
            return
        # A refusal stands until the visitor does something else.
        visit.notices = {k: x for k, x in visit.notices.items() if k != place and x[1] > stamp - SAME_CLICK}
        if not slow:
            attempt()
    if slow:
        attempt()
    visit.changed()


class Wiring:
    def __init__(self, host: Host) -> None:
        self.host, self._ticket = host, gr.Textbox(visible=False)
        self.acts: dict[str, Act] = {}
        button, sent = gr.Button(elem_id="act"), gr.Textbox(visible=False)
        self._listen([button.click], self._act, [sent], "[window.ddmVtg.acted()]", queue=False)

    def on(
        self,
        triggers: Sequence[Any],
        place: str,
        action: Callable[..., object],
        inputs: Sequence[Any] = (),
        slow: bool = False,
    ) -> None:
        """Call `action(visit, *values)` on each trigger, such as `button.click`.

        Of the actions at one `place` the newest wins, and a refusal is said there. A `slow` one, which opens
        a file, also gets its `stamp`. It goes through Gradio's queue, where alone ZeroGPU's token is added.
        """

        def act(visit: Visit, stamp: float, values: Sequence[Any]) -> None:
            read = [
                on_slider(each, x) if isinstance(each, gr.Slider) else x
                for each, x in zip(inputs, values, strict=True)
            ]
            visit.reported |= {each._id: x for each, x in zip(inputs, read, strict=True)}
            action(visit, *read, **({"stamp": stamp} if slow else {}))

        def run(visit: Visit, stamp: float, *values: Any) -> None:
            perform(visit, place, stamp, partial(act, visit, stamp, values), slow)

        self._listen(triggers, run, inputs, "values", queue=slow)

    def on_act(
        self, name: str, place: str, action: Callable[..., object], slow: bool = False, adds_up: bool = False
    ) -> None:
        """The same, for a button that `views.act` gave this `name`. If it `adds_up`, every press counts."""
        self.acts[name] = Act(place, action, slow, adds_up)

    def perform_act(self, visit: Visit, stamp: float, name: str, values: Sequence[object]) -> None:
        act = self.acts[name]
        options = {"stamp": stamp} if act.slow else {}

        def run() -> None:
            try:
                inspect.signature(act.action).bind(visit, *values, **options)
            except TypeError:
                raise DDMError("That button is out of date: reload the page.") from None
            act.action(visit, *values, **options)

        perform(visit, act.place, stamp, run, act.slow, act.adds_up)

    def _act(self, visit: Visit, stamp: float, sent: object) -> None:
        try:
            name, *values = json.loads(str(sent))
        except (ValueError, TypeError):
            return
        if str(name) in self.acts:
            self.perform_act(visit, stamp, str(name), values)

    def _listen(
        self,
        triggers: Sequence[Any],
        call: Callable[..., None],
        inputs: Sequence[Any],
        values: str,
        queue: bool,
    ) -> None:
        """`values` is the JavaScript that gives the inputs' values."""

        def run(ticket: str, *values: Any) -> None:
            key, _, stamp = str(ticket).partition(" ")
            if len(key) >= SHORTEST_KEY and stamp.isascii() and stamp.isdecimal():
                call(self.host.visit(f"page:{key}"), float(stamp[:18]), *values)

        gr.on(
            triggers,
            run,
            [self._ticket, *inputs],
            [
                each for each in inputs if isinstance(each, gr.File | gr.UploadButton)
            ],  # Emptied, to take another.
            js=f"(_, ...values) => [window.ddmVtg.ticket(), ...{values}]",
            queue=queue,
            preprocess=False,  # Gradio would answer a half-typed number with an error.
            trigger_mode="multiple",
            concurrency_limit=None,
            show_progress="hidden",
            api_visibility="private",
        )

    def draw_from(self, tabs: Sequence[Tab]) -> None:
        self.host.planners += [tab.plan for tab in tabs]
        trigger, seen = gr.Button(elem_id="draw"), gr.Textbox(visible=False)
        drawn = panel(elem_id="drawn")

        def draw(key: str, shown: str) -> Parts:
            if len(str(key)) < SHORTEST_KEY:
                return {drawn: gr.skip()}
            visit, digests = self.host.visit(f"page:{key}"), dict(re.findall(r"(\d+):(\w+)", str(shown)))
            with visit.lock:
                if not digests:  # A new page: nothing that the last one asked for should scroll or download.
                    visit.stamps, visit.reported, visit.notices = {}, {}, {}
                version = _version(self.host, visit)
                changed = _changes(visit, {k: v for tab in tabs for k, v in tab.draw(visit).items()}, digests)
            now = " ".join(f"{name}:{digest}" for name, digest in digests.items())
            marker = f'<i data-version="{version}" data-shown="{now}"></i>'
            return {part: x.make() if isinstance(x, Lazy) else x for part, x in changed.items()} | {
                drawn: marker
            }

        blank = Visit(self.host, "blank")
        trigger.click(
            draw,
            [self._ticket, seen],
            [*(part for tab in tabs for part in tab.draw(blank)), drawn],
            js="() => window.ddmVtg.shown()",
            queue=False,
            trigger_mode="multiple",
            show_progress="hidden",
            api_visibility="private",
        )


def _changes(visit: Visit, parts: Parts, digests: dict[str, str]) -> Parts:
    """The parts that the page does not show yet. `digests` is brought up to date."""
    changed = {}
    for part, value in parts.items():
        name = str(part._id)
        before, what = digests.get(name), value.key if isinstance(value, Lazy) else value
        digests[name] = hashlib.blake2s(repr(what).encode(errors="replace"), digest_size=5).hexdigest()
        if digests[name] == before:
            continue
        if not isinstance(value, Field):
            changed[part] = value
        elif value.choices is not None:
            changed[part] = gr.update(value=value.value, choices=list(value.choices))
        elif before is None:
            changed |= {part: value.value} if value.value != (part.value or type(value.value)()) else {}
        elif not value.once and visit.reported.pop(part._id, None) != value.value:
            changed[part] = value.value
    return changed


def _version(host: Host, visit: Visit | None) -> str:
    return f"{visit and visit.version}-{host.models.ready:d}{bool(host.models.problem):d}"


def pulse_route(host: Host) -> Route:
    """A plain request, as a failure of one of Gradio's would show the visitor an error."""

    async def pulse(request: Request) -> JSONResponse:
        visit = host.known(f"page:{request.headers.get('x-visit', '')}")
        busy, settling = (visit.busy, visit.work.settling) if visit else (False, False)
        busy = busy or (host.library is not None and host.library.busy)
        reply = {"version": _version(host, visit), "busy": busy, "settling": settling}
        return JSONResponse(reply, headers={"cache-control": "no-store"})

    return Route("/pulse", pulse)
