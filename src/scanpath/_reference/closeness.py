"""Sums of exp(-d²) over pairs of points, pair by pair. The lattice kernels approximate these."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


def _closeness(points: Array) -> Array:
    return np.exp(-((points[:, None] - points) ** 2).sum(axis=-1))


def between_groups(points: Array, weights: Array, groups: Indices, n_groups: int) -> Array:
    members = np.eye(n_groups)[groups] * weights[:, None]
    return members.T @ _closeness(points) @ members


def to_others(points: Array, owners: Indices, groups: Indices, n_groups: int) -> Array:
    return (_closeness(points) * (owners[:, None] != owners)) @ np.eye(n_groups)[groups]
