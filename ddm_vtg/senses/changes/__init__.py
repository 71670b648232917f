"""Changes of state, such as a fall or an arrival."""

from .change import sense_change
