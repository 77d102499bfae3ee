"""The next-fixation softmax, for one query. The arrays are those of the kernel, unpadded."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import Floats

MAX_LAG = 32


class Terms(NamedTuple):
    planes: Floats  # (n_planes + 1, rows, columns); the last is gated
    coefficients: Floats  # (n_planes,)
    saccades: Floats  # an offset table
    returns: Floats  # (n_lags, window, window)


def _around(table: Floats, cell: NDArray[np.intp], shape: tuple[int, ...]) -> tuple[tuple, Floats]:
    """The index into a table centred on `cell` of each cell of the grid, and 1 where it has one."""
    rows, columns = np.indices(shape)
    y, x = rows - cell[1] + table.shape[0] // 2, columns - cell[0] + table.shape[1] // 2
    inside = (y >= 0) & (y < table.shape[0]) & (x >= 0) & (x < table.shape[1])
    return (y * inside, x * inside), inside.astype(float)


def _earlier(history: NDArray[np.intp], n_lags: int) -> list[tuple[int, NDArray[np.intp]]]:
    lags = enumerate(history[-2::-1][:MAX_LAG])
    return [(min(lag, n_lags - 1), cell) for lag, cell in lags if cell[0] >= 0]


def log_density(terms: Terms, gate: Floats, history: NDArray[np.intp]) -> Floats:
    """`history` is the visited cells (x, y), the current one last."""
    shape = terms.planes.shape[1:]
    offsets, _ = _around(gate, history[-1], shape)
    logits = np.tensordot(terms.coefficients, terms.planes[:-1], 1)
    logits += gate[offsets] * terms.planes[-1] + terms.saccades[offsets]
    for lag, cell in _earlier(history, len(terms.returns)):
        index, inside = _around(terms.returns[lag], cell, shape)
        logits += terms.returns[lag][index] * inside
    return logits - np.logaddexp.reduce(logits, axis=None)


def gradient(
    terms: Terms, gate: Floats, history: NDArray[np.intp], target: NDArray[np.intp]
) -> Terms:
    """Of the log density at the target: observed less expected."""
    errors = -np.exp(log_density(terms, gate, history))
    errors[target[1], target[0]] += 1
    offsets, _ = _around(gate, history[-1], errors.shape)
    saccades, returns = np.zeros(terms.saccades.shape), np.zeros(terms.returns.shape)
    saccades[offsets] = errors
    for lag, cell in _earlier(history, len(returns)):
        index, inside = _around(returns[lag], cell, errors.shape)
        np.add.at(returns[lag], index, errors * inside)
    planes = np.array([*np.multiply.outer(terms.coefficients, errors), gate[offsets] * errors])
    return Terms(planes, (terms.planes[:-1] * errors).sum(axis=(1, 2)), saccades, returns)


def draw(density: Floats, uniform: float) -> tuple[int, int]:
    y, x = divmod(int(np.exp(density).cumsum().searchsorted(uniform, "right")), density.shape[1])
    return x, y
