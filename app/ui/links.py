"""The pieces of HTML that point at a visitor's files, or that page.js acts on."""

from html import escape
from urllib.parse import quote

from ..server.tokens import Link


def revealed(content: str, stamp: float | None, block: str = "nearest") -> str:
    """page.js scrolls it into view, once for each request's `stamp`. `block` is as for `scrollIntoView`."""
    return (
        f'<div data-reveal="{stamp}" data-block="{block}">{content}</div>' if stamp and content else content
    )


def address(link: Link) -> str:
    return "gradio_api/file=" + quote(link.token)


def player(link: Link | None, placeholder: str = "Your video plays here") -> str:
    if link is None:
        return f'<div class="screen empty">{escape(placeholder)}</div>'
    return f'<video class="screen" src="{address(link)}" controls playsinline preload="auto"></video>'


def download(link: Link | None, label: str, follow: float | None = None) -> str:
    """page.js follows it once for each request's stamp that is given as `follow`."""
    if link is None:
        return ""
    token = f' data-follow="{follow}"' if follow else ""
    return f'<a class="save" href="{address(link)}" download="{escape(link.name)}"{token}>{escape(label)}</a>'
