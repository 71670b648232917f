"""`ddm-vtg check-device`: every path that a GPU takes, on random weights, against the processor."""

import io
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import torch

from ..backbones import unit
from ..backbones.openclip import OpenClip
from ..backbones.siglip import Siglip
from ..errors import ModelError
from ..runtime import quiet_transformers
from ..runtime.devices import Placement
from ..second_look.smolvlm import SmolVlm
from ..second_look.verifier import FILES
from ..speech.whisper import Whisper
from ..video import SPEECH_RATE

AGREES = 0.99  # The least cosine with the processor's result.
SENTENCES = ("a dog runs on the beach", "two people talk in a kitchen")
Trial = tuple[str, str, int, Callable[[], Any]]
"""A name, what it counts, how many of those, and the work."""


class Result(NamedTuple):
    name: str
    cosine: float
    speed: str


def check(device: str | None, blocks: int = 12) -> Iterator[Result]:
    """The towers have their real width. Nothing is downloaded, and nothing is left in the cache."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        patch.dict(os.environ, DDM_VTG_CACHE=scratch),
    ):
        _write_models(folder := Path(scratch), blocks)
        pairs = zip(_paths(folder, device, False), _paths(folder, "cpu", True), strict=True)
        for (name, what, count, work), (*_, plain) in pairs:
            work()  # The first call loads the model.
            began, result = time.perf_counter(), np.asarray(work(), np.float32)
            speed = f"{count / (time.perf_counter() - began):,.1f} {what} a second"
            yield Result(name, float(unit(result.ravel()) @ unit(np.ravel(plain()))), speed)


def report(device: str | None) -> None:
    print(f"Checking {Placement(device).device} against the processor, on random weights.", flush=True)
    wrong = []
    for name, cosine, speed in check(device):
        wrong += [name] * (not cosine >= AGREES)
        print(f"{name}: {'WRONG' if name in wrong else 'agrees'} (cosine {cosine:.4f}), {speed}", flush=True)
    if wrong:
        raise ModelError(
            f"This device gives wrong results for: {', '.join(wrong)}. Try --exact, or --device cpu."
        )


def _paths(folder: Path, device: str | None, exact: bool) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    frames = rng.integers(0, 256, (8, 14, 14, 3), np.uint8).repeat(16, 1).repeat(16, 2)
    siglip, plain = (Siglip(str(folder / "siglip"), Placement(device), x) for x in (exact, True))
    yield "Frames", "frames", len(frames), lambda: siglip.encode_frames(frames)
    yield (
        "Sentences, with --exact",
        "sentences",
        2,
        lambda: [x.sentence for x in plain.encode_texts(SENTENCES)],
    )
    clip = OpenClip(f"open_clip:ViT-S-32-alt:{folder / 'clip.safetensors'}", Placement(device), exact)
    yield "OpenCLIP's frames", "frames", len(frames), lambda: clip.encode_frames(frames)
    yield "OpenCLIP's sentences", "sentences", 2, lambda: [x.sentence for x in clip.encode_texts(SENTENCES)]
    looker = SmolVlm(str(folder / "smolvlm"), device, exact)

    def look() -> list[float]:
        [encoded] = looker.encode([frames[0]])
        looker.reply(encoded, SENTENCES[0])
        return [
            *unit(encoded.astype(np.float32).mean(0)),
            *np.divide(looker.agreements(encoded, SENTENCES), 10),
        ]

    yield "The second look", "frames", 1, look
    whisper, sound = (
        Whisper(device, str(folder / "whisper")),
        rng.normal(0, 0.1, 2 * SPEECH_RATE).astype(np.float32),
    )

    def hear() -> np.ndarray:
        whisper.words(sound, [(0, len(sound))])
        return whisper.encoded(sound)[0].cpu().numpy()

    yield "Whisper", "windows", 1, hear


def _write_models(folder: Path, blocks: int) -> None:
    import open_clip
    from safetensors.torch import save_model
    from sentencepiece import SentencePieceTrainer
    from tokenizers import Tokenizer, models, pre_tokenizers

    torch.manual_seed(0)
    save_model(open_clip.CLIP(**open_clip.get_model_config("ViT-S-32-alt")), str(folder / "clip.safetensors"))
    letters = {letter: n for n, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tower = {
        "hidden_size": 768,
        "intermediate_size": 3072,
        "num_attention_heads": 12,
        "num_hidden_layers": blocks,
    }
    ends = {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    with quiet_transformers() as hf:
        text = tower | ends | {"vocab_size": 256}
        hf.SiglipModel(hf.SiglipConfig(text_config=text, vision_config=tower)).save_pretrained(
            folder / "siglip"
        )
        options: dict[str, Any] = {
            "model_type": "char",
            "minloglevel": 2,
            "model_writer": (pieces := io.BytesIO()),
        }
        SentencePieceTrainer.train(sentence_iterator=iter(SENTENCES), **options)
        (folder / "siglip/spiece.model").write_bytes(pieces.getvalue())
        (folder / "siglip/tokenizer_config.json").write_text("{}")

        vision = tower | {"image_size": 448, "patch_size": 16}
        config = hf.SmolVLMConfig(vision_config=vision, text_config=text, scale_factor=4, pad_token_id=1)
        hf.SmolVLMForConditionalGeneration(config).save_pretrained(folder / "smolvlm")
        (by_letter := Tokenizer(models.BPE(letters, []))).pre_tokenizer = pre_tokenizers.ByteLevel()
        hf.PreTrainedTokenizerFast(tokenizer_object=by_letter).save_pretrained(folder / "smolvlm")
        for path in (folder / "smolvlm" / name for name in FILES):
            path.write_text(path.read_text("utf-8") if path.exists() else "{}", "utf-8")

        marks = ["endoftext", "startoftranscript", "en", "de", "transcribe", "notimestamps"]
        end, start, english, german, task, untimed = range(256, 262)
        sizes = {"d_model": 512, "encoder_layers": blocks // 2 or 1, "decoder_layers": blocks // 2 or 1}
        sizes |= {"encoder_attention_heads": 8, "decoder_attention_heads": 8, "decoder_start_token_id": start}
        sizes |= dict.fromkeys(ends, end)
        model = hf.WhisperForConditionalGeneration(
            hf.WhisperConfig(vocab_size=262, begin_suppress_tokens=None, **sizes)
        )
        model.generation_config = hf.GenerationConfig(
            **dict.fromkeys(ends, end),
            decoder_start_token_id=start,
            no_timestamps_token_id=untimed,
            lang_to_id={"<|en|>": english, "<|de|>": german},
            task_to_id={"transcribe": task},
            alignment_heads=[[0, 0]],
            is_multilingual=True,
        )
        model.save_pretrained(folder / "whisper")
        vocabulary = letters | {f"<|{mark}|>": 256 + n for n, mark in enumerate(marks)}
        hf.WhisperTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder / "whisper")
        hf.WhisperFeatureExtractor().save_pretrained(folder / "whisper")
