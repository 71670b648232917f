"""What a run needs to go on after it is killed: one versioned safetensors file, replaced atomically."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ddm_vtg.errors import DataError
from ddm_vtg.files import DRAFT_SUFFIX, write_whole
from ddm_vtg.stored import RETIRED

from ..data.annotations import Row

FORMAT_VERSION = 1
FREE_TO_CHANGE = (
    "name",
    "data.train",  # Its rows are compared instead.
    "data.val",
    "schedule.save_every",
    "schedule.validate_every",
    "schedule.workers",
    *(f"tuning.{name}" for name in RETIRED),
)


@dataclass
class Snapshot:
    """Random numbers and the order of the data are not in it, as they follow from the seed and the step."""

    step: int
    weights: dict[str, torch.Tensor]
    optimiser: dict[int, dict[str, torch.Tensor]]
    scaler: dict[str, Any] = field(default_factory=dict)
    """The loss scale of float16 training."""

    @classmethod
    def take(
        cls, step: int, modules: torch.nn.Module, optimiser: torch.optim.Optimizer, scaler: Any
    ) -> "Snapshot":
        slots = optimiser.state_dict()["state"]
        return cls(step, modules.state_dict(), slots, scaler.state_dict() if scaler else {})

    def apply(self, modules: torch.nn.Module, optimiser: torch.optim.Optimizer, scaler: Any) -> None:
        modules.load_state_dict(self.weights)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": self.optimiser})
        if scaler and self.scaler:
            scaler.load_state_dict(self.scaler)


class RunState:
    def __init__(self, folder: Path, identity: dict[str, Any]) -> None:
        """`identity` names everything that decides the run's weights."""
        self.folder, self.identity = folder, identity
        self.path = folder / "state" / "state.safetensors"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out of the folder, and clear away what a killed one left half written."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path.with_name("lock")).acquire(blocking=False)
        except Timeout:
            raise DataError(f"Another run is using {self.folder}: choose another --out.") from None
        with lock:
            for draft in self.path.parent.glob(f"*{DRAFT_SUFFIX}"):
                draft.unlink()
            yield

    def save(self, snapshot: Snapshot) -> None:
        tensors = {f"modules.{key}": value for key, value in snapshot.weights.items()}
        for number, slots in snapshot.optimiser.items():
            tensors |= {f"optimiser.{number}.{key}": value for key, value in slots.items()}
        facts = {
            "format_version": FORMAT_VERSION,
            "step": snapshot.step,
            "scaler": snapshot.scaler,
            "identity": self.identity,
        }
        tensors = {key: value.cpu().contiguous() for key, value in tensors.items()}
        write_whole(self.path, save(tensors, {"run": json.dumps(facts)}))

    def load(self) -> Snapshot | None:
        """None if the run has saved nothing yet."""
        if not self.path.exists():
            return None
        try:
            with safe_open(self.path, "pt") as file:
                facts = json.loads(file.metadata()["run"])
                if facts["format_version"] > FORMAT_VERSION:
                    raise DataError(f"{self.path} is from a later release: upgrade ddm-vtg to resume it.")
                snapshot = Snapshot(facts["step"], {}, {}, facts.get("scaler", {}))
                for key in file.keys():  # noqa: SIM118
                    part, _, rest = key.partition(".")
                    if part == "modules":
                        snapshot.weights[rest] = file.get_tensor(key)
                    else:
                        number, _, name = rest.partition(".")
                        snapshot.optimiser.setdefault(int(number), {})[name] = file.get_tensor(key)
            changed = changed_settings(facts["identity"], self.identity)
        except (SafetensorError, KeyError, ValueError, TypeError) as error:
            raise DataError(
                f"The training state {self.path} is damaged: delete it to start again."
            ) from error
        if changed:
            raise DataError(
                f"{self.folder} holds a run with other settings ({', '.join(changed)}): "
                "repeat them to resume it, or choose another --out."
            )
        return snapshot


def saved_settings(folder: Path) -> dict[str, Any] | None:
    """Those of the run in `folder`, if there is one that can be read."""
    with (
        suppress(OSError, SafetensorError, KeyError, ValueError, TypeError),
        safe_open(RunState(folder, {}).path, "pt") as file,
    ):
        return json.loads(file.metadata()["run"])["identity"]
    return None


def digest(rows: Sequence[Row]) -> str:
    summary = hashlib.sha256()
    for row in rows:
        summary.update(repr((row.vid, row.query, row.windows, row.saliency, row.parts, row.keep)).encode())
    return summary.hexdigest()


def changed_settings(saved: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """Only what the saved run knew of is compared, so that a setting added later does not block it."""
    return [key for key, value in saved.items() if key not in FREE_TO_CHANGE and current.get(key) != value]
