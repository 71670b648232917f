"""Which clauses tell of a change or of a motion."""

import pytest

from ddm_vtg.query import Changed, Moving, leaves

from .reading import first, offered

KINDS = {
    "comes": "a person enters|someone comes in|a dog appears|a person walks into the room"
    "|the second time someone comes in",
    "goes": "the man in the black t-shirt leaves|the title disappears|when does the car leave?"
    "|the woman in black leaves|the car left",
    "posture": "she sits down|stands up|someone falls over|he lies down on the sofa|she starts dancing"
    "|the car stops moving|how many times does he sit down?",
    "thing": "the door opens|a woman closes the fridge|the lights turn off|he turns the tv on"
    "|the lights come on|opening the door|door opening",
    "taken": "he picks up the bottle|someone takes a bottle|the box is taken away",
    "put": "a bottle is put back|she puts the cup down|a package is delivered",
}
WAYS = {
    "a car drives to the left": "left",
    "a zombie walks in from the left": "right",
    "someone walks towards the camera": "nearer",
    "the camera pans": "pan",
    "pans left": "pan left",
    "zooms in": "zoom in",
    "a still shot": "still",
    "is there any motion?": "any",
    "when did anything change": "change",
}
NO_EVENT = (
    "a pan on the stove|autumn leaves|the door is open|both doors stand open|a man takes a selfie|snow falls"
    "|a man stands up to a bully|a face up close|a man is delivering a speech|a woman sits down to eat a meal"
    "|a wrestler lifts his opponent and slams him to the mat|a fire exit|a dog runs into the water"
    "|only one bottle left|a man with his eyes closed|it starts to rain|it stops snowing|an open road"
)


def leaf(query):
    [only] = leaves(first(query))
    return only


@pytest.mark.parametrize(("kind", "query"), [(k, x) for k, row in KINDS.items() for x in row.split("|")])
def test_a_verb_of_change_is_read_into_two_states(kind, query):
    change = leaf(query)
    assert isinstance(change, Changed) and change.kind == kind and change.before != change.after


def test_opposite_verbs_swap_their_states_and_keep_the_rest_of_the_sentence():
    sits, stands = leaf("a woman in red sits down"), leaf("a woman in red stands up")
    assert (sits.before, sits.after) == (stands.after, stands.before) and sits.needs == ("a woman in red",)


def test_what_starts_needs_its_subject_and_the_action():
    assert leaf("the dog starts running").needs == ("the dog", "the dog running")


@pytest.mark.parametrize("query", ["someone sits down", "a car drives to the left"])
def test_the_picture_only_stands_in_for_an_event(query):
    assert offered(query)[1:] == [f"[{query}]"]


@pytest.mark.parametrize(("query", "way"), WAYS.items())
def test_a_direction_is_read(query, way):
    assert isinstance(leaf(query), Moving) and leaf(query).way == way


@pytest.mark.parametrize("query", NO_EVENT.split("|"))
def test_what_only_looks_like_an_event_is_a_description(query):
    assert offered(query) == [query]
