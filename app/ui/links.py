"""The pieces of HTML that point at a visitor's files, or that the scripts act on."""

from html import escape
from urllib.parse import quote

from ddm_vtg.spans import Span

from ..server.tokens import Link


def revealed(content: str, stamp: float | None, block: str = "nearest") -> str:
    """page.js scrolls it into view, once for each request's `stamp`. `block` is as for `scrollIntoView`."""
    return (
        f'<div data-reveal="{stamp}" data-block="{block}">{content}</div>' if stamp and content else content
    )


def address(link: Link) -> str:
    return "gradio_api/file=" + quote(link.token)


def player(link: Link | None, placeholder: str = "Your video plays here") -> str:
    """picture.js draws on the canvas."""
    if link is None:
        return f'<div class="screen empty">{escape(placeholder)}</div>'
    video = f'<video class="screen" src="{address(link)}" controls playsinline preload="auto"></video>'
    return f'<div class="stage">{video}<canvas aria-hidden="true"></canvas></div>'


def move_player(request: object, span: Span, follows: bool = False) -> str:
    """timeline.js moves the player to the span for each `request`, and if it `follows`, for each new span."""
    return (
        f'<i hidden data-move="{escape(str(request))}" data-follows="{str(follows).lower()}" '
        f'data-start="{span[0]}" data-end="{span[1]}"></i>'
    )


def match_map(link: Link | None) -> str:
    """picture.js draws it over its scene's player."""
    return "" if link is None else f'<i hidden data-map="{address(link)}"></i>'


def download(link: Link | None, label: str, follow: float | None = None) -> str:
    """page.js follows it once for each request's stamp that is given as `follow`."""
    if link is None:
        return ""
    token = f' data-follow="{follow}"' if follow else ""
    return f'<a class="save" href="{address(link)}" download="{escape(link.name)}"{token}>{escape(label)}</a>'
