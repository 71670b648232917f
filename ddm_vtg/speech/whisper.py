"""Find the speech in sound, and let Whisper write down only that.

Given music or silence, Whisper repeats lines and puts them seconds early. So Silero VAD finds the stretches
of speech, which are laid end to end in Whisper's windows, and each word's time is mapped back.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..runtime import LOADING, Turns, loading, model_folder, onnx_runtime, quiet_transformers
from ..runtime.devices import Placement
from ..video import SPEECH_RATE as RATE
from .subtitles import UNSPACED
from .transcript import Word

MODEL = "openai/whisper-base"
FILES: tuple[str, ...] = ("config.json", "generation_config.json", "preprocessor_config.json")
FILES += ("tokenizer.json", "tokenizer_config.json")
WINDOW = 28 * RATE  # Samples. Whisper reads 30 seconds at once.
JOIN = RATE // 4  # Samples of silence between two stretches in a window.
MOST_GAIN = 30
TOKENS_A_SECOND = 8  # More than anyone says, so it only ends a loop.
LONGEST_WORD = 1.2  # Seconds.
HUM = re.compile(r"([^\W\d])\1{7}")  # What Whisper makes of a yawn or a held note.

Stretch = tuple[int, int]
"""In samples."""


class Whisper:
    def __init__(self, device: str | None = None) -> None:
        self._place, self._lock, self._detecting = Placement(device), Turns(), Turns()
        self._model: Any = None
        onnx_runtime()  # The detector runs on it.
        with LOADING:
            threads = torch.get_num_threads()
            import silero_vad

            torch.set_num_threads(threads)  # Importing it sets them to one.
        self._silero, self._detector = silero_vad, silero_vad.load_silero_vad(sequence=True)

    def stretches(self, sound: np.ndarray) -> list[Stretch]:
        """Where there is speech. None is longer than a window."""
        options = {"threshold": 0.4, "min_silence_duration_ms": 400, "speech_pad_ms": 150}
        with self._detecting:
            found = self._silero.get_speech_timestamps_sequence(
                _levelled(sound), self._detector, max_speech_duration_s=WINDOW / RATE - 1, **options
            )
        return [(int(each["start"]), int(each["end"])) for each in found]

    def words(self, sound: np.ndarray, stretches: Sequence[Stretch]) -> list[Word]:
        """In seconds from the start of `sound`. The model is not even fetched until there is speech."""
        windows: list[list[Stretch]] = []
        for start, end in stretches:
            if not windows or sum(b - a + JOIN for a, b in windows[-1]) + end - start > WINDOW:
                windows.append([])
            windows[-1].append((start, end))
        if not windows:
            return []
        packed = [
            _levelled(np.concatenate([np.pad(sound[a:b], (0, JOIN)) for a, b in window]))
            for window in windows
        ]
        with self._lock:
            if self._model is None:
                self._place.load(self._load)
            heard = self._place.run(lambda: self._decode(packed))
        return [word for words, window in zip(heard, windows, strict=True) for word in _placed(words, window)]

    def _load(self) -> None:
        folder = model_folder(MODEL, FILES)
        with loading(MODEL, folder) as transformers:
            self._processor = transformers.WhisperProcessor.from_pretrained(folder)
            model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self._model = model.eval().to(self._place.device)

    @torch.inference_mode()
    def _decode(self, windows: list[np.ndarray]) -> list[list[Word]]:
        model, device = self._model, self._place.device
        inputs = self._processor(windows, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
        # Timing the words turns it off, and only the decoder needs that.
        model.set_attn_implementation("sdpa")
        encoded = model.get_encoder()(inputs.input_features.to(device))
        with quiet_transformers():
            output = model.generate(
                encoder_outputs=encoded,
                attention_mask=inputs.attention_mask.to(device),
                task="transcribe",
                max_new_tokens=10 + TOKENS_A_SECOND * max(map(len, windows)) // RATE,
                return_token_timestamps=True,
                force_unique_generate_call=True,
            )
        return list(map(self._joined, output["sequences"].tolist(), output["token_timestamps"].tolist()))

    def _joined(self, tokens: list[int], times: list[float]) -> list[Word]:
        """Tokens into words. A token's time is when it ends, and one letter may take several."""
        tokenizer, words, waiting, began = self._processor.tokenizer, list[Word](), list[int](), 0.0
        for token, time in zip(tokens, times, strict=True):
            if token >= tokenizer.eos_token_id:
                continue
            waiting.append(token)
            if (text := tokenizer.decode(waiting, clean_up_tokenization_spaces=False)).endswith(
                "\ufffd"
            ) and len(waiting) < 4:
                continue
            if not words or re.match(f"[ {UNSPACED}]", text):
                words.append(Word(began, time, text))
            else:
                last = words.pop()
                words.append(
                    Word(last.start, time if any(map(str.isalnum, text)) else last.end, last.text + text)
                )
            waiting, began = [], time
        return [word for word in words if not HUM.search(word.text)]


def _levelled(sound: np.ndarray) -> np.ndarray:
    return sound * np.float32(0.9 / max(float(np.abs(sound).max(initial=0)), 1 / MOST_GAIN))


def _placed(words: list[Word], window: list[Stretch]) -> list[Word]:
    """On the clock of the sound. A pause counts to the word after it, so a word is placed by its end."""
    begins = np.cumsum([0, *(end - start + JOIN for start, end in window[:-1])]) / RATE
    placed = []
    for word in words:
        start = max(word.start, word.end - LONGEST_WORD)
        number = max(int(np.searchsorted(begins, word.end - min(0.15, (word.end - start) / 2))) - 1, 0)
        low, high = (edge / RATE for edge in window[number])
        times = np.clip(np.array([start, word.end]) - begins[number] + low, low, high).tolist()
        placed.append(Word(times[0], times[1], word.text))
    return placed
