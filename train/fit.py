"""The training loop: stage 1 with a noun hidden and reconstructed, then stage 2 on whole sentences."""

import copy
import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import gather_object
from torch.optim.swa_utils import get_ema_multi_avg_fn
from tqdm import tqdm

from ddm_vtg.checkpoint import CONFIG, Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.model.network import Network

from .batches import Batches
from .corpus import Corpus
from .losses import Objective
from .recipe import Recipe
from .rows import Row
from .setup import load_data, starting_point
from .state import RunState
from .validation import row_scores, summarise

LOG_EVERY = 20
Scores = dict[str, dict[str, float]]


def fit(
    recipe: Recipe,
    data: Path,
    out: Path,
    mixed_precision: str | None = None,
    after_epoch: Callable[[int, Checkpoint], None] | None = None,
) -> tuple[Checkpoint, Scores]:
    """Train, or resume the run in `out`, and save the checkpoint there. Returns it with its val scores.

    `after_epoch` is called on the main process with the number of each stage 2 epoch, from 1.
    """
    accelerator = Accelerator(
        mixed_precision=mixed_precision,
        log_with="tensorboard",
        project_dir=out,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    rank, processes, main = accelerator.process_index, accelerator.num_processes, accelerator.is_main_process
    with accelerator.local_main_process_first():
        corpus, rows, val = load_data(recipe, data)
        torch.manual_seed(recipe.seed)
        checkpoint = starting_point(recipe, rows, corpus)
        network = checkpoint.network
        recipe = replace(recipe, model=network.config)
        batches = Batches(rows, corpus, recipe, data, copy.deepcopy(network.similarities))
    schedule = recipe.schedule
    state = RunState(out, recipe, _digest(rows), processes)
    if (out / CONFIG).exists() and not state.path.exists():
        raise DataError(f"{out} already holds a checkpoint: choose another --out.")

    average = copy.deepcopy(network).to(accelerator.device).eval().requires_grad_(False)
    checkpoint = replace(checkpoint, network=average)
    modules = torch.nn.ModuleDict({"network": network, "average": average})
    optimiser = torch.optim.AdamW(_parameter_groups(network, schedule.weight_decay), foreach=True)
    objective, optimiser = accelerator.prepare(Objective(network, recipe.loss).train(), optimiser)
    done = state.restore(modules, optimiser)
    accelerator.init_trackers("logs")

    per_epoch = {stage: batches.steps_per_epoch(stage, processes) for stage in (1, 2)}
    epochs = {1: recipe.reconstruction.epochs, 2: schedule.epochs}
    steps = {stage: min(per_epoch[stage] * epochs[stage], schedule.max_steps or 2**62) for stage in (1, 2)}
    total = sum(steps.values())
    bar = tqdm(range(done, total), initial=done, total=total, disable=not main, unit="step", mininterval=1)
    for count in bar:
        stage, step = (1, count) if count < steps[1] else (2, count - steps[1])
        rate = recipe.reconstruction.rate if stage == 1 else learning_rate(recipe, step / per_epoch[2])
        for group in optimiser.param_groups:
            group["lr"] = rate
        torch.manual_seed(int(np.random.SeedSequence([recipe.seed, count, rank]).generate_state(1)[0]))
        inputs, targets = batches.get(stage, step, rank, processes)
        # In stage 2 the reconstruction head gets no gradient, and the optimiser leaves it alone.
        losses = objective(inputs.to(accelerator.device), targets.to(accelerator.device))
        loss = torch.stack(list(losses.values())).sum()
        if not torch.isfinite(loss):
            raise DataError(f"The loss is not finite at step {count}: try a lower schedule.rate.")
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(network.parameters(), schedule.clip_norm)
        optimiser.step()
        optimiser.zero_grad()
        decay = min(schedule.average, step / (step + 9)) if stage == 2 else 0.0
        get_ema_multi_avg_fn(decay)(list(average.parameters()), list(network.parameters()), count)

        if count % LOG_EVERY == 0:
            bar.set_description(f"Stage {stage}, loss {loss.item():.2f}", refresh=False)
            accelerator.log({f"loss/{name}": x.item() for name, x in losses.items()} | {"rate": rate}, count)
        epoch, rest = divmod(step + 1, per_epoch[stage])
        if stage == 2 and not rest:
            if epoch % schedule.validate_every == 0 and count + 1 < total:
                _validate(accelerator, checkpoint, val, corpus, count + 1)
            if after_epoch and main:
                after_epoch(epoch, checkpoint)
        if main and ((count + 1) % schedule.save_every == 0 or count + 1 == total):
            state.save(count + 1, modules, optimiser)

    scores = _validate(accelerator, checkpoint, val, corpus, total)
    if main and (done < total or not (out / CONFIG).exists()):  # A finished run keeps its calibration.
        checkpoint.save(out)
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return checkpoint, scores


def learning_rate(recipe: Recipe, epoch: float) -> float:
    schedule = recipe.schedule
    rate = schedule.rate * min(1.0, 0.01 + epoch / schedule.warm_up if schedule.warm_up else 1.0)
    if schedule.cosine:
        rate *= 0.525 + 0.475 * math.cos(math.pi * epoch / schedule.epochs)
    return rate / 10 if schedule.drop and epoch >= schedule.drop else rate


def _parameter_groups(network: Network, weight_decay: float) -> list[dict[str, object]]:
    """Only weight matrices decay."""
    named = list(network.named_parameters())
    decays = [name.endswith("weight") and parameter.ndim > 1 for name, parameter in named]
    return [
        {"params": [p for (_, p), d in zip(named, decays, strict=True) if d == wanted], "weight_decay": decay}
        for wanted, decay in ((True, weight_decay), (False, 0.0))
    ]


def _digest(rows: Sequence[Row]) -> str:
    return hashlib.sha256(repr([(row.vid, row.query, row.windows) for row in rows]).encode()).hexdigest()


def _validate(
    accelerator: Accelerator, checkpoint: Checkpoint, val: dict[str, list[Row]], corpus: Corpus, step: int
) -> Scores:
    """Each process scores its own share of the rows, so that every row counts once."""
    scores = {}
    for name, rows in val.items():
        share = rows[accelerator.process_index :: accelerator.num_processes]
        scores[name] = summarise(gather_object([row_scores(checkpoint, corpus, row) for row in share]))
        accelerator.log({f"{name}/{key}": value for key, value in scores[name].items()}, step)
        if accelerator.is_main_process:
            tqdm.write(f"step {step}, {name}: " + ", ".join(f"{k} {v:.4g}" for k, v in scores[name].items()))
    return scores
