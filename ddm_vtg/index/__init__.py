"""From a video file to one feature vector a clip."""

from .cache import Entry, IndexCache, RememberingCache
from .edges import snapped, to_shots
from .edited import Edited, Piece, pictures, pieces_of
from .folders import Listing, list_videos, proxies
from .indexing import WORTH_A_SKIM, index_chunks, index_frames, skim, with_shots
from .key_frames import Aim
from .outline import Outline, count_scenes
from .rows import Rows
from .store import Store
from .video_index import VideoIndex
