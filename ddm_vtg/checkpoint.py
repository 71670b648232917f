"""A trained model on disk: `config.json` and `model.safetensors`. Nothing in it is pickled."""

import json
import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from . import stored
from .errors import ModelError
from .files import assets_dir, write_whole
from .inference import Tuning
from .model import ModelConfig, Network
from .runtime import Pin, pin_of
from .uncertainty import Calibration, Familiar, Trained

FORMAT_VERSION = 4
CONFIG, WEIGHTS = "config.json", "model.safetensors"
BUNDLED = (*stored.STAND_INS, *stored.STAND_INS.values())


@dataclass(frozen=True)
class Checkpoint(Trained):
    calibration: Calibration | None = None
    trained_on: np.ndarray | None = None
    """Fingerprints of its training rows. Format 1 has none."""
    pin: Pin | None = None
    """Its backbone's revision. Formats 1 and 2 have none. Saving records the one in use."""
    older_verdict: stored.OlderVerdict | None = None
    """What the calibration of formats 1 to 3 has in place of weights for relevance."""

    @property
    def probes(self) -> dict[str, np.ndarray]:
        return self.calibration.probes if self.calibration else {}

    def save(self, folder: Path) -> None:
        tensors = {f"network.{key}": value.cpu().numpy() for key, value in self.network.state_dict().items()}
        if self.familiar is not None:
            tensors |= {f"familiar.{key}": value for key, value in self.familiar.to_tensors().items()}
        if self.calibration is not None:
            tensors |= {f"calibration.{key}": value for key, value in self.calibration.to_tensors().items()}
        if self.trained_on is not None:
            tensors["trained_on"] = self.trained_on
        pin = self.pin or (pin_of(self.backbone) if self.backbone else None)
        calibration = self.calibration and self.calibration.to_json()
        if calibration and self.older_verdict:
            calibration |= self.older_verdict.to_json()
        config = {
            "format_version": FORMAT_VERSION,
            "backbone": self.backbone,
            "backbone_pin": pin and pin.to_json(),
            "clip_seconds": self.clip_seconds,
            "streams": [list(stream) for stream in self.streams.items()],
            "model": asdict(self.network.config),
            "tuning": asdict(self.tuning),
            "calibration": calibration,
        }
        write_whole(folder / WEIGHTS, save({key: np.ascontiguousarray(x) for key, x in tensors.items()}))
        write_whole(folder / CONFIG, (json.dumps(config, indent=2) + "\n").encode())

    @classmethod
    def load(cls, source: str | os.PathLike[str] | None = None, backbone: str = "") -> "Checkpoint":
        """From a folder, a Hub id, or the name of a bundled checkpoint, which `backbone` helps to choose."""
        folder = locate(stored.stand_in(source, backbone) or source)
        try:
            config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
            if config["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"The checkpoint in {folder} has format {config['format_version']}, and this release "
                    f"reads up to {FORMAT_VERSION}: upgrade ddm-vtg."
                )
            return cls._build(config, load_file(folder / WEIGHTS))
        except FileNotFoundError as error:
            raise ModelError(f"{folder} is not a checkpoint: it needs {CONFIG} and {WEIGHTS}.") from error
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            reason = str(error).splitlines()[0].rstrip(".:")
            raise ModelError(
                f"The checkpoint in {folder} is damaged or not one of ours ({reason})."
            ) from error

    @classmethod
    def _build(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> "Checkpoint":
        def part(name: str) -> dict[str, np.ndarray]:
            prefix = f"{name}."
            return {key.removeprefix(prefix): x for key, x in tensors.items() if key.startswith(prefix)}

        network = Network(ModelConfig(**config["model"]))
        network.load_state_dict({key: torch.tensor(value) for key, value in part("network").items()})
        calibration = config["calibration"]
        is_older = calibration and "thresholds" in calibration
        return cls(
            network=network.eval(),
            backbone=config["backbone"],
            clip_seconds=config["clip_seconds"],
            streams=dict(config["streams"]),
            familiar=Familiar.from_tensors(part("familiar")) if part("familiar") else None,
            calibration=Calibration.from_stored(calibration, part("calibration")) if calibration else None,
            tuning=Tuning(**stored.without_retired(config.get("tuning", {}))),
            trained_on=tensors.get("trained_on"),
            pin=Pin.from_json(config["backbone_pin"]) if config.get("backbone_pin") else None,
            older_verdict=stored.OlderVerdict.from_json(calibration) if is_older else None,
        )


@cache
def bundled() -> Checkpoint:
    """The default one, from which another borrows what it lacks."""
    return Checkpoint.load()


def locate(source: str | os.PathLike[str] | None) -> Path:
    """The local folder of a checkpoint, downloaded first if `source` is a Hub id."""
    if source is None or source in BUNDLED:
        return assets_dir() / str(source or "default")
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder
    if not isinstance(source, str) or source.count("/") != 1 or source[0] in "./~" or folder.parent.is_dir():
        raise ModelError(f"There is no checkpoint folder at {source}.")

    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(source, allow_patterns=[CONFIG, WEIGHTS]))
    except Exception as error:  # The Hub client raises its own errors, and those of its HTTP library.
        raise ModelError(
            f"{source} is not a folder here, and could not be downloaded from the Hugging Face Hub: "
            "check the name and the connection."
        ) from error
