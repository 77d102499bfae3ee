"""Choosing the number of AOIs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._ragged import Ragged
from .._types import Flags, Floats, Indices
from ..data import GazeData
from ..hmm import HMMFits, fit_many

# Beyond this many observers, leaving out one at a time costs much and tells no more.
MOST_SINGLE_FOLDS = 24
N_GROUPED_FOLDS = 12
FEWEST_TO_CROSS_VALIDATE = 3
# The Bhattacharyya distance between equal ellipses one standard deviation apart.
_TWIN_DISTANCE = 0.125
_TOLERATED_TWINS = 0.25


def runs_of(data: GazeData) -> Ragged:
    """Unbroken runs of fixations: `points` in pixels, and their `observers`, numbered from 0."""
    sequences = data.sequences()
    return _numbered(sequences.with_parts(observers=data.codes("subject")[sequences.scanpath]))


def some_of(runs: Ragged, keep: Flags) -> Ragged:
    return _numbered(runs.take(keep))


def _numbered(runs: Ragged) -> Ragged:
    return runs.with_parts(observers=np.unique(runs.observers, return_inverse=True)[1])


def count_observers(runs: Ragged) -> int:
    return int(runs.observers.max()) + 1


def folds(runs: Ragged, n_folds: int) -> Flags:
    """(n_folds, n_runs): observer i's runs are in fold `i % n_folds`."""
    return runs.observers % n_folds == np.arange(n_folds)[:, None]


def fit(runs: Ragged, keep: Flags, sizes: Sequence[int], options: dict[str, Any]) -> HMMFits:
    """Fit each size to the runs that each row of `keep` marks."""
    subsets = _subsets(runs, keep)
    return fit_many(runs.points, runs.lengths, subsets=subsets, n_states=sizes, **options)


def score(runs: Ragged, fits: HMMFits, keep: Flags, n_jobs: int | None) -> Floats:
    return fits.score(runs.points, runs.lengths, _subsets(runs, keep), n_jobs=n_jobs)


def _subsets(runs: Ragged, keep: Flags) -> list[Indices]:
    # Longest first packs the kernel's lanes evenly.
    order = np.argsort(-runs.lengths, kind="stable")
    return [order[row] for row in keep[:, order]]


def count_folds(n_observers: int) -> int:
    return n_observers if n_observers <= MOST_SINGLE_FOLDS else N_GROUPED_FOLDS


def score_sizes(runs: Ragged, max_aois: int, options: dict[str, Any]) -> tuple[str, Floats]:
    """The criterion's name, and its value for 1, 2, ... AOIs."""
    sizes = range(1, min(max_aois, len(runs.points)) + 1)
    if count_observers(runs) < FEWEST_TO_CROSS_VALIDATE:
        fits = fit(runs, np.ones((1, len(runs.lengths)), bool), sizes, options)
        n_parameters = np.square(sizes) - 1 + np.multiply(5, sizes)
        penalized = fits.log_likelihood - n_parameters * np.log(len(runs.points)) / 2
        return "bic", total_scores(penalized, has_twins(fits))
    held_out = folds(runs, count_folds(count_observers(runs)))
    fits = fit(runs, ~held_out, sizes, options)
    scores = score(runs, fits, held_out, options["n_jobs"])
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
