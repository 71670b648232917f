"""What is made from a video when it is first needed. One cache, progress, cancel and deletion serve all."""

from .motion import STIR, Motion, motion_of
from .progress import Report, bars, report, reporting
from .regions import Regions, regions_of
from .store import Made, Track, Tracks, in_steps
from .writing import Area, Passage, Row, WritingTrack
