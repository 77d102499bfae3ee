"""The effect of a grouping on similarity, with observers as the independent units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ._fixations import Floats, Indices

_PERMUTATIONS_AT_ONCE = 1000


class Cells(NamedTuple):
    """An observer under one of two levels is a cell, so an observer has one or two of them."""

    subjects: Indices  # (n,)
    in_a: NDArray[np.bool_]  # (n,)
    sums: Floats  # (layers, n, n) of the similarities between two cells' scanpaths
    counts: Floats  # (layers, n, n) of those pairs; 0 within an observer

    def means(self, a: Floats, b: Floats) -> Floats:
        """(3, layers, m) similarity within a, within b and between, for (m, n) memberships."""

        def totals(matrix: Floats) -> Floats:
            from_a, from_b = a @ matrix, b @ matrix
            return np.array([(from_a * a).sum(-1), (from_b * b).sum(-1), (from_a * b).sum(-1)])

        with np.errstate(invalid="ignore"):
            return totals(self.sums) / totals(self.counts)

    def effects(self, a: Floats, b: Floats) -> Floats:
        within_a, within_b, between = self.means(a, b)
        return (within_a + within_b) / 2 - between

    def labels(self) -> tuple[Floats, Floats]:
        return self.in_a[None] * 1.0, ~self.in_a[None] * 1.0

    def paired(self) -> NDArray[np.bool_]:
        return np.bincount(self.subjects)[self.subjects] == 2

    def design(self) -> str:
        paired = self.paired()
        return "within" if paired.all() else "mixed" if paired.any() else "between"


def permutation_p(cells: Cells, n_permutations: int, rng: np.random.Generator) -> Floats:
    """Swap the labels within observers who have both, and shuffle them among the rest."""
    observed, paired = cells.effects(*cells.labels()), cells.paired()
    as_large = np.zeros(len(observed))
    for done in range(0, n_permutations, _PERMUTATIONS_AT_ONCE):
        count = min(n_permutations - done, _PERMUTATIONS_AT_ONCE)
        swaps = rng.random((count, cells.subjects.max() + 1)) < 0.5
        in_a = cells.in_a ^ swaps[:, cells.subjects]
        in_a[:, ~paired] = rng.permuted(np.tile(cells.in_a[~paired], (count, 1)), axis=1)
        # Ties, to within rounding, and undefined effects count against the finding.
        as_large += (~(cells.effects(in_a * 1.0, ~in_a * 1.0) < observed - 1e-12)).sum(axis=1)
    return np.where(np.isnan(observed[:, 0]), np.nan, (as_large + 1) / (n_permutations + 1))


def jackknife_margin(cells: Cells, confidence: float) -> Floats:
    """Half the interval's width; NaN if leaving out an observer leaves a group without pairs."""
    kept = cells.subjects != np.unique(cells.subjects)[:, None]
    effects = cells.effects(*(kept * labels for labels in cells.labels()))
    errors = np.sqrt((len(kept) - 1) * effects.var(axis=1))
    smaller = min(cells.in_a.sum(), (~cells.in_a).sum())
    return errors * stdtrit(smaller - 1, (1 + confidence) / 2)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction. NaN is no test."""
    tests = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = p_values.copy()
    steps = p_values[tests] * np.arange(len(tests), 0, -1)
    corrected[tests] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected
