"""A seeded play of three visitors against one library, through restarts and a kill."""

import itertools
import json
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.app.rig import clock, length
from tests.app.shelves.guest import Guest, all_read, holding, serving
from tests.helpers import ROOT

KEYS, SHARED_QUERY, SHARED_VIDEOS = ("ana", "ben", "cho"), "a red square", ("a.mp4", "b.mp4")
ACKNOWLEDGED_BEFORE_THE_KILL = 30


def secret(key):
    """A sentence that is only ever marked on its owner's upload."""
    return f"{key} has a secret"


def span(key, slot):
    """No two overlap, so no mark replaces another."""
    start = (3 * slot + KEYS.index(key)) / 20
    return start, start + 0.04


class Play:
    """`expected` is kept by the test alone: each visitor's acknowledged marks, in the order made."""

    def __init__(self, make_host, folder, rng):
        self.make_host, self.folder, self.rng = make_host, folder, rng
        self.expected = {key: [] for key in KEYS}
        self.slots = {key: iter(rng.sample(range(50), 50)) for key in KEYS}
        self.films = {}
        for key, seed in zip(KEYS, (5, 5, 6), strict=True):  # The first two send the very same file.
            self.films[key] = clock(folder.parent / f"{key}.mp4", seed=seed)
        self.restart()

    def restart(self):
        page = serving(self.make_host(library=self.folder))
        self.guests, self.cuts = {key: Guest(page, key) for key in KEYS}, {}
        for guest in self.guests.values():
            all_read(guest.visit)
            guest.settle()

    def upload(self, key):
        self.guests[key].upload(self.films[key])

    def mark(self, key):
        guest = self.guests[key]
        choices = [(SHARED_QUERY, name) for name in SHARED_VIDEOS]
        if guest.visit.shelf.videos:
            choices += [(SHARED_QUERY, f"{key}.mp4"), (secret(key), f"{key}.mp4")]
        query, name = self.rng.choice(choices)
        start, end = span(key, next(self.slots[key]))
        guest.ask(query, name)
        right = self.rng.random() < 0.7
        assert not guest.mark(start, end, right)
        self.expected[key].append((query, name, start, right))

    def undo(self, key):
        self.guests[key].ask(SHARED_QUERY, "a.mp4")
        assert not self.guests[key].undo()
        if own := [mark for mark in self.expected[key] if mark[0] == SHARED_QUERY]:
            self.expected[key].remove(own[-1])

    def cut(self, key):
        guest = self.guests[key]
        guest.ask("something to cut", self.rng.choice(list(guest.visit.videos.values())))
        self.cuts[key] = guest.cut()
        assert length(self.cuts[key]) > 0

    def remove(self, key):
        self.guests[key].do("video", lambda visit: visit.remove())
        self.expected[key] = [mark for mark in self.expected[key] if mark[1] in SHARED_VIDEOS]
        self.cuts.pop(key, None)
        assert not holding(secret(key), self.folder.parent)

    def seen_by(self, key):
        return {
            (x.query, video.upload.name, x.start, x.right) for video, x in self.guests[key].visit.marks.all()
        }

    def owed_to(self, key):
        shared = {mark for own in self.expected.values() for mark in own if mark[1] in SHARED_VIDEOS}
        return shared | set(self.expected[key])

    def check(self):
        for key, guest in self.guests.items():
            assert self.seen_by(key) == self.owed_to(key)
            page = guest.drawn(guest.find) + guest.drawn(guest.page.bar)
            assert not [x for x in KEYS if x != key and (secret(x) in page or f"{x}.mp4" in page)]
            own = (guest.visit.folder, guest.visit.private)
            assert set(holding(secret(key), self.folder.parent)) == set(holding(secret(key), *own))
        for key, path in self.cuts.items():
            assert path.exists() and path.is_relative_to(self.guests[key].visit.folder)

    def act(self, count):
        weights = {self.mark: 6, self.upload: 2, self.undo: 2, self.cut: 1, self.remove: 0.5}
        for action in self.rng.choices(list(weights), list(weights.values()), k=count):
            action(self.rng.choice(KEYS))
            self.check()

    def kill(self):
        """Another server is killed while all three are marking. Each may have one mark in flight."""
        command = [sys.executable, "-m", __name__, str(self.folder)]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
            lines = list(itertools.islice(server.stdout, ACKNOWLEDGED_BEFORE_THE_KILL))
            server.kill()
            lines += server.stdout
        assert len(lines) >= ACKNOWLEDGED_BEFORE_THE_KILL
        for key, *mark in map(json.loads, lines):
            self.expected[key].append(tuple(mark))
        self.restart()
        for key in KEYS:
            unacknowledged = self.seen_by(key) - self.owed_to(key)
            own = [mark for mark in unacknowledged if round(mark[2] * 20) % 3 == KEYS.index(key)]
            assert len(own) <= 1
            self.expected[key] += own


def mark_until_killed(folder):
    """Each visitor marks the library and their upload by turns, and prints each acknowledged mark."""
    from tests.app.conftest import _quick_host

    page, printing = serving(_quick_host(folder.parent, library=folder)), threading.Lock()

    def mark(guest, key):
        videos = {video.upload.name: video for video in guest.visit.videos.values()}
        turns = itertools.cycle([("before the kill", "b.mp4"), (f"{secret(key)} again", f"{key}.mp4")])
        for slot, (query, name) in zip(range(50), turns, strict=False):
            start, end = span(key, slot)
            with guest.visit.lock:
                guest.find.ask(guest.visit, query)
                guest.visit.show(videos[name])
                guest.find.marks.mark(guest.visit, start, end, True)
            with printing:
                print(json.dumps([key, query, name, start, True]), flush=True)

    page.find.host.planners.clear()  # With no answers to work out, the kill is likely to come during a write.
    guests = {key: Guest(page, key) for key in KEYS}
    for guest in guests.values():
        all_read(guest.visit)
    for key, guest in guests.items():
        threading.Thread(target=mark, args=(guest, key)).start()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0])
def test_private_things_stay_private_and_every_acknowledged_mark_is_kept(make_host, folder, seed):
    play = Play(make_host, folder, random.Random(seed))
    for key in KEYS:
        play.upload(key)
    play.act(15)
    play.restart()
    play.check()
    play.act(15)
    for key in KEYS:
        play.upload(key)
    play.kill()
    play.check()
    play.act(10)
    for key in KEYS:
        play.remove(key)
    play.restart()
    play.check()
    assert len(play.seen_by("ana")) >= ACKNOWLEDGED_BEFORE_THE_KILL // 2


if __name__ == "__main__":
    mark_until_killed(Path(sys.argv[1]))
