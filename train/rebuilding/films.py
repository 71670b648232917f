"""Films that are published as a playlist of short segments, each made into one MP4."""

import tempfile
from pathlib import Path

import av

from ddm_vtg.files import drafted

from .archives import Archive, gather_archive


def gather_film(archive: Archive, out: Path, mirror: str | None = None) -> None:
    """The segments are checked by their hash and then dropped, so a film that is there is kept as it is."""
    if out.exists():
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".film-", dir=out.parent) as scratch:
        segments, joined = Path(scratch, "segments"), Path(scratch, "joined.ts")
        gather_archive(archive, segments, mirror)
        [playlist] = segments.glob("*.m3u8")
        with joined.open("wb") as file:
            for line in playlist.read_text("utf-8").split():
                if not line.startswith("#"):
                    file.write((segments / line).read_bytes())
        with drafted(out) as draft:
            _remux(joined, draft)


def _remux(stream_file: Path, out: Path) -> None:
    """Its first picture and sound tracks are copied, not encoded again. The clock starts at 0."""
    with av.open(stream_file) as source, av.open(out, "w", format="mp4") as film:
        streams = [source.streams.video[0], *source.streams.audio[:1]]
        copies = {stream.index: film.add_stream_from_template(stream) for stream in streams}
        start_seconds = source.start_time / av.time_base
        for packet in source.demux(streams):
            if packet.pts is None or packet.dts is None:  # Each stream ends with an empty packet.
                continue
            start = round(start_seconds / packet.time_base)
            packet.pts, packet.dts = packet.pts - start, packet.dts - start
            packet.stream = copies[packet.stream.index]
            film.mux(packet)
