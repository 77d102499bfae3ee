"""The human reference: predicting an observer from the others."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from .._checks import check_float
from .._errors import InputError
from .._types import Floats
from ..data import GazeData, Stimulus, check_data
from ..metrics import bump_counts
from ._baselines import CenterBias
from ._prediction import MapPrediction

BANDWIDTH = 0.67
CENTER_SHARE = 0.12


class OtherObservers(BaseEstimator):
    """The density of recorded fixations on the same image, mixed with a centre bias.

    It is an estimate from few people, not a ceiling. `evaluate` adds it by itself, with each
    observer left out in turn. It knows only the stimuli that it was fitted to, and is not saved.

    Parameters
    ----------
    bandwidth : float
        In degrees.
    center_share : float
    """

    def __init__(self, *, bandwidth: float = BANDWIDTH, center_share: float = CENTER_SHARE) -> None:
        self.bandwidth = bandwidth
        self.center_share = center_share

    def fit(self, data: GazeData) -> Self:
        """Remember the fixations."""
        self.data_, self.center_bias_ = check_data(data), CenterBias().fit(data)
        return self

    def predict(
        self,
        image: Stimulus | str,
        *,
        pixels_per_degree: float | None = None,
        task: str | None = None,
        without: str | None = None,
    ) -> MapPrediction:
        """The map for a stimulus, or its name, from everyone but the observer `without`."""
        if not isinstance(image, Stimulus | str):
            raise InputError(f"image must be a Stimulus or its name; got {type(image).__name__}.")
        name = image if isinstance(image, str) else image.name
        stimulus = self.data_.select(stimulus=name).stimuli[name]
        prior = self.center_bias_.predict(stimulus, pixels_per_degree=pixels_per_degree, task=task)
        viewings = self.data_.select(stimulus=name, task=prior.task)
        sequences = viewings.sequences()
        subjects = viewings.scanpaths["subject"].to_numpy()[sequences.scanpath]
        points = sequences.points[(subjects != str(without)).repeat(sequences.lengths)]
        sigma = check_float("bandwidth", self.bandwidth) * prior.stimulus.pixels_per_degree
        share = check_float("center_share", self.center_share, allow_zero=True)
        counts = bump_counts(points, stimulus.size, sigma) if len(points) else prior.saliency.copy()
        return MapPrediction(mix(counts, prior.saliency, share), prior.stimulus, prior.task)


def mix(counts: Floats, center_bias: Floats, share: float) -> Floats:
    """In proportion to the mixture; `counts` is overwritten."""
    counts *= (1 - share) / counts.sum()
    counts += np.multiply(center_bias, share)
    return counts
