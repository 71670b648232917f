"""What a question wants to know, and the things that a description names."""

import subprocess
import sys

import pytest

from ddm_vtg import ModelError
from ddm_vtg.query import limit_warnings, parts, parts_of, plain_parts, wanted

QUESTIONS = """
Is there a person? | whether | a person
anyone there? | whether | a person
do we ever see a red car | whether | a red car
how many times does a car pass? | times | a car pass
How many people came by? | times | a person
how long is the dog on screen? | length | the dog
when does the bird land? | when | the bird land
what colour is the car? | guess | the car
what is he holding? | guess | he holding something
how many people are in the picture? | guess | people
"""


@pytest.mark.parametrize(("query", "kind", "about"), [x.split(" | ") for x in QUESTIONS.strip().splitlines()])
def test_a_question_is_taken_apart(query, kind, about):
    assert wanted(query) == (kind, about)


@pytest.mark.parametrize("query", ["a dog", "how to tie a knot", "doing the dishes", "island at dawn"])
def test_a_description_is_no_question(query):
    assert wanted(query) == ("", query)


@pytest.mark.parametrize("split", [parts_of, plain_parts])
@pytest.mark.parametrize(
    ("description", "things"),
    [
        ("a giraffe nuzzles a woman in a blue top", ("a giraffe", "a woman", "a blue top")),
        ("a man holds a cup in front of the camera", ("a man", "a cup")),
        ("snow", ("snow",)),
    ],
)
def test_the_things_that_are_named(split, description, things):
    assert split(description) == things


def test_without_its_model_the_plain_rule_splits(monkeypatch):
    def refuse(name, *_, **__):
        asked.append(name)
        raise ModelError("offline")

    asked = []
    monkeypatch.setattr(parts, "find_spec", lambda _: None)
    monkeypatch.setattr(parts, "model_folder", refuse)
    monkeypatch.setattr(parts, "_parser", parts._parser.__wrapped__)
    assert parts_of("a dog on a sofa") == ("a dog", "a sofa") and asked == ["spacy/en_core_web_sm"]


@pytest.mark.slow
def test_start_up_does_not_load_spacy():
    code = "import sys, ddm_vtg.grounder, app.page; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("query", "word"),
    [("el último coche", "último"), ("ein zimmer ohne menschen", "ohne"), ("a car at 3pm", "3pm")],
)
def test_what_is_ignored_is_named(query, word):
    [warning] = limit_warnings(query)
    assert word in warning and "ignored" in warning
