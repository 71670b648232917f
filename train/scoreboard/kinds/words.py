"""Words that are spoken, and words that are written on screen."""

import json
import re
import tomllib
import wave
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ddm_vtg.files import write_whole
from ddm_vtg.spans import Span

from ...data.annotations import read_annotations
from ..scenes import Part, seeded
from ..staging import Sound, decoded, narrate, staged
from ..trials import Trial, of_file
from .sentences import made_twin

MUSIC = {"john": 0.3, "ljspeech": 1.0}  # For each voice, as a share of its loudness.
TITLED = 10  # Clips of each part.
TITLES, TITLE_SECONDS = 4, 2
COARSE = 36  # x264's rate factor, as of a video that has been passed round.


def speech(data: Path, part: Part) -> Iterator[Trial]:
    scripts = tomllib.loads((data / "queries" / "narration.toml").read_text("utf-8"))
    dev = scripts["dev"]
    halves = [{name: each[first::2] for name, each in dev.items()} for first in (0, 1)]
    own, other = {"train": halves, "val": halves[::-1], "test": (scripts["test"], dev)}[part.name]
    for voice in MUSIC:
        yield from _narration(data, f"{part.name}/narration-{voice}", voice, own, other)
    if part.name != "train":
        yield from _real_speech(data, part.name)


def _narration(data: Path, name: str, voice: str, own: dict, other: dict) -> Iterator[Trial]:
    """`own` and `other` are scripts: passages, each after its topic, and topics that are absent."""
    rng, passages = seeded(name), [re.split(r"(?<=\.) ", text) for _, text in own["passages"]]
    sentences = [sentence for passage in passages for sentence in passage]
    pauses = [0.3 if number else rng.uniform(1, 6) for each in passages for number in range(len(each))]
    spoken = cache(partial(narrate, sentences, pauses, voice, MUSIC[voice]))
    file = staged(data, name, _grey, 1, sound=lambda: spoken()[0])
    if not (times := (data / file).with_suffix(".json")).exists():
        write_whole(times, json.dumps(spoken()[1]).encode())
    spans = dict(zip(sentences, json.loads(times.read_bytes()), strict=True))

    never_said = [re.findall(r"[\w']+", text) for _, text in other["passages"]]
    long_words = [word for words in never_said for word in words if len(word) > 4 and word.islower()]
    whole = {sentence.rstrip("."): [span] for sentence, span in spans.items()}
    parts: dict[str, list[Span]] = {}
    for sentence, span in spans.items():
        words = re.findall(r"[\w']+", sentence)
        parts[" ".join(words[2 : rng.integers(5, 8)])] = [span]
        words[int(np.argmax([len(word) for word in words]))] = str(rng.choice(long_words))
        whole[" ".join(words)] = []
    parts |= {" ".join(words[1 : rng.integers(4, 7)]): [] for words in never_said}
    for group, truth in (("sentences", whole), ("a few words", parts)):
        yield from of_file("speech", group, file, {f'someone says "{x}"': truth[x] for x in truth})

    topics: dict[str, list[Span]] = {topic: [] for topic in (*own["absent"], *other["absent"])}
    for (topic, _), passage in zip(own["passages"], passages, strict=True):
        topics[topic] = [(spans[passage[0]][0], spans[passage[-1]][1])]
    yield from of_file("speech", "topics", file, {f"she talks about {x}": topics[x] for x in topics})


def _real_speech(data: Path, split: str) -> Iterator[Trial]:
    """One sentence in each of four languages, whole and in halves. The others' sentences are absent."""
    folder = data / "footage" / "speech"
    tests = json.loads((folder / "test_data.json").read_bytes())["tests"]["language_tests"]
    own = tests[split == "test" :: 2]
    for test in own:
        sound = partial(_read_sound, folder / test["audio_file"])
        file = staged(data, f"{split}/speech-{test['language']}", _grey, 1, sound=sound)
        truth: dict[str, list[Span]] = {other["transcript"]: [] for other in own}
        words, space = test["words"], " " if " " in test["transcript"] else ""
        del truth[test["transcript"]]
        for some in (words, words[: len(words) // 2], words[len(words) // 2 :]):
            truth[space.join(word["word"] for word in some)] = [(some[0]["start_sec"], some[-1]["end_sec"])]
        yield from of_file("speech", "real speech", file, {f'someone says "{x}"': truth[x] for x in truth})


def _grey() -> list[Image.Image]:
    return [Image.new("RGB", (64, 64), "grey")]


def _read_sound(path: Path) -> Sound:
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2**15, file.getframerate()


def writing(data: Path, part: Part) -> Iterator[Trial]:
    """Titles over clips, many of them small. Each has a twin with one word changed, which is not shown."""
    pairs = _phrases(data, part)
    for number, clip in enumerate(part.clips[:TITLED]):
        assert isinstance(clip.source, Path)
        name, own = f"{part.name}/titles-{number}", pairs[number * TITLES :][:TITLES]
        film = partial(_titled, clip.source, [title for title, _ in own], seeded(name))
        file = staged(data, name, film, 2, COARSE)
        truth: dict[str, list[Span]] = {twin: [] for _, twin in own}
        truth |= {title: [(n * TITLE_SECONDS, (n + 1) * TITLE_SECONDS)] for n, (title, _) in enumerate(own)}
        yield from of_file("writing", "titles", file, {f'the text "{x}"': truth[x] for x in truth})
        yield from of_file("writing", "typed bare", file, truth, everywhere=True)


def _phrases(data: Path, part: Part) -> list[tuple[str, str]]:
    """A few words of a sentence, and the same of its twin. There is one pair for each clip."""
    pairs = {}
    for row in reversed(read_annotations(data / "moments" / f"{part.name}.jsonl")):
        rng, words = seeded("phrase", row.query), re.findall("[a-z]+", row.query.lower())
        twin = (made_twin(" ".join(words), rng) or "").split()
        changed = [n for n, pair in enumerate(zip(words, twin, strict=False)) if pair[0] != pair[1]]
        if changed:
            around = slice(max(changed[-1] - int(rng.integers(1, 4)), 0), changed[-1] + 2)
            pairs[row.vid] = " ".join(words[around]), " ".join(twin[around])
    return list(pairs.values())


def _titled(clip: Path, titles: list[str], rng: np.random.Generator) -> list[Image.Image]:
    pictures = [each.resize((640, 360)) for each in decoded(clip, (0, len(titles) * TITLE_SECONDS), 2)]
    for number, title in enumerate(titles):
        font, corner = ImageFont.load_default(int(rng.integers(10, 24))), rng.integers(20, 300, 2).tolist()
        for picture in pictures[2 * TITLE_SECONDS * number :][: 2 * TITLE_SECONDS]:
            ImageDraw.Draw(picture).text(corner, title, "white", font, stroke_width=1, stroke_fill="black")
    return pictures
