"""Turn interlaced frames into whole ones."""

import contextlib
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import cast

import av
from av.filter import Graph
from av.video.frame import VideoFrame

Timed = Iterator[tuple[float, VideoFrame]]


class Deinterlacer:
    """FFmpeg's yadif, from the first interlaced frame on. It gives each frame back one frame late."""

    def __init__(self) -> None:
        self._graph: Graph | None = None
        self._kind: tuple[int, int, str] | None = None
        self._waiting: deque[tuple[float, float]] = deque()

    def push(self, time: float, frame: VideoFrame, aspect: float) -> Timed:
        if self._graph is not None and self._kind != (frame.width, frame.height, frame.format.name):
            yield from self.flush()
        if self._graph is None and frame.interlaced_frame and min(frame.width, frame.height) > 4:
            self._graph, self._kind = Graph(), (frame.width, frame.height, frame.format.name)
            source = self._graph.add_buffer(
                None, frame.width, frame.height, frame.format, time_base=Fraction(1, 25)
            )
            steps = self._graph.add("yadif", "deint=interlaced"), self._graph.add("buffersink")
            self._graph.link_nodes(source, *steps).configure()
        self._waiting.append((time, aspect))
        if self._graph is None:
            yield self._labelled(frame)
        else:
            self._graph.push(frame)
            yield from self._pull(self._graph)

    def flush(self) -> Timed:
        graph, self._graph = self._graph, None
        if graph is not None:
            graph.push(None)
            yield from self._pull(graph)
        self._waiting.clear()

    def _pull(self, graph: Graph) -> Timed:
        with contextlib.suppress(av.BlockingIOError, av.EOFError):
            while self._waiting:
                yield self._labelled(cast(VideoFrame, graph.pull()))

    def _labelled(self, frame: VideoFrame) -> tuple[float, VideoFrame]:
        time, frame.opaque = self._waiting.popleft()
        return time, frame
