"""A video's writing, and the three things that can be asked of it."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ..index import VideoIndex, pieces_of
from ..query import uses
from ..speech import letters
from ..tracks import Area, Passage, Tracks, WritingTrack
from .matching import matches
from .places import MATCHES, Place, Stretch, box_around, joined
from .words import Word, continued, split, words_of

MAX_GUESSES = 10  # Places that are listed although they do not match.
MISREAD_LIKENESS = 80  # Out of 100. It allows one wrong letter in five.

# Prominent writing covers this much of the picture, and its middle lies between these heights. Above and
# below them are a camera's clock, a channel's logo and subtitles, so there only large letters count.
MIN_PROMINENT_AREA = 0.01
PROMINENT_TOP, PROMINENT_BOTTOM = 0.1, 0.8
LARGE_LETTERS = 0.12  # A row's height, as a share of the picture's.
MIN_PROMINENT_LETTERS = 2


@dataclass(frozen=True)
class Writing:
    passages: tuple[Passage, ...]
    """On the video's own clock."""

    @classmethod
    def of(cls, video: VideoIndex, tracks: Tracks, track: WritingTrack) -> Self:
        """The video is read first if it has not been, which can raise `ModelError` or `VideoError`."""
        passages = []
        for piece in pieces_of(video):
            shots = piece.source.known_shots
            low, high = sorted((piece.first, piece.last))
            for passage in tracks.get(track, piece.source):
                start, end = max(_edge(passage.start, shots), low), min(_edge(passage.end, shots), high)
                if start < end:
                    start, end = sorted(piece.at + abs(time - piece.first) for time in (start, end))
                    passages.append(Passage(start, end, passage.rows))
        return cls(tuple(passages))

    def find(self, quotation: str) -> list[Place]:
        """Where it is written, best first, and then a few places that come nearest. Empty if none was read.

        Check `can_read` before taking it that a quotation which is not found is not there.
        """
        read = [passage for passage in self.passages if passage.text]
        places = list(_within_passages(read, quotation))
        whole = [place for place in places if place.score >= MATCHES]
        for place in _across_passages(read, quotation):
            # Where one passage holds it all, that passage's times are the truer ones.
            rivals = [other for other in whole if _overlap(place, other)]
            if not rivals or (place.exact and not any(other.exact for other in rivals)):
                places.append(place)
        places.sort(key=lambda place: (-place.score, not place.exact))
        found = joined(place for place in places if place.score >= MATCHES)
        apart = (place for place in places if not any(_overlap(place, other) for other in found))
        guesses = joined(itertools.islice(apart, MAX_GUESSES))
        return sorted([*found, *guesses], key=lambda place: (-place.score, place.start - place.end))

    def may_be_misread(self, quotation: str) -> bool:
        """Whether an unclear row has what is no word, but is very like one of the quotation's."""
        from rapidfuzz import fuzz

        unclear = {row.text for passage in self.passages for row in passage.rows if not row.clear}
        read = {letters(word) for text in unclear for word in split(text)}
        meant = {letters(word) for word in split(quotation)}
        return any(
            fuzz.ratio(one, other) >= MISREAD_LIKENESS and not uses(one)
            for one in read - meant
            for other in meant
        )

    def prominent(self) -> list[Stretch]:
        """Titles, credits, slides and large signs, read or not, in time order."""
        return _as_stretches(filter(_is_prominent, self.passages))

    def unread(self) -> list[Stretch]:
        """Writing that is in a script which the reader does not know, or too blurred, in time order."""
        return _as_stretches(passage for passage in self.passages if not passage.text)


def _edge(time: float, shots: Sequence[float]) -> float:
    """Writing comes or goes halfway between two pictures, or on a change of shot between them."""
    after = bisect.bisect_right(shots, time + 0.002)
    if after and shots[after - 1] > time - 1:
        return shots[after - 1]
    return time - 0.5 if time > 0.5 else time


def _within_passages(passages: Sequence[Passage], quotation: str) -> Iterator[Place]:
    showings: dict[str, list[Passage]] = {}  # Words that come back are matched once.
    for passage in passages:
        showings.setdefault(passage.text, []).append(passage)
    runs = [words_of(same[0]) for same in showings.values()]
    owners = [(same, n) for same, run in zip(showings.values(), runs, strict=True) for n in range(len(run))]
    for match in matches(runs, quotation):
        (same, first), (_, last) = owners[match.first], owners[match.last]
        for passage in same:
            words = words_of(passage)[first : last + 1]
            line = " ".join(row.text for row in dict.fromkeys(word.row for word in words))
            yield _place(words, line, match.score, match.exact)


def _across_passages(passages: Sequence[Passage], quotation: str) -> Iterator[Place]:
    wanted = {letters(word) for word in split(quotation)}
    if len(wanted) < 2:
        return
    # Only a passage that has one of its words can hold a part of it.
    runs = continued(each for each in passages if any(letters(x.text) in wanted for x in words_of(each)))
    words = list(itertools.chain.from_iterable(runs))
    for match in matches(runs, quotation):
        if match.score >= MATCHES:
            there = words[match.first : match.last + 1]
            yield _place(there, "".join(word.text for word in there).strip(), match.score, match.exact)


def _place(words: Sequence[Word], line: str, score: float, exact: bool) -> Place:
    start, end = min(word.start for word in words), max(word.end for word in words)
    box = box_around(word.row for word in words)
    return Place(start, end, line, box, _peak(start, end), score, exact)


def _stretch(passage: Passage) -> Stretch:
    start, end, rows = passage
    return Stretch(start, end, passage.text.replace("\n", " "), box_around(rows), _peak(start, end))


def _peak(start: float, end: float) -> float:
    """About when the first picture that shows it was read."""
    return min(start + 0.5, (start + end) / 2)


def _overlap(a: Stretch, b: Stretch) -> bool:
    return a.start < b.end and b.start < a.end


def _as_stretches(passages: Iterable[Passage]) -> list[Stretch]:
    """Each has the words that fill the most of its picture, for the longest."""
    ranked = sorted(
        passages, key=lambda passage: _area(passage) * (passage.end - passage.start), reverse=True
    )
    return joined(map(_stretch, ranked))


def _boxes(passage: Passage) -> list[Area]:
    return [row.box for row in passage.rows if row.box is not None]


def _area(passage: Passage) -> float:
    return sum((right - left) * (bottom - top) for left, top, right, bottom in _boxes(passage))


def _is_prominent(passage: Passage) -> bool:
    if passage.text and sum(map(str.isalpha, passage.text)) < MIN_PROMINENT_LETTERS:
        return False
    box = box_around(passage.rows)
    if box is None:  # A track of version 1 does not say where or how large it is.
        return True
    if any(min(right - left, bottom - top) >= LARGE_LETTERS for left, top, right, bottom in _boxes(passage)):
        return True
    middle = (box[1] + box[3]) / 2
    return _area(passage) >= MIN_PROMINENT_AREA and PROMINENT_TOP <= middle <= PROMINENT_BOTTOM
