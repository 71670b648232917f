"""Run the network over a video of any length, in overlapping windows."""

from dataclasses import dataclass

import numpy as np
import torch

from ..backbones import EncodedText, unit
from ..model import NOWHERE, Matches, Network, Outputs, make_inputs
from .tuning import Tuning

WINDOWS_AT_ONCE = 16
OVERLAP = 0.25  # Of a window, with the next. Part of the checkpoint format.


@dataclass(frozen=True)
class ClipScores:
    """The network's outputs for one sentence on L clips. Distances and scales are in clips."""

    foreground: np.ndarray
    """(L,) from 0 to 1."""
    saliency: np.ndarray
    """(L,) from -1 to 1."""
    distances: np.ndarray
    """(L, 2) from the clip's centre to the start and to the end."""
    gamma: np.ndarray
    """(L, 2) the same, as the evidential head has them."""
    scale: np.ndarray
    """(L, 2) of each boundary's Student-t."""
    degrees: np.ndarray
    aleatoric: np.ndarray
    """(L, 2) variances."""
    epistemic: np.ndarray
    evidence: np.ndarray
    edges: np.ndarray | None
    """(L, 3) chances: inside a moment; if so, its first clip; if so, its last."""
    presence: float | None
    """The presence head's logit, in the window that holds the best clip."""
    attention: np.ndarray | None
    """(blocks, N, L), averaged over heads, when it was asked for."""
    match: np.ndarray | None = None
    """(L,) the backbone's own score, where the network reads it."""
    windows: int = 1
    matches: Matches | None = None
    """The matcher's, where the network has one."""

    @property
    def inside(self) -> np.ndarray:
        """(L,) each clip's chance of being in a moment."""
        return self.foreground if self.edges is None else self.edges[:, 0]


def match_weight(match: np.ndarray, sharpness: float) -> np.ndarray:
    """(L,) up to 1. The network scores each window alone; the backbone's score compares them."""
    return np.exp(sharpness * (match.astype(np.float64) - match.max()))


def windows(length: int, size: int) -> list[tuple[int, int, int]]:
    """For each window of `size` clips: where it starts, and which clips take their scores from it."""
    if length <= size:
        return [(0, 0, length)]
    count = int(np.ceil((length - size) / (int(size * (1 - OVERLAP))))) + 1
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    seams = [0, *((starts[k] + size + starts[k + 1]) // 2 for k in range(count - 1)), length]
    return [(start, seams[k], seams[k + 1]) for k, start in enumerate(starts)]


@torch.inference_mode()
def score_clips(
    network: Network,
    frames: np.ndarray,
    text: EncodedText,
    tuning: Tuning,
    attention: bool,
    matches: Matches | None,
) -> ClipScores:
    """`frames` is (L, D) float32, normalised. Time and memory grow in proportion to L."""
    size = network.config.window
    layout = windows(len(frames), size)
    best, match = NOWHERE, None
    if network.similarities is not None:
        vectors = (torch.from_numpy(x).to(network.device) for x in (frames, unit(text.sentence)))
        match = network.similarities.match(*vectors).cpu().numpy()
        best = float(match.max()) if len(layout) > 1 else NOWHERE

    columns = frames[:, :0] if matches is None else matches.columns()
    parts: dict[str, list[np.ndarray]] = {}
    for at in range(0, len(layout), WINDOWS_AT_ONCE):
        group = layout[at : at + WINDOWS_AT_ONCE]
        pieces, matched = (
            [rows[start : start + size] for start, _, _ in group] for rows in (frames, columns)
        )
        inputs = make_inputs(pieces, [text] * len(group), [best] * len(group), matched)
        outputs = network(inputs.to(network.device))
        for name, values in _by_clip(outputs, attention).items():
            parts.setdefault(name, []).extend(
                window[first - start : last - start]
                for window, (start, first, last) in zip(values.cpu().numpy(), group, strict=True)
            )
    joined = {name: np.concatenate(values) for name, values in parts.items()}
    peak = np.argmax(
        joined["foreground"] * (1 if match is None else match_weight(match, tuning.match_sharpness))
    )
    presence, maps = joined.pop("presence", None), joined.pop("attention", None)
    return ClipScores(
        edges=joined.pop("edges", None),
        presence=None if presence is None else float(presence[peak]),
        attention=None if maps is None else maps.transpose(1, 2, 0),
        match=match,
        windows=len(layout),
        matches=matches,
        **joined,
    )


def _by_clip(outputs: Outputs, attention: bool) -> dict[str, torch.Tensor]:
    """Everything that is kept, with windows on the first axis and clips on the second."""
    kept = {
        "foreground": outputs.foreground.sigmoid(),
        "saliency": outputs.saliency,
        "distances": outputs.distances,
    }
    for name in ("gamma", "scale", "degrees", "aleatoric", "epistemic", "evidence"):
        kept[name] = getattr(outputs.belief, name)
    if outputs.edges is not None:
        kept["edges"] = outputs.edges.sigmoid()
    if outputs.presence is not None:
        kept["presence"] = outputs.presence[:, None].expand_as(outputs.saliency)
    if attention and outputs.attention:
        kept["attention"] = torch.stack(outputs.attention, 1).mean(2).permute(0, 3, 1, 2)
    return kept
