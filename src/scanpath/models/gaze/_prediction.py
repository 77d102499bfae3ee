"""The model's distribution on one image."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ..._types import Floats, Indices, Singles
from ...data import Stimulus
from .._prediction import Prediction
from . import _durations
from ._operators import resize_matrix
from ._readout import PRIORITY, SALIENCY, Features, Readout
from ._softmax import Queries, Softmax
from ._tables import geometry


def to_cells(points: Floats, size: tuple[int, int], shape: tuple[int, int]) -> Indices:
    """The cell (x, y) of each point's pixel, or -1 for NaN."""
    cells = (np.floor(points) + 0.5) * shape[::-1] // size
    return np.nan_to_num(cells, nan=-1).astype(np.intp)


class GazePrediction(Prediction):
    """The next fixation's cell comes from the softmax, and its pixels are equally likely.

    Attributes
    ----------
    priority : (rows, columns) array
        The image's own pull on each cell, in log units, without centre bias or history.
    """

    def __init__(
        self,
        stimulus: Stimulus,
        task: str,
        weights: Mapping[str, Singles],
        features: Features,
        durations: Singles | None,
    ) -> None:
        super().__init__(stimulus, task)
        self._readout, self._shape = Readout(weights, features), features.shape
        self._durations, self.priority = durations, self._readout.planes[PRIORITY]
        layout = geometry(*features.shape)
        self._softmax = Softmax(weights, self._readout, layout, layout.tables(weights))
        # The number of pixels in each row and in each column of cells.
        self._heights, self._widths = (
            np.bincount(((np.arange(side) + 0.5) * n // side).astype(np.intp))
            for side, n in zip(stimulus.size[::-1], features.shape, strict=True)
        )

    @cached_property
    def saliency(self) -> Floats:
        """From an output of its own, which is trained on fixations without their history."""
        logits = self._readout.planes[SALIENCY].astype(np.float64)
        weights = np.exp(np.maximum(logits - logits.max(), -50))
        down, across = map(resize_matrix, self.stimulus.size[::-1], self._shape)
        return (
            down
            @ (weights / (down.sum(0, np.float64) @ weights @ across.sum(0, np.float64)))
            @ across.T
        )

    def _cells(self, points: Floats) -> Indices:
        return to_cells(points, self.stimulus.size, self._shape)

    def _log_density(self, visited: Floats) -> Floats:
        last = np.array([len(visited) - 1])
        queries = Queries.of(self._cells(visited), 0 * last, last, np.zeros((1, 2), np.intp))
        cells = self._softmax.log_densities(queries)[0] - np.log(
            np.outer(self._heights, self._widths)
        )
        return cells.repeat(self._heights, axis=0).repeat(self._widths, axis=1)

    def _log_likelihood(self, visited: Floats, steps: Indices) -> Floats:
        cells = self._cells(visited)
        x, y = cells[steps + 1].T
        values = self._softmax.log_likelihoods(
            Queries.of(cells, 0 * steps, steps, cells[steps + 1])
        )
        return values - np.log(self._heights[y] * self._widths[x])

    def _draw_pixels(self, visited: Floats, rng: np.random.Generator) -> Indices:
        n_paths, n_visited = visited.shape[:2]
        begins, cells = np.arange(n_paths) * n_visited, self._cells(visited.reshape(-1, 2))
        queries = Queries.of(cells, begins, begins + n_visited - 1, np.zeros((n_paths, 2), np.intp))
        x, y = self._softmax.draw(queries, rng.random(len(begins))).T
        sides = (self._widths, x), (self._heights, y)
        return np.column_stack([n.cumsum()[at] - 1 - rng.integers(n[at]) for n, at in sides])

    def _fill(self, visited: Floats, rng: np.random.Generator) -> Floats:
        paths = super()._fill(visited, rng)
        if self._durations is None:
            return paths
        queries = Queries.along(list(self._cells(visited)))
        drawn = _durations.draw(self._durations, _durations.describe(self._readout, queries), rng)
        return np.dstack([paths, drawn.reshape(paths.shape[:2])])
