"""What a run needs to go on after it is killed: one versioned safetensors file, replaced atomically."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ddm_vtg.checkpoint import write_atomically
from ddm_vtg.errors import DataError

from .recipe import Recipe

FORMAT_VERSION = 1
FREE_TO_CHANGE = ("name", "schedule.save_every", "schedule.validate_every")


class RunState:
    def __init__(self, folder: Path, recipe: Recipe, rows_digest: str, processes: int) -> None:
        self.path = folder / "state" / "state.safetensors"
        self.identity = {"training rows": rows_digest, "processes": processes}
        for table, values in asdict(recipe).items():
            nested = isinstance(values, dict)
            self.identity |= {f"{table}.{key}": x for key, x in values.items()} if nested else {table: values}

    def save(self, step: int, modules: torch.nn.ModuleDict, optimiser: torch.optim.Optimizer) -> None:
        tensors = {f"modules.{key}": value for key, value in modules.state_dict().items()}
        for number, slots in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{number}.{key}": value for key, value in slots.items()}
        facts = {"format_version": FORMAT_VERSION, "step": step, "identity": self.identity}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        tensors = {key: value.cpu().contiguous() for key, value in tensors.items()}
        write_atomically(self.path, save(tensors, {"run": json.dumps(facts)}))

    def restore(self, modules: torch.nn.ModuleDict, optimiser: torch.optim.Optimizer) -> int:
        """Load the saved state, if there is one, and return how many steps are done."""
        if not self.path.exists():
            return 0
        try:
            with safe_open(self.path, "pt") as file:
                facts = json.loads(file.metadata()["run"])
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, ValueError, TypeError) as error:
            raise DataError(
                f"The training state {self.path} is damaged: delete it to start again."
            ) from error
        if facts["format_version"] > FORMAT_VERSION:
            raise DataError(f"{self.path} was written by a later release: upgrade ddm-vtg to resume it.")
        # Only what the saved run knew of is compared, so that settings added later do not block it.
        changed = [
            k for k, v in facts["identity"].items() if k not in FREE_TO_CHANGE and self.identity.get(k) != v
        ]
        if changed:
            raise DataError(
                f"{self.path.parent.parent} holds a run with other settings ({', '.join(changed)}): "
                "repeat them to resume it, or choose another --out."
            )
        weights: dict[str, torch.Tensor] = {}
        slots: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in tensors.items():
            part, _, rest = key.partition(".")
            if part == "modules":
                weights[rest] = value
            else:
                number, _, name = rest.partition(".")
                slots.setdefault(int(number), {})[name] = value
        modules.load_state_dict(weights)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": slots})
        return facts["step"]
