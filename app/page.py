"""The tabs, put together."""

import gradio as gr

from .api import Api
from .lab.tab import LabTab
from .server.visitors import Host
from .tabs.chapters import ChaptersTab
from .tabs.find import FindTab
from .tabs.highlights import HighlightsTab
from .ui.video_bar import VideoBar
from .ui.wiring import Page, connect, page_key, panel

BLIND_SPOTS = """<p class="hint blind-spots">The model looks at one frame a second. It sees no direction of
motion and no event shorter than a second, and it hears no sound.</p>"""


def build(host: Host) -> gr.Blocks:
    with Page(title="DDM-VTG: find a moment in a video", analytics_enabled=False, fill_width=True) as page:
        bar = VideoBar(host)
        with gr.Tabs(elem_id="tabs"):
            with gr.Tab("Find"):
                find = FindTab(host)
            with gr.Tab("Chapters"):
                chapters = ChaptersTab(host)
            with gr.Tab("Highlights"):
                highlights = HighlightsTab(host)
            with gr.Tab("Lab"):
                lab = LabTab(host)
        panel(BLIND_SPOTS)
        Api(host)

        bar.tabs = (find, chapters, highlights, lab)
        outputs, status = bar.outputs, bar.status
        connect(host, page.load, bar.greet, [], [], status)
        opened = [
            connect(
                host, bar.upload.upload, bar.open, [bar.upload], outputs, status, trigger_mode="multiple"
            ),
            connect(host, bar.resume.click, bar.go_on, [], outputs, status),
        ]
        for event in opened:
            connect(host, event.then, bar.watch, [], outputs, status, trigger_mode="multiple")
        opened.append(connect(host, bar.sample.click, bar.open_sample, [], outputs, status))
        connect(host, bar.cancel.click, bar.stop, [], outputs, status)
        connect(host, bar.remove.click, bar.close, [], outputs, status)
        find.wire(bar, opened)
        chapters.wire(bar, [find.level, find.strictness])

        def leave(request: gr.Request) -> None:
            """A dropped connection looks the same as a closed page, so this only stops the work."""
            visitor = host.known(page_key(request))
            if visitor is not None and visitor.video is not None:
                visitor.video.stop()

        page.unload(leave)
    return page.queue(max_size=host.settings.max_queue, api_open=False)
