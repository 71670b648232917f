"""Put a file's packets on one clock, past wrong timestamps and the joins between recordings."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator

import av
from av.container import InputContainer
from av.stream import Stream

from .container import format_of

BROADCAST_FORMATS = {"mpegts", "mpeg"}  # Their clock may jump, as where two recordings were joined.
BACK, ON = 1.0, 10.0  # Seconds by which a timestamp may step back, or on, and not have jumped.
LOOK_AHEAD = 18  # Frames. No codec shows one later than this after it is decoded.
MOST_HELD = 400  # Packets of sound that wait for the picture to say where they belong.
MOST_ERRORS = 100


class Packets:
    """The packets of the picture and of any `sounds`, each with a `pts`.

    The picture sets the clock, so it is the same with or without the sound. `beat` is called for each second.
    """

    def __init__(
        self, container: InputContainer, picture: Stream, sounds: list[Stream], beat: Callable[[], None]
    ) -> None:
        self.damaged = False
        """Whether a timestamp was mended, or a packet could not be read."""
        self.broken_off = False
        """Whether reading ended in an error."""
        self._container, self._picture, self._beat = container, picture.index, beat
        self._ticks = {stream.index: float(stream.time_base or 1) for stream in (picture, *sounds)}
        self._broadcast = format_of(container) in BROADCAST_FORMATS
        self._packets = self._joined(self._without_spikes(self._read([picture, *sounds])))

    def __iter__(self) -> Iterator[av.Packet]:
        return self._packets

    def _read(self, streams: list[Stream]) -> Iterator[av.Packet]:
        place = dict.fromkeys(self._ticks, -1)
        for _ in range(MOST_ERRORS):
            try:
                for packet in self._container.demux(streams):
                    # A part whose streams were numbered anew leaves its last packets until the very end.
                    if packet.size and not (
                        self._broadcast and (packet.pos or math.inf) < place[packet.stream_index]
                    ):
                        place[packet.stream_index] = packet.pos or place[packet.stream_index]
                        self.broken_off = False
                        yield packet
                return
            except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a stream that appears midway.
                self.damaged = self.broken_off = True

    def _time(self, packet: av.Packet) -> float | None:
        stamp = packet.pts if packet.dts is None else packet.dts
        return None if stamp is None else stamp * self._ticks[packet.stream_index]

    def _without_spikes(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """A timestamp is wrong if those after it go on from where the one before it was."""
        queues: dict[int, deque[av.Packet]] = {index: deque() for index in self._ticks}
        order: deque[int] = deque()
        last: dict[int, float] = {}
        for packet in itertools.chain(packets, [None]):
            if packet is not None:
                queues[packet.stream_index].append(packet)
                order.append(packet.stream_index)
            while order and (packet is None or len(queues[order[0]]) > LOOK_AHEAD or len(order) > MOST_HELD):
                first = queues[index := order.popleft()].popleft()
                self._mend(first, last.get(index), queues[index])
                if (time := self._time(first)) is not None:
                    last[index] = time
                yield first

    def _mend(self, packet: av.Packet, before: float | None, later: deque[av.Packet]) -> None:
        time, tick = self._time(packet), self._ticks[packet.stream_index]
        after = self._time(later[0]) if later else None
        if time is None or packet.pts is None:
            return
        if after is None:  # The last of its stream. Only a broadcast has no header to vouch for a long pause.
            wrong = before is not None and time > max(before + ON, self._stated_end())
            right = before or 0
        else:
            right = after - (packet.duration or 0) * tick if before is None else (before + after) / 2
            steady = before is None or before <= after <= before + ON
            wrong = steady and not (-math.inf if before is None else before) - BACK <= time <= after + BACK
        if wrong:
            packet.dts, time = round(right / tick), right
        shown = packet.pts * tick
        if not time - BACK <= shown <= time + BACK:
            reached = max((self._time(each) or -math.inf for each in later), default=time)
            end = reached if len(later) >= LOOK_AHEAD else max(reached, self._stated_end())
            if not time - BACK <= shown <= max(time, end) + BACK:
                packet.pts, wrong = round(time / tick), True
        self.damaged |= wrong

    def _stated_end(self) -> float:
        if self._broadcast:
            return -math.inf
        start, duration = self._container.start_time or 0, self._container.duration or math.inf
        return (max(start, 0) + duration) / av.time_base

    def _joined(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """Where a broadcast's clock jumps, the picture goes on without a gap, and its sound moves as far."""
        shifts = dict.fromkeys(self._ticks, 0.0)
        expected: dict[int, float] = {}
        held: dict[int, deque[av.Packet]] = {index: deque() for index in self._ticks}
        furthest = shown = -math.inf

        def jump(packet: av.Packet) -> float:
            time, index = self._time(packet), packet.stream_index
            step = 0.0 if time is None or index not in expected else time + shifts[index] - expected[index]
            return step if self._broadcast and not -BACK < step < ON else 0.0

        def place(packet: av.Packet) -> av.Packet:
            index, time = packet.stream_index, self._time(packet)
            tick, by = self._ticks[index], round(shifts[index] / self._ticks[index])
            time = expected.get(index, 0) if time is None else time + shifts[index]
            packet.pts = round(time / tick) if packet.pts is None else packet.pts + by
            packet.dts = None if packet.dts is None else packet.dts + by
            expected[index] = time + ((packet.duration or 0) * tick or 0.04)
            return packet

        for packet in itertools.chain(packets, [None]):
            if packet is not None and packet.stream_index == self._picture:
                tick = self._ticks[self._picture]
                if step := jump(packet):
                    shifts[self._picture] = max(
                        shifts[self._picture] - step, shown - (packet.pts or 0) * tick
                    )
                shown = max(shown, ((place(packet).pts or 0) + (packet.duration or 0)) * tick)
                yield packet
            elif packet is not None:
                held[packet.stream_index].append(packet)
            for index, waiting in held.items():
                while waiting:
                    if step := jump(waiting[0]):
                        if shifts[index] != shifts[self._picture]:
                            shifts[index] = shifts[self._picture]
                        elif packet is not None and len(waiting) < MOST_HELD:
                            break
                        elif step < 0 or expected[index] + step > expected.get(self._picture, 0) + ON:
                            shifts[index] -= step  # Otherwise the sound only paused.
                    yield place(waiting.popleft())
            if (reach := max(expected.values(), default=furthest)) >= furthest + 1:
                furthest = reach
                self._beat()
