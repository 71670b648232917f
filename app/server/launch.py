"""Launch the page."""

import hmac
import os
import sys
import threading
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from ddm_vtg.views import STYLE_SHEET

from ..page import Page
from ..ui.wiring import pulse_route
from .gate import Gate
from .host import Host
from .settings import Settings

UI = Path(__file__).parents[1] / "ui"
SCRIPTS = ("visit.js", "drafts.js", "page.js", "timeline.js", "picture.js", "piece.js")
THREADS_FOR_QUERIES = 32
SESSIONS_REMEMBERED = 100  # Gradio keeps a copy of the page for each. The app keeps nothing in them.


def theme() -> gr.themes.Base:
    """Its fonts are Gradio's own files, served by this server. The semibold one lacks most letters."""
    plex = gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700))
    font = [plex, gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")]
    return gr.themes.Default(primary_hue="sky", neutral_hue="slate", radius_size="lg", font=font).set(
        color_accent="#1f83c4",
        button_secondary_background_fill="*neutral_100",
        button_secondary_background_fill_dark="*neutral_700",
        button_small_padding="5px 12px",
        button_small_text_size="13px",
        button_medium_padding="8px 14px",
        button_primary_background_fill="#0b6fb0",
        button_primary_background_fill_dark="#1779ba",
        button_primary_background_fill_hover="#095c92",
        button_primary_background_fill_hover_dark="#1f83c4",
        body_text_color_subdued="*neutral_500",
        block_info_text_color="*neutral_500",
        checkbox_border_color_dark="*neutral_400",
        slider_color="#1f83c4",
        slider_color_dark="#1f83c4",
    )


def serve(settings: Settings, host: str | None, port: int | None, open_browser: bool) -> None:
    shared = Host(settings)
    threading.Thread(target=shared.sweep_for_ever, daemon=True).start()
    if shared.library is not None:
        threading.Thread(target=shared.library.watch_for_ever, daemon=True).start()
        threading.Thread(target=shared.library.watch_marks_for_ever, daemon=True).start()
    launch(shared, host, port, open_browser).block_thread()


def launch(shared: Host, host: str | None, port: int | None, open_browser: bool = False) -> gr.Blocks:
    """Returns once the page is being served."""
    (settings := shared.settings).check_address(host)

    def logs_in(_: str, password: str) -> bool:
        return hmac.compare_digest(*(x.encode(errors="replace") for x in (password, settings.password)))

    os.environ["GRADIO_TEMP_DIR"] = str(settings.uploads)  # Read as each component is made.
    # Or Gradio tabulates its last 10,000 requests after each one, for a monitor that is switched off.
    os.environ |= {"GRADIO_ANALYTICS_CACHE_FREQUENCY": str(sys.maxsize), "GRADIO_ANALYTICS_MAX_EVENTS": "100"}
    page = Page(shared).blocks
    if settings.zero_gpu:
        shared.models.claim_gpu()
    page.launch(
        prevent_thread_lock=True,
        server_name=host,
        server_port=port,
        auth=logs_in if settings.password else None,
        auth_message="Any name will do." if settings.password else None,
        share=False if settings.libraries else None,
        inbrowser=open_browser,
        theme=theme(),
        css_paths=[STYLE_SHEET, UI / "page.css", UI / "answer.css"],
        head="".join(f"<script>{(UI / name).read_text('utf-8')}</script>" for name in SCRIPTS),
        app_kwargs={"middleware": [Middleware(Gate, host=shared)], "routes": [pulse_route(shared)]},
        max_file_size=settings.limits.max_bytes,
        max_threads=settings.max_indexing + THREADS_FOR_QUERIES,
        state_session_capacity=SESSIONS_REMEMBERED,
        footer_links=["api", "settings"],
        enable_monitoring=False,
        run_history=False,
        ssr_mode=False,
        _frontend=False,  # Or Gradio gives up if its first page takes 3 seconds, as it can on a busy machine.
    )
    threading.Thread(target=shared.models.warm_up, daemon=True).start()
    if shared.library is not None:
        shared.library.changed()
    return page
