"""The processes that `accelerate launch` starts, or the only one."""

import os
from datetime import timedelta

import torch
from accelerate import PartialState

PATIENCE = timedelta(days=1)  # One process may encode videos or sentences for hours while the others wait.


def join_processes() -> PartialState:
    return PartialState(cpu=on_cpu(), timeout=PATIENCE)


def leave_processes() -> None:
    """Only after success: after an error, the others may be waiting for this one."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def on_cpu() -> bool:
    """Unless told that there is no GPU, accelerate lets each launched process work as if it were alone."""
    asked = os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true", "yes")
    return asked or torch.accelerator.current_accelerator(check_available=True) is None
