"""Histograms of oriented gradients."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._types import Floats


def votes(image: Floats, n_orientations: int) -> Floats:
    """(height, width, n_orientations): each pixel's gradient, shared between two bins."""
    image = np.atleast_3d(image).astype(np.float64)
    dx, dy = np.zeros_like(image), np.zeros_like(image)
    dx[:, 1:-1] = image[:, 2:] - image[:, :-2]
    dy[1:-1] = image[2:] - image[:-2]
    strongest = (dx**2 + dy**2).argmax(axis=2, keepdims=True)
    dx, dy = np.take_along_axis(dx, strongest, 2), np.take_along_axis(dy, strongest, 2)
    position = np.arctan2(dy, dx) % np.pi / np.pi * n_orientations
    distance = np.abs(position - (np.arange(n_orientations) + 0.5))
    return np.hypot(dx, dy) * np.maximum(1 - np.minimum(distance, n_orientations - distance), 0)


def blocks(votes: Floats, cell_size: int, block_size: int) -> Floats:
    """Bilinear cells, in blocks normalised by L2-Hys."""

    def pooling(length: int) -> Floats:
        centers = (np.arange(length // cell_size) + 0.5) * cell_size
        distance = np.abs(np.arange(length) + 0.5 - centers[:, None])
        return np.maximum(1 - distance / cell_size, 0) / cell_size

    def normalize(values: Floats) -> Floats:
        return values / np.sqrt((values**2).sum(axis=(2, 3, 4), keepdims=True) + 1e-10)

    rows, columns = pooling(votes.shape[0]), pooling(votes.shape[1])
    cells = np.einsum("iy,jx,yxb->ijb", rows, columns, votes, optimize=True)
    windows = np.moveaxis(sliding_window_view(cells, (block_size, block_size), axis=(0, 1)), 2, 4)
    return normalize(np.minimum(normalize(windows), 0.2))


def descriptor(
    votes: Floats,
    point: tuple[float, float],
    grids: Sequence[tuple[int, int]],
    step: int,
    noise_floor: float,
) -> Floats:
    """The grids around one point, each divided by its total."""
    x, y = (int(np.floor(coordinate / step + 0.5)) * step for coordinate in point)
    parts = []
    for side, size in grids:
        edges = np.arange(side + 1) * size - side * size // step // 2 * step
        xs, ys = np.maximum(x + edges, 0), np.maximum(y + edges, 0)
        cells = np.array([
            votes[ys[i] : ys[i + 1], xs[j] : xs[j + 1]].sum(axis=(0, 1))
            for i in range(side)
            for j in range(side)
        ])  # fmt: skip
        parts.append(cells.ravel() / (cells.sum() + noise_floor * (side * size) ** 2))
    return np.concatenate(parts)
