"""The maximum-entropy policy, and paths drawn from it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import RandomState, check_int, check_random_state
from .._errors import InputError
from .._types import Floats, Indices
from ._passes import run_backward
from ._problem import MAX_HORIZON, Choices, Problem, raise_if_stuck


class Paths(NamedTuple):
    """Drawn paths.

    Attributes
    ----------
    cells : (n_paths, horizon + 1, 2) array of int
        Cells `(x, y)`, the start first.
    actions : (n_paths, horizon) array of int
        The row numbers of the actions taken.
    """

    cells: Indices
    actions: Indices


class Policy:
    """The way of choosing steps that gives each path its maximum-entropy probability.

    The constructor does the costly part, the backward pass.

    Parameters
    ----------
    weights : (n_actions, n_features) array
        Action `a` in a cell earns `weights[a]` times that cell's features.
    features : (height, width, n_features) array
        What describes each cell of the grid.
    actions : (n_actions, 2) array of int
        Steps `(dx, dy)` in cells.
    horizon : int
        The number of steps in a path.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.

    Attributes
    ----------
    log_partition : (horizon + 1, height, width) array
        `log Z` from every cell, for every number of steps.

    References
    ----------
    Ziebart, Maas, Bagnell & Dey (2008). Maximum entropy inverse reinforcement learning. AAAI.

    Examples
    --------
    >>> policy = Policy(np.zeros((2, 1)), np.ones((1, 3, 1)), [(-1, 0), (1, 0)], horizon=2)
    >>> policy.probabilities([(0, 0), (1, 0)], steps_to_go=2)
    array([[0. , 1. ],
           [0.5, 0.5]])
    """

    def __init__(
        self,
        weights: ArrayLike,
        features: ArrayLike,
        actions: ArrayLike,
        horizon: int,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self._problem = Problem(weights, features, actions, n_jobs)
        horizon = check_int("horizon", horizon, high=MAX_HORIZON)
        self._values = run_backward(self._problem, horizon).log_partition

    @property
    def log_partition(self) -> Floats:
        """`log Z` by steps to go, row and column."""
        return self._values

    def probabilities(self, cells: ArrayLike, steps_to_go: int) -> Floats:
        """Give the probability of each action in some cells.

        Parameters
        ----------
        cells : (n, 2) array of int
            Cells `(x, y)`.
        steps_to_go : int
            From 1 to `horizon`, counting this step.

        Returns
        -------
        (n, n_actions) array
            Each row sums to 1.
        """
        probabilities = self._choose(cells, steps_to_go, None).probabilities
        assert probabilities is not None
        return probabilities

    def draw(
        self, cells: ArrayLike, steps_to_go: int, *, random_state: RandomState = None
    ) -> Indices:
        """Draw an action in each of some cells.

        Parameters
        ----------
        cells : (n, 2) array of int
            Cells `(x, y)`.
        steps_to_go : int
            From 1 to `horizon`, counting this step.
        random_state : int or numpy.random.Generator, optional
            The same number gives the same result.

        Returns
        -------
        (n,) array of int
            Row numbers in `actions`.
        """
        drawn = self._choose(cells, steps_to_go, check_random_state(random_state)).drawn
        assert drawn is not None
        return drawn

    def sample(
        self, start: ArrayLike, n_paths: int = 1, *, random_state: RandomState = None
    ) -> Paths:
        """Draw paths of `horizon` steps.

        Parameters
        ----------
        start : (int, int)
            The cell `(x, y)` in which they begin.
        n_paths : int
            How many to draw.
        random_state : int or numpy.random.Generator, optional
            The same number gives the same result.

        Returns
        -------
        Paths
            The cells visited and the actions taken.
        """
        first = self._problem.check_cells("start", start)
        if len(first) != 1:
            raise InputError(f"start must be one cell (x, y); got {len(first)}.")
        n_paths, horizon = check_int("n_paths", n_paths), len(self._values) - 1
        rng = check_random_state(random_state)
        cells = np.tile(first, (n_paths, horizon + 1, 1))
        taken = np.empty((n_paths, horizon), np.intp)
        for step in range(horizon):
            taken[:, step] = self.draw(cells[:, step], horizon - step, random_state=rng)
            cells[:, step + 1] = cells[:, step] + self._problem.actions[taken[:, step]]
        return Paths(cells, taken)

    def _choose(
        self, cells: ArrayLike, steps_to_go: int, rng: np.random.Generator | None
    ) -> Choices:
        checked = self._problem.check_cells("cells", cells)
        steps_to_go = check_int("steps_to_go", steps_to_go, high=len(self._values) - 1)
        uniforms = None if rng is None else rng.random(len(checked))
        choices = self._problem.choose(
            checked, self._values[steps_to_go - 1], keep=rng is None, uniforms=uniforms
        )
        raise_if_stuck(choices.log_partition, checked, steps_to_go)
        return choices
