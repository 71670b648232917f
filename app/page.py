"""The tabs, put together."""

from typing import Any

import gradio as gr

from .api import Api
from .find.tab import FindTab
from .lab.tab import LabTab
from .piece.tab import PieceTab
from .server.host import Host
from .tabs.chapters import ChaptersTab
from .tabs.highlights import HighlightsTab
from .tabs.video_bar import VideoBar
from .tabs.video_list import VideoList
from .ui.wiring import Tab, Wiring, panel

BLIND_SPOTS = """<p class="hint blind-spots">The model looks at one frame a second, so it can miss
anything shorter. Of the sound, it hears only speech.</p>"""


class Blocks(gr.Blocks):
    def validate_inputs(self, block_fn: Any, inputs: list[Any]) -> None:
        """A caller may leave out the settings that a route has gained. Gradio would refuse the request."""
        missing = block_fn.inputs[len(inputs) :]
        if all(getattr(each, "value", None) is not None for each in missing):
            inputs += [each.value for each in missing]
        super().validate_inputs(block_fn, inputs)


class Page:
    def __init__(self, host: Host) -> None:
        title = "DDM-VTG: find a moment in a video"
        with Blocks(title=title, analytics_enabled=False, fill_width=True) as self.blocks:
            wiring = self.wiring = Wiring(host)
            self.bar = VideoBar(wiring)
            with gr.Row(elem_id="body"):
                self.videos = VideoList(wiring)
                with gr.Tabs(elem_id="tabs"):
                    with gr.Tab("Find"):
                        self.find = FindTab(wiring)
                    with gr.Tab("Chapters"):
                        self.chapters = ChaptersTab(wiring)
                    with gr.Tab("Highlights"):
                        self.highlights = HighlightsTab(wiring)
                    with gr.Tab("Lab"):
                        self.lab = LabTab(wiring)
                    self.piece = PieceTab(wiring)
            panel(BLIND_SPOTS)
            Api(host)
            tabs: list[Tab] = [self.find, self.chapters, self.highlights, self.lab, self.piece]
            wiring.draw_from([self.bar, *tabs, self.videos])
        self.blocks.queue(max_size=host.settings.max_queue, api_open=False)
