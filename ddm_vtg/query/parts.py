"""The things that a description names, so that the second look can check each."""

import contextlib
import re
import warnings
from functools import cache
from importlib.util import find_spec
from typing import Any

from ..errors import ModelError
from ..runtime import LOADING, model_folder

SPACY_MODEL = "en_core_web_sm"
FILES: tuple[str, ...] = ("config.cfg", "meta.json", "tokenizer", "attribute_ruler/patterns", "parser/moves")
FILES += tuple(f"{part}/{file}" for part in ("tok2vec", "tagger", "parser") for file in ("cfg", "model"))
FILES += ("vocab/strings.json", "vocab/key2row", "vocab/lookups.bin", "vocab/vectors")
MOST_PARTS = 4
NO_THING = re.compile(
    r"(?:.* )?(?:camera|lens|shot|view|close-?up|footage|picture|frame|scene|video|clip|screen|front|side"
    r"|left|right|middle|background|foreground|distance|air|time|moment|part|end|way|other|one|it|them"
    r"|him|her|he|she|they|we|you|i|who|that|which|what|there|(?:some|any|every|no)thing)"
)
OPENER = r"(?:an?|the|his|her|their|its|some|another|several|many|two|three|four|five)"
BREAK = (
    r"(?:in|on|at|of|to|by|with|from|into|onto|over|under|near|beside|behind|next|through|across|along|past"
    r"|around|round|toward|towards|against|between|among|above|below|up|down|out|off|away|back|together|and|or"
    r"|but|as|while|then|when|where|who|that|which|is|are|was|were|has|have|for|like|inside"
    r"|outside|alone|forward)"
)
NOT_VERBS = (
    r"(?:\w*(?:ss|us|is)|glasses|sunglasses|stairs|shorts|jeans|clothes|building|ceiling|ring|wing|king)"
)


def parts_of(description: str) -> tuple[str, ...]:
    """By spaCy's noun chunks, or by `plain_parts` where its model cannot be had."""
    if (nlp := _parser()) is None:
        return plain_parts(description)
    with LOADING:  # Its vocabulary grows as it reads.
        return _things([chunk.text for chunk in nlp(description).noun_chunks], description)


def plain_parts(description: str) -> tuple[str, ...]:
    """The words between prepositions, articles and verbs. It loads nothing."""
    phrases, acted = [list[str]()], False
    # A participle after "is", and a word that stands alone after "to" or "and" before another phrase, are
    # verbs.
    verbs = r"(?:(?<=\bis )|(?<=\bare ))\w+(?:ed|ing|wn|en)\b"
    verbs += rf"|(?:(?<=\bto )|(?<=\band ))\w+(?= (?:{OPENER}|at|up)\b)"
    for word in re.sub(verbs, "and", description).split():
        words = [each for each in phrases[-1] if not re.fullmatch(OPENER, each)]
        subject = bool(words) or len(phrases) == 1 == len(phrases[0])
        inflected = re.fullmatch(r"\w+[^']s|\w{2,}ing", word) and not re.fullmatch(NOT_VERBS, word)
        plural = words and re.fullmatch(r"\w+[^s']s|people|men|women|children|they", words[-1]) and not acted
        if re.fullmatch(BREAK, word):
            acted |= word in ("is", "are")
            phrases.append([])
        elif re.fullmatch(OPENER, word):
            phrases.append([word])
        elif (
            (subject and not acted and inflected) or plural or (words and word.endswith("ing") and inflected)
        ):
            acted = True
            phrases.append([])
        else:
            phrases[-1].append(word)
    return _things(
        [" ".join(words) for words in phrases if words and not re.fullmatch(OPENER, words[-1])], description
    )


def _things(phrases: list[str], description: str) -> tuple[str, ...]:
    things = (re.sub(r"^(?:his|her|their|its) ", "", x) for x in phrases if not NO_THING.fullmatch(x))
    return tuple(sorted(sorted(dict.fromkeys(things), key=len)[-MOST_PARTS:], key=description.find)) or (
        description,
    )


@cache
def _parser() -> Any:
    """The installed model, or else its makers' copy on the Hub."""
    with contextlib.suppress(ModelError, OSError, ValueError), warnings.catch_warnings(action="ignore"):
        source = (
            SPACY_MODEL
            if find_spec(SPACY_MODEL)
            else model_folder(f"spacy/{SPACY_MODEL}", FILES, weights=False)
        )
        import spacy

        return spacy.load(source, exclude=["ner", "lemmatizer", "senter"])
    return None
