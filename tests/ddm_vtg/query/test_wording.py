import pytest

from ddm_vtg.errors import QueryError
from ddm_vtg.query.wording import normalise


@pytest.mark.parametrize(
    "typed",
    [
        "A DOG catches a ball.",
        "  a   dog\ncatches a ball!? ",
        "Find the part where a dog catches a ball",
        "Can you please show me the moment when a dog catches a ball?",
        "find the part where... a dog catches a ball",
        '"a dog catches a ball"',
        "a dog \N{DOG FACE} catches a ball, please",
    ],
)
def test_wordings_of_one_request_become_one_sentence(typed):
    assert normalise(typed) == "a dog catches a ball"


@pytest.mark.parametrize("sentence", ["show jumping at a fair", "a man finds a key", "the scene is dark"])
def test_a_description_keeps_its_words(sentence):
    assert normalise(sentence) == sentence


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "empty"),
        (" \n\u200b", "empty"),
        ("?!", "no words"),
        ("\N{DOG FACE}", "no words"),
        ("a" * 30_000, "long"),
    ],
    ids=["nothing", "spaces", "punctuation", "emoji", "a book"],
)
def test_what_cannot_be_asked_is_refused(typed, cause):
    with pytest.raises(QueryError, match=cause):
        normalise(typed)
