"""Backups on dense arrays: transitions (A, S, S), emissions (A, S, O) and rewards (S, A)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def action_values(transitions: Array, rewards: Array, discount: float, values: Array) -> Array:
    return rewards + discount * (transitions @ values).T


def back_up(
    transitions: Array,
    emissions: Array,
    rewards: Array,
    discount: float,
    belief: Array,
    value: Callable[[Array], float],
) -> float:
    """Look one step ahead. `value` takes a belief scaled by its probability."""
    children = (belief @ transitions)[:, None, :] * emissions.swapaxes(1, 2)
    futures = [sum(value(child) for child in row if child.any()) for row in children]
    return float((belief @ rewards + discount * np.array(futures)).max())


def lower_bound(vectors: Array, belief: Array) -> float:
    return float((vectors @ belief).max())


def upper_bound(informed: Array, points: list[tuple[Array, float]], belief: Array) -> float:
    """The lower of the (S, A) informed bound and the sawtooth through the points."""
    corners = informed.max(axis=1)
    teeth = [
        corners @ belief + (belief[point > 0] / point[point > 0]).min() * (value - corners @ point)
        for point, value in points
    ]
    return float(min([(belief @ informed).max(), *teeth]))
