"""Fitting the reward weights of one task by L-BFGS."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.spatial.distance import cdist

from ... import irl
from ..._execution import Execution, Stored, interruptible
from ..._types import Floats, Indices, Singles
from ._vocabulary import Demonstrations

# The prior on a feature's weights, as standard deviations of three parts: one that all actions
# share, one that varies smoothly with the saccade, and each action's own.
_SHARED, _SMOOTH, _OWN = 1.0, 1.0, 0.1
_SMOOTH_RANGE = 0.7  # in log(1 + degrees)
_BIAS_SCALE = 2.0
_SHARDS = 256  # images are summed in at most this many fixed parts, whatever the workers


class Example(NamedTuple):
    features: Singles  # (rows, columns, n_features); the first is constant
    demonstrations: Demonstrations


class Fit(NamedTuple):
    weights: Floats
    n_iter: int


def action_covariance(saccades: NDArray[np.floating]) -> Floats:
    """Similar saccades, given in degrees, are expected to have similar weights."""
    amplitudes = np.hypot(*saccades.T)[:, None]
    places = saccades * np.log1p(amplitudes) / np.maximum(amplitudes, 1e-9)
    similarity = np.exp(-cdist(places, places, "sqeuclidean") / (2 * _SMOOTH_RANGE**2))
    return _SHARED**2 + _SMOOTH**2 * similarity + _OWN**2 * np.eye(len(saccades))


class Objective:
    """The negative log posterior, in coordinates where its curvature is near 1 in all directions.

    The likelihood's curvature in an action's weights is about that action's count, since the
    features are whitened. With that diagonalised along with the prior, ten iterations or so do.
    """

    def __init__(
        self,
        examples: Sequence[Stored[Example]],
        steps: Indices,
        covariance: Floats,
        scales: Floats,
        run: Execution,
    ) -> None:
        self._examples, self._steps, self._run = examples, steps, run
        self._observed = np.zeros((len(steps), len(scales)))
        for example in examples:
            features, (_, _, cells, actions) = example.load()
            np.add.at(self._observed, actions, features[cells[:, 1], cells[:, 0]])
        counts = self._observed[:, 0]
        self.n_saccades = counts.sum()
        self._start = np.zeros_like(self._observed)
        self._start[:, 0] = np.log((counts + 1) / (counts + 1).sum())

        factor = np.linalg.cholesky(covariance)
        curvatures, directions = np.linalg.eigh(factor.T * counts @ factor)
        self._basis = factor @ directions
        self._precision = 1 / (1 + np.maximum(curvatures, 0)[:, None] * scales**2)
        self._stretch = scales * np.sqrt(self._precision)
        self.size = self._observed.size

    def weights(self, position: Floats) -> Floats:
        return self._start + self._basis @ (position.reshape(self._start.shape) * self._stretch)

    def __call__(self, position: Floats) -> tuple[float, Floats]:
        weights = self.weights(position).astype(np.float32)
        within = self._run.n_jobs if len(self._examples) == 1 else 1

        expect = partial(_expect, weights, self._steps, within)
        shards = [
            self._examples[first::_SHARDS] for first in range(min(len(self._examples), _SHARDS))
        ]
        loss, gradient = -(weights * self._observed).sum(), -self._observed
        for log_partition, counts in self._run.map(expect, shards):
            loss += log_partition
            gradient += counts
        pull = self._precision.ravel() * position
        return loss + position @ pull / 2, (self._basis.T @ gradient * self._stretch).ravel() + pull


def _expect(
    weights: Singles,
    steps: Indices,
    n_jobs: int | None,
    shard: Sequence[Stored[Example]],
) -> tuple[float, Floats]:
    log_partition, counts = 0.0, np.zeros(weights.shape)
    for example in interruptible(shard):
        features, (starts, horizons, _, _) = example.load()
        found = irl.expected_features(weights, features, steps, starts, horizons, n_jobs=n_jobs)
        log_partition += found.log_partition
        counts += found.counts
    return log_partition, counts


def fit_weights(
    examples: Sequence[Stored[Example]],
    steps: Indices,
    *,
    cell_size: float,
    scales: Floats,
    max_iter: int,
    tol: float,
    run: Execution,
) -> Fit:
    """`scales` are the prior's standard deviations for the features after the constant one."""
    covariance = action_covariance(steps * cell_size)
    objective = Objective(examples, steps, covariance, np.append(_BIAS_SCALE, scales), run)
    losses: list[float] = []
    numbers = itertools.count(1)
    # L-BFGS tries a first step of length 1, and the optimum is about this far away.
    unit = np.sqrt(objective.n_saccades) / 10

    def scaled(position: Floats) -> tuple[float, Floats]:
        # Given the same answers, L-BFGS asks the same questions, so it needs no saving.
        loss, gradient = run.once(f"Gradient {next(numbers)}", lambda: objective(position * unit))
        return loss / objective.n_saccades, gradient * unit / objective.n_saccades

    with run.track("Fitting rewards", max_iter) as advance:

        def report(intermediate_result: optimize.OptimizeResult) -> None:
            advance(1)
            losses.append(intermediate_result.fun)
            if len(losses) > 3 and losses[-4] - losses[-1] < 3 * tol:
                raise StopIteration

        result = optimize.minimize(
            scaled,
            np.zeros(objective.size),
            jac=True,
            method="L-BFGS-B",
            callback=report,
            options={"maxiter": max_iter, "maxcor": 30, "ftol": 1e-8, "gtol": 0},
        )
    return Fit(objective.weights(result.x * unit), result.nit)
