"""The seven HoG grids around a point, sized in degrees."""

import numpy as np

from .._types import Floats, Singles
from ..data import Stimulus
from ..features import Chi2Map, MultiGridHOG
from ._grid import resample

# Saved weights depend on all of these.
PIXELS_PER_DEGREE = 24
STEP = 6
GRIDS = ((1, 1), (2, 0.5), (3, 0.5), (3, 1), (4, 1), (3, 2), (3, 4))  # (cells per side, degrees)
NOISE_FLOOR = 0.01
N_FEATURES = 9 * sum(side**2 for side, _ in GRIDS)


class Descriptors:
    """One image's descriptors, computed at a fixed resolution so that sizes do not matter.

    Points are given in the stimulus's own pixels.
    """

    def __init__(self, stimulus: Stimulus, n_jobs: int | None) -> None:
        self.stimulus, image = stimulus, resample(stimulus, PIXELS_PER_DEGREE)
        self._scale = np.divide(image.shape[1::-1], stimulus.size)
        grids = [(side, round(degrees * PIXELS_PER_DEGREE)) for side, degrees in GRIDS]
        self._field = MultiGridHOG(image, grids, step=STEP, noise_floor=NOISE_FLOOR, n_jobs=n_jobs)

    def at(self, points: Floats) -> Singles:
        return self._field.describe(points * self._scale)

    def score(self, points: Floats, feature_map: Chi2Map, weights: Floats) -> Floats:
        return self._field.score(points * self._scale, feature_map, weights).astype(np.float64)
