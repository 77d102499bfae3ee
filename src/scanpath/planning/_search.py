"""Heuristic search value iteration (Smith & Simmons 2005), with bounds that always hold."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

from .. import _ext
from .._errors import warn
from ._arrays import parts
from ._bounds import FirstBounds
from ._policy import Policy
from ._pomdp import POMDP

MAX_BYTES = 2**30
_AIM = 0.5  # the share of the gap at the start that a trial may leave
_RANDOM = 0.5  # the share of trials that draw their observations
_MOST_PATH_ENTRIES = 2**24


def search(
    model: POMDP,
    horizon: int | None,
    precision: float,
    deadline: float,
    report: Callable[[], object],
) -> Policy:
    """Follow the most promising action and the least known belief, then back up along the way."""
    now = perf_counter()
    layers = FirstBounds(model).layers(horizon, precision, now + (deadline - now) / 3)
    matrices = *parts(model.transitions), *parts(model.emissions)
    kernel = _ext.pomdp.Search(*matrices, model.rewards, model.discount, len(model.observations))
    deepest = horizon or max(2, min(10_000, _MOST_PATH_ENTRIES // len(model.states)))
    path = np.empty((deepest + 1, len(model.states)))
    path[0], rng = model.start, np.random.default_rng(0)

    def step(depth: int) -> tuple["_ext.pomdp.Bounds", "_ext.pomdp.Bounds"]:
        here, after = layers[depth : depth + 2] if horizon else (layers[0], layers[0])
        here.make_room(kernel, deadline)
        return here.view, after.view

    lower, upper = kernel.bounds(layers[0].view, model.start)

    def converged() -> bool:
        return upper - lower <= max(precision, 1e-9 * abs(upper))

    while not converged() and perf_counter() < deadline:
        if sum(layer.n_bytes for layer in layers) > MAX_BYTES:
            message = f"The search stopped early, as its bounds fill {MAX_BYTES >> 20:,} MiB."
            warn(message, stacklevel=3)
            break
        slack, depth, varies = _AIM * (upper - lower), 0, rng.random() < _RANDOM
        while depth + 1 < deepest and perf_counter() < deadline:
            slack /= max(model.discount, 1e-9)
            draw = rng.random() if varies else -1
            if not kernel.descend(*step(depth), path[depth], slack, draw, path[depth + 1]):
                break
            depth += 1
        for back in range(depth, -1, -1):
            if not back or perf_counter() < deadline:
                low, high = kernel.back_up(*step(back), path[back])
        lower, upper = low, min(upper, high)
        report()
    stages = [layer.vectors() for layer in layers[: horizon or 1]]
    return Policy(model.actions, stages, lower, max(lower, upper), converged(), horizon)
