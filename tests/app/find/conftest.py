import pytest

from tests.app.rig import clock, subtitle
from tests.app.shelves.guest import Guest, serving


@pytest.fixture
def you(make_host, no_pictures, tmp_path):
    """A visitor whose video says "good morning" three times, so that no model's judgement counts."""
    you = Guest(serving(make_host()), "a")
    video = you.upload(clock(tmp_path / "talk.mp4", 11))
    video.use_subtitles(
        subtitle(tmp_path / "talk.srt", *[(start, start + 1, "Good morning.") for start in (1, 4, 8)])
    )
    you.ask('she says "good morning"', video)
    return you
