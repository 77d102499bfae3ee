"""Scanpaths, the stimuli they were recorded on, and viewing geometry."""

from ._gaze import GazeData, Reading, check_data, only_stimulus
from ._geometry import pixels_per_degree, resolve_pixels_per_degree
from ._images import load_image
from ._sequences import Sequences
from ._stimulus import Stimulus

__all__ = [
    "GazeData",
    "Reading",
    "Sequences",
    "Stimulus",
    "check_data",
    "load_image",
    "only_stimulus",
    "pixels_per_degree",
    "resolve_pixels_per_degree",
]
