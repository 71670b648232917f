"""From an index and an encoded sentence to ranked spans."""

from .candidates import Candidate
from .prediction import Model, Prediction, normalise_streams, predict
from .tuning import Tuning
from .windows import ClipScores
