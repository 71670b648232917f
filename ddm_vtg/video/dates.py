"""When a video was filmed, by its metadata or by its name.

Every date has a time zone, so any two can be compared. One that states none is taken as this computer's.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

# The tags that hold the date, best first. Apple's is in the local time of the place, and outlasts an export.
DATE_TAGS = ("com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time")
UNSET_YEARS = {1904, 1970}  # A clock that was never set counts from the start of one of these.

_YEAR, _MONTH, _DAY = r"(?<!\d)(?P<year>(?:19|20)\d\d)", r"(?P<month>\d\d)", r"(?P<day>\d\d)"
_MILLISECONDS = r"(?:\d{3})?(?!\d)"
NAME_PATTERNS = (
    # VID_20190714_100000, PXL_20190714_100000123, 2019_0714_100000, 2019-07-14 10.00.00
    rf"{_YEAR}[-_.]?{_MONTH}[-_.]?{_DAY}[-_ T]*(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
    rf"{_MILLISECONDS}(?:\s?(?P<half>[AP]M)\b)?",
    # Screen Recording 2019-07-14 at 1.00.00 PM, where "at" is in the computer's language
    rf"{_YEAR}-{_MONTH}-{_DAY} (?:\w+ ){{0,2}}(?P<hour>\d\d?)\.(?P<minute>\d\d)\.(?P<second>\d\d)"
    r"(?:\s?(?P<half>[AP]M)\b)?",
    # VID-20190714-WA0001
    rf"{_YEAR}{_MONTH}{_DAY}-WA\d",
    # 2019-07-14 picnic. Eight digits with nothing between them may be any number, so they do not count.
    rf"{_YEAR}(?P<mark>[-_.]){_MONTH}(?P=mark){_DAY}(?!\d)",
)
NAMED_IN_UTC = ("PXL_", "GMT")  # Pixel phones and Zoom begin their names with these.


def date_in_tags(tags: Mapping[str, str]) -> str:
    """The date and time in a file's metadata, as ISO 8601, or an empty string."""
    by_name = {name.lower(): value.strip() for name, value in tags.items()}
    for name in DATE_TAGS:
        text = by_name.get(name, "")
        if ":" not in text:  # A date with no time is that of a release or an upload.
            continue
        try:
            date = datetime.fromisoformat(text)
            years = {date.year, date.astimezone(UTC).year}
        except (ValueError, OverflowError, OSError):
            continue
        if years.isdisjoint(UNSET_YEARS):
            return date.isoformat()
    return ""


def when_filmed(stated: str, name: str) -> datetime | None:
    """`stated` is what `date_in_tags` gave. Without it, the date comes from the file's `name`."""
    date = datetime.fromisoformat(stated) if stated else _date_in_name(name)
    if date is not None and date.tzinfo is None:
        return date.astimezone()
    return date


def _date_in_name(name: str) -> datetime | None:
    zone = UTC if name.startswith(NAMED_IN_UTC) else None
    for pattern in NAME_PATTERNS:
        for match in re.finditer(pattern, name, re.IGNORECASE):
            parts = match.groupdict()
            year, month, day, hour, minute, second = (
                int(parts.get(part, 0)) for part in ("year", "month", "day", "hour", "minute", "second")
            )
            if parts.get("half"):
                hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
            if not max(UNSET_YEARS) < year <= datetime.now().year + 1:
                continue
            try:
                return datetime(year, month, day, hour, minute, second, tzinfo=zone)
            except ValueError:  # The digits are some other number.
                continue
    return None
