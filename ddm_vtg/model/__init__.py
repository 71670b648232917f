"""The DDM-VTG network: similarity inputs, fusion blocks, heads and the evidential maths."""

from .config import ModelConfig
from .evidential import NIG, geom_regulariser, vanilla_regulariser
from .fusion import BLOCKED
from .inputs import NOWHERE, Inputs, make_inputs, pad
from .matcher import BestCells, Matcher, Pairs, cell_logits, paired
from .matches import Matches
from .network import Network, Outputs
from .novelty import Novelty
from .queries import Proposals
from .similarities import Similarities
