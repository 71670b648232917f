"""From a prediction to cues, bands and uncertainties, and the weights that `calibrate` fits for them."""

from .bands import Edge, edges_of, t_quantile
from .calibration import (
    EDGE_DEGREES,
    QUICK_ALONE,
    WITH_CELLS,
    WITHOUT_CELLS,
    Calibration,
    Linear,
    LookWeights,
    Relevance,
    SenseWeights,
    Sign,
    Strangeness,
    boundary_scales,
)
from .doubts import (
    ABSTRACT,
    FOOTAGE_WARNINGS,
    UNCALIBRATED,
    Doubts,
    doubts_of,
    footage_warning,
    names_nothing,
)
from .familiarity import NO_SIGNS, PROBES, Familiar, Trained, VideoSigns
from .measurements import OF_CELLS, Measurements, measure
from .siblings import SIBLINGS
