"""Tests on a matrix of observers' similarities, with observers as the independent units."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from scipy.special import betaincinv

from .._types import Flags, Floats

LEVEL = 0.05
_AT_ONCE = 1000
_DOUBT = 1e-3  # that a p-value lies beyond one of its `bounds`


def doubly_centered(similarities: Floats, weights: Floats) -> Floats:
    """What is left of symmetric (..., n, n) matrices after a weighted fit of `row[i] + row[j]`.

    That is the similarity of two observers' departures from everyone's gaze. A weight of 0 marks
    a pair that is missing, and gives 0.
    """
    totals = weights.sum(axis=-1, keepdims=True)
    # The ridge settles the rows that no pair decides.
    diagonal = (totals * (1 + 1e-12) + (totals == 0)) * np.eye(weights.shape[-1])
    rows = np.linalg.solve(weights + diagonal, (weights * similarities).sum(axis=-1, keepdims=True))
    left = similarities - rows - rows.swapaxes(-1, -2)
    # Studentising would blow rounding errors up into findings.
    rounding = 1e-8 * np.abs(similarities).max(axis=(-1, -2), keepdims=True)
    return np.where((weights > 0) & (np.abs(left) > rounding), left, 0)


class Test(ABC):
    """Counts the relabellings whose statistic reaches the observed one.

    There is a statistic for each way of centring, and the p-value is the largest of theirs.
    """

    def __init__(self, observed: Floats, n_possible: int, n_mirrors: int, seed: int) -> None:
        self._observed, self._n_possible = observed[:, None], n_possible
        self._least, self._rng = n_mirrors / n_possible, np.random.default_rng(seed)
        self._reached = np.zeros(len(observed), np.intp)
        self.count = 0

    @abstractmethod
    def _statistics(self, labelings: Flags) -> Floats:
        """(n_centrings, n_labelings)"""

    @abstractmethod
    def _draw(self, count: int) -> Flags: ...

    @abstractmethod
    def _every(self) -> Iterator[Flags]: ...

    @property
    def exact(self) -> bool:
        return self.count == self._n_possible

    def run(self, count: int) -> None:
        """Go on to `count` random relabellings in all, or to every one if there are no more."""
        if self._n_possible <= count:
            self._reached[:], self.count, every = 0, 0, self._every()
            while labelings := list(itertools.islice(every, _AT_ONCE)):
                self._add(np.array(labelings))
        while self.count < count < self._n_possible:
            self._add(self._draw(min(count - self.count, _AT_ONCE)))

    def _add(self, labelings: Flags) -> None:
        # Ties, to within rounding, and undefined statistics count against the finding.
        below = self._statistics(labelings) < self._observed - 1e-9 * np.abs(self._observed)
        self._reached += (~below).sum(axis=1)
        self.count += len(labelings)

    @property
    def p_value(self) -> float:
        extra = not self.exact  # the observed labelling is not among the random ones
        return max((self._reached.max() + extra) / (self.count + extra), self.least)

    @property
    def least(self) -> float:
        """The smallest p-value that so few observers, or so few relabellings, allow."""
        return max(self._least, 1 / (self.count + 1))

    def bounds(self) -> tuple[float, float]:
        """Between which the p-value of every relabelling lies (Clopper and Pearson's interval)."""
        reached, missed = self._reached.max(), self.count - self._reached.max()
        if self.exact:
            return self.p_value, self.p_value
        low = betaincinv(reached, missed + 1, _DOUBT) if reached else 0
        return low, betaincinv(reached + 1, missed, 1 - _DOUBT) if missed else 1


class Shuffle(Test):
    """Deals out two groups' labels again, and studentises the effect (Chen & Qin 2010).

    Without that, a small group with noisy data would often differ by chance.
    """

    def __init__(self, centered: Floats, counts: Floats, in_a: Flags, seed: int) -> None:
        self._matrices, self._in_a = np.concatenate([counts[None], centered, centered**2]), in_a
        self._row_sums = self._matrices.sum(axis=2)
        n_possible = math.comb(len(in_a), in_a.sum())
        n_mirrors = 1 + int(2 * in_a.sum() == len(in_a))
        super().__init__(self._statistics(in_a[None])[:, 0], n_possible, n_mirrors, seed)

    def _statistics(self, labelings: Flags) -> Floats:
        a = labelings.astype(np.float64)
        within_a = np.einsum("mpi,pi->mp", a @ self._matrices, a)
        between = self._row_sums @ a.T - within_a
        within_b = self._row_sums.sum(axis=1, keepdims=True) - within_a - 2 * between
        totals = np.stack([within_a, within_b, between], axis=1)
        sums, squares = np.split(totals[1:], 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            weights = np.array([[1], [1], [-2]]) / np.where(totals[0] > 0, totals[0], np.nan)
            variances = (squares * weights**2 * [[1], [1], [0.5]]).sum(axis=1)
            return (sums * weights).sum(axis=1) / np.sqrt(variances)

    def _draw(self, count: int) -> Flags:
        return self._rng.permuted(np.tile(self._in_a, (count, 1)), axis=1)

    def _every(self) -> Iterator[Flags]:
        for chosen in itertools.combinations(range(len(self._in_a)), self._in_a.sum()):
            yield np.bincount(chosen, minlength=len(self._in_a)) > 0


class SignFlip(Test):
    """Reverses observers' shares of the difference, which for most is to swap their two labels.

    `products` (n_centrings, n, n) has each two observers' term of the statistic.
    """

    def __init__(self, observed: Floats, products: Floats, seed: int) -> None:
        self._products, self._n = products, products.shape[1]
        super().__init__(observed, 2 ** (self._n - 1), 1, seed)

    def _statistics(self, labelings: Flags) -> Floats:
        signs = 1 - 2.0 * labelings
        return np.einsum("mpi,pi->mp", signs @ self._products, signs)

    def _draw(self, count: int) -> Flags:
        return self._rng.random((count, self._n)) < 0.5

    def _every(self) -> Iterator[Flags]:
        # Reversing everyone changes nothing, so the first observer stays.
        for others in itertools.product((False, True), repeat=self._n - 1):
            yield np.array([False, *others])


def settle(tests: list[Test], counts: list[int]) -> None:
    """Run a family of tests to each count in turn, while chance could change their verdicts."""
    doubtful = tests
    for count in counts:
        for test in doubtful:
            test.run(count)
        low, high = (
            holm(np.array(ends)) for ends in zip(*(t.bounds() for t in tests), strict=True)
        )
        doubtful = list(itertools.compress(tests, (low < LEVEL) & (high >= LEVEL)))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction. NaN is no test."""
    tests = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = p_values.astype(np.float64)
    steps = p_values[tests] * np.arange(len(tests), 0, -1)
    corrected[tests] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected
