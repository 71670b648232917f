"""A timeline as Final Cut Pro 7 XML, laid out as Premiere Pro writes it."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..results import Answer
from ..video import Recording
from .timelines import Clip, clips_of
from .times import Timecode

HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n'
USUAL_SIZE = (1920, 1080)  # For a file that is gone, and whose size was never recorded.


def xmeml(answers: Sequence[Answer]) -> str:
    """The sequence has the first file's size and rate, and a sound track for each channel."""
    title, clips = clips_of(answers)
    first, root = clips[0].file, Element("xmeml", version="4")
    lengths = [clip.frames(_rate_of(first))[1] for clip in clips]
    sequence = _add(root, "sequence", name=title, duration=sum(lengths), rate=_rate(first))
    sequence.set("id", "sequence-1")
    _add(sequence, "timecode", rate=_rate(first), string="00:00:00:00", frame=0, displayformat="NDF")
    media = SubElement(sequence, "media")
    tracks = [SubElement(_add(media, "video", format=_picture(first)), "track")]
    if most := max(_channels(clip.file) for clip in clips):
        sound = {"samplecharacteristics": {"depth": 16, "samplerate": 48000}}
        audio = _add(media, "audio", numOutputChannels=2, format=sound)
        tracks += [SubElement(audio, "track") for _ in range(most)]
    files, at = dict[str, int](), 0
    for number, (clip, length) in enumerate(zip(clips, lengths, strict=True), 1):
        known, own = clip.file.path in files, tracks[: 1 + _channels(clip.file)]
        file, rate = files.setdefault(clip.file.path, len(files) + 1), _rate_of(clip.file)
        places, (start, count) = [len(track) + 1 for track in own], clip.frames(rate)
        for channel, track in enumerate(own):
            item = _add(track, "clipitem", masterclipid=f"masterclip-{file}", name=clip.query, enabled="TRUE")
            item.set("id", f"clipitem-{number}-{channel}")
            _fill(item, {"duration": round(clip.file.duration * rate), "rate": _rate(clip.file)})
            _fill(item, {"start": at, "end": at + length, "in": start, "out": start + count})
            _add(item, "file", **({} if known or channel else _file(clip))).set("id", f"file-{file}")
            if channel:
                _add(item, "sourcetrack", mediatype="audio", trackindex=channel)
            for other, place in enumerate(places if len(own) > 1 else ()):
                link = _add(item, "link", linkclipref=f"clipitem-{number}-{other}")
                _fill(link, {"mediatype": "audio" if other else "video", "trackindex": other or 1})
                _fill(link, {"clipindex": place} | ({"groupindex": 1} if other else {}))
        at += length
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


def _rate_of(file: Recording) -> float:
    """The format has whole rates, and those slowed by a thousandth. Any other is counted in a multiple."""
    own = file.frames_a_second
    whole = any(abs(rate - round(rate)) < 1e-3 for rate in (own, own * 1.001)) and own > 0.9
    return own if whole else Timecode.of(file).rate


def _rate(file: Recording) -> dict[str, Any]:
    rate = _rate_of(file)
    return {"timebase": round(rate), "ntsc": str(abs(rate - round(rate)) > 1e-3).upper()}


def _picture(file: Recording) -> dict[str, Any]:
    width, height = file.size if all(file.size) else USUAL_SIZE
    shape = {"anamorphic": "FALSE", "pixelaspectratio": "square", "fielddominance": "none"}
    return {"samplecharacteristics": {"rate": _rate(file), "width": width, "height": height} | shape}


def _file(clip: Clip) -> dict[str, Any]:
    """A file whose folder is not known is put at the root, and the editor then asks where it is."""
    file, clock, rate = clip.file, Timecode.of(clip.file), _rate_of(clip.file)
    address = clip.address if clip.address.startswith("file:") else f"file:///{clip.address}"
    timecode: dict[str, Any] = {"rate": _rate(file), "string": file.timecode or "00:00:00:00"}
    timecode |= {
        "frame": round(clock.first / clock.rate * rate),
        "displayformat": "DF" if clock.drop else "NDF",
    }
    sound = {
        "samplecharacteristics": {"depth": 16, "samplerate": file.sample_rate},
        "channelcount": _channels(file),
    }
    return {
        "name": clip.name,
        "pathurl": address.replace("file:///", "file://localhost/", 1),
        "rate": _rate(file),
        "duration": round(file.duration * rate),
        "timecode": timecode,
        "media": {"video": _picture(file)} | ({"audio": sound} if file.has_sound else {}),
    }
