"""What a question wants to know, and the things that a description names."""

import subprocess
import sys

import pytest

from ddm_vtg.query import leaves, limits_of, parts_of, wanted

from .reading import first, understood

QUESTIONS = """
Is there a person? | whether | a person
anyone there? | whether | a person
do we ever see a red car | whether | a red car
how many times does a car pass? | times | a car passes
How many people came by? | times | a person
how long is the dog on screen? | length | the dog
when does the bird land? | when | the bird lands
what colour is the car? | guess | the car
what is he holding? | guess | he is holding something
did the man in the black jacket drink water? | whether | the man in the black jacket drinks water
did the cars leave | whether | the cars leave
how many people sit down | times | a person sits down
where's the nail polish? | when | the nail polish
how many people are in the picture? | guess | people
"""


@pytest.mark.parametrize(("query", "kind", "about"), [x.split(" | ") for x in QUESTIONS.strip().splitlines()])
def test_a_question_is_taken_apart(query, kind, about):
    assert wanted(query) == (kind, about)


@pytest.mark.parametrize("query", ["a dog", "how to tie a knot", "doing the dishes", "island at dawn"])
def test_a_description_is_no_question(query):
    assert wanted(query) == ("", query)


@pytest.mark.parametrize(
    ("description", "things"),
    [
        ("a giraffe nuzzles a woman in a blue top", ("a giraffe", "a woman", "a blue top")),
        ("a man holds a cup in front of the camera", ("a man", "a cup")),
        ("two men ride bikes past a building", ("two men", "bikes", "a building")),
        ("a boy in blue jeans holds tennis balls", ("a boy", "blue jeans", "tennis balls")),
        ("a smiling girl tries to catch her hat", ("a smiling girl", "hat")),
        ("snow", ("snow",)),
    ],
)
def test_the_things_that_are_named(description, things):
    assert parts_of(description) == things


def test_reading_imports_no_language_toolkit():
    code = "import sys, ddm_vtg.query as q; q.read('the last dog', list); q.parts_of('a dog')"
    code += "; sys.exit(any(x in sys.modules for x in ('spacy', 'nltk', 'textblob', 'lemminflect')))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_start_up_does_not_load_spacy():
    code = "import sys, ddm_vtg.grounder, app.page; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def warnings(query):
    limits = [limit.warning for leaf in leaves(first(query)) for limit in limits_of(leaf)]
    return [*understood(query).warnings, *limits]


@pytest.mark.parametrize(
    ("query", "word"),
    [("el último coche", "último"), ("ein zimmer ohne menschen", "ohne"), ("a car at 3pm", "3pm")],
)
def test_what_is_ignored_is_named(query, word):
    [warning] = warnings(query)
    assert word in warning and "ignored" in warning


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("a dog barks", "a sound"),
        ("the left cup is missing", "direction"),
        ("the last time three dogs play", "a count"),
        ("a dog \N{DOG FACE}", "emoji"),
    ],
)
def test_what_cannot_be_seen_is_named(query, word):
    [warning] = warnings(query)
    assert word in warning


@pytest.mark.parametrize("query", ['he says "three dogs bark loudly"', "a car drives to the left"])
def test_what_another_sense_answers_gets_no_warning(query):
    assert warnings(query) == []
