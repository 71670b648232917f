"""A visitor without a browser."""

import itertools

from app.find.answers import shown
from app.page import Page
from app.ui.wiring import Field, Lazy, perform
from tests.app.rig import clock, wait_until_idle

VIDEOS = {"short.mp4": 6, "middle.mp4": 11, "long.mp4": 70}
QUERIES = ("a red square", "a white corner", "some blue thing")


class Player:
    """Does what the page's events do, and reads what is drawn."""

    def __init__(self, make_host, folder):
        self.make_host, self.folder, self.stamps = make_host, folder, itertools.count(1000, 1000)
        for seed, (name, seconds) in enumerate(VIDEOS.items()):
            clock(folder / name, seconds, seed)
        (folder / "notes.txt").write_text("These are my notes.")
        self.start()

    def start(self):
        self.host = self.make_host()
        self.page = Page(self.host)
        self.visit = self.host.visit("page:one")

    def restart(self):
        self.host.planners.clear()
        self.visit.changed()
        for video in self.visit.videos.values():
            video.stop()
            video.supervisor.stop()
        self.start()

    def do(self, place, action, *values):
        perform(self.visit, place, next(self.stamps), lambda: action(self.visit, *values))

    def act(self, name, *values):
        """Press a button that the server has drawn."""
        self.page.wiring.perform_act(self.visit, next(self.stamps), name, values)

    def send(self, name):
        stamp = next(self.stamps)
        perform(self.visit, "video", stamp, lambda: self.visit.open(self.folder / name, stamp), slow=True)

    def ask(self, query):
        self.do("question", self.page.find.ask, query)

    def settle(self):
        wait_until_idle(self.visit)
        return self.answer

    @property
    def answer(self):
        return shown(self.visit).value

    def drawn(self, tab):
        with self.visit.lock:
            parts = tab.draw(self.visit)
        return {
            k: x.make() if isinstance(x, Lazy) else x.value if isinstance(x, Field) else x
            for k, x in parts.items()
        }
