"""Linear maps between grids, as a small matrix per axis, so that their transposes come free."""

import functools

import numpy as np
from numpy.typing import NDArray

from ..._types import Singles
from ...data import Stimulus

CELL = 0.5  # degrees


def grid_shape(stimulus: Stimulus, degrees: float = CELL) -> tuple[int, int]:
    """(rows, columns) of cells of about that size that tile the image, none under a pixel."""
    cell = degrees * stimulus.pixels_per_degree
    rows, columns = (min(max(round(side / cell), 1), side) for side in stimulus.size[::-1])
    return rows, columns


def apply(planes: Singles, down: Singles, across: Singles) -> Singles:
    """`down @ plane @ across.T` for each of (n, rows, columns) planes."""
    narrowed = planes.reshape(-1, planes.shape[2]) @ across.T
    return down @ narrowed.reshape(len(planes), -1, len(across))


def tents(positions: NDArray[np.floating], n_knots: int) -> Singles:
    """(n, n_knots) weights of linear interpolation between knots at 0, 1, ..."""
    distances = np.abs(positions.clip(0, n_knots - 1)[:, None] - np.arange(n_knots))
    return np.maximum(1 - distances, 0).astype(np.float32)


@functools.lru_cache(maxsize=256)
def resize_matrix(target: int, source: int) -> Singles:
    """Linear interpolation, or averaging where the source is finer."""
    if source > target:
        weights = resize_matrix(source, target).T
        return weights / weights.sum(axis=1, keepdims=True)
    return tents((np.arange(target) + 0.5) * source / target - 0.5, source)


@functools.lru_cache(maxsize=256)
def blur_matrix(n_cells: int, degrees: float) -> Singles:
    offsets = np.subtract.outer(*[np.arange(n_cells)] * 2) * CELL / degrees
    weights = np.exp(-0.5 * offsets**2) * (np.abs(offsets) < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
