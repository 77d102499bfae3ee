"""Maximum-entropy IRL on a grid, in the log domain. Arrays are indexed [action, row, column]."""

import numpy as np
from numpy.typing import NDArray

from .._types import Floats

Steps = NDArray[np.intp]


def shifted(plane: Floats, dx: int, dy: int, fill: float) -> Floats:
    """The value one step away from each cell, or `fill` off the grid."""
    rows, columns = np.indices(plane.shape)
    rows, columns = rows + dy, columns + dx
    inside = (rows >= 0) & (rows < plane.shape[0]) & (columns >= 0) & (columns < plane.shape[1])
    return np.where(inside, plane[rows * inside, columns * inside], fill)


def action_values(weights: Floats, features: Floats, actions: Steps, next_values: Floats) -> Floats:
    """log Z(s, a), given log Z of one step fewer."""
    rewards = np.einsum("ad,yxd->ayx", weights, features)
    return rewards + [shifted(next_values, dx, dy, -np.inf) for dx, dy in actions]


def log_partition(weights: Floats, features: Floats, actions: Steps, horizon: int) -> Floats:
    """(horizon + 1, height, width) log Z, by steps to go."""
    values = [np.zeros(features.shape[:2])]
    for _ in range(horizon):
        values.append(np.logaddexp.reduce(action_values(weights, features, actions, values[-1])))
    return np.array(values)


def policy(weights: Floats, features: Floats, actions: Steps, next_values: Floats) -> Floats:
    """p(a | s) = Z(s, a) / Z(s); zero at a dead end."""
    values = action_values(weights, features, actions, next_values)
    totals = np.logaddexp.reduce(values)
    return np.exp(values - np.where(np.isfinite(totals), totals, 0))


def expectations(
    weights: Floats, features: Floats, actions: Steps, start: tuple[int, int], horizon: int
) -> tuple[Floats, Floats]:
    """The visits after each step, and the expected feature counts."""
    values = log_partition(weights, features, actions, horizon)
    visits, counts = np.zeros_like(values), np.zeros(weights.shape)
    visits[0, start[1], start[0]] = 1
    for step in range(horizon):
        flows = visits[step] * policy(weights, features, actions, values[horizon - step - 1])
        counts += np.einsum("ayx,yxd->ad", flows, features)
        for flow, (dx, dy) in zip(flows, actions, strict=True):
            visits[step + 1] += shifted(flow, -dx, -dy, 0)
    return visits, counts


def draw(probabilities: Floats, uniforms: Floats) -> Steps:
    """An action for each row of probabilities."""
    return (probabilities.cumsum(axis=1) <= uniforms[:, None]).sum(axis=1)
