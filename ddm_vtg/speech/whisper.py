"""Find the speech in sound, and let Whisper write down only that.

Given music or silence, Whisper repeats lines and puts them seconds early. So Silero VAD finds the stretches
of speech, which are laid end to end in Whisper's windows, and each word's time is mapped back.
"""

import itertools
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, cast

import numpy as np
import torch

from ..errors import ModelError
from ..runtime import LOADING, Turns, loading, model_folder, onnx_runtime, quiet_transformers
from ..runtime.devices import Placement, out_of_memory
from ..video import SPEECH_RATE as RATE
from .subtitles import UNSPACED
from .transcript import Word

MODEL = "openai/whisper-base"
FILES: tuple[str, ...] = ("config.json", "generation_config.json", "preprocessor_config.json")
FILES += ("tokenizer.json", "tokenizer_config.json")
WINDOW = 28 * RATE  # Samples. Whisper reads 30 seconds at once.
JOIN = RATE // 4  # Samples of silence between two stretches in a window.
MOST_GAIN = 30
MOST_TOKENS = 430  # In one window.
TOKENS_A_SECOND = {"en": 8} | dict.fromkeys(
    re.findall(r"\w+", "am ar as bn bo el fa gu he hi hy ka km kn lo ml mr my ne pa si ta te th ur yi"), 36
)
"""More than anyone says, so it only ends a loop. Some scripts take several tokens a letter."""
OTHER_TOKENS = 15
TELLING, SURE = 1.5 * RATE, 0.7  # How long a stretch must be, and how sure Whisper, to have its own language.
FRAME = RATE // 50  # Samples in one row of the encoder's output.
LONGEST_WORD = 1.2  # Seconds.
HUM = re.compile(r"([^\W\d])\1{7}")  # What Whisper makes of a yawn or a held note.

Stretch = tuple[int, int]
"""In samples."""
Window = tuple[Stretch, ...]


class Whisper:
    def __init__(self, device: str | None = None, name: str = MODEL) -> None:
        self._name = name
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

    def voices(self, tracks: np.ndarray) -> np.ndarray:
        """Several tracks as one, each only while it has speech, so that music does not drown a voice."""
        if len(tracks) == 1:
            return tracks[0]
        sound = np.zeros(tracks.shape[1], np.float32)
        for track in tracks:
            for start, end in self.stretches(track):
                sound[start:end] += track[start:end]
        return sound

    def words(self, sound: np.ndarray, stretches: Sequence[Stretch]) -> list[Word]:
        """In seconds from the start of `sound`. The model is not even fetched until there is speech."""
        if not stretches:
            return []
        with self._lock:
            if self._model is None:
                self._place.load(self._load)
            try:
                return self._place.run(lambda: self._hear(sound, stretches))
            except (RuntimeError, MemoryError) as error:
                if not out_of_memory(error):
                    raise
                raise ModelError(
                    f"The device {self._place.device} has too little memory to transcribe."
                ) from None

    @torch.inference_mode()
    def _hear(self, sound: np.ndarray, stretches: Sequence[Stretch]) -> list[Word]:
        """A window is decoded in one language, so stretches in another get windows of their own."""

        @cache
        def encoded(window: Window) -> tuple[torch.Tensor, torch.Tensor]:
            return self.encoded(np.concatenate([np.pad(sound[a:b], (0, JOIN)) for a, b in window]))

        spoken: dict[str, list[Window]] = {}
        for window in _windows(stretches, WINDOW):
            languages = self._languages(encoded(window)[0], window)
            for language, own in itertools.groupby(zip(window, languages, strict=True), lambda x: x[1]):
                longest = min(MOST_TOKENS * RATE // TOKENS_A_SECOND.get(language, OTHER_TOKENS), WINDOW)
                spoken.setdefault(language, []).extend(_windows([x for x, _ in own], longest))
        heard: dict[Window, list[Word]] = {}
        for language, windows in spoken.items():
            rows, masks = (torch.cat(x) for x in zip(*map(encoded, windows), strict=True))
            seconds = max(sum(b - a + JOIN for a, b in window) for window in windows) / RATE
            heard |= dict(zip(windows, self._decode(rows, masks, language, seconds), strict=True))
        words = [word for window in sorted(heard) for word in _placed(heard[window], window)]
        for a, b in (stretch for window in heard if len(window) > 1 for stretch in window):
            if b - a >= TELLING and not any(a < word.end * RATE <= b + 1 for word in words):
                words += self._hear(sound, [(a, b)])  # Whisper skips what is in another language.
        return sorted(words, key=lambda word: word.end)

    @torch.inference_mode()
    def encoded(self, sound: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The encoder's rows for one window, and which of its input is sound."""
        inputs = self._processor(
            _levelled(sound), sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        )
        # Timing the words turns it off, and only the decoder needs that.
        self._model.set_attn_implementation("sdpa")
        rows = self._model.get_encoder()(inputs.input_features.to(self._place.device)).last_hidden_state
        return rows, inputs.attention_mask.to(self._place.device)

    def _languages(self, rows: torch.Tensor, window: Window) -> list[str]:
        """Each stretch's, by the decoder's first step on its rows alone. A doubtful one has the window's."""
        config = self._model.generation_config
        names, ids = zip(*config.lang_to_id.items(), strict=True)
        start = torch.tensor([[config.decoder_start_token_id]], device=rows.device)

        def guess(own: torch.Tensor) -> tuple[str, float]:
            logits = self._model(encoder_outputs=(own,), decoder_input_ids=start, use_cache=False).logits
            chance, best = logits[0, -1, list(ids)].softmax(0).max(0)
            return names[int(best)].strip("<|>"), float(chance)

        usual, at, languages = guess(rows)[0], 0, []
        for a, b in window:
            told = len(window) > 1 and b - a >= TELLING
            language, chance = guess(rows[:, at // FRAME : (at + b - a) // FRAME]) if told else (usual, 0)
            languages.append(language if chance >= SURE else usual)
            at += b - a + JOIN
        return languages

    def _load(self) -> None:
        folder = model_folder(self._name, FILES)
        with loading(self._name, folder) as transformers:
            self._processor = transformers.WhisperProcessor.from_pretrained(folder)
            model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self._model = model.eval().to(self._place.device)

    def _decode(
        self, rows: torch.Tensor, masks: torch.Tensor, language: str, seconds: float
    ) -> list[list[Word]]:
        from transformers.modeling_outputs import BaseModelOutput

        with quiet_transformers():
            output = self._model.generate(
                encoder_outputs=BaseModelOutput(cast(torch.FloatTensor, rows)),
                attention_mask=masks,
                task="transcribe",
                language=language,
                max_new_tokens=10
                + min(int(TOKENS_A_SECOND.get(language, OTHER_TOKENS) * seconds), MOST_TOKENS),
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


def _windows(stretches: Sequence[Stretch], longest: int) -> list[Window]:
    """None lasts over `longest` samples. A longer stretch is cut into equal parts."""
    windows: list[list[Stretch]] = []
    for first, last in stretches:
        edges = np.linspace(first, last, -((first - last) // longest) + 1).astype(int).tolist()
        for start, end in itertools.pairwise(edges):
            if not windows or sum(b - a + JOIN for a, b in windows[-1]) + end - start > longest:
                windows.append([])
            windows[-1].append((start, end))
    return [tuple(window) for window in windows]


def _levelled(sound: np.ndarray) -> np.ndarray:
    return sound * np.float32(0.9 / max(float(np.abs(sound).max(initial=0)), 1 / MOST_GAIN))


def _placed(words: list[Word], window: Window) -> list[Word]:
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
