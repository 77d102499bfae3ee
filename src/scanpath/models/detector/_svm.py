"""A linear SVM on χ²-mapped descriptors, which maps them a chunk at a time.

liblinear would copy the mapped matrix at 16 bytes a value: 3 GB for a study of 500 images.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, optimize

from ..._execution import Execution, serial_blas
from ..._types import Flags, Floats, Indices, Singles
from ...features import Chi2Map

_CHUNK = 4096
_MAX_STEPS = 30
_TOLERANCE = 1e-4


class SquaredHingeSVM:
    """Minimises `|w|² / 2 + C Σ max(0, 1 - y (w·φ(x) + b))²` by Newton's method.

    The bias is the last weight, and is penalised too, as in liblinear. The Hessian is kept from
    step to step and from fit to fit, and only examples that cross the margin change it.
    """

    def __init__(
        self,
        descriptors: Singles,
        labels: Floats,
        feature_map: Chi2Map,
        C: float,
        run: Execution,
    ) -> None:
        self._descriptors, self._labels, self._map = descriptors, labels, feature_map
        self._C, self._run = C, run
        size = feature_map.n_terms_ * descriptors.shape[1] + 1
        self.weights = np.zeros(size)
        self._margins = np.zeros(len(labels))
        self._in_hessian = np.zeros(len(labels), bool)
        self._gram = np.zeros((size, size))

    @serial_blas
    def fit(self, used: Flags) -> Floats:
        """Continue from the last fit, on the examples marked `used`. Return the weights."""
        with self._run.track("Training the SVM", _MAX_STEPS) as advance:
            for _ in range(_MAX_STEPS):
                before = self._objective(used, self.weights, self._margins)
                self._newton_step(used)
                advance(1)
                if self._objective(used, self.weights, self._margins) > before * (1 - _TOLERANCE):
                    break
        return self.weights

    def _objective(self, used: Flags, weights: Floats, margins: Floats) -> float:
        slack = np.maximum(1 - margins[used], 0)
        return weights @ weights / 2 + self._C * (slack @ slack)

    def _newton_step(self, used: Flags) -> None:
        active = used & (self._margins < 1)
        for rows, sign in ((active & ~self._in_hessian, 1), (self._in_hessian & ~active, -1)):
            for gram in self._over(np.flatnonzero(rows), self._gram_of):
                self._gram += sign * gram
        self._in_hessian = active

        def pull(rows: Indices) -> Floats:
            residuals = self._labels[rows] * (1 - self._margins[rows])
            return np.append(residuals.astype(np.float32) @ self._mapped(rows), residuals.sum())

        descent = 2 * self._C * sum(self._over(np.flatnonzero(active), pull)) - self.weights
        hessian = 2 * self._C * self._gram
        # The extra ridge outweighs float32 rounding in the sums, and leaves the optimum alone.
        hessian[np.diag_indices_from(hessian)] += 1 + 4e-6 * self._C * len(used)
        step = linalg.cho_solve(linalg.cho_factor(hessian, check_finite=False), descent)

        def project(rows: Indices) -> Floats:
            return self._mapped(rows) @ step[:-1].astype(np.float32) + step[-1]

        change = np.concatenate(list(self._over(np.arange(len(used)), project))) * self._labels
        length = optimize.minimize_scalar(
            lambda t: self._objective(used, self.weights + t * step, self._margins + t * change),
            bounds=(0, 3),
        ).x
        self.weights = self.weights + length * step
        self._margins += length * change

    def _gram_of(self, rows: Indices) -> Singles:
        mapped = np.column_stack([self._mapped(rows), np.ones(len(rows), np.float32)])
        return mapped.T @ mapped

    def _mapped(self, rows: Indices) -> Singles:
        return self._map.transform(self._descriptors[rows])

    def _over(self, rows: Indices, function: Callable[[Indices], Any]) -> Any:
        chunks = [rows[first : first + _CHUNK] for first in range(0, len(rows), _CHUNK)]
        return self._run.map(function, chunks, local=True)
