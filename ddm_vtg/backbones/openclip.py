"""Any `open_clip` model, named "open_clip:ARCH:PRETRAINED".

PRETRAINED is one of open_clip's tags or a weights file; "open_clip:hf-hub:OWNER/NAME" needs none. With
":hidden" at the end, a sentence's tokens are the text tower's unprojected last hidden state, start and end
tokens included, as in the public QVHighlights features.
"""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import open_clip
import torch

from ..errors import ModelError
from ..runtime import LOADING, Pin, Turns, download_error
from ..runtime.devices import Placement
from .base import EncodedText
from .towers import FrameEncoder, TextEncoder, TorchFrames, TwoTowers

FITS = {"squash": "squash", "shortest": "crop", "longest": "pad"}


class OpenClip(TwoTowers):
    """open_clip reads both towers at once; each moves to the device when first used."""

    def __init__(self, name: str, place: Placement, exact: bool, pin: Pin | None = None) -> None:
        super().__init__(name, place, exact, pin)
        self.hidden = name.endswith(":hidden")
        arch, pretrained = _parse(name)
        # OpenAI's weights need this activation, which their architectures' plain names do not imply.
        quick_gelu = bool(pretrained and open_clip.get_pretrained_cfg(arch, pretrained).get("quick_gelu"))
        try:
            with LOADING:
                self.model = open_clip.create_model(
                    arch, pretrained, force_quick_gelu=quick_gelu, require_pretrained=True
                ).eval()
                self.tokenizer = open_clip.get_tokenizer(arch)
                self.dim = open_clip.get_model_config(arch)["embed_dim"]
        except Exception as error:
            if arch.startswith("local-dir:") or Path(pretrained or "").is_file():
                raise ModelError(f"The weights of {name} are damaged or do not fit it.") from error
            raise download_error(name, error) from error
        self.preprocess = open_clip.get_model_preprocess_cfg(self.model)
        size = self.preprocess["size"]
        self.frame_size = (size, size) if isinstance(size, int) else tuple(size)
        self.frame_fit = FITS[self.preprocess["resize_mode"]]
        self.frame_resample = "bilinear" if self.preprocess["interpolation"] == "bilinear" else "bicubic"

    def _load_frames(self) -> FrameEncoder:
        device, dtype = self.place.device, self.dtype
        self.model.visual.to(device, dtype)
        mean, std = (torch.tensor(self.preprocess[key], device=device) for key in ("mean", "std"))

        def tower(pixels: torch.Tensor) -> torch.Tensor:
            scaled = (pixels / 255 - mean[:, None, None]) / std[:, None, None]
            return self.model.encode_image(scaled.to(dtype), normalize=False)[:, None]

        return TorchFrames(tower, device, self.batch_size)

    def _load_texts(self) -> TextEncoder:
        for name, tensor in itertools.chain(self.model.named_parameters(), self.model.named_buffers()):
            if not name.startswith("visual."):
                tensor.data = tensor.data.to(self.place.device)
        return _Texts(self.model, self.tokenizer, self.place.device, self.hidden)


def _parse(name: str) -> tuple[str, str | None]:
    rest = name.removeprefix("open_clip:").removesuffix(":hidden")
    if rest.startswith(("hf-hub:", "local-dir:")):
        return rest, None
    arch, _, pretrained = rest.partition(":")
    arch = arch.replace("/", "-")
    if arch not in open_clip.list_models():
        raise ModelError(f"open_clip has no architecture named {arch!r}.")
    if not open_clip.get_pretrained_cfg(arch, pretrained) and not Path(pretrained).is_file():
        tags = ", ".join(open_clip.list_pretrained_tags_by_model(arch)) or "it has none"
        raise ModelError(f"{name} must end with a weights file or one of {arch}'s tags ({tags}).")
    return arch, pretrained


class _Texts:
    def __init__(self, model: Any, tokenizer: Any, device: torch.device, hidden: bool) -> None:
        self.model, self.tokenizer, self.device, self.hidden = model, tokenizer, device, hidden
        self.tower = getattr(model, "text", model)
        self.vocabulary = getattr(tokenizer, "tokenizer", tokenizer)
        self.lock = Turns()  # For the tokenizer, and for the hook in `_run`.

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[EncodedText]:
        with self.lock:
            ids = self.tokenizer(list(texts))
            roomy = self.tokenizer(list(texts), context_length=ids.shape[1] + 1)
            sentences, states = self._run(ids.to(self.device))
            vectors = (states if self.hidden else self._project(states)).float().cpu().numpy()
            encoded = []
            for n, row in enumerate(ids.tolist()):
                words = self._words(row)
                places, pieces = words or [0], self._pieces([row[place] for place in words]) or ("",)
                if self.hidden:
                    places = list(range(min(places[-1] + 2, len(row))))
                    pieces = tuple(pieces[words.index(place)] if place in words else "" for place in places)
                truncated = len(self._words(roomy[n].tolist())) > len(words)
                sentence = sentences[n].float().cpu().numpy()
                encoded.append(EncodedText(sentence, vectors[n, places], pieces, truncated))
        return encoded

    def _run(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The pooled vectors, and the last hidden state, which open_clip has no common way to ask for."""
        norm = getattr(self.tower, "ln_final", None)
        pools_first = getattr(self.tower, "cls_emb", None) is not None
        watched = self.tower.transformer if norm is None or pools_first else norm
        seen: list[Any] = []
        with watched.register_forward_hook(lambda _module, _inputs, output: seen.append(output)):
            sentences = self.model.encode_text(ids, normalize=False)
        states = getattr(seen[0], "last_hidden_state", seen[0])
        return sentences, norm(states) if norm is not None and pools_first else states

    def _project(self, states: torch.Tensor) -> torch.Tensor:
        projection = getattr(self.tower, "text_projection", getattr(self.tower, "proj", None))
        if projection is None:
            return states
        return projection(states) if isinstance(projection, torch.nn.Module) else states @ projection

    def _words(self, ids: list[int]) -> list[int]:
        """The places of the tokens that are neither special nor padding."""
        special = set(self.vocabulary.all_special_ids)
        # CLIP pads with an ordinary token, so the text ends at the last special one.
        end = max((place for place, token in enumerate(ids) if token in special), default=len(ids))
        return [place for place, token in enumerate(ids[:end]) if token not in special]

    def _pieces(self, ids: list[int]) -> tuple[str, ...]:
        """What each token adds to the decoded text."""
        growing = ["", *(f" {self.vocabulary.decode(ids[: n + 1]).strip()}" for n in range(len(ids)))]
        return tuple(
            after[len(os.path.commonprefix([before, after])) :]  # noqa: RUF071
            for before, after in itertools.pairwise(growing)
        )
