"""Backups on dense arrays: transitions (A, S, S), emissions (A, S, O) and rewards (S, A)."""

from collections.abc import Callable

import numpy as np

from .._types import Floats


def action_values(transitions: Floats, rewards: Floats, discount: float, values: Floats) -> Floats:
    return rewards + discount * (transitions @ values).T


def back_up(
    transitions: Floats,
    emissions: Floats,
    rewards: Floats,
    discount: float,
    belief: Floats,
    value: Callable[[Floats], float],
) -> float:
    """Look one step ahead. `value` takes a belief scaled by its probability."""
    children = (belief @ transitions)[:, None, :] * emissions.swapaxes(1, 2)
    futures = [sum(value(child) for child in row if child.any()) for row in children]
    return float((belief @ rewards + discount * np.array(futures)).max())


def lower_bound(vectors: Floats, belief: Floats) -> float:
    return float((vectors @ belief).max())


def upper_bound(informed: Floats, points: list[tuple[Floats, float]], belief: Floats) -> float:
    """The lower of the (S, A) informed bound and the sawtooth through the points."""
    corners = informed.max(axis=1)
    teeth = [
        corners @ belief + (belief[point > 0] / point[point > 0]).min() * (value - corners @ point)
        for point, value in points
    ]
    return float(min([(belief @ informed).max(), *teeth]))
