"""Seeded runs of the page's actions, in any order."""

import json
import random

import pytest

from app.find.answers import shown
from app.find.moments import CLIP
from app.tabs.chapters import ANSWERS
from app.tabs.highlights import REEL
from tests.app.server.player import QUERIES, VIDEOS


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_after_any_actions_no_result_on_show_belongs_to_another_video_query_or_setting(you, instant, seed):
    """`meant` is kept by the test alone, from what a person would expect."""
    rng, seen = random.Random(seed), set()
    meant = {"video": None, "query": None, "chapters": None, "reel": None, "level": 90, "strictness": 0}

    def send():
        name = rng.choice([*VIDEOS, "notes.txt"])
        you.send(name)
        if name in VIDEOS:
            meant.update({"reel": None} if name != meant["video"] else {}, video=name)

    def ask():
        with you.visit.lock:
            you.ask(query := rng.choice([*QUERIES, " "]))
            if you.visit.video:  # Or the best hit would open by itself.
                you.visit.show(you.visit.video)
        meant.update({"query": query} if query in QUERIES else {})

    def chapter():
        meant["chapters"] = rng.sample(QUERIES, 2)
        you.do("chapters", you.page.chapters.ask, "\n".join(meant["chapters"]))

    def reel():
        you.do("reel", you.page.highlights.make, query := rng.choice(QUERIES), 3)
        meant["reel"] = meant["video"] and query

    def adjust():
        meant.update(level=rng.choice([50, 60, 90, 90]), strictness=rng.choice([-1, -1, 1]))
        you.do("settings", you.page.find.details.adjust, meant["level"], meant["strictness"])

    def remove():
        you.do("video", lambda visit: visit.remove())
        meant.update(video=None, query=None, chapters=None, reel=None)

    def assert_right(answer, query):
        assert (answer.query, answer.level) == (query, meant["level"] / 100)
        assert answer.duration == VIDEOS[meant["video"]] or (answer.partial and meant["video"] == "long.mp4")
        assert round(answer.threshold) == {-1: 0, 0: 0, 1: 1}[meant["strictness"]]

    def check():
        find, work = you.page.find, you.visit.work
        with you.visit.lock:
            answer, chapters, cut, reel, saved = (
                job.value
                for job in (
                    shown(you.visit),
                    work[ANSWERS],
                    work[CLIP],
                    work[REEL],
                    work[find.details.saving.slot],
                )
            )
            text = " ".join(str(x) for tab in (find, you.page.highlights) for x in you.drawn(tab).values())
        assert not {query for query in QUERIES if query in text} - {meant["query"], meant["reel"]}
        if answer:
            assert_right(answer, meant["query"])
        for each, query in zip(chapters or (), meant["chapters"] if chapters else (), strict=True):
            assert_right(each, query)
        for file in filter(None, (cut, reel and reel.path)):
            assert json.loads(file.read_text())["video"] == str(you.visit.video.path)
        if cut:
            assert last_cut == [meant["video"], meant["query"]]
        if saved:
            assert json.loads(saved.read_text())["answers"] == [answer.to_dict()]
        seen.update(k for k, v in {"a": answer, "c": chapters, "x": cut, "r": reel, "s": saved}.items() if v)

    def cut():
        answer = you.settle()
        you.act("clip", *(answer.moments[0].span if answer else (0, 1)))
        last_cut[:] = meant["video"], meant["query"]

    def save():
        you.settle()
        you.act("save", "json")

    last_cut = []
    actions = {
        send: 3,
        ask: 6,
        chapter: 2,
        reel: 2,
        adjust: 4,
        cut: 4,
        save: 3,
        remove: 0.5,
        you.restart: 0.5,
    }
    actions[lambda: you.do("indexing", lambda visit: visit.pause())] = 1
    actions[lambda: you.do("indexing", lambda visit: visit.resume())] = 1
    for action in rng.choices(list(actions), list(actions.values()), k=80):
        action()
        check()
        if rng.random() < 0.5:
            you.settle()
            check()
            assert bool(you.answer) == bool(meant["video"] and meant["query"])
    assert len(seen) == 5
