"""Which readings a query is offered, in which order, and with which roles."""

import pytest

from ddm_vtg.errors import QueryError
from ddm_vtg.query import LENGTH, Overview, Reading, Role, Seen, Written, read, refers_back

from .reading import first, offered, understood

# A query, and then its readings. One that only stands in is in brackets.
OFFERED = """
the third baseman catches a ball | the third baseman catches a ball
the second half of the match | the second half
water falls | water falls
a man returns a serve | a man returns a serve
a whale at 20m | at 20:00: a whale | a whale at 20m
a whale at 20:00 | at 20:00: a whale
a car before 45s | before 0:45: a car
someone at 1:20 | at 1:20: a person
the person after the bus | a person, after: the bus
the fourth car | the fourth of: a car
a house after a fire | a house, after: a fire | a house after a fire
a house after the fire | a house, after: the fire
the title reads The End | the words “the end”, written
the title reads The Hobbit | the words “the hobbit”, written
the title reads In Memoriam | the words “in memoriam”, written
the title Big Buck Bunny | the words “big buck bunny”, written
the word Disney appears | the words “disney”, written
where is Sintel written? | the words “sintel”, written
where does it say exit | the words “exit”, written
"COMING SOON" on screen | the words “coming soon”, written
the words coming soon appear on screen | the words “coming soon”, written
a credit for Ana Example | the words “ana example”, written
a man holds a sign that says free | the words “free”, written | [a man holds a sign that says free]
he says "read the sign" | the words “read the sign”, spoken
"we shall fight" | the words “we shall fight”, spoken | the words “we shall fight”, written
"a dog catches a ball" | the words “a dog catches a ball”, spoken | a dog catches a ball
the narrator mentions the price | speech about: the price
Ana Example | the words “ana example”, written | ana example
jan morgenstern | the words “jan morgenstern”, written | jan morgenstern
Red Car | red car
Fall | the change: someone falls | fall
falls | the change: someone falls | falls
falling | the change: someone falls | falling
how many falls? | the change: someone falls | a fall
stands up | the change: someone stands up | [stands up]
leaves | leaves | the change: someone leaves
opening | opening | the change: someone opens something
Title | any writing on screen | [title]
credits | any writing on screen | [credits]
when did someone come in | the change: someone comes in | [someone comes in]
the last time he sits down | the last of: the change: he sits down | [the last of: he sits down]
the last time a man talks about cars | the last of: speech about: cars | the last of: a man talks about cars
"""


@pytest.mark.parametrize("row", OFFERED.strip().splitlines())
def test_the_readings(row):
    query, *readings = row.split(" | ")
    assert offered(query) == readings


def test_the_picture_of_a_written_title_is_never_chosen():
    assert understood("the title reads The Hobbit").readings == (
        Reading(Written("the hobbit")),
        Reading(Seen("the title reads the hobbit"), Role.UNLIKELY),
    )


def test_the_second_half_is_a_stretch_of_time():
    half = first("the second half of the match")
    assert (half.start.of(90), half.end.of(90), half.of) == (45, 90, None)


@pytest.mark.parametrize("query", ["What happened?", "what's going on in this video", "summarise the clip"])
def test_an_overview(query):
    assert first(query) == Overview()


@pytest.mark.parametrize(
    ("query", "plan"),
    [
        ("the man on the left", Seen("the man", "left")),
        ("on the right, a red car", Seen("a red car", "right")),
        ("a bird at the top of the frame", Seen("a bird", "top")),
        ("a dog sitting in the centre", Seen("a dog sitting", "middle")),
        ("a cup on the left of the table", Seen("a cup on the left of the table")),
        ("a goat at the top of a mountain", Seen("a goat at the top of a mountain")),
    ],
)
def test_where_in_the_picture(query, plan):
    assert first(query) == plan


def test_choosing_by_length_asks_for_the_length():
    assert understood("the longest shot").wanted == LENGTH


@pytest.mark.parametrize("place", ["last", "second"])
def test_one_of_nothing_asks_what(place):
    with pytest.raises(QueryError, match=f"The {place} what\\?"):
        understood(f"the {place} one")


@pytest.mark.parametrize(
    ("query", "earlier", "meant"),
    [
        ("the last one", "a car", "the last of: a car"),
        ("And the second one?", "the first time a dog jumps", "the second of: a dog jumps"),
        ("the second one", "the last of: a car", "the second of: a car"),
        ("the second one", "the last shot", "the second shot"),
        ("the last one", "how many times does he sit down?", "the last of: the change: he sits down"),
        ("the last one", 'she says "no"', "the last of: the words “no”, spoken"),
    ],
)
def test_one_refers_to_the_earlier_query(query, earlier, meant):
    assert str(first(refers_back(query, earlier))) == meant


def test_referring_back_keeps_the_dates_and_needs_both_queries():
    assert str(understood(refers_back("the last one", "a dog in 2019")).dates) == "in 2019"
    assert refers_back("the last car", "a dog") is None and refers_back("the last one", "") is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("redd carr", "red car"),
        ("Brid on a brnach", "bird on a branch"),
        ("the last whte dog", "the last white dog"),
    ],
)
def test_a_slip_is_mended_and_said(typed, meant):
    assert understood(typed).readings == understood(meant).readings
    assert "read as" in understood(typed).slips[0]


@pytest.mark.parametrize(
    "query", ["Jon meets Carr", "ein Hund liegt", "a colourful harbour", 'he says "brid"']
)
def test_names_quotations_and_other_spellings_are_left_alone(query):
    assert understood(query).slips == ()


def test_the_encoder_is_not_asked_about_a_sentence_with_no_slip():
    asked = []
    read("a dog catches a ball", asked.append)
    assert asked == []


@pytest.mark.parametrize(
    ("query", "phrase"),
    [
        ("the last unicorn", "the last of: a unicorn"),
        ("the last owl", "the last of: an owl"),
        ("the first second", "the first 1 second"),
        ("a car for more than one second", "for more than 1 second: a car"),
    ],
)
def test_a_reading_is_shown_in_good_english(query, phrase):
    assert str(first(query)) == phrase


@pytest.mark.parametrize(
    ("of", "side", "anchor"),
    [
        ("a dog", "before", "a man rides his bike to a barn"),
        ("a rally with the white team on the near side", "after", "the swimmer heads back to the wall"),
    ],
)
def test_an_event_places_another_however_long_either_is(of, side, anchor):
    query = f"{of} {side} {anchor}"
    assert offered(query) == [f"{of}, {side}: {anchor}", query]


def test_a_long_description_is_not_split_at_a_mere_thing():
    query = "a snowboarder in a white coat in the air after a jump"
    assert offered(query) == [query]
