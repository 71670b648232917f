"""What is known of English words: their forms, how common they are, and the part that each plays."""

import gzip
import re
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

# These tables are read as files, since importing their packages would load NLTK and spaCy.
TAGGED = ("textblob", "textblob/en/en-lexicon.txt")  # Rows such as "leaves VBZ".
FORMS = ("lemminflect", "lemminflect/resources/infl_lu.csv.gz")  # Rows such as "water,noun,waters/water".
COUNTS = ("pyspellchecker", "spellchecker/resources/en.json.gz")
TAGGED_WORD, VERB_ROW = r"\n([a-z]\S*) ([A-Z$]+)", r"\n(\w+),verb,(.*)"
MOST_PARTS = 4
SELDOM, HARDLY_EVER = 0.12, 0.02  # The uses of a plural, as a share of those of its singular.

# A sentence's shape has one letter for each word. These are the Penn Treebank's tags for each letter.
TAGS = {
    "N": "NN NNP FW UH", "S": "NNS NNPS", "O": "PRP",  # A singular noun, a plural one, and a pronoun.
    "V": "VB VBP", "Z": "VBZ", "G": "VBG", "E": "VBD VBN",  # "Take", "takes", "taking" and "taken".
    "D": "DT PRP$ CD", "A": "JJ JJR JJS", "R": "RB RBR RBS",  # A determiner, an adjective, and an adverb.
    "P": "IN RP", "T": "TO", "C": "CC", "W": "WP WDT WRB EX",  # "On", "to", "and", and "who" or "when".
}  # fmt: skip
OWN_LETTERS = {
    "I": "a an another",  # A singular noun must follow.
    "B": "is are was were be been being has have had isn't aren't",
    "W": ", while as that before after then",
    "O": "someone somebody anyone anybody something anything",
}
ENDINGS = {r"\d.*": "D", r".*'s": "A", r".{3,}ing": "G", r".{3,}ed": "E", r".*[^su]s": "s", r".*": "N"}
# A letter is first written small if the word can be both a noun and a verb. These settle it, in order.
CONTEXTS = (
    (r"(?<=[DIAP])[sz]", "S"),  # the leaves
    (r"(?<=[DIAP])[nv]", "N"),  # a serve
    (r"(?<=[DIA])G|(?<=[DIAP])E(?=[ANSnsvz])", "A"),  # a smiling girl
    (r"(?<=[DIA])[AED](?=[PTB]|$)", "N"),  # a blue top; the left; a red one
    (r"(?<=[TC])[nv](?=[DIO])|(?<=T)v", "V"),  # to catch a ball
    (r"(?<=[NnOCW])[sz](?=[DIO])|(?<=[OW])z|(?<=O)s", "Z"),  # a man rides a bike
    (r"(^[^VZBz]*[Nn]|I[AN]*[Nn])s(?![VZBvz])", r"\1Z"),  # a man on a bike rides past
    (r"(^[^VZB]*[SsO])n", r"\1V"),  # two men ride past
    (r"([ZV][PT]?C)s", r"\1Z"),  # runs and jumps
)
THING = r"(?>[DI]*(?:[AR]C?)*[ANS]*[NS])"
SIMPLE = rf"(?:{THING}|O)"
NOUN_PHRASE = rf"{SIMPLE}(?:(?:[EG]?[PT]+|G|R[PT]|C)(?>{SIMPLE}|A+))*"
NO_THING = (
    r"(?:.* )?(?:camera|lens|shot|view|close-?up|footage|picture|frame|scene|video|clip|screen|front|side"
    r"|left|right|middle|background|foreground|distance|air|time|moment|part|end|way|other)"
)


@cache
def _table(package: str, name: str) -> str:
    data = Path(str(distribution(package).locate_file(name))).read_bytes()
    return (gzip.decompress(data) if name.endswith(".gz") else data).decode()


class Lexicon:
    def __init__(self) -> None:
        tagged, forms = _table(*TAGGED), _table(*FORMS)
        by_tag = {tag: letter for letter, tags in TAGS.items() for tag in tags.split()}
        self.letters = {word: by_tag.get(tag, "R") for word, tag in re.findall(TAGGED_WORD, tagged)}
        self.letters |= {word: letter for letter, words in OWN_LETTERS.items() for word in words.split()}
        self.plurals = dict(re.findall(r"\n(\w+),noun,(\w+)", forms)) | {"person": "people", "people": ""}
        self.singulars = {many: one for one, many in reversed(self.plurals.items())}
        # The forms of a verb end with those in "he is taking" and "he takes".
        self.verbs = {verb: [verb, *re.findall(r"\w+", row)] for verb, row in re.findall(VERB_ROW, forms)}
        self.stems = {form: verb for verb, row in reversed(self.verbs.items()) for form in row}
        self.after_ordinals = set(re.findall(r"\n(?:first|second|third|fourth|last)-([a-z]+) ", tagged))


lexicon = cache(Lexicon)


@lru_cache(4096)
def uses(word: str) -> int:
    """How common an English word is, or 0. Searching the stored table is far quicker than loading it."""
    found = re.search(rf'"{re.escape(word.lower())}": *(\d+)', _table(*COUNTS))
    return int(found[1]) if found else 0


def is_noun(word: str) -> bool:
    return word in lexicon().plurals or word in lexicon().singulars


def is_listed(word: str) -> bool:
    """Whether the lexicon has it. The counts are American, but this has British spellings too."""
    return is_noun(word) or word in lexicon().stems or f"\n{word},adj," in _table(*FORMS)


def is_uncounted(word: str, share: float = SELDOM) -> bool:
    """Whether it is used as "water" is. The lexicon allows that even of "dog", so the counts decide."""
    plural = lexicon().plurals.get(word, "")
    limit = share if f"{plural}/{word}" in _table(*FORMS) else HARDLY_EVER
    return bool(plural) and (plural == word or uses(plural) < limit * uses(word))


def is_set_phrase(words: list[str]) -> bool:
    """Whether an ordinal before them is part of a name, as in "first aid" and "the last supper"."""
    return words != ["person"] and (
        words[0] in lexicon().after_ordinals or is_uncounted(words[-1], HARDLY_EVER)
    )


def third_person(verb: str) -> str:
    """Any form of "take" becomes "takes"."""
    return lexicon().verbs.get(lexicon().stems.get(verb, ""), [verb])[-1]


def with_article(thing: str) -> str:
    return re.sub(r"^a (?=[aeiou]|hour)(?!one\b|eu|u(?:ni|s[eu]))", "an ", f"a {thing}")


def _letter(word: str) -> str:
    by_ending = (letter for ending, letter in ENDINGS.items() if re.fullmatch(ending, word))
    letter = lexicon().letters.get(word.strip(",") or word) or next(by_ending)
    return letter.lower() if letter in "NSVZ" and is_noun(word) and word in lexicon().stems else letter


def shape(text: str) -> str:
    """One letter of `TAGS` or `OWN_LETTERS` for each word: "a dog catches the ball" is "INZDN"."""
    letters = "".join(map(_letter, text.split(" ")))
    for context, settled in CONTEXTS:
        letters = re.sub(context, settled, letters)
    return letters.upper()


def has_shape(text: str, pattern: str) -> bool:
    return re.fullmatch(pattern, shape(text)) is not None


def parts_of(description: str) -> tuple[str, ...]:
    """The things that a description names, so that the second look can check each."""
    words, letters = description.split(" "), shape(description)
    phrases = (" ".join(words[slice(*found.span())]) for found in re.finditer(THING, letters))
    things = [re.sub(r"^(?:his|her|their|its) ", "", x) for x in phrases if not re.fullmatch(NO_THING, x)]
    longest = sorted(dict.fromkeys(things), key=len)[-MOST_PARTS:]
    return tuple(sorted(longest, key=things.index)) or (description,)


@lru_cache(4096)
def things_in(description: str) -> tuple[str, ...]:
    """Its parts, or none if it is only the name of one thing."""
    parts = parts_of(description)
    return () if parts == (description,) else parts
