"""The page and its HTTP API."""

import argparse
import os
import sys
from collections.abc import Sequence

from ddm_vtg.console import add_version, write_any_text
from ddm_vtg.errors import DDMError


def main(argv: Sequence[str] | None = None) -> None:
    """The `ddm-vtg-app` command."""
    parser = argparse.ArgumentParser(
        prog="ddm-vtg-app",
        description="Serve the DDM-VTG page. Limits are set by DDM_VTG_* environment variables.",
    )
    add_version(parser)
    parser.add_argument("--host", help="address to listen on (default: GRADIO_SERVER_NAME, or 127.0.0.1)")
    parser.add_argument("--port", type=int, help="default: GRADIO_SERVER_PORT, or the first free from 7860")
    parser.add_argument("--open", action="store_true", help="open the page in a browser")
    parser.add_argument("--checkpoint", help="a folder or a Hub id (default: the bundled checkpoint)")
    parser.add_argument("--device", help="cpu, cuda or mps (default: the best there is)")
    parser.add_argument("--exact", action="store_true", help="encode frames in float32, more slowly")
    parser.add_argument("--samples", help="a folder that holds the lab's real samples; stops their download")
    parser.add_argument(
        "--library",
        metavar="FOLDER",
        action="append",
        help="serve the videos of a folder, where they lie; give it once for each folder",
    )
    write_any_text()
    args = parser.parse_args(argv)

    from .server.settings import Settings

    try:
        settings = Settings.from_env(
            args.checkpoint, args.device, args.exact, args.samples, args.library or ()
        )
        settings.check_address(args.host)
        if settings.zero_gpu:
            import spaces
        os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

        from .server.launch import serve

        serve(settings, host=args.host, port=args.port, open_browser=args.open)
    except (DDMError, OSError) as error:
        sys.exit(f"ddm-vtg-app: {error}")
