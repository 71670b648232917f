"""Several visitors to one host, without a browser."""

import html
import itertools
import re

from app.find.answers import shown
from app.find.marks import TABLE
from app.find.moments import CLIP
from app.page import Page
from app.ui.wiring import Lazy, perform
from tests.app.rig import files_under, until, wait_until_idle

STAMPS = itertools.count(1000, 1000)


def all_read(holder):
    """Wait until every video of a library or a visit is indexed."""
    return until(lambda: all(video.complete for video in holder.videos.values()), 0.01)


def holding(text, *folders):
    """The files under those folders that have the text in them."""
    return [path for each in folders for path in files_under(each) if text.encode() in path.read_bytes()]


def serving(host, wait=True):
    """The host's page. A library is read to its end first, as after a launch."""
    page = Page(host)
    if host.library is not None and wait:
        host.library.changed()
        all_read(host.library)
    return page


class Guest:
    """Does what the page's events do, and reads what is drawn."""

    def __init__(self, page, key):
        self.page, self.find = page, page.find
        self.visit = page.find.host.visit(key)

    def do(self, place, action, *values):
        """Returns the sentence with which it was refused, if it was."""
        perform(self.visit, place, next(STAMPS), lambda: action(self.visit, *values))
        self.settle()
        return self.visit.notices.get(place, [""])[0]

    def act(self, name, *values):
        """The same, for a button that the server has drawn."""
        self.page.wiring.perform_act(self.visit, next(STAMPS), name, values)
        self.settle()
        return self.visit.notices.get(self.page.wiring.acts[name].place, [""])[0]

    def settle(self):
        wait_until_idle(self.visit)

    def upload(self, path):
        video = self.visit.open(path, next(STAMPS))
        until(lambda: video.complete, 0.01)
        return video

    def ask(self, query, video):
        """`video` is one of the visit's, or the name of one."""
        if isinstance(video, str):
            video = next(each for each in self.visit.videos.values() if each.upload.name == video)

        def ask_and_open(visit):
            self.find.ask(visit, query)
            visit.show(video)

        self.do("question", ask_and_open)

    def mark(self, start, end, right=True):
        return self.act("mark", start, end, right)

    def undo(self):
        return self.act("undo")

    def cut(self):
        """The file of the best moment."""
        assert not self.act("clip", *self.answer.moments[0].span)
        return self.visit.work[CLIP].value

    def marks_table(self):
        self.act("table")
        return self.visit.work[TABLE].value

    @property
    def answer(self):
        return shown(self.visit).value

    def drawn(self, tab):
        """All of a tab's text and HTML."""
        with self.visit.lock:
            parts = tab.draw(self.visit)
        charts = (self.find.timeline, self.find.details.close_up)
        made = (x.make() if isinstance(x, Lazy) else x for part, x in parts.items() if part not in charts)
        return html.unescape(" ".join(map(str, made)))

    def listed_marks(self):
        return re.findall(r"<b>((?:Right|Not this): .*?)</b>", self.drawn(self.find))
