"""The training loop: stage 1 with a noun hidden and reconstructed, then stage 2 on whole sentences."""

import copy
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list, gather_object
from torch.optim.swa_utils import get_ema_multi_avg_fn
from tqdm import tqdm

from ddm_vtg.checkpoint import CONFIG, WEIGHTS, Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole
from ddm_vtg.model import Network

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..data.seen import with_rows
from ..processes import join_processes, on_cpu
from ..push import CARD, write_card
from ..recipes.recipe import Recipe, flatten, setting
from ..sampling.batches import Batches
from ..sampling.lessons import Lessons
from .closeness import Closeness, keeps_close
from .losses import Objective
from .schedule import Plan
from .setup import load_data, starting_point
from .state import RunState, Snapshot, digest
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
    join_processes()
    accelerator = Accelerator(
        cpu=on_cpu(),
        mixed_precision=mixed_precision,
        log_with="tensorboard",
        project_dir=out,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    with accelerator.local_main_process_first():
        corpus, rows, val = load_data(recipe, data)
        lessons = Lessons.of(data, corpus) if recipe.data.scoreboard else None
        torch.manual_seed(recipe.seed)
        checkpoint = starting_point(recipe, rows, corpus, lessons)
        checkpoint = replace(checkpoint, trained_on=with_rows(checkpoint.trained_on, rows, corpus))
        recipe = replace(recipe, model=checkpoint.network.config, tuning=checkpoint.tuning)
        batches = Batches(rows, corpus, recipe, data, copy.deepcopy(checkpoint.network), lessons)
    plan = Plan(batches, accelerator.process_index, accelerator.num_processes)
    state = RunState(out, flatten(recipe) | {"training rows": digest(rows), "processes": plan.processes})
    main = accelerator.is_main_process
    if main and not state.path.exists() and any((out / name).exists() for name in (CONFIG, WEIGHTS)):
        raise DataError(f"{out} already holds a checkpoint: choose another --out.")

    with state.held() if main else nullcontext():
        # Only the main process needs to see `out`, so machines need not share it.
        [saved] = broadcast_object_list([state.load() if main else None])
        accelerator.init_trackers("logs", init_kwargs={"tensorboard": {"purge_step": saved and saved.step}})
        try:
            checkpoint = _train(accelerator, checkpoint, plan, val, state, saved, after_epoch)
            scores = _validate(accelerator, checkpoint, val, corpus, len(plan))
            finished = saved and saved.step == len(plan) and (out / CONFIG).exists()
            if main and not finished:  # A finished run keeps its calibration.
                _describe(out, recipe, checkpoint, scores)
                checkpoint.save(out)
        finally:
            for tracker in accelerator.trackers:
                tracker.finish()
    accelerator.wait_for_everyone()
    return checkpoint, scores


def _train(
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    plan: Plan,
    val: dict[str, list[Row]],
    state: RunState,
    saved: Snapshot | None,
    after_epoch: Callable[[int, Checkpoint], None] | None,
) -> Checkpoint:
    """Returns the checkpoint with the moving average of the weights."""
    recipe, schedule, main = plan.batches.recipe, plan.schedule, accelerator.is_main_process
    network = checkpoint.network
    close = recipe.init and keeps_close(network, len(plan.batches.rows), schedule.few_labels)
    closeness, pace = (Closeness(network), schedule.few_labels_rate / schedule.rate) if close else (None, 1)
    optimiser = torch.optim.AdamW(
        _parameter_groups(network, schedule.weight_decay * (not close)), foreach=True
    )
    objective, optimiser = accelerator.prepare(Objective(network, recipe.loss).train(), optimiser)
    average = copy.deepcopy(network).eval().requires_grad_(False)
    checkpoint = replace(checkpoint, network=average)
    modules = torch.nn.ModuleDict({"network": network, "average": average})
    if saved:
        saved.apply(modules, optimiser, accelerator.scaler)
    done = saved.step if saved else 0

    bar = tqdm(plan.load(done), initial=done, total=len(plan), disable=not main, unit="step", mininterval=1)
    for count, (inputs, targets) in enumerate(bar, done):
        stage, step = plan.place(count)
        rate = plan.rate(count) * pace
        for group in optimiser.param_groups:
            group["lr"] = rate
        torch.manual_seed(int(np.random.SeedSequence([recipe.seed, count, plan.rank]).generate_state(1)[0]))
        # In stage 2 the reconstruction head gets no gradient, and the optimiser leaves it alone.
        losses = objective(inputs.to(accelerator.device), targets.to(accelerator.device))
        loss = torch.stack(list(losses.values())).sum()
        if not torch.isfinite(loss):
            raise DataError(f"The loss is not finite at step {count}: try a lower schedule.rate.")
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(network.parameters(), schedule.clip_norm)
        optimiser.step()
        optimiser.zero_grad()
        if closeness is not None:
            closeness.restore()
        decay = min(schedule.average, step / (step + 9)) if stage == 2 else 0.0
        get_ema_multi_avg_fn(decay)(list(average.parameters()), list(network.parameters()), count)

        if count % LOG_EVERY == 0:
            bar.set_description(f"Stage {stage}, loss {loss.item():.2f}", refresh=False)
            accelerator.log({f"loss/{name}": x.item() for name, x in losses.items()} | {"rate": rate}, count)
        epoch, rest = divmod(step + 1, plan.per_epoch[stage])
        if stage == 2 and not rest:
            if epoch % schedule.validate_every == 0 and count + 1 < len(plan):
                _validate(accelerator, checkpoint, val, plan.batches.corpus, count + 1)
            if after_epoch and main:
                after_epoch(epoch, checkpoint)
        if main and ((count + 1) % schedule.save_every == 0 or count + 1 == len(plan)):
            state.save(Snapshot.take(count + 1, modules, optimiser, accelerator.scaler))
    return checkpoint


def _parameter_groups(network: Network, weight_decay: float) -> list[dict[str, object]]:
    """Only weight matrices decay."""
    decays = {p: name.endswith("weight") and p.ndim > 1 for name, p in network.named_parameters()}
    return [
        {"params": [p for p in decays if decays[p] == d], "weight_decay": weight_decay * d} for d in (1, 0)
    ]


def _validate(
    accelerator: Accelerator, checkpoint: Checkpoint, val: dict[str, list[Row]], corpus: Corpus, step: int
) -> Scores:
    """Each process scores its own share of the rows, so that every row counts once."""
    scores = {}
    for name, rows in val.items():
        share = rows[accelerator.process_index :: accelerator.num_processes]
        scores[name] = summarise(gather_object([row_scores(checkpoint, corpus, row) for row in share]))
        # Logged at the step that has just ended, so that resuming after it does not purge the scores.
        accelerator.log({f"{name}/{key}": value for key, value in scores[name].items()}, step - 1)
        if accelerator.is_main_process:
            tqdm.write(f"step {step}, {name}: " + ", ".join(f"{k} {v:.5g}" for k, v in scores[name].items()))
    return scores


def _describe(out: Path, recipe: Recipe, checkpoint: Checkpoint, scores: Scores) -> None:
    """Write every setting as a recipe that repeats the run, and a model card unless there is one."""
    lines = [setting(key, value) for key, value in flatten(recipe).items() if key != "name"]
    write_whole(out / "state" / "recipe.toml", "".join(f"{line}\n" for line in lines).encode())
    if not (out / CARD).exists():
        facts = {
            "backbone": checkpoint.backbone,
            "clip_seconds": checkpoint.clip_seconds,
            "recipe": recipe.name,
            "data": [recipe.data.train, *recipe.absent.files],
            "scores": {
                f"{Path(file).name}: {k}": v for file, part in scores.items() for k, v in part.items()
            },
        }
        write_card(out, facts)
