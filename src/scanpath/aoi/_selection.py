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


class Runs(NamedTuple):
    """Unbroken runs of fixations in pixels, and the number of each run's observer."""

    points: Floats
    lengths: Indices
    observers: Indices
    n_off_image: int

    @classmethod
    def of(cls, data: GazeData) -> "Runs":
        sequences = data.sequences()
        _, observers = np.unique(data.codes("subject")[sequences.scanpath], return_inverse=True)
        return cls(sequences.points, sequences.lengths, observers, sequences.n_off_image)

    @property
    def n_observers(self) -> int:
        return int(self.observers.max()) + 1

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


def score_sizes(runs: Runs, max_aois: int, options: dict[str, Any]) -> tuple[str, Floats]:
    """The criterion's name, and its value for 1, 2, ... AOIs."""
    sizes = range(1, min(max_aois, len(runs.points)) + 1)
    if runs.n_observers < FEWEST_TO_CROSS_VALIDATE:
        fits = runs.fit(np.ones((1, len(runs.lengths)), bool), sizes, options)
        n_parameters = np.square(sizes) - 1 + np.multiply(5, sizes)
        return "bic", fits.log_likelihood[0] - n_parameters * np.log(len(runs.points)) / 2
    n_folds = runs.n_observers if runs.n_observers <= MOST_SINGLE_FOLDS else N_GROUPED_FOLDS
    held_out = runs.observers % n_folds == np.arange(n_folds)[:, None]
    fits = runs.fit(~held_out, sizes, options)
    return "cross-validation", runs.score(fits, held_out, options["n_jobs"]).sum(axis=0)
