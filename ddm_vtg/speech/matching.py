"""Where in a transcript some words are said, or a topic comes up. The scores are set by hand, not fitted."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .meanings import Meanings
from .transcript import Transcript

GUESSES = 50  # Stretches that are weighed although they are not near the quotation.
NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELT_OUT = {
    "%": " percent",
    "&": " and ",
    "n't": " not",
    "'re": " are",
    "'ll": " will",
    "'m": " am",
    "'ve": " have",
    "mr.": "mister",
    "dr.": "doctor",
    "gonna": "going to",
}
TOPIC_NEEDS, TOPIC_SLOPE = 0.31, 16  # The cosine that is enough among ten lines, and the logit's slope.
ENGLISH_NEEDS = 0.27  # The same for the mean of two models, which is less often high by chance.
BY_CHANCE = 0.02  # What either rises by as the lines multiply by e.
SAME_PASSAGE = 4.0  # Seconds. Lines further apart are not read together.


class Match(NamedTuple):
    first: int
    last: int
    """Words, counted through the whole transcript."""
    score: float
    """From 0 to 1. From a half up it counts as said."""
    exact: bool = True


def letters(text: str) -> str:
    """What is left to compare, once spelling that cannot be heard is gone."""
    text = text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for short, long in SPELT_OUT.items():
        text = text.replace(short, long)
    text = re.sub(r"\d{1,9}", lambda digits: _spelt(int(digits[0])), re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return "".join(c for c in unicodedata.normalize("NFKD", text) if c.isalnum())


def _spelt(number: int) -> str:
    if 1100 <= number < 2000 and number % 100:  # A year.
        return _spelt(number // 100) + _spelt(number % 100)
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            return _spelt(number // size) + name + (_spelt(number % size) if number % size else "")
    if number < 20:
        return NUMBERS.split()[number]
    return TENS.split()[number // 10 - 2] + (_spelt(number % 10) if number % 10 else "")


def quotations(transcript: Transcript, quotation: str) -> list[Match]:
    """Best first. Letters are compared across words, so that "a nice house" is near "an ice house"."""
    from rapidfuzz import fuzz, process

    words = [letters(word.text) for line in transcript.lines for word in line.words]
    wanted, edges = letters(quotation), np.cumsum([0, *map(len, words)])
    if not wanted or not words:
        return []
    text, stops = "".join(words), np.searchsorted(edges, edges[:-1] + len(wanted))
    spans = [
        (first, stop)
        for first, near in enumerate(stops.tolist())
        for stop in range(max(near - 2, first + 1), min(near + 1, len(words)) + 1)
    ]
    heard = [text[edges[first] : edges[stop]] for first, stop in spans]
    ratios = process.cdist([wanted], heard, scorer=fuzz.ratio)[0] / 100
    # A short quotation is more often near something by chance, and so is any in a long transcript.
    needed = min(0.66 + 1.1 / len(wanted) + 0.008 * math.log(len(words)), 0.93)
    key_words = [word for word in map(letters, quotation.split()) if len(word) > 3]
    matches = []
    for n in np.argsort(-ratios, kind="stable")[: GUESSES + int((ratios > needed - 0.1).sum())].tolist():
        # A misheard word still sounds like itself. One that is nowhere in the stretch was another word.
        lost = sum(max(0.6 - fuzz.partial_ratio(word, heard[n]) / 100, 0) * len(word) for word in key_words)
        score = expit(20 * (ratios[n] - needed - 2 * lost / len(wanted)))
        matches.append(Match(spans[n][0], spans[n][1] - 1, float(score), heard[n] == wanted))
    return _apart(matches)


def topics(transcript: Transcript, topic: str, meanings: Meanings, english: bool) -> list[Match]:
    """Best first, in whole lines. `english` says that both the topic and the speech are.

    A line counts by its meaning, or because it holds the topic's very words.
    """
    lines = transcript.lines
    if not lines:
        return []
    firsts = [0, *itertools.accumulate(len(line.words) for line in lines)]
    near = [after.start - line.end < SAME_PASSAGE for line, after in itertools.pairwise(lines)] + [False]
    pairs = [n for n in range(len(lines)) if near[n]]
    texts = [line.text for line in lines] + [f"{lines[n].text} {lines[n + 1].text}" for n in pairs]
    cosines = meanings.cosines(transcript, texts, topic, english)
    needed = ENGLISH_NEEDS if english else TOPIC_NEEDS
    needed += BY_CHANCE * math.log(max(len(lines) / 10, 0.5))
    alone, matches = cosines[: len(lines)], []
    for (first, last), cosine in zip(
        [(n, n) for n in range(len(lines))] + [(n, n + 1) for n in pairs], cosines.tolist(), strict=True
    ):
        floor = max(0.7 * cosine, needed - 0.1)
        while first > 0 and near[first - 1] and alone[first - 1] >= floor:
            first -= 1
        while near[last] and alone[last + 1] >= floor:
            last += 1
        matches.append(
            Match(firsts[first], firsts[last + 1] - 1, float(expit(TOPIC_SLOPE * (cosine - needed))))
        )
    for said in quotations(transcript, re.sub(r"^(?:the|an?|his|her|their) (?=.*\w)", "", topic)):
        if said.score > 0.75:
            first, last = (int(np.searchsorted(firsts, n, "right")) - 1 for n in said[:2])
            matches.append(Match(firsts[first], firsts[last + 1] - 1, said.score))
    return _apart(matches)


def _apart(matches: Iterable[Match]) -> list[Match]:
    kept, taken = [], set[int]()
    for match in sorted(matches, key=lambda match: -match.score):
        if taken.isdisjoint(words := range(match.first, match.last + 1)):
            kept.append(match)
            taken.update(words)
    return kept
