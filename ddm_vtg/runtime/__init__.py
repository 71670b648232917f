"""Downloads, devices and sessions, for every model. Only `devices` imports PyTorch."""

from .hub import (
    LOADING,
    WEIGHTS,
    download_error,
    loading,
    local_folder,
    model_folder,
    pin_of,
    quiet_transformers,
    reporting_damage,
)
from .lazy import Shared, Turns
from .pins import Pin, shipped
from .sessions import INPUT, Session, onnx_runtime
