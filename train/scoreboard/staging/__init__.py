"""Video files that are made from the photos and the clips, so that what happens in them is known exactly."""

from .cut_outs import CutOut, backdrop, cut_outs, one_of, paste, picture_of, two_things
from .files import Footage, Sound, decoded, staged
from .sets import RATE, Figure, filmed, ramp
from .voices import narrate
