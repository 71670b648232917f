"""From a video file to one feature vector a clip."""

from .cache import IndexCache
from .indexing import index_chunks, index_frames
from .video_index import VideoIndex
