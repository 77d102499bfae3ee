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

    def totals(self, a: Floats, b: Floats) -> Floats:
        """(2, 3, layers, m) sums and counts within a, within b and between, for m memberships."""
        matrices = np.array([self.sums, self.counts])
        from_a, from_b = a @ matrices, b @ matrices
        pairings = (from_a, a), (from_b, b), (from_a, b)
        return np.stack([(reached * to).sum(axis=-1) for reached, to in pairings], axis=1)

    def labels(self) -> tuple[Floats, Floats]:
        return memberships(self.in_a[None])

    def paired(self) -> NDArray[np.bool_]:
        return np.bincount(self.subjects)[self.subjects] == 2

    def design(self) -> str:
        paired = self.paired()
        return "within" if paired.all() else "mixed" if paired.any() else "between"


def memberships(in_a: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    return in_a.astype(np.float64), (~in_a).astype(np.float64)


def means(totals: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return totals[0] / totals[1]


def effects(totals: Floats) -> Floats:
    within_a, within_b, between = means(totals)
    return (within_a + within_b) / 2 - between


class Permutations:
    """Random orders of the observers and coin flips for them, shared by all that is permuted."""

    def __init__(self, n_permutations: int, n_subjects: int, seed: int) -> None:
        self.count, self._n_subjects, self._seed = n_permutations, n_subjects, seed

    def totals(self, cells: Cells, ranks: Indices | None = None) -> Floats:
        """Swap the labels within observers who have both, and deal the others' out again.

        `ranks` is the order of the observers in which their labels are picked up for dealing.
        """
        rng, single = np.random.default_rng(self._seed), np.flatnonzero(~cells.paired())
        dealt = cells.in_a[
            single if ranks is None else single[ranks[cells.subjects[single]].argsort()]
        ]
        parts = []
        for done in range(0, self.count, _PERMUTATIONS_AT_ONCE):
            shape = min(self.count - done, _PERMUTATIONS_AT_ONCE), self._n_subjects
            draws = rng.random(shape)[:, cells.subjects]
            in_a = cells.in_a ^ (draws < 0.5)
            np.put_along_axis(in_a, single[draws[:, single].argsort(axis=1)], dealt, axis=1)
            parts.append(cells.totals(*memberships(in_a)))
        return np.concatenate(parts, axis=-1)


def p_values(observed: Floats, permuted: Floats) -> tuple[Floats, Floats]:
    """The p-value of each layer's effect, and the least that so few observers allow."""
    # Ties, to within rounding, and undefined effects count against the finding.
    thresholds = observed[:, None], np.fmax.reduce(permuted, axis=1, keepdims=True)
    p, least = (
        ((~(permuted < threshold - 1e-12)).sum(axis=1) + 1) / (permuted.shape[1] + 1)
        for threshold in thresholds
    )
    return np.where(np.isnan(observed), np.nan, p), np.where(
        np.isnan(observed), np.nan, np.minimum(p, least)
    )


def jackknife_margin(cells: Cells, confidence: float) -> Floats:
    """Half the interval's width; NaN if leaving out an observer leaves a group without pairs."""
    kept = cells.subjects != np.unique(cells.subjects)[:, None]
    left_out = effects(cells.totals(*(kept * labels for labels in cells.labels())))
    errors = np.sqrt((len(kept) - 1) * left_out.var(axis=1))
    smaller = min(cells.in_a.sum(), (~cells.in_a).sum())
    return errors * stdtrit(smaller - 1, (1 + confidence) / 2)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction. NaN is no test."""
    tests = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = p_values.copy()
    steps = p_values[tests] * np.arange(len(tests), 0, -1)
    corrected[tests] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected
