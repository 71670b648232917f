"""Answer from the writing on screen. Lettering that cannot be read may still be the picture's."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..backbones import unit
from ..errors import ModelError, VideoError
from ..index import pieces_of
from ..query import Written
from ..results import Moment
from ..speech import READ, WORDS, letters, near
from ..uncertainty import Linear
from .asked import Asked
from .evidence import EVEN, Evidence, Span, nothing, timed
from .network import seen

CHANCE = Linear({"score": 1.34}, -0.35)
"""From a match's logit. Fitted by `python benchmarks/words.py DATA fit`."""
SUREST, SCALE = 0.97, 0.3  # The second is of an edge's error, in seconds: a picture a second is read.
JOINS = re.compile(r"[(\[{<>=\"/\\_|;]+|[.,:](?=[^\W\d])")  # In code and addresses, these part words too.
GAP = 1.2  # Seconds. Writing that is misread in one picture has not gone.
UNREAD, LETTERING = 0.55, 0.03  # What is left of the picture's presence, and the cosine that the words add.
MISREAD = "The writing was read as other words, which may be a misreading: check them."
NO_WRITING = "No writing was found in this video."
NOT_READ = "Those words were not read anywhere. This answer is from the picture alone."
NOT_SEARCHED = "The writing could not be searched, so this answer is from the picture alone. {}"


def written(asked: Asked, leaf: Written) -> Evidence:
    def from_the_picture(why: str) -> Evidence:
        return replace(seen(asked, leaf.picture), reading=leaf.picture).noted(why)

    try:
        read = in_writing(asked, leaf.text)
    except (ModelError, VideoError) as error:
        return from_the_picture(NOT_SEARCHED.format(error))
    if read.there:
        return read
    shown = from_the_picture(NOT_READ)
    if not leaf.quoted:
        return shown if shown.there else read
    presence = round(shown.presence * UNREAD, 4)
    if presence >= EVEN and _unread_lettering(asked, leaf.text, shown.moments[0]):
        return replace(shown.weighed(lambda chance: chance * UNREAD**2), presence=presence)
    return read


def _unread_lettering(asked: Asked, words: str, m: Moment) -> bool:
    """Whether little was read there, and the picture is nearer to these words than to any writing."""
    there = (x for x, spans in _passages(asked).items() if any(a < m.end and m.start < b for a, b in spans))
    step, encode = asked.video.clip_seconds, asked.finder.encode
    rows = unit(
        asked.video.features[min(int(m.start / step), len(asked.video.features) - 1) : int(m.end / step) + 1]
    )
    gain = rows @ (unit(encode(f"the text {words}").sentence) - unit(encode("the text").sentence))
    return 2 * max(map(len, map(letters, there)), default=0) < len(letters(words)) and gain.max() > LETTERING


def _passages(asked: Asked) -> dict[str, list[Span]]:
    """On the video's own clock. An edge lies halfway between two pictures, or on a change of shot there."""
    video, passages = asked.video, dict[str, list[Span]]()
    for piece in pieces_of(video):
        shots, (low, high) = np.array(piece.source.known_shots), sorted((piece.first, piece.last))

        def edge(time: float, shots: np.ndarray = shots) -> float:
            return float(
                max(shots[(time - 1 < shots) & (shots <= time + 0.002)], default=time - 0.5 * (time > 0.5))
            )

        for text, spans in asked.senses.tracks.get(asked.senses.writing, piece.source).passages.items():
            for start, end in ((max(edge(a), low), min(edge(b), high)) for a, b in spans):
                if start < end:
                    a, b = sorted(piece.at + abs(time - piece.first) for time in (start, end))
                    passages.setdefault(text, []).append((a, b))
    return passages


def in_writing(asked: Asked, quotation: str) -> Evidence:
    passages, duration = _passages(asked), asked.video.duration
    rows = [[WORDS.findall(" " + JOINS.sub(" ", row)) for row in text.split("\n")] for text in passages]
    places = [
        (text, n) for text, own in zip(passages, rows, strict=True) for n, row in enumerate(own) for _ in row
    ]
    found = []
    for match in near([list(itertools.chain(*own)) for own in rows], quotation, READ):
        (text, first), (_, last) = places[match.first], places[match.last]
        line = " ".join(text.split("\n")[first : last + 1])
        found += [(start, end, match.score, match.exact, line) for start, end in passages[text]]
    sure = list(_joined([each for each in found if each[2] >= EVEN]))
    apart = (x for x in found if x[2] < EVEN and not any(x[0] < y[1] and y[0] < x[1] for y in sure))
    ranked = sorted([*sure, *_joined(list(itertools.islice(apart, 10)))], key=lambda x: (-x[2], x[0] - x[1]))
    if not ranked:
        return nothing((0.0, duration), "writing").noted(NO_WRITING)
    moments = [
        replace(timed(start, end, _chance(score), SCALE, asked.level, duration), source="writing", line=line)
        for start, end, score, _, line in ranked
    ]
    _, _, score, exact, _ = ranked[0]
    return Evidence.of(moments, score).noted(MISREAD * (score >= EVEN and not exact))


def _chance(score: float) -> float:
    return SUREST * float(expit(CHANCE({"score": logit(np.clip(score, 1e-4, 1 - 1e-4))})))


Found = tuple[float, float, float, bool, str]


def _joined(found: list[Found]) -> Iterator[Found]:
    """Stretches that nearly touch are one, with the best reading of them."""
    held: Found | None = None
    for each in sorted(found):
        if held and each[0] - held[1] < GAP:
            held = (held[0], max(held[1], each[1]), *max(held[2:], each[2:], key=lambda x: x[0]))
        else:
            yield from [held] if held else ()
            held = each
    yield from [held] if held else ()
