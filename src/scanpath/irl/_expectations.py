"""Partition functions, and expectations under the distribution of paths."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_array, check_int
from .._errors import InputError
from .._types import Floats, Singles
from ._passes import LogPasses, ScaledPasses, run_backward
from ._problem import MAX_HORIZON, Problem, raise_if_stuck


class ExpectedFeatures(NamedTuple):
    """`log Z`, and its gradient with respect to the weights.

    Attributes
    ----------
    log_partition : float
        The natural log of Z, the sum of `exp(total reward)` over all paths.
    counts : (n_actions, n_features) array
        The expected sum of the features over the steps that take each action.
    """

    log_partition: float
    counts: Floats


def log_partition(
    weights: ArrayLike,
    features: ArrayLike,
    actions: ArrayLike,
    horizon: int,
    *,
    n_jobs: int | None = None,
) -> Floats:
    """Compute `log Z` from every cell, for every number of steps.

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

    Returns
    -------
    (horizon + 1, height, width) array
        Natural logarithms; `-inf` where no path of that many steps stays on the grid.

    References
    ----------
    Ziebart, Maas, Bagnell & Dey (2008). Maximum entropy inverse reinforcement learning. AAAI.
    """
    horizon = check_int("horizon", horizon, high=MAX_HORIZON)
    return run_backward(Problem(weights, features, actions, n_jobs), horizon).log_partition


def expected_features(
    weights: ArrayLike,
    features: ArrayLike,
    actions: ArrayLike,
    start: ArrayLike,
    horizon: ArrayLike,
    *,
    n_jobs: int | None = None,
) -> ExpectedFeatures:
    """The log partition function and the expected feature counts.

    The log likelihood of demonstrations is `(weights * observed).sum() - log_partition`, and its
    gradient is `observed - counts` (Mathe & Sminchisescu 2013, equations 2 to 5).

    Parameters
    ----------
    weights : (n_actions, n_features) array
        Action `a` in a cell earns `weights[a]` times that cell's features.
    features : (height, width, n_features) array
        What describes each cell of the grid.
    actions : (n_actions, 2) array of int
        Steps `(dx, dy)` in cells.
    start : (x, y), or (n_paths, 2) array of int
        The cell in which each path begins.
    horizon : int, or (n_paths,) array of int
        The number of steps. With several paths both results are summed over them, at the cost of
        the longest one alone.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.

    Returns
    -------
    log_partition : float
    counts : (n_actions, n_features) array
        The expected sum of `features[s]` over the steps that take each action.

    References
    ----------
    Ziebart, Maas, Bagnell & Dey (2008). Maximum entropy inverse reinforcement learning. AAAI.

    Mathe & Sminchisescu (2013). Action from still image dataset and inverse optimal control to
    learn task specific visual scanpaths. NIPS.

    Examples
    --------
    >>> features, actions = np.ones((1, 3, 1)), [(-1, 0), (1, 0)]
    >>> log_z, counts = expected_features(np.zeros((2, 1)), features, actions, (1, 0), horizon=2)
    >>> round(float(np.exp(log_z))), counts.ravel().round(3)
    (2, array([1., 1.]))
    """
    passes, starts, total = _prepare(Problem(weights, features, actions, n_jobs), start, horizon)
    return ExpectedFeatures(total, passes.counts(starts))


def expected_visits(
    weights: ArrayLike,
    features: ArrayLike,
    actions: ArrayLike,
    start: ArrayLike,
    horizon: int,
    *,
    n_jobs: int | None = None,
) -> Singles:
    """Say where a path is likely to be after each step.

    Parameters
    ----------
    weights : (n_actions, n_features) array
        Action `a` in a cell earns `weights[a]` times that cell's features.
    features : (height, width, n_features) array
        What describes each cell of the grid.
    actions : (n_actions, 2) array of int
        Steps `(dx, dy)` in cells.
    start : (x, y), or (n_paths, 2) array of int
        The cell in which each path begins.
    horizon : int
        The number of steps in a path.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.

    Returns
    -------
    (horizon + 1, height, width) float32 array
        Entry t sums to the number of starts; entry 0 holds the starts themselves.

    References
    ----------
    Ziebart, Maas, Bagnell & Dey (2008). Maximum entropy inverse reinforcement learning. AAAI.
    """
    horizon = check_int("horizon", horizon, high=MAX_HORIZON)
    passes, starts, _ = _prepare(Problem(weights, features, actions, n_jobs), start, horizon)
    return passes.visits(starts)[::-1]


def _prepare(
    problem: Problem, start: ArrayLike, horizon: ArrayLike
) -> tuple[ScaledPasses | LogPasses, Singles, float]:
    """Run the backward pass. Also return the starting mass and the paths' total log Z."""
    cells = problem.check_cells("start", start)
    horizons = check_array("horizon", np.atleast_1d(horizon), ("n_paths",), np.intp)
    n_paths = max(len(cells), len(horizons))
    if not n_paths or {len(cells), len(horizons)} - {1, n_paths}:
        raise InputError(
            "start and horizon must list the same number of paths, or one for all; "
            f"got {len(cells)} and {len(horizons)}."
        )
    if horizons.min() < 1 or horizons.max() > MAX_HORIZON:
        raise InputError(f"horizon must be from 1 to {MAX_HORIZON:,}; got {horizons}.")
    cells = np.broadcast_to(cells, (n_paths, 2))
    passes = run_backward(problem, int(horizons.max()))
    index = (horizons, cells[:, 1], cells[:, 0])
    raise_if_stuck(passes.log_partition[index], cells, horizons)
    starts = np.zeros(passes.log_partition.shape, np.float32)
    np.add.at(starts, index, 1)
    return passes, starts, float(passes.log_partition[index].sum())
