"""Each sense turns one leaf of a plan into detections: spans with cues, and no chances."""

from .changes import sense_change
from .context import Context, Senses
from .detections import Detection, Sensed
from .finder import Finder
from .motion import sense_motion
from .overview import sense_overview
from .photo import Examples, sense_examples, sense_photo
from .photo_files import Photo, open_photo
from .picture import sense_picture
from .places import cell_map
from .speech import sense_speech
from .stretches import best_by_block, matched, scan_frames, steps_in
from .writing import sense_writing
