"""Search the writing on screen. It gives places and match scores, and makes no chance of them."""

from .places import Place, Stretch
from .scripts import CANNOT_READ, can_read
from .search import Writing
