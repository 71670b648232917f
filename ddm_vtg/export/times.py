"""Seconds as people, subtitle files and editing programs write them."""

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
        from opentimelineio import opentime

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
        try:
            code = recording.timecode if drop else recording.timecode.replace(";", ":")
            return cls(rate, drop, round(opentime.from_timecode(code, rate).value))
        except ValueError:  # It names a frame that this rate does not have.
            return cls(rate, drop, 0)

    def frame(self, seconds: float) -> int:
        return self.first + int(seconds * self.rate + 0.5)

    def at(self, seconds: float) -> str:
        from opentimelineio import opentime

        return opentime.to_timecode(
            opentime.RationalTime(self.frame(seconds), self.rate), self.rate, self.drop
        )
