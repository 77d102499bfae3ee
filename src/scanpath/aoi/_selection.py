"""Choosing the number of AOIs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data import GazeData
from ..hmm import HMMFits, fit_many

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Beyond this many observers, leaving out one at a time costs much and tells no more.
MOST_SINGLE_FOLDS = 24
N_GROUPED_FOLDS = 12
FEWEST_TO_CROSS_VALIDATE = 3
# The Bhattacharyya distance between equal ellipses one standard deviation apart.
_TWIN_DISTANCE = 0.125
_TOLERATED_TWINS = 0.25


class Runs(NamedTuple):
    """Unbroken runs of fixations in pixels, and the number of each run's observer."""

    points: Floats
    lengths: Indices
    observers: Indices
    n_off_image: int = 0

    @classmethod
    def of(cls, data: GazeData) -> "Runs":
        sequences = data.sequences()
        _, observers = np.unique(data.codes("subject")[sequences.scanpath], return_inverse=True)
        return cls(sequences.points, sequences.lengths, observers, sequences.n_off_image)

    @property
    def n_observers(self) -> int:
        return int(self.observers.max()) + 1

    def folds(self, n_folds: int) -> NDArray[np.bool_]:
        """(n_folds, n_runs): observer i's runs are in fold `i % n_folds`."""
        return self.observers % n_folds == np.arange(n_folds)[:, None]

    def take(self, keep: NDArray[np.bool_]) -> "Runs":
        _, observers = np.unique(self.observers[keep], return_inverse=True)
        return Runs(self.points[keep.repeat(self.lengths)], self.lengths[keep], observers)

    def fit(
        self, keep: NDArray[np.bool_], sizes: Sequence[int], options: dict[str, Any]
    ) -> HMMFits:
        """Fit each size to the runs that each row of `keep` marks."""
        return fit_many(
            self.points, self.lengths, subsets=self._subsets(keep), n_states=sizes, **options
        )

    def score(self, fits: HMMFits, keep: NDArray[np.bool_], n_jobs: int | None) -> Floats:
        return fits.score(self.points, self.lengths, self._subsets(keep), n_jobs=n_jobs)

    def _subsets(self, keep: NDArray[np.bool_]) -> list[Indices]:
        # Longest first packs the kernel's lanes evenly.
        order = np.argsort(-self.lengths, kind="stable")
        return [order[row] for row in keep[:, order]]


def count_folds(n_observers: int) -> int:
    return n_observers if n_observers <= MOST_SINGLE_FOLDS else N_GROUPED_FOLDS


def score_sizes(runs: Runs, max_aois: int, options: dict[str, Any]) -> tuple[str, Floats]:
    """The criterion's name, and its value for 1, 2, ... AOIs."""
    sizes = range(1, min(max_aois, len(runs.points)) + 1)
    if runs.n_observers < FEWEST_TO_CROSS_VALIDATE:
        fits = runs.fit(np.ones((1, len(runs.lengths)), bool), sizes, options)
        n_parameters = np.square(sizes) - 1 + np.multiply(5, sizes)
        penalized = fits.log_likelihood - n_parameters * np.log(len(runs.points)) / 2
        return "bic", total_scores(penalized, has_twins(fits))
    held_out = runs.folds(count_folds(runs.n_observers))
    fits = runs.fit(~held_out, sizes, options)
    scores = runs.score(fits, held_out, options["n_jobs"])
    return "cross-validation", total_scores(scores, has_twins(fits))


def total_scores(scores: Floats, twins: NDArray[np.bool_]) -> Floats:
    """Sum (n_folds, n_sizes) over the folds, ruling out sizes whose fits often have twins."""
    return np.where(twins.mean(axis=0) > _TOLERATED_TWINS, -np.inf, scores.sum(axis=0))


def has_twins(fits: HMMFits) -> NDArray[np.bool_]:
    """(n_subsets, n_sizes): whether two states cover the same place.

    When observers follow one route, an HMM gains likelihood from a state for each visit to a
    place. Such states are not areas, and fixations cannot be assigned between them.
    """
    twins = np.zeros(fits.log_likelihood.shape, bool)
    for size, n_states in enumerate(fits.n_states):
        _, _, means, covariances = fits.parameters(slice(None), size)
        i, j = np.nonzero(np.tri(n_states, k=-1))
        x, y = means.T
        xx, xy, _, yy = covariances.reshape(len(means), n_states, 4).T
        determinants = xx * yy - xy**2
        dx, dy, xx, xy, yy = x[i] - x[j], y[i] - y[j], xx[i] + xx[j], xy[i] + xy[j], yy[i] + yy[j]
        pooled = xx * yy - xy**2
        distances = (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / pooled / 4
        distances += np.log(pooled**2 / (16 * determinants[i] * determinants[j])) / 4
        twins[:, size] = (distances < _TWIN_DISTANCE).any(axis=0)
    return twins
