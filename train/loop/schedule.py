"""A run as a numbered list of steps, each with its stage, its learning rate and its batch."""

import math
import multiprocessing
from collections.abc import Iterable
from dataclasses import replace

from torch.utils.data import DataLoader, Dataset

from ddm_vtg.errors import DataError
from ddm_vtg.model import Inputs

from ..sampling.batches import Batches
from ..sampling.targets import Targets


class Plan(Dataset[tuple[Inputs, Targets]]):
    def __init__(self, batches: Batches, rank: int = 0, processes: int = 1) -> None:
        self.batches, self.rank, self.processes = batches, rank, processes
        self.per_epoch = {stage: batches.steps_per_epoch(stage, processes) for stage in (1, 2)}
        schedule = batches.recipe.schedule
        stretch = max(math.ceil(schedule.min_steps / (self.per_epoch[2] * schedule.epochs)), 1)
        in_epochs = ("epochs", "warm_up", "drop", "validate_every")
        self.schedule = replace(schedule, **{name: getattr(schedule, name) * stretch for name in in_epochs})
        epochs = {1: batches.recipe.reconstruction.epochs, 2: self.schedule.epochs}
        whole = {stage: self.per_epoch[stage] * count for stage, count in epochs.items()}
        self.steps = {stage: min(count, schedule.max_steps or count) for stage, count in whole.items()}

    def __len__(self) -> int:
        return self.steps[1] + self.steps[2]

    def __getitem__(self, count: int) -> tuple[Inputs, Targets]:
        return self.batches.get(*self.place(count), self.rank, self.processes)

    def place(self, count: int) -> tuple[int, int]:
        """The stage, and the step within it."""
        return (1, count) if count < self.steps[1] else (2, count - self.steps[1])

    def rate(self, count: int) -> float:
        stage, step = self.place(count)
        if stage == 1:
            return self.batches.recipe.reconstruction.rate
        schedule, epoch = self.schedule, step / self.per_epoch[2]
        rate = schedule.rate * min(1.0, 0.01 + epoch / schedule.warm_up if schedule.warm_up else 1.0)
        if schedule.cosine:
            rate *= 0.525 + 0.475 * math.cos(math.pi * epoch / schedule.epochs)
        return rate / 10 if schedule.drop and epoch >= schedule.drop else rate

    def load(self, first: int) -> Iterable[tuple[Inputs, Targets]]:
        """This process's batches, from step `first` to the end."""
        steps, workers = range(first, len(self)), self.schedule.workers
        if not workers:
            return map(self.__getitem__, steps)
        if "fork" not in multiprocessing.get_all_start_methods():
            raise DataError("This system cannot fork workers: set schedule.workers = 0.")
        return DataLoader(self, None, sampler=steps, num_workers=workers, multiprocessing_context="fork")
