"""Refusals that must come before Gradio reads a request.

Gradio downloads any address that is given in a file's place, serves its whole folder through `/file=`, and
answers a full disk with a bare 500. It keeps the parts of a dropped upload, and gives equal uploads one path.
"""

import json
import mimetypes
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ddm_vtg.files import is_disk_full

from .host import Host
from .problems import DISK_FULL
from .settings import is_loopback

SPARE_BYTES = 50_000_000  # An upload must leave this much free, for indexes and cuts.
FORM_BYTES = 10_000  # What a multipart form adds to its file.
MAX_MESSAGE_BYTES = 1_000_000
UPLOADS_ONLY = "This server reads only files that are uploaded to it, not addresses or its own paths."
ROUTES = {"upload", "upload_progress", "queue", "call", "run", "api", "cancel", "reset", "heartbeat"}
ROUTES |= {"info", "openapi.json", "app_id", "startup-events", "user", "login_check", "token"}
"""Those of Gradio's that the page and its clients use."""
SHOWN = ("video/", "image/png")  # Anything else is only ever a download.


class Gate:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, host: Host) -> None:
        self.app, self.host, self.settings = app, host, host.settings
        self._uploads = 0
        self._shared_paths: set[Path] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = scope.get("path", "").partition("/gradio_api/")[2]
        if scope["type"] == "http" and (refusal := self._stranger(Request(scope), route)):
            await refusal(scope, receive, send)
        elif scope["type"] != "http" or not route:
            await self.app(scope, receive, send)
        elif route.startswith("file=") and (file := self.host.links.file(route.removeprefix("file="))):
            await _served(file)(scope, receive, send)
        elif route.partition("/")[0] not in ROUTES:
            await PlainTextResponse(UPLOADS_ONLY, 403)(scope, receive, send)
        elif scope["method"] != "POST":
            await self.app(scope, receive, send)
        elif route.rstrip("/") == "upload":
            await self._upload(scope, receive, send)
        else:
            await self._message(scope, receive, send)

    def _stranger(self, request: Request, route: str) -> Response | None:
        """Gradio's log-in does not cover what is served from here.

        Without one, a site elsewhere could point its own name at this machine, and so read the library.
        """
        if self.settings.password:
            cookies = (x for name, x in request.cookies.items() if name.startswith("access-token"))
            needed = route.startswith(("file=", "upload")) or request.scope["path"].endswith("/pulse")
            known = any(cookie in request.app.tokens for cookie in cookies)
            return _refuse("Log in first.", 401) if needed and not known else None
        name = re.sub(r":\d+$", "", request.headers.get("host", ""))
        if self.settings.libraries and not is_loopback(name):
            return _refuse("Without DDM_VTG_PASSWORD, a library is served only as localhost.", 403)
        return None

    async def _upload(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The bytes are counted as they come too, so a false Content-Length gains nothing."""
        declared = Request(scope).headers.get("content-length", "")
        size, limit = int(declared) if declared.isdecimal() else 0, self.settings.limits.max_bytes
        if size > limit + FORM_BYTES:
            problem = f"The file is {size / 1e6:,.1f} MB and the limit is {limit / 1e6:,.1f} MB."
            await PlainTextResponse(problem, 413)(scope, receive, send)
            return
        try:
            self.settings.uploads.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self.settings.uploads).free >= size + SPARE_BYTES:
                await self._receive_upload(scope, receive, send)
                return
        except OSError as error:
            if not is_disk_full(error):
                raise
        await PlainTextResponse(DISK_FULL, 507)(scope, receive, send)

    async def _receive_upload(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The reply waits until Gradio's own copies are gone, so that each token stands for the only one."""
        tail, size = b"", 0
        reply: list[Message] = []
        tokens = None

        async def whole() -> Message:
            """Gradio deletes what it has received after this error, and after no other."""
            nonlocal tail, size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > self.settings.limits.max_bytes + FORM_BYTES:
                raise MultiPartException("The upload is over the maximum allowed size.")  # Gradio's words.
            tail = (tail + message.get("body", b"")[-16:])[-16:]
            if not message.get("more_body") and not (
                message["type"] == "http.request" and tail.rstrip().endswith(b"--")
            ):
                raise MultiPartException("The upload broke off.")
            return message

        async def hold(message: Message) -> None:
            reply.append(message)

        self._uploads += 1
        try:
            await self.app(scope, whole, hold)
            if reply[0]["status"] == 200:
                self._shared_paths.update(paths := [Path(path) for path in json.loads(reply[1]["body"])])
                tokens = [await run_in_threadpool(self.host.uploads.keep, path) for path in paths]
        finally:
            self._uploads -= 1
            while self._shared_paths and not self._uploads:  # Until then, another upload may be using one.
                (path := self._shared_paths.pop()).unlink(missing_ok=True)
                with suppress(OSError):  # It holds the same bytes under another name.
                    path.parent.rmdir()
        if tokens is not None:
            await JSONResponse(tokens)(scope, receive, send)
        else:
            for message in reply:
                await send(message)

    async def _message(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = b""
        try:
            async for part in Request(scope, receive).stream():
                body += part
                if len(body) > MAX_MESSAGE_BYTES:
                    await _refuse("The request is too large.", 413)(scope, receive, send)
                    return
            paths = list(_paths(json.loads(body or "null")))
        except ClientDisconnect:
            return
        except (ValueError, RecursionError):
            await _refuse("The request is not JSON.", 400)(scope, receive, send)
            return
        if not all(map(self.host.uploads.was_given, paths)):
            await _refuse(UPLOADS_ONLY, 403)(scope, receive, send)
            return

        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)


def _served(file: Path) -> Response:
    kind = mimetypes.guess_type(file.name)[0] or ""
    headers = {"cache-control": "private", "x-content-type-options": "nosniff"}
    if kind.startswith(SHOWN):
        return FileResponse(file, headers=headers, media_type=kind)
    return FileResponse(file, headers=headers, media_type="application/octet-stream", filename=file.name)


def _refuse(problem: str, status: int) -> JSONResponse:
    return JSONResponse({"detail": problem, "error": problem}, status)


def _paths(value: object) -> Iterator[object]:
    if isinstance(value, dict):
        if "path" in value:
            yield value["path"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _paths(item)
