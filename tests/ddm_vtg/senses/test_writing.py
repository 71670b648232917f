"""Writing on screen, and one search over it, the speech and the picture."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ddm_vtg import highlights, save_moments
from ddm_vtg.answers import AT_HAND, Among, offers
from ddm_vtg.query import Written, read
from tests.helpers.videos import write_film

SLIDES = [
    ("Welcome", "Agenda for today", "Who is in the room"),
    ("Quarterly budget", "Travel is over the limit", "Invoice 4471 is unpaid"),
    ("Quarterly budget", "Travel is over the limit", "Invoice 4472 is unpaid"),
    ("Hiring plan", "Two engineers in spring", "One designer in autumn"),
    ("Welcome", "Thank you for listening", "See you next month"),
]


def slide(title, *rows):
    draw = ImageDraw.Draw(picture := Image.new("RGB", (640, 360), "white"))
    draw.text((40, 30), title, "black", ImageFont.load_default(36))
    for n, row in enumerate(rows):
        draw.text((60, 130 + 50 * n), row, "black", ImageFont.load_default(20))
    return np.asarray(picture)


@pytest.fixture(scope="module")
def talk(grounder, tmp_path_factory):
    """Each slide lasts 3 s."""
    folder = tmp_path_factory.mktemp("slides")
    (folder / "talk.srt").write_text(
        "1\n00:00:10,000 --> 00:00:12,000\nNever sign before the lawyer has read it.\n"
    )
    return grounder.index(write_film(folder / "talk.mp4", (slide(*x) for x in SLIDES for _ in range(6)), 2))


def spans(answer):
    return [(m.start, m.end) for m in answer.occurrences]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ('a slide that says "Hiring plan"', "hiring plan"),
        ("the title reads coming soon", "coming soon"),
        ('"COMING SOON" on screen', "coming soon"),
        ("the words coming soon appear on screen", "coming soon"),
        ("a credit for Ana Example", "ana example"),
        ("a man reads a book", None),
        ("a woman reading the news", None),
        ("a child goes down a slide", None),
        ("text is written on the screen", None),
        ('he says "read the sign"', None),
    ],
)
def test_which_queries_ask_for_writing(query, words):
    assert (
        plan.text if isinstance(plan := read(query, str.split).readings[0].plan, Written) else None
    ) == words


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('a slide that says "hiring plan"', [(9, 12)]),
        ('the text "invoice 4471"', [(3, 6)]),
        ('the text "invoice 4472"', [(6, 9)]),
        ('the text "invoice 4473"', []),
        ('the text "two designers in spring"', []),
        ('a slide that says "marketing strategy"', []),
        ('the title "welcome"', [(0, 3), (12, 15)]),
        ('the last time the title says "welcome"', [(12, 15)]),
        ('the title "welcome" after 0:05', [(12, 15)]),
        ("the second slide", [(3, 9)]),
        ("the slide after the hiring plan", [(12, 15)]),
    ],
)
def test_writing_is_found_where_it_is_and_nowhere_else(grounder, talk, query, expected):
    assert spans(grounder.find(talk, query)) == [pytest.approx(x, abs=0.51) for x in expected]


def test_a_written_moment_shows_its_words_and_is_exported(grounder, talk, tmp_path):
    answer = grounder.find(talk, 'the text "over the limit"')
    assert (answer.moments[0].source, answer.moments[0].line) == ("writing", "Travel is over the limit")
    assert all(3 <= start < end <= 9 for start, end in highlights(answer, 4))
    assert "00:00:03,000 --> 00:00:09,000" in save_moments(answer, tmp_path / "a.srt").read_text()
    early = replace(talk, features=talk.features[:5], duration=5.0, partial=True)
    assert spans(grounder.find(early, 'the text "over the limit"')) == [(3, 5)]


@pytest.mark.parametrize(
    ("query", "source", "start"),
    [("never sign before the lawyer has read it", "speech", 10), ("thank you for listening", "writing", 12)],
)
def test_everywhere_lets_the_surest_sense_lead_and_is_never_unasked(grounder, talk, query, source, start):
    before, answer = grounder.find(talk, query), grounder.find(talk, query, everywhere=True)
    assert answer.found and (answer.moments[0].source, answer.moments[0].start) == (source, start)
    assert ("spoken" if source == "speech" else "written") in answer.understood
    assert grounder.find(talk, query) == before and not before.moments[0].line


def test_a_mention_does_not_displace_the_picture_and_a_missing_track_is_offered(
    grounder, sample, sample_path, tmp_path
):
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nWe once had a dog, a long time ago.\n")
    video = replace(
        sample,
        path=shutil.copy(sample_path, tmp_path / "a.mp4"),
        recording=replace(sample.recording, cache=""),
    )
    answer = grounder.find(video, "a dog", everywhere=Among([AT_HAND]))
    assert (
        spans(answer) == spans(grounder.find(video, "a dog")) and "also said, at 0:01" in answer.warnings[0]
    )
    assert not offers(grounder.senses, video, answer)
    missing = grounder.find(video, "a submarine surfaces", everywhere=Among([AT_HAND]))
    assert [offer.names for offer in offers(grounder.senses, video, missing)] == [("writing",)]


@pytest.mark.parametrize("topic", ["copyright", "the meaning of life"])
def test_a_topic_that_names_nothing_visible_is_answered_by_the_words_alone(
    grounder, sample, sample_path, tmp_path, topic
):
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nToday we plant tomatoes.\n")
    path = shutil.copy(sample_path, tmp_path / "a.mp4")
    video = replace(sample, path=path, recording=replace(sample.recording, cache=""))
    answer = grounder.find(video, f"the part about {topic}", everywhere=Among(["speech"]))
    assert not answer.found and answer.moments[0].source == "speech"
