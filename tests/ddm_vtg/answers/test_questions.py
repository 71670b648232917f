"""Questions as people type them, put to the sample with the real model."""

import pytest

from ddm_vtg import VideoIndex, summarise
from ddm_vtg.query import normalise


@pytest.fixture(scope="module")
def thrice(grounder, sample):
    """The dog at 3-7, 11-15 and 19-23 s, with the city, the cockatoo and the rabbit before each."""
    dog = [7, 8, 9, 10]
    rows = [0, 1, 2, *dog, 12, 13, 14, 15, *dog, 19, 20, 21, 22, *dog, 3, 4, 5]
    return VideoIndex(sample.features[rows], 26.0, sample.backbone, shots=(3, 7, 11, 15, 19, 23))


@pytest.mark.parametrize(
    ("query", "span"),
    [
        ("the second time a white dog lies on the floor", (11, 15)),
        ("the last dog", (19, 23)),
        ("the dog after the cockatoo", (11, 15)),
        ("the shot before the cockatoo", (3, 7)),
        ("a dog after 0:16", (19, 23)),
    ],
)
def test_order_time_and_relations(grounder, thrice, query, span):
    answer = grounder.find(thrice, query)
    assert answer.found and (answer.moments[0].start, answer.moments[0].end) == span


def test_every_occurrence_is_listed_and_a_fourth_is_not_found(grounder, thrice):
    answer = grounder.find(thrice, "a white dog")
    assert [(m.start, m.end) for m in answer.occurrences] == [(3, 7), (11, 15), (19, 23)]
    fourth = grounder.find(thrice, "the fourth time a white dog lies on the floor")
    assert not fourth.found and not fourth.occurrences and "3 times" in fourth.warnings[0]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("redd carr", "red car"), ("brid on a brnach", "bird on a branch"), ("a whte dog", "a white dog")],
)
def test_a_slip_is_mended_and_said(grounder, sample, typed, meant):
    answer = grounder.find(sample, typed)
    assert answer.understood.startswith(f"{meant} (") and "read as" in answer.understood
    assert answer.moments == grounder.find(sample, meant).moments


@pytest.mark.parametrize(
    "query",
    [
        "Jon meets Carr",
        "un perro blanco",
        "ein Hund liegt",
        "pikachu jumps",
        "a grey harbour",
    ],
)
def test_names_and_other_languages_are_left_alone(grounder, sample, query):
    assert grounder.find(sample, query).understood == query.lower()


def test_a_british_spelling_is_no_slip(grounder, sample):
    assert grounder.find(sample, "a dog in the centre").understood == "a dog, in the middle of the picture"


@pytest.mark.parametrize(
    "query", ["un perro blanco en el suelo", "ein weißer Hund", "белая собака на полу", "一只白色的狗"]
)
def test_other_languages_find_the_dog_with_no_warning(grounder, sample, query):
    answer = grounder.find(sample, query)
    assert answer.found and 7 <= answer.moments[0].start < answer.moments[0].end <= 11
    assert not [warning for warning in answer.warnings if "English" in warning]


@pytest.mark.parametrize(
    "query", ["a car", "a person", "a cat", "a sunset", "the stream", "title card", "end credits"]
)
def test_a_short_plain_query_raises_no_alarm(grounder, sample, query):
    assert not [warning for warning in grounder.find(sample, query).warnings if "query" in warning]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("a dog barks", "a sound"),
        ("three dogs", "a count"),
        ("a dog runs in slow motion", "a speed"),
        ("an empty city at night", "Name what is absent"),
    ],
)
def test_what_cannot_be_seen_is_named_and_never_surely_found(grounder, sample, query, named):
    answer = grounder.find(sample, query)
    assert named in answer.warnings[0] and answer.verdict != "found"


STAYS = [(6.5, 19.5), (23, 43.5), (50.5, 69.5), (75, 86), (92.5, 119), (123.5, 135.5)]


def misjudged(reason):
    return pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)


@pytest.fixture(scope="module")
def room(grounder, shared_data):
    """Six people come into it, one at a time."""
    return grounder.index(shared_data / "footage/videos/one-by-one-person-detection.mp4")


def test_each_of_six_people_is_a_confident_occurrence(grounder, room):
    people = grounder.find(room, "a person").occurrences
    assert len(people) == 6 and min(m.confidence for m in people) > 0.6
    for m, (start, end) in zip(people, STAYS, strict=True):
        assert m.start_band[0] <= start <= m.start_band[1] and m.end_band[0] <= end <= m.end_band[1]


@misjudged("the second person is taken to leave 1.5 s late")
def test_each_of_six_people_is_timed_to_a_second(grounder, room):
    for m, stay in zip(grounder.find(room, "a person").occurrences, STAYS, strict=True):
        assert m.span == pytest.approx(stay, abs=1)


@misjudged("the widest band is over 6 s")
def test_the_bands_of_six_people_are_under_six_seconds_wide(grounder, room):
    people = grounder.find(room, "a person").occurrences
    assert max(high - low for m in people for low, high in (m.start_band, m.end_band)) < 6


@misjudged("the room is taken for empty with someone in it")
def test_the_room_is_empty_between_the_people(grounder, room):
    empty = grounder.find(room, "an empty room").occurrences
    assert [any(m.start < t < m.end for m in empty) for t in (3, 12, 21.5, 47, 60, 89)] == [1, 0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    "query",
    [
        pytest.param("an empty road", marks=misjudged("bare tarmac from above is not taken for one")),
        "no cars",
    ],
)
def test_the_empty_road_is_where_no_car_is(grounder, shared_data, query):
    cars = grounder.index(shared_data / "footage/videos/car-detection.mp4")
    assert grounder.find(cars, "the last car").moments[0].start > 24
    empty = grounder.find(cars, query).occurrences
    assert [any(m.start <= t < m.end for m in empty) for t in (2, 7, 11, 17, 23, 27)] == [1, 0, 1, 0, 1, 0]


def test_a_thing_that_happens_forty_times_is_listed_forty_times(grounder, sample):
    rows = [row for n in range(40) for row in (*range(n % 3, 7), 7, 8, 9, 10, *range(11, 15 + n % 4))]
    video = VideoIndex(sample.features[rows], float(len(rows)), sample.backbone)
    starts = [n for n, row in enumerate(rows) if row == 7]
    assert [m.start for m in grounder.find(video, "a white dog").occurrences] == starts
    assert grounder.find(video, "the first time we see a white dog").moments[0].start == starts[0]
    assert not [
        m for m in grounder.find(video, "no dog").occurrences for x in starts if m.start <= x + 2 < m.end
    ]


@pytest.mark.parametrize(
    ("query", "was_split"),
    [("a white dog at 10m", True), ("a white dog before dinner", False), ("a cockatoo after a fire", True)],
)
def test_a_reading_that_does_not_fit_gives_way_to_the_whole_sentence(grounder, sample, query, was_split):
    answer = grounder.find(sample, query)
    assert answer.understood == query and answer.moments == grounder.find(sample, query, literal=True).moments
    assert answer.found and any("plain description" in warning for warning in answer.warnings) == was_split


@pytest.mark.parametrize("query", ["a white dog at 10:00", "a white dog after the train"])
def test_a_reading_that_is_plain_stands_although_it_finds_nothing(grounder, sample, query):
    answer = grounder.find(sample, query)
    assert not answer.found and answer.understood != query


@pytest.mark.parametrize("query", ["the last dog", "no dog", "a whte dog", 'he says "dog"'])
def test_a_literal_query_is_neither_split_nor_mended(grounder, sample, query):
    answer = grounder.find(sample, query, literal=True)
    assert answer.understood == normalise(query) and any(answer.head_aleatoric)


def test_a_summary_of_a_fixed_camera_shows_what_happens(grounder, shared_data):
    spans = summarise(grounder.index(shared_data / "footage/videos/car-detection.mp4"), 8)
    for low, high in ((5, 9), (15, 19), (26, 29)):  # Each time that cars pass.
        assert any(start < high and low < end for start, end in spans), spans


@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ("is there a white dog?", "Yes, 3 times."),
        ("is there a train?", "No: it was not found in this video."),
        ("how many times do we see a white dog?", "It was found 3 times."),
        ("how long is a white dog on screen?", "12 seconds in all, in 3 stretches of up to 4 seconds."),
        ("when do we see a white dog?", "At 0:03, 0:11 and 0:19."),
        ("how long is a train on screen?", ""),
        ("a white dog", ""),
    ],
)
def test_a_question_gets_a_reply_from_the_list(grounder, thrice, query, reply):
    assert grounder.find(thrice, query).reply == reply


@pytest.mark.parametrize(("name", "kind"), [("car-detection", None), ("IR_AIRPLANE", "thermal")])
def test_at_most_one_warning_is_about_the_footage(grounder, shared_data, name, kind):
    video = grounder.index(next((shared_data / "footage/videos").glob(f"{name}*")))
    about = [text for text in grounder.find(video, "something moves past").warnings if "footage" in text]
    assert len(about) <= 1 and ("thermal" in "".join(about)) == bool(kind)
