"""The search of writing that has been read. No picture is involved."""

import unicodedata

import pytest

from ddm_vtg.tracks import Passage, Row
from ddm_vtg.writing import Writing, can_read

MIDDLE, TOP, FOOT = (0.2, 0.45, 0.8, 0.55), (0.2, 0.0, 0.8, 0.08), (0.0, 0.88, 1.0, 0.98)


def shown(start, end, text, box=MIDDLE, clear=True):
    return Passage(start, end, tuple(Row(row, box, clear) for row in text.split("\n")))


def found(quotation, *passages):
    return [(place.start, place.end) for place in Writing(passages).find(quotation) if place.score >= 0.5]


@pytest.mark.parametrize(
    ("read", "typed"),
    [
        ("Łódź główna", "lodz glowna"),
        ("Lodz", "Łódź"),
        ("TROMSØ", "tromso"),
        ("Diyarbak\u0131r", "DİYARBAKIR"),
        ("Große Straße", "grosse strasse"),
        ("Flughafen München", "flughafen muenchen"),
        ("Đưng ph Hà Ni", "Đường phố Hà Nội"),
        ("Đưng ph Hà Ni", unicodedata.normalize("NFD", "Đường phố Hà Nội")),
        ("Đưng ph Hà Ni", "duong pho ha noi"),
        ("Welcome to Vit Nam", "welcome to viet nam"),
        ("Nguyn Th Thun", "nguyen"),
        ("Tôi  đây", "tôi ở đây"),
        ("KX58 BDF", "kx58bdf"),
        ("LO08 01B", "lo08 oib"),
        ("Quarterly Budgets", "quarterly budget"),
        ("travel is over the limlt this year", "travel is over the limit this year"),
        ("Directed by Anna Petersen", "anna petersen"),
    ],
)
def test_the_same_words_are_found(read, typed):
    assert found(typed, shown(1, 3, read)) == [(1, 3)]


@pytest.mark.parametrize("clear", [True, False])
@pytest.mark.parametrize(
    ("read", "typed"),
    [
        ("KX58 BDF", "kx58 bdp"),
        ("KX58 BDF", "ky58 bdf"),
        ("KX58 BDF", "kx58 bof"),
        ("KX58 BDF", "kx53 bdf"),
        ("CAX 1234", "car 1234"),
        ("Reported stolen: KX58 BDF", "reported stolen kx58 bdp"),
        ("Anna Petersen", "anna peterson"),
        ("Anna Petersen", "ana petersen"),
        ("MARIO FERNANDEZ", "maria fernandez"),
        ("Directed by Joan Richardson", "directed by john richardson"),
        ("Chris Johnson", "chris johnston"),
        ("I think so", "1"),
        ("5 km", "kim"),
        ("Pa Day", "pay day"),
        ("Đưng ph Hà Nam", "duong pho ha noi"),
    ],
)
def test_another_name_or_code_is_not_found(read, typed, clear):
    assert found(typed, shown(1, 3, read, clear=clear)) == []


def test_a_word_with_capitals_may_be_misread_only_where_the_reader_was_unsure():
    assert found("grand opening tonight", shown(1, 3, "GRAND OPENIMG TONIGHT", clear=False)) == [(1, 3)]
    assert found("elizabeth smith", shown(1, 3, "Elizabeth Smyth", clear=True)) == []


def test_a_place_has_its_line_its_box_and_whether_it_is_exact():
    passage = Passage(2, 6, (Row("Cars", TOP, True), Row("Seen: LO08 01B", MIDDLE, True)))
    [exact], [slipped], [other] = (Writing((passage,)).find(x) for x in ("lo08 01b", "lo08 oib", "lo08 01d"))
    assert (exact.line, exact.box, exact.exact) == ("Seen: LO08 01B", MIDDLE, True)
    assert exact.start <= exact.peak < exact.end
    assert slipped.score >= 0.5 and not slipped.exact
    assert other.score < 0.5 and other.line == exact.line


def test_a_phrase_goes_on_in_the_next_caption_only_in_the_same_place_and_soon():
    first = shown(0, 2, "please\nnever feed", FOOT)
    assert found("never feed the ducks", first, shown(2, 4, "the ducks", FOOT)) == [(0, 4)]
    assert found("never feed the ducks", first, shown(3, 4, "the ducks\nat night", FOOT)) == [(0, 4)]
    assert found("never feed the ducks", first, shown(2, 4, "the ducks", TOP)) == []
    assert found("never feed the ducks", first, shown(6, 8, "the ducks", FOOT)) == []
    assert found("the ducks never feed", first, shown(2, 4, "the ducks", FOOT)) == []
    assert (
        found("never feed the ducks", first, shown(2, 3, "them", FOOT), shown(4, 6, "the ducks", FOOT)) == []
    )


def test_captions_of_one_word_each_and_in_chinese():
    words = ["do", "not", "ever", "feed", "the", "ducks"]
    assert found("ever feed the", *(shown(n, n + 1, word) for n, word in enumerate(words))) == [(2, 5)]
    assert found("请勿投喂鸭子", shown(0, 2, "请勿投喂"), shown(2, 4, "鸭子和天鹅")) == [(0, 4)]


@pytest.mark.parametrize("step", [4, 9, 13])
def test_a_ticker_is_followed_under_its_headline(step):
    text = "Rain is due. The harbour bridge will stay closed until Friday morning, and the ferry will not run"
    headline = Row("BREAKING NEWS", (0.0, 0.78, 0.4, 0.87), True)
    passages = [
        Passage(n, n + 1, (headline, Row(text[at : at + 28].strip(), FOOT, True)))
        for n, at in enumerate(range(0, len(text), step))
    ]
    [(start, end)] = found("the harbour bridge will stay closed until friday", *passages)
    assert start == 0 and end == pytest.approx(text.index("Friday") / step + 1, abs=1)
    assert found("the harbour bridge will stay closed until monday", *passages) == []
    assert found("the harbour bridge will not run", *passages) == []


def test_two_versions_of_a_line_are_not_mixed():
    passages = shown(0, 3, "Flight 12 leaves from gate A"), shown(3, 6, "Flight 13 leaves from gate B")
    assert found("flight 13 leaves", *passages) == [(3, 6)]
    assert found("flight 12 leaves from gate b", *passages) == []


def test_prominent_writing_is_not_a_clock_a_logo_or_a_subtitle():
    writing = Writing(
        (
            shown(0, 30, "Garage 2024-05-01", TOP),
            shown(0, 30, "tiny", (0.5, 0.5, 0.53, 0.52)),
            shown(2, 5, "THE LONG WAY"),
            shown(3, 6, "a film", (0.4, 0.6, 0.6, 0.66)),
            shown(10, 12, "We came by train", FOOT),
            shown(15, 17, "PART TWO", (0.1, 0.8, 0.9, 0.97)),
            shown(20, 24, ""),
        )
    )
    assert [(x.start, x.end, x.line) for x in writing.prominent()] == [
        (2, 6, "THE LONG WAY"),
        (15, 17, "PART TWO"),
        (20, 24, ""),
    ]
    assert [(x.start, x.end, x.box) for x in writing.unread()] == [(20, 24, MIDDLE)]


def test_which_scripts_can_be_read():
    known = [
        "Đường phố",
        "非常口はこちら。ラーメン",
        "人々",
        "5 µm, 1º",
        "Hawai\u02bbi",
        "\uff21\uff22",
        "42 %",
    ]
    unknown = ["Выход", "비상구", "مخرج", "יציאה", "ทางออก", "निकास", "Έξοδος", "Gate 5 Выход"]
    assert [text for text in known + unknown if can_read(text)] == known


@pytest.mark.parametrize(
    ("read", "clear", "typed", "doubted"),
    [
        ("BUNKY", False, "Big Buck Bunny", True),
        ("BUNKY", True, "Big Buck Bunny", False),
        ("BUNKY", False, "The Hobbit", False),
        ("FUNNY", False, "Big Buck Bunny", False),
        ("THE SINTEL SAGA", False, "The Sintel Returns", False),
    ],
)
def test_only_an_unclear_row_that_is_no_word_may_be_a_misreading(read, clear, typed, doubted):
    assert Writing((shown(1, 3, read, clear=clear),)).may_be_misread(typed) == doubted
