"""Files that a visitor takes away. Their names hold nothing that a visitor wrote."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import gradio as gr

from ddm_vtg.errors import QueryError
from ddm_vtg.export import format_time, save_moments
from ddm_vtg.results import Answer
from ddm_vtg.video import write_cut

from ..server.visitors import Host, Visitor
from . import cards
from .wiring import Updates, connect, panel

FORMATS = {"JSON": "json", "CSV": "csv", "WebVTT chapters": "vtt"}


def cut(visitor: Visitor, spans: Sequence[tuple[float, float]], name: str = "") -> Path:
    stem = name or "moment-" + format_time(spans[0][0]).replace(":", "-")
    video, limits = visitor.need_video(), visitor.host.settings.limits
    return write_cut(video.path, spans, visitor.new_file("cut", f"{stem}.mp4"), limits=limits)


def moments_file(visitor: Visitor, answers: Sequence[Answer], suffix: str) -> Path:
    return save_moments(answers, visitor.new_file("moments", f"moments.{suffix}"))


def last_answers(visitor: Visitor, tab: str) -> list[Answer]:
    visitor.need_video()
    if tab not in visitor.results:
        raise QueryError("There is nothing to save yet: ask for a moment first.")
    return visitor.results[tab]


def save_buttons(host: Host, tab: str) -> gr.HTML:
    """A button for each format of the tab's answers. Returns the place where the link appears."""
    with gr.Row(elem_classes="line"):
        panel(cards.hint("Save all the moments as"), elem_classes="fit")
        buttons = [gr.Button(label, size="sm", scale=0) for label in FORMATS]
    link = panel()

    def save(suffix: str, visitor: Visitor) -> Iterator[Updates]:
        path = moments_file(visitor, last_answers(visitor, tab), suffix)
        yield {link: cards.download(path, f"Download {path.name}", at_once=True)}

    for button, suffix in zip(buttons, FORMATS.values(), strict=True):
        connect(host, button.click, partial(save, suffix), [], [], link)
    return link
