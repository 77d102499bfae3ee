"""The backward and forward passes: scaled float32, or the log domain where that cannot cope."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .. import _ext
from .._execution import Execution
from .._types import Floats, Indices, Singles
from ._problem import Problem

_CHUNK_ENTRIES = 2**20


class ScaledPasses:
    """Exponentiates the rewards once, after which each step is a sweep of multiply-adds."""

    def __init__(self, problem: Problem, horizon: int) -> None:
        self._order = _sweep_order(problem.actions)
        self._n_features = problem.weights.shape[1]
        size = _ext.irl.table_size(problem.height, problem.width, len(problem.actions))
        self._sweeps = _ext.irl.Sweeps(
            problem.weights[self._order],
            problem.features,
            problem.actions[self._order],
            horizon,
            np.empty(size, np.float32),  # NumPy asks for huge pages
            Execution(problem.n_jobs).threads(),
        )
        self.log_partition = np.empty((horizon + 1, problem.height, problem.width))
        self.in_range = self._sweeps.backward(self.log_partition)

    def visits(self, starts: Singles) -> Singles:
        self._sweeps.forward(starts, 0)
        return starts

    def counts(self, starts: Singles) -> Floats:
        self._sweeps.forward(starts, 1)
        counts = np.zeros((len(self._order), self._n_features))
        self._sweeps.count_features(counts)
        return counts[np.argsort(self._order)]


def _sweep_order(actions: Indices) -> Indices:
    """Neighbours in this order land on nearby rows, which stay cached, and whole vectors apart.

    A load that partly overlaps a recent store would stall.
    """
    dx, dy = actions.T
    return np.lexsort((dx, dy, dx % 8, dy // 12))


class LogPasses:
    """Recomputes the policy at each step. Slower, but right for any rewards and for dead ends."""

    def __init__(self, problem: Problem, horizon: int) -> None:
        self._problem = problem
        self.log_partition = np.zeros((horizon + 1, problem.height, problem.width))
        for steps in range(1, horizon + 1):
            for cells in self._chunks(np.ones((problem.height, problem.width))):
                choices = problem.choose(cells, self.log_partition[steps - 1])
                self.log_partition[steps, cells[:, 1], cells[:, 0]] = choices.log_partition

    def _chunks(self, mass: NDArray[np.floating]) -> Iterator[Indices]:
        cells = np.ascontiguousarray(np.argwhere(mass)[:, ::-1])
        size = _CHUNK_ENTRIES // len(self._problem.actions) + 1
        for first in range(0, len(cells), size):
            yield cells[first : first + size]

    def visits(self, starts: Singles) -> Singles:
        self.counts(starts)
        return starts

    def counts(self, starts: Singles) -> Floats:
        problem, visits = self._problem, starts
        counts = np.zeros(problem.weights.shape)
        shifts = problem.actions @ (1, problem.width)
        for steps in range(len(visits) - 1, 0, -1):
            for cells in self._chunks(visits[steps]):
                x, y = cells.T
                policy = problem.choose(cells, self.log_partition[steps - 1], keep=True)
                assert policy.probabilities is not None
                flow = policy.probabilities * visits[steps, y, x, None]
                counts += flow.T @ problem.features[y, x]
                source, action = np.nonzero(flow)
                targets = (y * problem.width + x)[source] + shifts[action]
                arrivals = np.bincount(targets, flow[source, action], visits[0].size)
                visits[steps - 1] += arrivals.reshape(visits[0].shape)
        return counts


def run_backward(problem: Problem, horizon: int) -> ScaledPasses | LogPasses:
    """The backward pass.

    The result's `visits` and `counts` run the forward pass, once, from the mass that starts in
    each (steps to go, row, column). They overwrite that array with the visits.
    """
    problem.check_size("steps", 4 * horizon)
    passes = ScaledPasses(problem, horizon)
    return passes if passes.in_range else LogPasses(problem, horizon)
