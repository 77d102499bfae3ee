"""Saccades as a small vocabulary of steps on a grid."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from ..._types import Floats, Indices
from ...data import Sequences
from .._grid import Grid

_MOST_SACCADES = 50_000
_CELL_VARIANCE = 1 / 12  # of a position within its cell


class Demonstrations(NamedTuple):
    """One image's scanpaths as steps, cut into pieces of at most the horizon."""

    starts: Indices  # (n_pieces, 2) cells
    horizons: Indices  # (n_pieces,)
    cells: Indices  # (n_steps, 2) where each step was taken
    actions: Indices  # (n_steps,)


def chains(sequences: Sequences) -> list[Floats]:
    """Positions joined by saccades: each run, after its origin where that is known."""
    runs = np.split(sequences.points, sequences.lengths.cumsum()[:-1])
    joined = [
        run if np.isnan(origin[0]) else np.vstack([origin, run])
        for origin, run in zip(sequences.origins, runs, strict=True)
    ]
    return [chain for chain in joined if len(chain) > 1]


def learn_vocabulary(saccades: Floats, n_actions: int, seed: int) -> tuple[Indices, Floats]:
    """Cluster saccades, given in cells, and round the centres to distinct steps.

    Returns the steps, and each one's quantisation error per axis in cells. Staying in the cell is
    always among them, so no cell is a dead end.
    """
    if len(saccades) > _MOST_SACCADES:
        saccades = np.random.default_rng(seed).choice(saccades, _MOST_SACCADES, replace=False)
    centers = np.unique(saccades.round(), axis=0)
    if len(centers) >= n_actions:
        from sklearn.cluster import KMeans  # slow to import, and predicting has no use for it

        # On several threads, k-means adds its sums in an order that varies.
        with threadpool_limits(1, "openmp"):
            kmeans = KMeans(n_actions - 1, n_init=1, max_iter=30, random_state=seed % 2**32)
            centers = kmeans.fit(saccades).cluster_centers_.round()
    steps = np.unique(np.vstack([centers, (0, 0)]).astype(np.intp), axis=0)

    tree = KDTree(steps)
    distances, nearest = tree.query(saccades)
    # One imaginary saccade halfway to the third-nearest step steadies the rare ones.
    spacing = tree.query(steps, k=[min(4, len(steps))])[0][:, 0] / 2
    squares = np.bincount(nearest, distances**2, len(steps)) + spacing**2
    variances = squares / (np.bincount(nearest, minlength=len(steps)) + 1) / 2
    return steps, np.sqrt(variances + _CELL_VARIANCE)


def encode(paths: list[Floats], grid: Grid, steps: Indices, horizon: int) -> Demonstrations:
    """Take the step that lands nearest to each fixation.

    Each step leaves from where the last one landed, so that errors do not add up.
    """
    lengths = np.array([len(path) - 1 for path in paths])
    firsts = np.cumsum(lengths) - lengths
    targets = np.concatenate([path[1:] for path in paths]) / grid.cell - 0.5
    current = grid.cells_of(np.array([path[0] for path in paths]))
    cells, actions = np.empty((len(targets), 2), np.intp), np.empty(len(targets), np.intp)
    rows, columns = grid.shape
    for t in range(lengths.max()):
        going = np.flatnonzero(lengths > t)
        at = firsts[going] + t
        x, y = current[going, :1] + steps[:, 0], current[going, 1:] + steps[:, 1]
        errors = (x - targets[at, :1]) ** 2 + (y - targets[at, 1:]) ** 2
        errors[(x < 0) | (y < 0) | (x >= columns) | (y >= rows)] = np.inf
        cells[at], actions[at] = current[going], errors.argmin(axis=1)
        current[going] += steps[actions[at]]

    position = np.arange(len(targets)) - firsts.repeat(lengths)
    heads = np.flatnonzero(position % horizon == 0)
    return Demonstrations(cells[heads], np.diff(heads, append=len(targets)), cells, actions)
