"""SigLIP's two ways of cutting a sentence into tokens."""

import string
from pathlib import Path

from sentencepiece import SentencePieceProcessor

TEXT_LENGTH = 64  # SigLIP pools its last position, so it only works at the length it was trained on.
FIRST_FILE, SECOND_FILE = "spiece.model", "tokenizer.model"
NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Tokeniser:
    """The first SigLIP drops punctuation and pads with its end token. SigLIP 2 does neither."""

    def __init__(self, file: Path) -> None:
        self.first = file.name == FIRST_FILE
        self.pieces = SentencePieceProcessor(model_proto=file.read_bytes())

    def __call__(self, text: str) -> tuple[list[int], tuple[str, ...], bool]:
        """`TEXT_LENGTH` ids, the text of those that are words, and whether the sentence was cut."""
        text = text.lower().translate(NO_PUNCTUATION) if self.first else text.lower()
        whole, end = self.pieces.encode(" ".join(text.split())), self.pieces.eos_id()
        ids = whole[: TEXT_LENGTH - 1]
        names = [self.pieces.id_to_piece(each).replace("▁", " ") for each in ids]
        if names and not self.first:
            names[0] = f" {names[0]}"
        padding = [end if self.first else self.pieces.pad_id()] * (TEXT_LENGTH - 1 - len(ids))
        return [*ids, end, *padding], tuple(names) or ("",), len(whole) > len(ids)
