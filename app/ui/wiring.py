"""How a tab's handler meets Gradio: it gets its own visitor, and any failure becomes a sentence."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gradio as gr
from gradio.events import Dependency

from ..server.problems import sentence
from ..server.visitors import Host
from . import cards

Updates = dict[Any, Any]
"""New values, by component."""
Handler = Callable[..., Iterator[Updates]]
"""Takes the visitor, then the inputs' values."""

HEAVY: dict[str, Any] = {"concurrency_limit": 4, "concurrency_id": "heavy"}
"""Cuts and lab runs queue apart from queries, which never wait for them."""


class Page(gr.Blocks):
    """Sends each of a handler's updates whole.

    Gradio sends the difference from the last update, and its browser client patches that one in place. An
    update that is followed at once by another is then changed before it is shown, and a chart goes missing.
    """

    def handle_streaming_diffs(self, block_fn: Any, data: list[Any], *args: Any, **kwargs: Any) -> list[Any]:
        whole = list(data)
        sent = super().handle_streaming_diffs(block_fn, data, *args, **kwargs)
        return [
            [["replace", [], value]] if isinstance(value, dict) and isinstance(edits, list) else edits
            for value, edits in zip(whole, sent, strict=True)
        ]


def panel(value: str = "", **options: Any) -> gr.HTML:
    return gr.HTML(value, js_on_load=None, apply_default_css=False, **options)


def chart(timeline: bool = False, **options: Any) -> gr.Plot:
    """Hidden by the style sheet while it is empty. A click on a timeline seeks."""
    classes = ["chart", "timeline"] if timeline else ["chart"]
    return gr.Plot(show_label=False, container=False, elem_classes=classes, **options)


def page_key(request: gr.Request) -> str:
    return f"page:{request.session_hash}"


def connect(
    host: Host,
    trigger: Callable[..., Dependency],
    handler: Handler,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    notice: gr.HTML,
    **options: Any,
) -> Dependency:
    """Run `handler` on `trigger`, such as `button.click`. A failure is shown in `notice`."""

    def run(request: gr.Request, *values: Any) -> Iterator[Updates]:
        try:
            if request.session_hash:  # Callers without one would share a visitor.
                yield from handler(host.visitor(page_key(request)), *values)
        except Exception as error:
            yield {notice: cards.problem(sentence(error))}
        # Gradio sends the last update again at the end, when a newer question may own the page.
        yield {notice: gr.skip()}

    defaults = {"show_progress": "hidden", "api_visibility": "private", "concurrency_limit": None}
    return trigger(run, list(inputs), list(dict.fromkeys([*outputs, notice])), **defaults | options)
