"""Ways to question one run: which words matter, and what noise does."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..errors import QueryError
from ..query import normalise
from ..results import Answer
from .filters import filtered
from .runs import Lab, Run

WORD = re.compile(r'\w(?:[^\s"“”]*\w)?')  # Punctuation inside it, as in "don't" and "0:12", is a part of it.
MOST_WORDS = 24
STRENGTHS = (0.0, 0.25, 0.5, 0.75, 1.0)
DRAWS = 3
UNRELATED = ("although", "invoice", "perhaps", "theorem", "eleven", "whereas", "clause", "tuesday", "ratio")


@dataclass(frozen=True)
class Word:
    text: str
    weight: float
    """From 0 to 1: how much of the match curve, scaled by relevance, changes without it."""
    without: Answer


def weigh_words(lab: Lab, run: Run) -> list[Word]:
    text = " ".join(run.setup.query.split())
    places = list(WORD.finditer(text))
    if not 2 <= len(places) <= MOST_WORDS:
        raise QueryError(f"Weighing the words takes a query of 2 to {MOST_WORDS} words.")
    words = [place[0] for place in places]
    masked = [_closed_up(text[: place.start()] + text[place.end() :]) for place in places]
    whole = _evidence(run.answer)
    weighed = []
    for word, query in zip(words, masked, strict=True):
        answer = lab.ask(run.setup.model, run.footage, run.index, query)
        part = _evidence(answer)
        change = np.abs(whole - part).sum() / max(np.maximum(whole, part).sum(), 1e-9)
        weighed.append(Word(word, float(change), answer))
    return weighed


def _evidence(answer: Answer) -> np.ndarray:
    return answer.presence * np.asarray(answer.saliency)


def swap(query: str, word: str, replacement: str) -> str:
    """The query with each `word` replaced, or masked if there is no replacement. Quotation marks stay."""
    wanted = [each.casefold() for each in WORD.findall(word)]
    if len(wanted) != 1 or wanted[0] not in map(str.casefold, WORD.findall(query)):
        raise QueryError("Give one word of the query to swap.")
    return _closed_up(WORD.sub(lambda x: replacement.strip() if [x[0].casefold()] == wanted else x[0], query))


def _closed_up(text: str) -> str:
    """Without the gap that a masked word leaves, or a quotation that it leaves empty."""
    text = re.sub(r'["“]\s*(.*?)\s*["”]', lambda quoted: f'"{quoted[1]}"' if quoted[1] else "", text)
    return " ".join(text.split())


def garble(query: str, strength: float, draw: int) -> str:
    """A share of the words replaced by unrelated ones. More strength keeps the replacements made by less."""
    words = normalise(query).split()
    rng = np.random.default_rng(draw)
    order, others = rng.permutation(len(words)), rng.choice(UNRELATED, len(words))
    for n in order[: math.floor(strength * len(words) + (draw + 0.5) / DRAWS)]:
        words[n] = str(others[n])
    return " ".join(words)


@dataclass(frozen=True)
class Step:
    strength: float
    noisy_video: Answer
    noisy_words: list[Answer]


def sweep_seconds(lab_seconds: int) -> int:
    return math.ceil(lab_seconds / 2)


def sweep(lab: Lab, run: Run) -> Iterator[Step]:
    """The run under rising noise, on a short stretch round its best moment."""
    model, query = run.setup.model, run.setup.query
    footage = run.footage.around(run.answer, sweep_seconds(lab.seconds))
    frames, clean = lab.frames(footage, run.setup), lab.ask(model, footage, run.index, query)
    yield Step(0.0, clean, [clean])
    for strength in STRENGTHS[1:]:
        noisy = lab.encode(filtered(frames, "noise", strength), footage, run.setup)
        garbled = [lab.ask(model, footage, run.index, garble(query, strength, draw)) for draw in range(DRAWS)]
        yield Step(strength, lab.ask(model, footage, noisy, query), garbled)


def look_inside(lab: Lab, run: Run) -> tuple[tuple[str, ...], np.ndarray]:
    """The query's tokens, and their attention over the run's stretch."""
    low, high = run.footage.stretch
    rows = run.index.rows[run.index.clips_in((low, high))]
    stretch = replace(run.index.with_rows(rows), duration=high - low)
    return lab.models(run.setup.model).attention(stretch, run.setup.query)
