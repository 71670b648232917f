"""A timeline as Final Cut Pro 7 XML, laid out as Premiere Pro writes it."""

from fractions import Fraction
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..video import Recording
from .piece import Clip, Piece, frames_in, size_of
from .timelines import address
from .times import Timecode, editing_rate

HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n'


def xmeml(piece: Piece) -> str:
    """The sequence has the piece's size and rate, and a sound track for each channel.

    Premiere and Resolve read a clip's `in`, `out` and `duration` at the sequence's rate, whatever the clip
    declares. Only a `file` keeps its own.
    """
    clips, rate, size, root = piece.clips, _rate(piece.rate), piece.size, Element("xmeml", version="4")
    sequence = _add(root, "sequence", name=piece.title, duration=sum(x.length for x in clips), rate=rate)
    sequence.set("id", "sequence-1")
    _add(sequence, "timecode", rate=rate, string="00:00:00:00", frame=0, displayformat="NDF")
    media = SubElement(sequence, "media")
    tracks = [SubElement(_add(media, "video", format=_picture(piece.rate, size)), "track")]
    if most := max(_channels(clip.file) for clip in clips):
        sound = {"samplecharacteristics": {"depth": 16, "samplerate": 48000}}
        audio = _add(media, "audio", numOutputChannels=2, format=sound)
        tracks += [SubElement(audio, "track") for _ in range(most)]
    files, at = dict[str, int](), 0
    for number, clip in enumerate(clips, 1):
        known, own = clip.file.path in files, tracks[: 1 + _channels(clip.file)]
        file, name = files.setdefault(clip.file.path, len(files) + 1), clip.name or clip.file_name
        places = [len(track) + 1 for track in own]
        for channel, track in enumerate(own):
            item = _add(track, "clipitem", masterclipid=f"masterclip-{file}", name=name, enabled="TRUE")
            item.set("id", f"clipitem-{number}-{channel}")
            _fill(item, {"duration": frames_in(clip.file, piece.rate), "rate": rate})
            _fill(item, {"start": at, "end": at + clip.length})
            _fill(item, {"in": clip.first, "out": clip.first + clip.length})
            _add(item, "file", **({} if known or channel else _file(clip))).set("id", f"file-{file}")
            if channel:
                _add(item, "sourcetrack", mediatype="audio", trackindex=channel)
            elif size_of(clip.file) != size:
                _add_scale(item, size_of(clip.file), size)
            for other, place in enumerate(places if len(own) > 1 else ()):
                link = _add(item, "link", linkclipref=f"clipitem-{number}-{other}")
                _fill(link, {"mediatype": "audio" if other else "video", "trackindex": other or 1})
                _fill(link, {"clipindex": place} | ({"groupindex": 1} if other else {}))
        at += clip.length
    for channel, track in enumerate(tracks):
        _fill(track, {"enabled": "TRUE", "locked": "FALSE"})
        _fill(track, {"outputchannelindex": 2 - channel % 2} if channel and most % 2 == 0 else {})
    indent(root)
    return HEAD + tostring(root, encoding="unicode") + "\n"


def _add(parent: Element, tag: str, **children: Any) -> Element:
    return _fill(SubElement(parent, tag), children)


def _fill(element: Element, children: dict[str, Any]) -> Element:
    for tag, value in children.items():
        if isinstance(value, dict):
            _fill(SubElement(element, tag), value)
        else:
            SubElement(element, tag).text = str(value)
    return element


def _channels(file: Recording) -> int:
    return sum(file.channels) * file.has_sound


def _add_scale(item: Element, own: tuple[int, int], frame: tuple[int, int]) -> None:
    """Fit the picture inside the frame, as the reel does. Premiere would crop it, or leave it small."""
    percent = round(100 * min(frame[0] / own[0], frame[1] / own[1]), 4)
    effect = {"name": "Basic Motion", "effectid": "basic", "effectcategory": "motion", "effecttype": "motion"}
    scale = {"parameterid": "scale", "name": "Scale", "valuemin": 0, "valuemax": max(1000, percent)}
    _add(item, "filter", effect=effect | {"mediatype": "video", "parameter": scale | {"value": percent}})


def _rate(rate: Fraction) -> dict[str, Any]:
    return {"timebase": round(rate), "ntsc": str(abs(rate - round(rate)) > 1e-3).upper()}


def _picture(rate: Fraction, size: tuple[int, int]) -> dict[str, Any]:
    shape = {"anamorphic": "FALSE", "pixelaspectratio": "square", "fielddominance": "none"}
    return {"samplecharacteristics": {"rate": _rate(rate), "width": size[0], "height": size[1]} | shape}


def _file(clip: Clip) -> dict[str, Any]:
    """A file whose folder is not known is put at the root, and the editor then asks where it is."""
    file, clock, rate = clip.file, Timecode.of(clip.file), editing_rate(clip.file)
    url = address(file) if address(file).startswith("file:") else f"file:///{address(file)}"
    timecode: dict[str, Any] = {"rate": _rate(rate), "string": file.timecode or "00:00:00:00"}
    timecode |= {
        "frame": round(clock.first / clock.rate * rate),
        "displayformat": "DF" if clock.drop else "NDF",
    }
    sound = {
        "samplecharacteristics": {"depth": 16, "samplerate": file.sample_rate},
        "channelcount": _channels(file),
    }
    return {
        "name": clip.file_name,
        "pathurl": url.replace("file:///", "file://localhost/", 1),
        "rate": _rate(rate),
        "duration": round(file.duration * rate),
        "timecode": timecode,
        "media": {"video": _picture(rate, size_of(file))} | ({"audio": sound} if file.has_sound else {}),
    }
