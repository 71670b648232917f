"""From a prediction to an answer: `measure` it once, then let `make_answer` calibrate the measurements."""

from .answers import check_options, make_answer, threshold_at
from .calibration import Calibration, Linear, LookWeights, Sign, Strangeness, boundary_scales
from .familiarity import PROBES, Familiar, VideoSigns
from .measurements import Measurements, measure
