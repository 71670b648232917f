"""Where some words are said or written, or a topic comes up. The senses turn the scores into chances."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .meanings import Meanings
from .spelling import denials, digits, in_digits, letters
from .transcript import Transcript

GUESSES = 50  # Stretches that are weighed although they are not near the quotation.
HEARD, READ = (
    0.66,
    0.84,
)  # The likeness that a long quotation needs. Reading goes wrong far less than hearing.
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


def quotations(transcript: Transcript, quotation: str) -> list[Match]:
    """Best first."""
    return near([[word.text for line in transcript.lines for word in line.words]], quotation, HEARD)


def near(passages: Sequence[Sequence[str]], quotation: str, least: float) -> list[Match]:
    """Best first, each within one passage of words.

    Letters are compared across words, so that "a nice house" is near "an ice house".
    """
    from rapidfuzz import fuzz

    words = list(itertools.chain.from_iterable(passages))
    if not (wanted := letters(quotation)) or not words:
        return []
    ends = np.repeat(np.cumsum(sizes := [len(x) for x in passages]), sizes)
    # A short quotation is more often near something by chance, and so is any in a long transcript.
    needed = min(least + (1 - least) * (3.2 / len(wanted) + 0.024 * math.log(len(words))), least / 4 + 0.765)
    spellings = dict.fromkeys([wanted, letters(in_digits(quotation))])
    spans = {span for each in spellings for span in _candidates(words, ends, each, needed)}
    key_words, matches = [x for x in map(letters, quotation.split()) if len(x) > 3], []
    for first, stop in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        there = "".join(words[first:stop])
        heard = "".join(map(letters, words[first:stop]))
        ratio = fuzz.ratio(wanted, heard) / 100
        # A misheard word still sounds like itself. One that is nowhere in the stretch was another word.
        lost = sum(max(least - 0.06 - fuzz.partial_ratio(x, heard) / 100, 0) * len(x) for x in key_words)
        if ratio < 1 and (numbers := digits(quotation)) and numbers == digits(there):
            in_figures = fuzz.ratio(*(letters(in_digits(x)) for x in (quotation, there))) / 100
            ratio, lost = max((ratio, lost), (in_figures, 0.0))
        slack = 1 - least
        score = float(expit((ratio - needed - 0.68 / slack * lost / len(wanted)) * 6.8 / slack))
        if ratio < 1 and score > 0.1:
            wide = len(heard) < len(
                wanted
            )  # Or "is running" would be found in the last word of "is not running".
            around = "".join(words[max(first - wide, 0) : stop + wide])
            same = denials(quotation) == denials(there) == denials(around) or (
                0 < denials(quotation) == denials(there)
            )
            score = score if same and digits(quotation) == digits(there) else score / 10
        matches.append(Match(first, stop - 1, score, ratio == 1))
    return _apart(matches)


def _candidates(words: Sequence[str], ends: np.ndarray, wanted: str, needed: float) -> list[tuple[int, int]]:
    """The stretches of about its length that are most like it. `ends` has the end of each word's passage."""
    from rapidfuzz import fuzz, process

    spelt = list(map(letters, words))
    text, edges = "".join(spelt), np.cumsum([0, *map(len, spelt)])
    stops = np.minimum(np.searchsorted(edges, edges[:-1] + len(wanted)), ends)
    spans = [
        (first, stop)
        for first, (about, end) in enumerate(zip(stops.tolist(), ends.tolist(), strict=True))
        for stop in range(max(about - 2, first + 1), min(about + 1, end) + 1)
    ]
    ratios = (
        process.cdist([wanted], [text[edges[a] : edges[b]] for a, b in spans], scorer=fuzz.ratio)[0] / 100
    )
    return [spans[n] for n in np.argsort(-ratios, kind="stable")[: GUESSES + (ratios > needed - 0.1).sum()]]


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
