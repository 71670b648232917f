"""Each kind of search, as trials."""

from .events import events
from .examples import marks, photos
from .folders import folders
from .footage import footage, real_takes, wording
from .motion import motion
from .order import order
from .sentences import made_twin, of_clips, peoples_own
from .takes import long_takes
from .things import in_clips, look_alikes, misleading, slide_shows
from .words import speech, writing

FROM_FEATURES = {"order": order, "marks": marks}
FROM_FILES = {"events": events, "motion": motion, "speech": speech, "writing": writing, "photos": photos}
"""The kinds beside the picture's. Each takes the data folder and a part, and stages what that lacks."""
