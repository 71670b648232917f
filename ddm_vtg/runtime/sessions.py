"""The one place that loads ONNX Runtime."""

import os
from pathlib import Path
from typing import Any

import numpy as np

INPUT = "input"


def onnx_runtime() -> Any:
    """The module, with its telemetry off. Call it before any library that would import it itself."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class Session:
    """With one thread it starts none of its own, so it survives a fork."""

    def __init__(self, model: Path | bytes, threads: int = 1) -> None:
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # PyTorch needs the cores next.
        options.log_severity_level = 3
        self.session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.session.run(None, {INPUT: np.ascontiguousarray(values)})[0]
