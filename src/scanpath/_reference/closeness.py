"""Sums of exp(-d²) over pairs of points, pair by pair. The lattice kernels approximate these."""

import numpy as np

from .._types import Floats, Indices


def _closeness(points: Floats) -> Floats:
    return np.exp(-((points[:, None] - points) ** 2).sum(axis=-1))


def between_groups(points: Floats, weights: Floats, groups: Indices, n_groups: int) -> Floats:
    members = np.eye(n_groups)[groups] * weights[:, None]
    return members.T @ _closeness(points) @ members


def to_others(points: Floats, owners: Indices, groups: Indices, n_groups: int) -> Floats:
    return (_closeness(points) * (owners[:, None] != owners)) @ np.eye(n_groups)[groups]
