"""Whether some words that were read are a quotation.

Ordinary words may be a little off, as in speech. A name or a code with one other letter is another name or
code, so there only the reader's known slips are forgiven.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from ..query import uses
from ..speech import READ, Match, letters, near, unaccented
from .places import MATCHES
from .slips import is_code, with_known_slips
from .words import Word, split

UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})  # As in "Muenchen".
EVERYDAY = 10_000  # Uses in the dictionary. Even "John" has fewer.


def matches(runs: Sequence[Sequence[Word]], quotation: str) -> list[Match]:
    """Best first. Each lies within one run, and counts its words through all the runs."""
    found = []
    for match in near([[word.text for word in run] for run in runs], quotation, READ):
        if match.score >= MATCHES and not match.exact and _is_another_name(runs, match, quotation):
            match = match._replace(score=match.score / 10)  # As `near` scores another number.
        found.append(match)

    exact = [match for match in found if match.exact]
    for first, last in with_known_slips(runs, quotation):
        if not any(match.first <= last and first <= match.last for match in exact):
            # It scores as the quotation itself would, but never ranks above a place that is exact.
            score = min(match.score for match in exact or near([[quotation]], quotation, READ))
            found.append(Match(first, last, score, exact=False))
    return sorted(found, key=lambda match: (-match.score, not match.exact))


def _is_another_name(runs: Sequence[Sequence[Word]], match: Match, quotation: str) -> bool:
    """Whether a match that is not exact differs from the quotation in a code or a name."""
    if is_code(quotation):
        return True
    run, first = _run_with(runs, match.first)
    stop = first + match.last - match.first + 1
    typed = split(quotation)
    # Where the match lacks the quotation's first or last word, the word that stands there counts too.
    read, meant = [letters(word.text) for word in run[first:stop]], [letters(word) for word in typed]
    edits = _edits(read, meant)
    first = max(first - 1, 0) if edits[0][0] == "insert" else first
    stop = stop + 1 if edits[-1][0] == "insert" else stop
    return any(_is_name(word, each) for word, each in _differences(run[first:stop], typed))


def _run_with(runs: Sequence[Sequence[Word]], position: int) -> tuple[Sequence[Word], int]:
    """The run that holds a word, and the word's position in it."""
    for run in runs:
        if position < len(run):
            break
        position -= len(run)
    return run, position


def _edits(read: list[str], meant: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, read, meant, autojunk=False).get_opcodes()


def _differences(there: Sequence[Word], typed: Sequence[str]) -> Iterator[tuple[Word, str]]:
    """Each word that was read and is not in the quotation, with the word that was typed in its place."""
    from rapidfuzz import fuzz, process

    read, meant = [letters(word.text) for word in there], [letters(word) for word in typed]
    for kind, first, stop, low, high in _edits(read, meant):
        # A word that is left out, or a space that is, does not change a name.
        if kind == "replace" and "".join(read[first:stop]) != "".join(meant[low:high]):
            for n in range(first, stop):
                _, _, nearest = process.extract(read[n], meant[low:high], scorer=fuzz.ratio, limit=1)[0]
                yield there[n], typed[low + nearest]


def _is_name(word: Word, typed: str) -> bool:
    """A word with a capital is taken for a name, unless something else explains why it is not as typed."""
    if not any(map(str.isupper, word.text)):
        return False
    read, meant = unaccented(word.text), unaccented(typed)
    singular, plural = sorted((read, meant), key=len)
    is_plural = plural == f"{singular}s" and uses(singular) >= EVERYDAY
    is_respelt = unaccented(word.text.lower().translate(UMLAUTS)) == meant
    is_misread = not word.row.clear and uses(meant) > 0 and uses(read) == 0
    return not (is_plural or is_respelt or is_misread)
