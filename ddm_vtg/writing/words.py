"""Passages as runs of words: each on its own, and joined where one carries on from another."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ..speech import WORDS, letters, unaccented
from ..tracks import Area, Passage, Row
from .places import MAX_GAP, box_around

JOINS = re.compile(r"[(\[{<>=\"/\\_|;]+|[.,:](?=[^\W\d])")  # In code and addresses, these part words too.
MAX_CAPTION_ROWS = 3  # A longer passage is a page, and the next page does not carry on its sentence.
MIN_SHARED_LETTERS = 4  # Two readings that overlap by fewer do so by chance.
MIN_OVERLAP_LIKENESS = 75  # Out of 100, between two readings of the same words.


class Word(NamedTuple):
    text: str
    row: Row
    start: float
    end: float


def split(text: str) -> list[str]:
    """Each word has the space before it. In Chinese and Japanese, each character is a word."""
    return WORDS.findall(" " + JOINS.sub(" ", text))


def words_of(passage: Passage) -> list[Word]:
    return [Word(text, row, passage.start, passage.end) for row in passage.rows for text in split(row.text)]


def continued(passages: Iterable[Passage]) -> list[list[Word]]:
    """The words of captions that follow each other in one place, and of tickers, as unbroken runs."""
    captions = [passage for passage in passages if len(passage.rows) <= MAX_CAPTION_ROWS]
    runs = _runs(captions)
    if any(len(caption.rows) > 1 for caption in captions):
        # A ticker often runs under a headline, in one passage with it, so rows are followed singly too.
        runs += _runs([caption._replace(rows=(row,)) for caption in captions for row in caption.rows])
    return runs


def _runs(passages: Sequence[Passage]) -> list[list[Word]]:
    chains: list[list[Passage]] = []
    recent: list[list[Passage]] = []  # Those that may yet go on.
    for passage in sorted(passages, key=lambda passage: passage.start):
        recent = [chain for chain in recent if passage.start - chain[-1].end < MAX_GAP]
        before = [chain for chain in recent if chain[-1].end <= passage.start]
        box = box_around(passage.rows)
        shared = [_shared_area(box_around(chain[-1].rows), box) for chain in before]
        if any(shared):
            before[shared.index(max(shared))].append(passage)
        else:
            chains.append([passage])
            recent.append(chains[-1])
    return [_spliced(chain) for chain in chains if len(chain) > 1]


def _shared_area(a: Area | None, b: Area | None) -> float:
    """Where a box is not known, it may be anywhere."""
    a, b = a or (0, 0, 1, 1), b or (0, 0, 1, 1)
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)


def _spliced(chain: Sequence[Passage]) -> list[Word]:
    """One passage's words after another's. Those that have stayed or scrolled along are not repeated."""
    run: list[Word] = []
    previous: list[Word] = []
    for passage in chain:
        words = words_of(passage)
        old, new, count = _overlap(previous, words)
        for n in range(count):
            words[new + n] = words[new + n]._replace(start=previous[old + n].start)
        if not count:
            old, new = len(previous), 0
        elif _length(previous[:old]) <= _length(
            words[:new]
        ):  # Nothing has left, so this reading stands alone.
            old, new = 0, 0
        # Otherwise the two meet at a word that they share, as the picture's edge may have cut the others.
        kept = max(len(run) - len(previous) + old, 0)
        run[kept:] = words[new:]
        previous = words
    return run


def _length(words: Sequence[Word]) -> int:
    return sum(len(unaccented(word.text)) for word in words)


def _overlap(earlier: Sequence[Word], later: Sequence[Word]) -> tuple[int, int, int]:
    """If two readings are of the same text: where the words that they share begin in each, and how many."""
    from rapidfuzz import fuzz

    a, b = ([letters(word.text) for word in words] for words in (earlier, later))
    blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
    old, new, count = max(blocks, key=lambda block: len("".join(a[block.a : block.a + block.size])))

    # Lined up on those words, the letters must be alike for as far as both readings go.
    befores, afters = ("".join(a[:old]), "".join(b[:new])), ("".join(a[old:]), "".join(b[new:]))
    back, on = min(map(len, befores)), min(map(len, afters))
    first, second = (x[len(x) - back :] + y[:on] for x, y in zip(befores, afters, strict=True))
    if count and len(first) >= MIN_SHARED_LETTERS and fuzz.ratio(first, second) >= MIN_OVERLAP_LIKENESS:
        return old, new, count
    return 0, 0, 0
