"""Each kind of search, as trials."""

from .folders import folders
from .footage import footage, real_takes, wording
from .sentences import made_twin, made_twins, of_clips, peoples_own
from .takes import long_takes
from .things import in_clips, misleading, slide_shows
