"""Query reconstruction's input: a sentence with one noun hidden."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ddm_vtg.backbones import EncodedText
from ddm_vtg.errors import ModelError
from ddm_vtg.queries import normalise

from .corpus import Corpus
from .rows import Row

PLACEHOLDER = "thing"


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
        raise ModelError(
            f"Query reconstruction needs spaCy's model {spacy_model}: run `python -m spacy download "
            f"{spacy_model}`, or install conda-forge's spacy-model-{spacy_model}, or train without it "
            "(--set reconstruction.epochs=0)."
        ) from error
    picked: list[Noun | None] = []
    for doc in nlp.pipe(queries):
        nouns = [token for token in doc if token.pos_ in ("NOUN", "PROPN")]
        if nouns:
            noun = nouns[rng.integers(len(nouns))]
            picked.append(Noun(doc.text[: noun.idx], noun.text, doc.text[noun.idx + len(noun) :]))
        else:
            picked.append(None)
    return picked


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
