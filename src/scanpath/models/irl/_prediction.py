"""The IRL policy as a density over pixels."""

from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.special import ndtr, ndtri

from ... import irl
from ..._types import Floats, Indices, Singles
from ...data import Stimulus
from .._grid import Grid
from .._prediction import Prediction

# A place's worth shows only in the rewards of later steps, so some must always remain.
LOOK_AHEAD = 2
FLOOR = 0.003  # the share of a uniform density
SPREAD = 1.7  # landing noise over quantisation error


class IRLPrediction(Prediction):
    """An action is drawn at the current cell, and lands with Gaussian noise, cut to the image."""

    def __init__(
        self,
        stimulus: Stimulus,
        task: str,
        grid: Grid,
        problem: tuple[Floats, Singles, Indices],
        errors: Floats,
        horizon: int,
        n_jobs: int | None,
    ) -> None:
        super().__init__(stimulus, task)
        self._grid, self._problem, self._horizon, self._n_jobs = grid, problem, horizon, n_jobs
        self._steps = problem[2]
        self._sigmas = SPREAD * errors * grid.cell
        self._policy = irl.Policy(*problem, horizon + LOOK_AHEAD, n_jobs=n_jobs)

    @cached_property
    def saliency(self) -> Floats:
        """The expected visits of a scanpath of the usual length, from the centre."""
        start = self._grid.cells_of(np.array(self.stimulus.center))
        visits = irl.expected_visits(
            *self._problem, start, self._horizon + LOOK_AHEAD, n_jobs=self._n_jobs
        )[1 : self._horizon + 1].sum(axis=0, dtype=np.float64)
        # Landings favour the vocabulary's lattice, which the landing noise smooths out.
        sigma = np.median(self._sigmas) / self._grid.cell
        pixels = self._grid.to_pixels(ndimage.gaussian_filter(visits, sigma))
        return self._floored(pixels / pixels.sum())

    def _floored(self, probabilities: Floats) -> Floats:
        return (1 - FLOOR) * probabilities + FLOOR / (self.stimulus.width * self.stimulus.height)

    def _steps_to_go(self, n_taken: int) -> int:
        return max(self._horizon - n_taken, 1) + LOOK_AHEAD

    def _mixture(self, position: Floats, n_taken: int) -> tuple[Floats, Floats, Floats]:
        """The weight, centre and standard deviation of each possible landing."""
        cell = self._grid.cells_of(position)
        weights = self._policy.probabilities(cell, self._steps_to_go(n_taken))[0]
        possible = weights > 0
        centers = self._landings(cell + self._steps[possible])
        return weights[possible], centers, self._sigmas[possible, None]

    def _landings(self, cells: Indices) -> Floats:
        return np.minimum((cells + 0.5) * self._grid.cell, self.stimulus.size)

    def _bounds(self, centers: Floats, sigmas: Floats) -> tuple[Floats, Floats]:
        """Each Gaussian's distribution function at the image's top left, and its mass inside."""
        low = ndtr(-centers / sigmas)
        return low, ndtr((self.stimulus.size - centers) / sigmas) - low

    def _log_density(self, visited: Floats) -> Floats:
        weights, centers, sigmas = self._mixture(visited[-1], len(visited) - 1)
        weights = weights / self._bounds(centers, sigmas)[1].prod(axis=1)
        across, down = (
            np.diff(ndtr((np.arange(side + 1) - centers[:, axis, None]) / sigmas))
            for axis, side in enumerate(self.stimulus.size)
        )
        # Far tails would be subnormal in the product, and are nothing beside the floor.
        across[across < 1e-30], down[down < 1e-30] = 0, 0
        return np.log(self._floored((down.T * weights) @ across))

    def _log_likelihood(self, visited: Floats, steps: Indices) -> Floats:
        probabilities = []
        for step in steps:
            weights, centers, sigmas = self._mixture(visited[step], int(step))
            corner = (np.floor(visited[step + 1]) - centers) / sigmas
            shares = (ndtr(corner + 1 / sigmas) - ndtr(corner)) / self._bounds(centers, sigmas)[1]
            probabilities.append(weights @ (shares[:, 0] * shares[:, 1]))
        return np.log(self._floored(np.array(probabilities)))

    def _draw_pixels(self, visited: Floats, rng: np.random.Generator) -> Indices:
        cells = self._grid.cells_of(visited[:, -1])
        steps_to_go = self._steps_to_go(visited.shape[1] - 1)
        actions = self._policy.draw(cells, steps_to_go, random_state=rng)
        centers, sigmas = self._landings(cells + self._steps[actions]), self._sigmas[actions, None]
        low, inside = self._bounds(centers, sigmas)
        uniforms = rng.random(centers.shape)
        points = centers + sigmas * ndtri(low + inside * uniforms)
        stray = rng.random(len(points)) < FLOOR
        points[stray] = uniforms[stray] * self.stimulus.size
        return points.clip(0, np.subtract(self.stimulus.size, 1)).astype(np.intp)
