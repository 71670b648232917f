"""SigLIP's towers in 8 bits. Only `graph` and `transformer`, which convert them, import `onnx`."""

from .runtime import converted, each_on_a_thread
from .shape import Shape
