"""The Find tab's ranking across several videos, and the reel or timeline that is made of its ticked hits."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np

from ddm_vtg import views
from ddm_vtg.answers import ranked
from ddm_vtg.arguments import number
from ddm_vtg.errors import DDMError, VideoError
from ddm_vtg.results import Hit
from ddm_vtg.senses import open_photo
from ddm_vtg.video import frames_at

from ..server.state import Question
from ..server.videos import Video
from ..server.visit import Visit
from ..server.work import Job, Slot
from ..ui import downloads, links
from ..ui.wiring import Lazy, Parts, Wiring, notice, panel
from .asking import Asking
from .photos import photo_of

Hits = list[tuple[Video, Hit]]
Key = tuple[str, float, float]
HITS = Slot[Hits]("hits")
STILLS = Slot[dict[Key, np.ndarray]]("stills of hits", heavy=True)
GATHERED = Slot[Path]("gathered", heavy=True)
TOP, MOST_HITS, MOST_STILLS, GUESSES, STILL_HEIGHT = 60, 200, 24, 3, 90
GATHERINGS = {"One reel": "mp4"} | downloads.TIMELINES


def key_of(video: Video, hit: Hit) -> Key:
    return video.upload.file, hit.moment.start, hit.moment.end


def video_of(visit: Visit, file: object) -> Video:
    if (video := visit.videos.get(str(file))) is None:
        raise VideoError("That video is no longer here.")
    return video


def ticked(hits: Hits, question: Question) -> Hits:
    """All that are found, until one is ticked."""
    if question.ticked:
        return [pair for pair in hits if key_of(*pair) in question.ticked]
    return [(video, hit) for video, hit in hits if hit.answer.found]


class HitsPanel:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        self.hits, self.gathered = panel(elem_id="hits"), panel(elem_id="gathered")
        wiring.on_act("hit", "open", self.open)
        wiring.on_act("tick", "tick", self.tick)
        wiring.on_act("gather", "gather", self.gather)

    def open(self, visit: Visit, file: object, time: object) -> None:
        visit.show(video_of(visit, file), number("time", time))

    def tick(self, visit: Visit, file: object, start: object, end: object) -> None:
        if (question := visit.state.question) is not None:
            key = (str(file), number("start", start), number("end", end))
            keys = {key_of(*pair) for pair in visit.work[HITS].value or ()} & (set(question.ticked) ^ {key})
            visit.update(question=replace(question, ticked=tuple(sorted(keys)), gather=""))

    def gather(self, visit: Visit, suffix: object) -> None:
        if suffix not in GATHERINGS.values() or (question := visit.state.question) is None:
            raise DDMError("There is nothing to put together yet: ask for a moment first.")
        visit.work.retry(GATHERED)
        visit.update(question=replace(question, gather=str(suffix)))

    def plan(self, visit: Visit, partial_answer: str) -> None:
        """`partial_answer` changes as more of the open video is read."""
        if not visit.several or (question := visit.state.question) is None:
            return
        asking, videos = replace(Asking.of(visit), subtitles="", tracks=()), list(visit.videos.values())

        def search(job: Job[Hits]) -> Hits:
            hits = self._search(visit, question, asking, videos)
            with visit.lock:
                now = visit.state.question
                if job.wanted and now and now.opened is None and hits and hits[0][1].answer.found:
                    visit.show(hits[0][0], hits[0][1].moment.start)
            return hits

        read = tuple((x.upload.file, x.complete, x.index is None) for x in videos)
        origin = (question.query, question.like, question.literal, asking)
        again = (read, visit.marks.of(question.query))
        _, hits = visit.work.need(HITS, origin, search, (*again, partial_answer, visit.state.tracks)).latest
        if hits := [pair for pair in hits or () if pair[0] in videos]:
            pictured, known = hits[:MOST_STILLS], visit.work[STILLS].value or {}
            keys = frozenset(key_of(*pair) for pair in pictured)
            visit.work.need(STILLS, origin, lambda _: self._stills(pictured, known), keys)
            if suffix := question.gather:
                chosen = ticked(hits, question)
                made = (suffix, tuple(key_of(*pair) for pair in chosen))
                visit.work.need(GATHERED, made, lambda _: downloads.gathered(visit.files, chosen, suffix))

    def _search(self, visit: Visit, question: Question, asking: Asking, videos: list[Video]) -> Hits:
        if not (indexes := {index: video for video in videos if (index := video.widest)}):
            return []
        model, options = self.host.models.get(), asking.options(question.query, literal=question.literal)
        if question.like:
            photo, settings = (
                open_photo(photo_of(visit, question)),
                {x: options[x] for x in ("level", "strictness")},
            )
            answers = (replace(model.find_like(x, photo, **settings), query=question.query) for x in indexes)
            hits = ranked(list(zip(indexes, answers, strict=True)))
        else:
            hits = model.search(indexes, question.query, top=TOP, **options)
        found = [hit for hit in hits if hit.moment in hit.answer.occurrences][:MOST_HITS]
        return [(indexes[hit.video], hit) for hit in found or hits[:GUESSES]]

    def _stills(self, hits: Hits, known: dict[Key, np.ndarray]) -> Iterator[dict[Key, np.ndarray]]:
        stills = {key: known[key] for pair in hits if (key := key_of(*pair)) in known}
        for video in dict.fromkeys(video for video, _ in hits):
            own = {
                key: views.middle(hit.moment)
                for each, hit in hits
                if each is video and (key := key_of(video, hit)) not in stills
            }
            with contextlib.suppress(VideoError):  # A hit does not need one.
                frames = frames_at(video.path, own.values(), STILL_HEIGHT, self.host.settings.limits)
                yield (stills := stills | dict(zip(own, frames, strict=True)))

    def draw(self, visit: Visit) -> Parts:
        job, stills, question, videos = (
            visit.work[HITS],
            visit.work[STILLS],
            visit.state.question,
            visit.videos,
        )
        names = visit.names
        hits = [pair for pair in job.value or () if pair[0] in names]
        if question is None or not hits:
            return {self.hits: notice(visit, "open", job, "Asking all the videos…"), self.gathered: ""}
        unread, open_one = sum(not (x.complete or x.problem) for x in videos.values()), visit.video
        key = (
            job.latest[0],
            stills.latest[0],
            question.ticked,
            unread,
            len(videos),
            open_one and open_one.upload,
        )
        chosen, made = ticked(hits, question), visit.work[GATHERED]
        title = views.hint(f"Put {'the ticked' if question.ticked else 'all'} {len(chosen)} together:")
        buttons = (views.chip(label, "gather", suffix) for label, suffix in GATHERINGS.items())
        result = notice(visit, "open") + notice(visit, "gather", made, "Putting them together…")
        if (path := made.value) is not None:
            reel = path.suffix == ".mp4"
            result += links.player(visit.link(path)) if reel else ""
            result += links.download(
                visit.link(path), f"Download {path.name}", None if reel else visit.stamps.get("gather")
            )
        listing = Lazy(key, lambda: _ranking(hits, stills.value or {}, question, open_one, unread, names))
        return {
            self.hits: listing,
            self.gathered: views.chips(title, *buttons) + result if chosen else result,
        }


def _ranking(
    hits: Hits,
    stills: dict[Key, np.ndarray],
    question: Question,
    open_one: Video | None,
    unread: int,
    names: dict[Video, str],
) -> str:
    found, rows, total = hits[0][1].answer.found, [], len(names)
    for rank, (video, hit) in enumerate(hits, 1):
        m, key = hit.moment, key_of(video, hit)
        kind = "moment" + " guess" * (not found) + " open" * (video is open_one)
        sure = views.chance(hit.answer, m) if found else "Nearest guess"
        line = f"<q>{escape(m.line)}</q>" if m.line else ""
        rows.append(
            f'<div class="row-of"><button class="{kind}" {views.act("hit", key[0], m.start)}>'
            f'<span class="thumb">{views.image(stills.get(key))}<span class="rank">{rank}</span></span>'
            f"<span><b>{views.span(m.start, m.end)}</b> <span>{sure}</span>{line}"
            f"<small>{escape(names[video])}</small></span></button>"
            f"{views.chip('Tick', 'tick', *key, pressed=key in question.ticked)}</div>"
        )
    among = len({video for video, _ in hits})
    title = f"Found in {among} of {total} videos" if found else f"Not found in any of the {total} videos"
    notes = [f"{unread} of them are not yet fully read, so more may come."] * bool(unread)
    notes += ["Only the likeliest are listed, and there may be more."] * (
        among >= TOP < total or len(hits) >= MOST_HITS
    )
    return f'<h3>{title}</h3>{"".join(map(views.hint, notes))}<div class="moments">{"".join(rows)}</div>'
