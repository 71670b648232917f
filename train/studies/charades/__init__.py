"""Both papers on Charades-STA's test videos, which are split again into train, val and test."""

from .absent import charades_absent
from .benchmark import Benchmark
from .tables import charades, charades_uncertainty

__all__ = ["Benchmark", "charades", "charades_absent", "charades_uncertainty"]
