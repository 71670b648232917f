"""The labelled pictures that the scoreboard's videos are made of, and their features."""

from .clips import COMMON, frames_in
from .coco import LARGE, area, thing_names
from .imagenet import INSET
from .part import FEATURES, Part, encode_scenes
from .scene import SPLITS, Scene, named, seeded, worded
