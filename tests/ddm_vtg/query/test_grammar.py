"""The grammar, as a table: a query, and the phrase that says how it was read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddm_vtg.errors import QueryError
from ddm_vtg.query import Reading, Role, Said, Seen, Written, leaves, normalise

from .reading import first, understood

READ = """
the first car | the first of: a car
The last car. | the last of: a car
the second woman | the second of: a woman
the 3rd elephant | the third of: an elephant
the first person | the first of: a person
the second time a white car drives past | the second of: a white car drives past
Find the part where the dog jumps for the last time | the last of: the dog jumps
first time we see the dog | the first of: the dog
a dog barks, the third time | the third of: a dog barks
when does the bird first appear? | the first of: the bird
the final shot of the beach | the last of: the beach
the second to last car | the second from last of: a car
the last shot | the last shot
the first car after 0:30 | the first of: after 0:30: a car
the last person before 1:00 | the last of: before 1:00: a person
the earliest moment with a boat | the first of: a boat
the dog appears again | the second of: the dog
the closing scene | the last shot
every shot of the bird | the bird
00:01:20 | at 1:20
10s-20s | between 0:10 and 0:20
a car prior to the crash | a car, before: the crash
following the explosion, smoke | smoke, after: the explosion
there aren't any people | everything, but not: people
all shots that don't have the rabbit | everything, but not: the rabbit
all the shots with no people | everything, but not: people
everything but the title | everything, but not: any writing on screen
everything but the dog | everything, but not: the dog
everything except a cove seen through branches | everything, but not: a cove seen through branches
anything but a couple film as they walk | everything, but not: a couple film as they walk
the road when it's clear of cars | the road, but not: cars
he asks for help | speech about: help
every time a car passes | a car passes
the person at 1:20 | at 1:20: a person
at 0:45, a dog | at 0:45: a dog
what happens at 1:02:03 | at 62:03
1:20 | at 1:20
a car after 0:30 | after 0:30: a car
a car before 45s | before 0:45: a car
a car after the 2 minute mark | after 2:00: a car
a cat between 1:00 and 2:00 | between 1:00 and 2:00: a cat
a cat from 10 to 20 seconds | between 0:10 and 0:20: a cat
between 2 and 3 minutes | between 2:00 and 3:00
0:10-0:20 | between 0:10 and 0:20
the first 10 seconds | the first 10 seconds
the last minute of the video | the last 60 seconds
a goal in the second half | the second half: a goal
a dog in the first thirty seconds | the first 30 seconds: a dog
a car after a minute and a half | after 1:30: a car
a goal at 1h30m | at 90:00: a goal
a diver at 10m | at 10:00: a diver
the opening shot | the first shot
a dog near the end | near the end: a dog
at the start, a title | near the start: a title
a car 30 seconds in | at 0:30: a car
a car halfway through | near the middle: a car
the car after the red one | the car, after: the red car
a dog before the cat appears | a dog, before: the change: the cat appears
text that says hello | the words “hello”, written
a t-shirt saying "no" | the words “no”, written
the shot before the bird | what comes before: the bird
after he pours the flour | what comes after: he pours the flour
what happens right after the crash | what comes after: the crash
after the goal, the crowd cheers | the crowd cheers, after: the goal
the 5 seconds before the jump | the 5 seconds before: the jump
the person who comes after the woman | a person, after: the woman
the first car after the bus | the first of: a car, after: the bus
no cars | everything, but not: cars
when there are no people in the shot | everything, but not: people
nobody in the room | the room, but not: a person
no one is visible | everything, but not: a person
no cars on the road | the road, but not: cars
the branch without the bird | the branch, but not: the bird
the burrow with no title text | the burrow, but not: title text
a car that isn't white | a car, but not: a white car
a man who is not wearing a hat | a man, but not: a man wearing a hat
everything except the interview | everything, but not: the interview
a street empty of people | a street, but not: people
the dog isn't there | everything, but not: the dog
where he says "technology helps kids learn" | the words “technology helps kids learn”, spoken
she says “not before the first of May” | the words “not before the first of may”, spoken
'we shall fight' | the words “we shall fight”, spoken
the last time she says "okay" | the last of: the words “okay”, spoken
a dog after he says "fetch" | a dog, after: the words “fetch”, spoken
she says thank you | speech about: thank you
someone mentions life after death | speech about: life after death
a man talks about cars | speech about: cars
when do they discuss the budget? | speech about: the budget
where is inflation mentioned | speech about: inflation
the third red car | the third of: a red car
the 12th car | number 12 of: a car
the last person to come in | the last of: the change: a person comes in
when does the first person leave? | the first of: the change: a person leaves
after two and a half minutes | after 2:30
who stayed the longest | the longest of: a person
the longest shot | the longest of: the shots
a car for less than 3 seconds | for less than 3 seconds: a car
snow or desert | snow, or: desert
a cat, a dog or a bird | a cat, or: a dog, or: a bird
the rabbit and the bird in the same shot | the rabbit, together with: the bird
a dog, then a bird | a dog, then: a bird
he stands up, then leaves | the change: he stands up, then: the change: he leaves
landscape, no animals, no cars | landscape, but not: animals, but not: cars
no bottles left | everything, but not: bottles
the room with nobody in it | the room, but not: a person
no car on the left | everything, but not: car, at the left of the picture
the slide after the hiring plan | what comes after: the words “hiring plan”, written
hey, could you jump to where the red car is parked, thanks | the red car is parked
i'm looking for the last car | the last of: a car
"""

WHOLE = """
first aid | the last supper | a no-entry sign | after-school club | a 3:2 score | a no smoking sign
first person view of a bike ride | a second hand shop | 21st century skyline | a woman looks after a child
a dog runs after a ball | cars pass one after another | before and after photos | the end credits
a man at the end of the table | a boat in the middle of a lake | a clock shows 10:30 | a party at 9:00 pm
a nobleman knots a rope | the afternoon sun | a lasting impression | a man stands before a judge
a 10 second countdown
two men talk | a reporter asks a question | a cat tries not to fall | runners at the start line
a last minute goal | last minute goal | a clock at 3:15 | zero gravity | once upon a time
a woman sings a song | the city after dark | the number 2 jersey | a 100m sprint | an empty glass
a car from the 80s | a man shouts at a dog | a girl feeds her dad before feeding herself
a woman holds a bag of peas and talks about them | a man in a full suit without a tie near a stage seems happy
an empty road | the waiting room is empty | no parking sign | second floor balcony | the first three cars
a red or blue car | a dog jumps over a log or a branch | a man with no jacket in a boat | a dog before dinner
a dog runs after the ball | a black dog is followed by two brown dogs | slide | a man looking for keys
a man reads a book | a woman reading the news | text is written on the screen | a child goes down a slide
"""


@pytest.mark.parametrize(("query", "phrase"), [row.split(" | ") for row in READ.strip().splitlines()])
def test_what_is_read(query, phrase):
    assert str(first(query)) == phrase


@pytest.mark.parametrize("query", WHOLE.strip().replace("\n", " | ").split(" | "))
def test_what_only_looks_like_a_rule_is_left_whole(query):
    assert understood(query).readings == (Reading(Seen(normalise(query))),)


def test_talk_describes_a_picture_too_and_a_quotation_does_not():
    talk, quotation = "a man talks about cars", 'a man says "cars"'
    assert understood(talk).readings == (Reading(Said("cars", False)), Reading(Seen(talk)))
    assert understood(quotation).readings == (
        Reading(Said("cars", True)),
        Reading(Seen(normalise(quotation)), Role.UNLIKELY),
    )


WORDS = (
    "the first last time after before no not at 1:20 between and 5 seconds \" ' , dog says about _ ? one"
    " or then falls is how many does left on written sign someone takes a for longest it body 0 m half to"
)


@settings(deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join) | st.text(max_size=30))
def test_whatever_can_be_asked_has_a_few_readings_and_the_literal_one_among_them(query):
    try:
        normalise(query)
    except QueryError:
        return
    try:
        read = understood(query)
    except QueryError as error:
        assert "what?" in str(error)
        return
    plans, roles = [x.plan for x in read.readings], [x.role for x in read.readings]
    assert roles[0] == Role.PLAUSIBLE and roles == sorted(roles) and len(set(plans)) == len(plans) <= 5
    assert read.slips or read.dates or Seen(normalise(query)) in plans
    assert all(leaf.text or leaf == Written("") for plan in plans for leaf in leaves(plan))
