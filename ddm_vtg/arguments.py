"""Checks on what a caller passes, each with a sentence that names the argument."""

import numbers
import os
import sys
from pathlib import Path
from typing import Any, SupportsFloat, TypeVar

import numpy as np

from .errors import DDMError

T = TypeVar("T")


def number(name: str, value: Any, error: type[DDMError] = DDMError) -> float:
    """`value` as a finite float. Text is not a number, even "0.9"."""
    if isinstance(value, numbers.Real | SupportsFloat) and not isinstance(value, str | bool):
        try:
            if abs(result := float(value)) <= sys.float_info.max:
                return result
        except (OverflowError, TypeError, ValueError):
            pass
    raise error(f"{name} must be a number, not {_shown(value)}.")


def instance(name: str, value: object, kind: type[T], error: type[DDMError] = DDMError) -> T:
    if not isinstance(value, kind):
        raise error(f"{name} must be of type {kind.__name__}, not {_shown(value)}.")
    return value


def flag(name: str, value: object) -> bool:
    return instance(name, bool(value) if isinstance(value, int | np.bool_) else value, bool)


def path_of(name: str, value: object, error: type[DDMError] = DDMError) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise error(f"{name} must be the path of a file, not {_shown(value)}.")
    return Path(value)


def listed(name: str, values: Any, error: type[DDMError] = DDMError) -> list[Any]:
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise error(f"{name} must be a list, not {_shown(values)}.")
    return list(values)


def count_of(name: str, value: object) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < 1:
        raise DDMError(f"{name} must be a whole number from 1 up, not {_shown(value)}.")
    return int(value)


def span_of(name: str, value: Any) -> tuple[float, float]:
    if isinstance(value, str | bytes) or not hasattr(value, "__iter__") or len(value := list(value)) != 2:
        raise DDMError(f"{name} must be a start and an end in seconds, such as (15, 19).")
    start, end = number(f"{name}'s start", value[0]), number(f"{name}'s end", value[1])
    if not 0 <= start < end:
        raise DDMError(
            f"{name} must start at 0 or later and end after that, not run from {start:g} to {end:g} s."
        )
    return start, end


def _shown(value: object) -> str:
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        return "one so large"
    return (
        f"{value!r:.40}"
        if value is None or isinstance(value, str | numbers.Real)
        else f"a {type(value).__name__}"
    )
