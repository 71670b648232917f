"""A small data folder whose moments can be learnt, and the fixtures that the training tests share."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from accelerate.state import AcceleratorState
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits

from . import ROOT

ALONE = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT), "CUDA_VISIBLE_DEVICES": ""}
NOUNS = ("dog", "bird", "car", "boat", "horse", "train")
COLUMNS, CLIPS = 16, 12
RECIPE = """
data = {train = "train.jsonl", val = ["val.jsonl"], features = ["features"], text = "text", backbone = ""}
model = {width = 8, heads = 2, blocks = 1, bank_size = 4, dropout = 0.1, window = 24}
augment = {join = 0.3, reverse = 0.5, crop = 0.2}
absent = {other_video = 0.2, cut_out = 0.2}
loss = {edges = 4}
schedule = {epochs = 2, batch_size = 5, rate = 0.01, warm_up = 0.5, average = 0.9, validate_every = 100}
"""


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def write_data(folder, train=23, val=7):
    """One query a video. Its noun's vector is in the sentence, and in the frames of its moment."""
    rng = np.random.default_rng(0)
    things = rng.standard_normal((len(NOUNS), COLUMNS))
    for name in ("features", "text"):
        (folder / name).mkdir(parents=True)
    rows = []
    for qid in range(train + val):
        thing, start = qid % len(NOUNS), int(rng.integers(CLIPS - 3))
        frames = things[thing - 1] + 0.2 * rng.standard_normal((CLIPS, COLUMNS))
        frames[start : start + 3] += things[thing] - things[thing - 1]
        np.savez(folder / "features" / f"v{qid}.npz", features=frames)
        tokens = things[thing] + 0.2 * rng.standard_normal((5, COLUMNS))
        np.savez(folder / "text" / f"qid{qid}.npz", last_hidden_state=tokens)
        query = f"the {NOUNS[thing]} moves"
        rows.append({"qid": qid, "query": query, "vid": f"v{qid}", "relevant_windows": [[start, start + 3]]})
    write_lines(folder / "train.jsonl", rows[:train])
    write_lines(folder / "val.jsonl", rows[train:])
    (folder / "tiny.toml").write_text(RECIPE)
    return rows


def launch(*arguments):
    """Run a script in two CPU processes. Despite its name, `--multi_gpu` is how accelerate starts them."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = [
        "--multi_gpu",
        "--num_processes=2",
        "--main_process_ip=127.0.0.1",
        f"--main_process_port={port}",
    ]
    command = [sys.executable, "-m", "accelerate.commands.launch", *options, *arguments]
    subprocess.run(command, env=ALONE, check=True, timeout=600)


def same_weights(first, second):
    first, second = (load_file(folder / "model.safetensors") for folder in (first, second))
    return first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)


@pytest.fixture(autouse=True)
def one_cpu_thread(monkeypatch):
    """Sums come out as in a process started with `ALONE`. Accelerate forgets each test's setup."""
    monkeypatch.setenv("ACCELERATE_USE_CPU", "1")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
    torch.set_num_threads(threads)
    AcceleratorState._reset_state(reset_partial_state=True)
