"""When a video was filmed."""

from datetime import date, datetime

import pytest

from ddm_vtg.errors import QueryError
from ddm_vtg.query import Reading, Seen, normalise, times

from .reading import understood


@pytest.fixture
def set_today(monkeypatch):
    def set_to(day):
        class Fixed(date):
            @classmethod
            def today(cls):
                return date.fromisoformat(day)

        monkeypatch.setattr(times, "date", Fixed)

    return set_to


# Today is Wednesday, 10 July 2024.
PERIODS = """
a dog in 2019 | in 2019 | 2019-01-01 | 2019-12-31
in March 2021 | in March 2021 | 2021-03-01 | 2021-03-31
on 3 March 2021, a dog | on 3 March 2021 | 2021-03-03 | 2021-03-03
2021-03-04 | on 2021-03-04 | 2021-03-04 | 2021-03-04
yesterday | yesterday | 2024-07-09 | 2024-07-09
last week | last week | 2024-07-01 | 2024-07-07
last month | last month | 2024-06-01 | 2024-06-30
this year | this year | 2024-01-01 | 2024-12-31
last summer | in the summer of 2023 | 2023-06-01 | 2023-08-31
this summer | in the summer of 2024 | 2024-06-01 | 2024-08-31
last winter | in the winter of 2023 | 2023-12-01 | 2024-02-29
a dog in spring 2020 | in the spring of 2020 | 2020-03-01 | 2020-05-31
"""


@pytest.mark.parametrize("row", PERIODS.strip().splitlines())
def test_a_period(row, set_today):
    set_today("2024-07-10")
    query, *expected = row.split(" | ")
    dates = understood(query).dates
    assert [str(dates), str(dates.first), str(dates.last)] == expected


@pytest.mark.parametrize(
    ("query", "inside", "outside"),
    [
        ("in 2019", datetime(2019, 12, 31, 23, 59), datetime(2020, 1, 1)),
        ("on 3 March", datetime(2017, 3, 3, 12), datetime(2017, 3, 4)),
        ("in February", datetime(2020, 2, 29), datetime(2021, 3, 1)),
    ],
)
def test_a_date_with_no_year_holds_in_every_year(query, inside, outside):
    assert inside in understood(query).dates and outside not in understood(query).dates


def test_the_date_leaves_the_readings():
    assert understood("a dog in 2019").readings == (Reading(Seen("a dog")),)
    assert understood("did anyone come in yesterday?").readings == understood("did anyone come in?").readings
    assert understood("last summer").readings == (Reading(None),)
    assert understood("videos from 2019").readings[0] == Reading(None)


@pytest.mark.parametrize(
    "query", ["a 1969 Mustang", "summer dress", "May pole", "soldiers march", "world cup 2018"]
)
def test_what_only_looks_like_a_date_is_a_description(query):
    assert understood(query).dates is None
    assert Reading(Seen(normalise(query))) in understood(query).readings


@pytest.mark.parametrize(
    "query", ["she says see you in May", "the title reads March 2021", "a dog since 3 May 2021"]
)
def test_a_date_that_does_not_say_when_it_was_filmed_stays(query):
    assert understood(query).dates is None


def test_yesterday_moves_on_at_midnight(set_today):
    for today, yesterday in (("2024-07-10", "2024-07-09"), ("2024-07-11", "2024-07-10")):
        set_today(today)
        assert datetime.fromisoformat(yesterday) in understood("a dog yesterday").dates


@pytest.mark.parametrize("day", ["31 February", "February 30", "2021-13-45"])
def test_a_day_that_does_not_exist_is_refused(day):
    with pytest.raises(QueryError, match=day):
        understood(f"a dog on {day}")
