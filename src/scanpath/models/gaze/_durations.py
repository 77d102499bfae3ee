"""Fixation durations: log-normal, about a linear function of the place and the saccade to it."""

import numpy as np

from ..._types import Floats, Singles
from ._operators import CELL, tents
from ._readout import N_HIDDEN, Readout
from ._softmax import N_STEPS, Queries

Doubles = Floats

_N_AMPLITUDES = 5
# The weights, then the mean and the standard deviation of the logarithm.
N_WEIGHTS = N_HIDDEN + N_STEPS + _N_AMPLITUDES + 2
_RIDGE = 30.0


def describe(readout: Readout, queries: Queries) -> Doubles:
    begins, currents, _, x, y = queries.rows.T
    amplitudes = np.hypot(*(queries.rows[:, 3:] - queries.cells[currents]).T) * CELL
    return np.column_stack(
        [
            np.log1p(readout.hidden[:, y * readout.planes.shape[2] + x].T),
            np.eye(N_STEPS)[np.minimum(currents - begins, N_STEPS - 1)],
            tents(np.log2(1 + amplitudes), _N_AMPLITUDES),
        ]
    )


def fit(descriptions: Doubles, durations: Doubles) -> Singles | None:
    """None if too few durations are known."""
    known = durations > 0
    if known.sum() < 2:
        return None
    X, logs = descriptions[known], np.log(durations[known])
    centered = X - X.mean(axis=0)
    gram = centered.T @ centered + _RIDGE * np.eye(X.shape[1])
    weights = np.linalg.solve(gram, centered.T @ logs)
    residuals = logs - X @ weights
    return np.append(weights, [residuals.mean(), residuals.std()]).astype(np.float32)


def draw(weights: Singles, descriptions: Doubles, rng: np.random.Generator) -> Doubles:
    logs = rng.normal(descriptions @ weights[:-2] + weights[-2], abs(weights[-1]))
    return np.exp(logs.clip(0, 12)).round()
