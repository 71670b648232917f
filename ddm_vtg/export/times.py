"""Seconds as people, subtitle files and editing programs write them."""

from fractions import Fraction
from typing import NamedTuple

from ..video import Recording

SMPTE_RATES = (24000 / 1001, 24, 25, 30000 / 1001, 30, 48, 50, 60000 / 1001, 60)
DROPPING_RATES = (30000 / 1001, 60000 / 1001)


def format_time(seconds: float) -> str:
    """m:ss, or h:mm:ss from an hour up, to the nearest second."""
    minutes, second = divmod(max(int(seconds + 0.5), 0), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def stamp(seconds: float, point: str = ".") -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


class Timecode(NamedTuple):
    """How a file's frames are numbered."""

    rate: float
    drop: bool
    first: int

    @classmethod
    def of(cls, recording: Recording) -> "Timecode":
        """A rate that timecode does not have, such as 12.5, is counted in a multiple that it has."""
        own = recording.frames_a_second

        def misfit(rate: float) -> tuple[float, float]:
            ratio = max(rate / own, own / rate)
            return round(abs(ratio / round(ratio) - 1), 4), ratio

        rate = min(SMPTE_RATES, key=misfit)
        drop = ";" in recording.timecode and rate in DROPPING_RATES
        if not recording.timecode:
            return cls(rate, False, 0)
        if abs(rate - own) > 0.1:  # Its frames are counted at the file's own rate.
            *clock, frames = map(int, recording.timecode.replace(";", ":").split(":"))
            return cls(
                rate, False, round((3600 * clock[0] + 60 * clock[1] + clock[2] + frames / own) * round(rate))
            )
        hours, minutes, seconds, frames = map(int, recording.timecode.replace(";", ":").split(":"))
        minutes += 60 * hours
        skipped = round(rate / 15) * (minutes - minutes // 10) * drop
        return cls(rate, drop, (60 * minutes + seconds) * round(rate) + frames - skipped)

    def frame(self, seconds: float) -> int:
        return self.first + int(seconds * self.rate + 0.5)

    def at(self, seconds: float) -> str:
        return self.label(self.frame(seconds))

    def label(self, frame: int) -> str:
        """Drop-frame skips a few numbers at the start of each minute but every tenth."""
        base, skip = round(self.rate), round(self.rate / 15) * self.drop
        tens, rest = divmod(frame, 600 * base - 9 * skip)
        seconds, frames = divmod(frame + skip * (9 * tens + max(rest - skip, 0) // (60 * base - skip)), base)
        return (
            f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{':;'[self.drop]}{frames:02}"
        )


def editing_rate(recording: Recording) -> Fraction:
    """Editors have whole rates, and those slowed by a thousandth. Any other is counted as its timecode is."""
    own = recording.frames_a_second
    if own > 0.9 and any(abs(rate - round(rate)) < 1e-3 for rate in (own, own * 1.001)):
        return Fraction(*recording.rate)
    return Fraction(Timecode.of(recording).rate).limit_denominator(1001)
