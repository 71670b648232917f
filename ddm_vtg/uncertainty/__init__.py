"""From a prediction to calibrated numbers: `measure` it once, and ask its `Chances`."""

from .calibration import Calibration, Linear, LookWeights, Sign, Strangeness, boundary_scales, t_quantile
from .chances import ABSTRACT, Chances, Edge
from .familiarity import NO_SIGNS, PROBES, Familiar, Trained, VideoSigns
from .measurements import Look, Measurements, measure
from .siblings import SIBLINGS
