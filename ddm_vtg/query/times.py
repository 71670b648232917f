"""When: a stretch of the video, or the dates on which it was filmed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from dateutil.parser import ParserError, parse
from dateutil.relativedelta import relativedelta

from ..errors import QueryError
from .plans import During, Mark, seconds_as_words
from .quoting import READS, SAYS, TALKS
from .rules import compiled
from .wording import IN_FILM

ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
TENS = ("ten", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBERS = {"half an": 0.5, "half a": 0.5, "a few": 4, "few": 4, "a couple of": 2, "couple of": 2}
NUMBERS |= {word: 10 * n for n, word in enumerate(TENS, 1)} | {word: n for n, word in enumerate(ONES, 1)}
NUMBERS |= {"fifteen": 15, "an": 1, "a": 1}
SECONDS = {"s": 1, "m": 60, "h": 3600}
SHARES = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4}
AT_REACH, AROUND_REACH = 2, 5  # Seconds on either side of the time.

COUNT = rf"(?:\d+(?:\.\d+)?|(?:{'|'.join(NUMBERS)})\b)"
UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?)\b"
LENGTH = (
    rf"(?:(?:{COUNT}(?: and a half)?[ -]?{UNIT}(?: and a half)?|\d+h ?\d+(?:m(?:in)?(?: ?\d+s)?)?\b"
    rf"|\d+(?:\.\d+)? ?[smh](?![a-z]))(?: ?(?:and )?\d+ ?(?:{UNIT}|s\b))?)"
)
CLOCK = r"\d+(?::[0-5]\d){1,2}(?:\.\d+)?(?! ?[ap]\.?m\b)"
TIME = rf"(?:(?:the (?=.* mark))?(?:{CLOCK}|{LENGTH}|(?:minute|second) \d+)(?: mark| in(?=,|$))?)"


def seconds_in(text: str) -> float:
    if clock := re.search(r"\d+(?::\d+)+(?:\.\d+)?", text):
        return sum(float(part) * SECONDS["m"] ** n for n, part in enumerate(reversed(clock[0].split(":"))))
    text = re.sub(r"(\w+) and a half$", r"\1 0.5 \1", re.sub(r"and a half (\w+)", r"\1 0.5 \1", text))
    text = re.sub(r"(minute|second) (\d+)$", r"\2 \1", re.sub(r"(h ?\d+)$", r"\1m", text))
    found = re.findall(rf"({COUNT})[ -]?([smh])", text)
    return sum((NUMBERS.get(count) or float(count)) * SECONDS[unit] for count, unit in found)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(seconds, SECONDS["m"])
    return f"{minutes:.0f}:{rest:04.1f}".removesuffix(".0")


def _between(low: str, high: str) -> During:
    if re.fullmatch(COUNT, low):  # In "between 2 and 3 minutes", the first number has the second's unit.
        low += " " + re.findall(r"(?<![a-z])[mh](?:in|our|\b)|s$", high + " s")[0]
    start, end = sorted((seconds_in(low), seconds_in(high)))
    return During(Mark(start), Mark(end), f"between {_clock(start)} and {_clock(end)}", None)


def _first_or_last(first: str, length: str = "", part: str = "") -> During:
    seconds, share = seconds_in(length) or seconds_in(f"1 {length}"), SHARES.get(part, 0)
    size = part or seconds_as_words(seconds)
    if first:
        return During(Mark(), Mark(seconds, share), f"the first {size}", None)
    words = "the second half" if part == "half" else f"the last {size}"
    return During(Mark(-seconds, 1 - share), Mark(share=1), words, None)


def _point(time: str, after: str = "", before: str = "", around: str = "") -> During:
    seconds = seconds_in(time)
    if after:
        return During(Mark(seconds), Mark(share=1), f"after {_clock(seconds)}", None)
    if before:
        return During(Mark(), Mark(seconds), f"before {_clock(seconds)}", None)
    reach = AROUND_REACH if around else AT_REACH
    return During(Mark(seconds - reach), Mark(seconds + reach), f"at {_clock(seconds)}", None, trims=False)


START = During(Mark(), Mark(share=0.25), "near the start", None, trims=False)
MIDDLE = During(Mark(share=0.35), Mark(share=0.65), "near the middle", None, trims=False)
END = During(Mark(share=0.75), Mark(share=1), "near the end", None, trims=False)
IN = r"(?:(?:in|during|within|from) |^)(?:the )?"
AT = r"(?:(?:right )?(?:at|near|towards?|in|around|close to) the |^the (?=(?:very )?\w+(?:$| of)))(?:very )?"
# Each way to name a stretch, and the function that takes the pattern's groups.
STRETCHES: dict[str, Callable[..., During]] = {
    rf"(?:(?:between|from) |(?=\d+:)|^(?=\d+s))(?P<low>{TIME}|{COUNT})"
    rf" ?(?:and|to|until|till|-|\N{{EN DASH}}) ?(?P<high>{TIME})": _between,
    rf"{IN}(?:(?P<first>first|opening)|last|final|second(?= half)) "
    rf"(?:(?P<length>{LENGTH}|{UNIT})|(?P<part>half|third|quarter))(?: of (?:the|this) \w+)?": _first_or_last,
    r"(?:(?:just|right|shortly|starting) )?(?:(?P<after>after|from|past|since)|(?P<before>before|until|till"
    r"|up to)|(?P<around>(?:at )?(?:around|about)|near)|(?<!clock )(?<!watch )at)(?: about| around)? "
    rf"(?P<time>{TIME})(?: onwards?| on| to the end)?{IN_FILM}?": _point,
    rf"(?P<time>^{CLOCK}$|{LENGTH}(?= in(?:,|$)|{IN_FILM}))(?: in|{IN_FILM})?": _point,
    rf"{AT}(?:beginning|start){IN_FILM}?|early on|early in the (?:video|clip)": lambda: START,
    rf"{AT}middle{IN_FILM}|half ?way through(?: the (?:video|clip))?": lambda: MIDDLE,
    rf"{AT}(?:end|ending){IN_FILM}?|late in the (?:video|clip)": lambda: END,
}

ANY_YEAR = 1904  # It stands for a year that is not given. It is a leap year, so it has every day.
SEASONS = {"spring": "Mar", "summer": "Jun", "autumn": "Sep", "fall": "Sep", "winter": "Dec"}
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
YEAR, DAY, SEASON = r"(?:199|20\d)\d", r"(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?", f"(?:{'|'.join(SEASONS)})"
WHOLE_DATE = rf"(?:{DAY} (?:of )?{MONTH}|{MONTH} {DAY})(?:,? {YEAR})?|{MONTH},? {YEAR}|{YEAR}-\d\d-\d\d"
RELATIVE = rf"today|yesterday|(?<!the )(?:this|last) (?:week|month|year|{SEASON})|{SEASON} (?:of )?{YEAR}"
PARTIAL = rf"(?:(?<=\bin )|(?<=from )|^){YEAR}|(?<=\bin ){MONTH}"  # Alone, these may be part of a name.
FILMED = r"(?:(?:filmed|recorded|shot|taken) )?(?:(?:(?:in|on)(?! today| yes| last| this)|from) (?:the )?)?"
DATED = rf"{FILMED}(?P<date>{WHOLE_DATE}|{RELATIVE}|{PARTIAL})"
# After these, a date is part of what is said or written, or is only the edge of a period.
NOT_FILMED = rf'\b(?:(?:{SAYS}|{TALKS}|{READS}|words?)\b[^"”]*|(?:before|after|since|until|of) (?:\d+ )?)$'


@dataclass(frozen=True)
class Dates:
    """The days from `first` to `last`. Those of `ANY_YEAR` hold in every year."""

    first: date
    last: date
    words: str

    def __contains__(self, moment: datetime) -> bool:
        day = moment.date()
        return self.first <= day <= self.last or self.first <= day.replace(year=ANY_YEAR) <= self.last

    def __str__(self) -> str:
        return self.words


def without_dates(query: str) -> tuple[str, Dates | None]:
    """Take a date from the end of the query, or from before a comma at its start."""
    found = re.search(rf"(?<!\S){DATED}(?=[ .?!]*$)", query, re.I) or re.match(rf"{DATED}, ", query, re.I)
    if found is None or compiled(NOT_FILMED).search(query[: found.start()].lower()):
        return query, None
    return query[: found.start()] + query[found.end() :], _dates(found["date"].lower())


def _dates(text: str) -> Dates:
    if season := re.search(SEASON, text):
        return _season(text, season[0])
    if re.fullmatch(RELATIVE, text):
        return _recent(text)
    try:  # What the words leave out is filled in from the year's first day, and then from its last.
        first, last = (parse(text, default=parse(f"{day} {ANY_YEAR}")).date() for day in ("1 Jan", "31 Dec"))
    except ParserError as error:
        raise QueryError(f"There is no such date as “{text.title()}”.") from error
    words = re.sub(MONTH, lambda month: month[0].title(), text)
    return Dates(first, last, f"on {words}" if first == last else f"in {words}")


def _season(text: str, season: str) -> Dates:
    """The seasons are the northern ones. "Last summer" has ended, and "this summer" has begun."""
    today, length = date.today(), relativedelta(months=3)
    first = parse(f"1 {SEASONS[season]} {' '.join(re.findall(YEAR, text)) or today.year}").date()
    latest = {"this": today, "last": today - length}.get(text.split()[0], first)
    while first > latest:
        first -= relativedelta(years=1)
    return Dates(first, first + length - timedelta(days=1), f"in the {season} of {first.year}")


def _recent(text: str) -> Dates:
    today, unit = date.today(), re.sub(r"^(?:to|yester|this |last )", "", text)
    days_gone = {"day": 0, "week": today.weekday(), "month": today.day - 1, "year": int(f"{today:%j}") - 1}
    first, length = today - timedelta(days_gone[unit]), relativedelta(None, **{f"{unit}s": 1})
    if text.startswith(("last", "yester")):
        first -= length
    return Dates(first, first + length - timedelta(days=1), text)
