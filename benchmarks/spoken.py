"""Measure the search of speech on synthetic videos: Piper's voices over music, with long gaps.

    python benchmarks/spoken.py FOLDER [dev|test]

FOLDER keeps the videos. Needs `piper-tts` and the `ffmpeg` command.
"""

import argparse
import json
import tomllib
import wave
from pathlib import Path
from typing import Any

import numpy as np
from common import LABELS, ffmpeg, share
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from ddm_vtg import Answer, Grounder

RATE = 22_050
VOICES = ("kristin", "john", "norman", "ljspeech")
MUSIC = 0.3  # Its loudness, as a share of the voice's.


def music(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Plucked chords over a drum, at a loudness of 1."""
    time, bars = np.arange(RATE // 2) / RATE, []
    for _ in range(samples // len(time) + 1):
        notes = 220 * 2 ** (
            (rng.choice([0, 5, 7, -3]) + np.array([-12, 0, 4, 7, rng.choice([12, 14, 16])])) / 12
        )
        chord = sum(np.sin(2 * np.pi * k * note * time) / k**1.5 for note in notes for k in range(1, 5))
        bars.append(chord * np.exp(-3 * time) + 2 * rng.standard_normal(len(time)) * np.exp(-40 * time))
    sound = np.concatenate(bars)[:samples]
    return sound / sound.std()


def narrated(path: Path, voice: str, passages: list[list[str]], gaps: tuple[float, float]) -> list[Any]:
    """Write the video, unless it is there. Returns each passage's sentences, with their starts and ends."""
    if path.exists():
        return json.loads(path.with_suffix(".json").read_bytes())
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    name = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", name + end) for end in ("", ".json"))
    speaker = PiperVoice.load(model, config)
    rng, parts, truth = np.random.default_rng(VOICES.index(voice)), [], []
    for _, text in passages:
        parts.append(np.zeros(round(rng.uniform(*gaps) * RATE)))
        sentences = []
        for sentence in text.rstrip(".").split(". "):
            sound = np.concatenate([chunk.audio_float_array for chunk in speaker.synthesize(f"{sentence}.")])
            loud = (np.flatnonzero(np.abs(sound) > 0.03)[[0, -1]] + sum(map(len, parts))) / RATE
            sentences.append([sentence, *loud.tolist()])
            parts += [0.1 * sound / sound.std(), np.zeros(RATE // 4)]
        truth.append(sentences)
    sound = np.concatenate([*parts, np.zeros(3 * RATE)])
    sound = (sound + 0.1 * MUSIC * music(len(sound), rng)).clip(-1, 1)
    with wave.open(str(path.with_suffix(".wav")), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    path.with_suffix(".json").write_text(json.dumps(truth))
    ffmpeg(
        path,
        "-f",
        "lavfi",
        "-i",
        "color=gray:160x120:5",
        "-i",
        path.with_suffix(".wav"),
        "-t",
        len(sound) / RATE,
    )
    return truth


def within(answer: Answer, start: float, end: float) -> bool:
    best = answer.moments[0]
    return answer.found and start <= (best.start + best.end) / 2 <= end


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("split", nargs="?", choices=("dev", "test"), default="test")
    parser.add_argument("--voices", type=int, default=len(VOICES))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    scripts = tomllib.loads((LABELS / "narration.toml").read_text("utf-8"))
    script, other = scripts[args.split], scripts["dev" if args.split == "test" else "test"]
    grounder, results = Grounder.load(), dict[str, list[bool]]()

    def note(measure: str, right: bool) -> None:
        results.setdefault(measure, []).append(right)

    scored: dict[str, list[tuple[float, float, bool]]] = {"QUOTED": [], "TOPIC": []}

    def ask(query: str, start: float = 0, end: float = 0) -> Answer:
        """Without times, it is never said."""
        best = (answer := grounder.find(video, query)).moments[0]
        if best.source == "speech":
            row = (answer.presence, best.confidence, start < (best.start + best.end) / 2 < end)
            scored["QUOTED" if '"' in query else "TOPIC"].append(row)
        return answer

    for voice in VOICES[: args.voices]:
        path = args.folder / f"{args.split}-{voice}.mp4"
        truth = narrated(path, voice, script["passages"], (2, 20))
        video = grounder.index(path)
        for (topic, _), sentences in zip(script["passages"], truth, strict=True):
            for sentence, start, end in sentences:
                answer = ask(f'where she says "{sentence}"', start, end)
                best = answer.moments[0]
                for time, (low, high) in ((start, best.start_band), (end, best.end_band)) * answer.found:
                    note("Edges in their 90% bands", low <= time <= high)
                note(
                    "Sentences found, with both edges within 1 s",
                    answer.found and max(abs(best.start - start), abs(best.end - end)) <= 1,
                )
                part = " ".join(sentence.split()[2:6])
                note(
                    "Four words of them found in place",
                    within(ask(f'he says "{part}"', start, end), start, end),
                )
            answer = ask(f"the narrator talks about {topic}", sentences[0][1], sentences[-1][2])
            note("Topics found in place", within(answer, sentences[0][1], sentences[-1][2]))
        for topic in script["absent"]:
            note("Topics never spoken of, rejected", not ask(f"she talks about {topic}").found)
        for _, text in other["passages"]:
            words = " ".join(text.split()[1:6])
            note("Words never said, rejected", not ask(f'he says "{words}"').found)
    for measure, right in results.items():
        print(f"{measure}: {share(right)}")
    for kind, rows in scored.items():
        scores, chances, placed = np.array(rows).T
        model = LogisticRegression().fit(logit(scores.clip(1e-4, 1 - 1e-4))[:, None], placed)
        found = scores >= 0.5
        print(
            f"{kind}, when found: confidence {chances[found].mean():.0%}, right {placed[found].mean():.0%}.",
            end=" ",
        )
        print("The weights that fit:", model.coef_[0].round(2), model.intercept_.round(2))


if __name__ == "__main__":
    main()
