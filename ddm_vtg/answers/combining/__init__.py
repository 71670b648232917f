"""A plan's evidence, from that of its leaves. Chances multiply, or the least is taken."""

from .combiner import Combiner
