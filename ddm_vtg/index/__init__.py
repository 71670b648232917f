"""From a video file to one feature vector a clip."""

from .cache import Entry, IndexCache
from .edges import snapped, to_shots
from .edited import Edited, Piece, pictures, pieces_of
from .folders import Listing, list_videos, proxies
from .indexing import index_chunks, index_frames, with_shots
from .outline import Outline, count_scenes
from .rows import Rows
from .skim import Aim
from .store import Store
from .video_index import VideoIndex
