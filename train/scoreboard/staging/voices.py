"""Narration by Piper's synthetic voices, over music."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ddm_vtg.errors import DataError
from ddm_vtg.spans import Span
from ddm_vtg.video import sha256_of

from .files import Sound

VOICES = {
    "john": "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
    "ljspeech": "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
}
"""The SHA-256 of each one's model."""
RATE = 22_050
LOUDNESS = 0.1  # The deviation of the voice's samples.
AUDIBLE = 0.03


def narrate(
    sentences: Sequence[str], pauses: Sequence[float], voice: str, music: float
) -> tuple[Sound, list[Span]]:
    """Each sentence follows its pause, and gets a span. `music` is a share of the voice's loudness."""
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    name = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", name + ending) for ending in ("", ".json"))
    if sha256_of(Path(model)) != VOICES[voice]:
        raise DataError(f"{model} is not the pinned voice: its SHA-256 must be {VOICES[voice]}.")
    speaker, repeatable = PiperVoice.load(model, config), SynthesisConfig(noise_scale=0, noise_w_scale=0)
    parts, spans = list[np.ndarray](), list[Span]()
    for sentence, pause in zip(sentences, pauses, strict=True):
        parts.append(np.zeros(round(pause * RATE)))
        said = np.concatenate([x.audio_float_array for x in speaker.synthesize(sentence, repeatable)])
        start, end = (np.flatnonzero(np.abs(said) > AUDIBLE)[[0, -1]] + sum(map(len, parts))) / RATE
        spans.append((float(start), float(end)))
        parts.append(said / said.std())
    samples = np.concatenate([*parts, np.zeros(2 * RATE)])
    return ((LOUDNESS * (samples + music * _chords(len(samples)))).clip(-1, 1), RATE), spans


def _chords(samples: int) -> np.ndarray:
    """Plucked chords over a drum, two a second, with a deviation of 1."""
    rng, time, bars = np.random.default_rng(0), np.arange(RATE // 2) / RATE, []
    for _ in range(samples // len(time) + 1):
        semitones = rng.choice([0, 5, 7, -3]) + np.array([-12, 0, 4, 7, rng.choice([12, 14, 16])])
        notes = 220 * 2 ** (semitones / 12)
        chord = sum(np.sin(2 * np.pi * k * note * time) / k**1.5 for note in notes for k in range(1, 5))
        bars.append(chord * np.exp(-3 * time) + 2 * rng.standard_normal(len(time)) * np.exp(-40 * time))
    sound = np.concatenate(bars)[:samples]
    return sound / sound.std()
