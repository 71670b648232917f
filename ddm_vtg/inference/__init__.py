"""From an index and an encoded sentence to ranked spans."""

from .prediction import Prediction, predict
from .spans import iou
from .tuning import Tuning
