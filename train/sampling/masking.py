"""Query reconstruction's input: a sentence with one noun hidden."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ddm_vtg.backbones import EncodedText
from ddm_vtg.errors import ModelError
from ddm_vtg.query import normalise

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..recipes.recipe import SPACY_MODEL

PLACEHOLDER = "thing"
OPENERS = {"a", "an", "the", "his", "her", "their", "some", "two", "of", "in", "on", "with", "at", "about"}
VERB = re.compile(r"(?:[^s]s|ing|ed|ly)$")


class Noun(NamedTuple):
    before: str
    word: str
    after: str

    @property
    def hidden(self) -> str:
        return self.before + PLACEHOLDER + self.after


class Masked(NamedTuple):
    text: EncodedText
    position: int
    """The token that was zeroed."""
    target: np.ndarray
    """(D,) the noun's vector in the whole sentence."""
    word: str


def pick_nouns(queries: Sequence[str], spacy_model: str, rng: np.random.Generator) -> list[Noun | None]:
    """One noun of each sentence, at random; None where it has none."""
    import spacy

    try:
        nlp = spacy.load(spacy_model, exclude=["ner", "lemmatizer", "parser"])
    except OSError as error:
        advice = f"run `python -m spacy download {spacy_model}`"
        if spacy_model != SPACY_MODEL:
            raise ModelError(f"The recipe names spaCy's model {spacy_model}: {advice}.") from error
        warnings.warn(
            f"Nouns are picked by their place in the sentence. To use a tagger, {advice}.", stacklevel=2
        )
        nlp = spacy.blank("en")
    picked: list[Noun | None] = []
    for doc in nlp.pipe(queries):
        nouns = (
            [token for token in doc if token.pos_ in ("NOUN", "PROPN")] if nlp.pipe_names else _by_place(doc)
        )
        if nouns:
            noun = nouns[rng.integers(len(nouns))]
            picked.append(Noun(doc.text[: noun.idx], noun.text, doc.text[noun.idx + len(noun) :]))
        else:
            picked.append(None)
    return picked


def _by_place(doc: Any) -> list[Any]:
    """The word that ends each phrase after an article or a preposition: "the red car stops" gives "car"."""
    kinds = "".join(
        "o"
        if t.lower_ in OPENERS
        else "-"
        if t.is_stop or not t.is_alpha
        else "v"
        if VERB.search(t.lower_)
        else "w"
        for t in doc
    )
    return [doc[phrase.end() - 1] for phrase in re.finditer("o[wv]w*", kinds)]


def mask(corpus: Corpus, row: Row, noun: Noun) -> Masked:
    """Hide the noun before encoding where the backbone is at hand; otherwise only zero its tokens."""
    whole = corpus.text(row)
    if corpus.text_folder is None:
        first, end = _piece_range(whole.pieces, noun.before, noun.word)
        text = corpus.sentences.get(normalise(noun.hidden))
        position, stop = _piece_range(text.pieces, noun.before, PLACEHOLDER)
    else:
        text = whole
        position, stop = first, end = _clip_range(noun, len(whole.tokens))
    tokens = text.tokens.copy()
    tokens[position:stop] = 0
    return Masked(replace(text, tokens=tokens), position, whole.tokens[first:end].mean(0), noun.word)


def _piece_range(pieces: Sequence[str], before: str, word: str) -> tuple[int, int]:
    """The tokens that spell `word`. Only letters and digits are counted, as tokenisers drop punctuation."""

    def letters(text: str) -> int:
        return sum(c.isalnum() for c in text)

    ends = np.cumsum([letters(piece) for piece in pieces])
    first = min(int(np.searchsorted(ends, letters(before), side="right")), len(pieces) - 1)
    return first, max(int(np.searchsorted(ends, letters(before + word))), first) + 1


def _clip_range(noun: Noun, length: int) -> tuple[int, int]:
    """The same for the public features, which hold CLIP's tokens after its start token."""
    from open_clip.tokenizer import _tokenizer

    first = min(1 + len(_tokenizer.encode(noun.before)), length - 1)
    return first, first + max(len(_tokenizer.encode(noun.word)), 1)
