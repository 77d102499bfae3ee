"""What a predictor returns for one image."""

from abc import ABC, abstractmethod
from collections.abc import Sized
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._checks import RandomState, check_array, check_int, check_random_state
from .._errors import InputError
from .._types import Floats, Indices
from ..data import GazeData, Stimulus

MAX_SAMPLED_FIXATIONS = 10**7


class Prediction(ABC):
    """A distribution over the scanpaths on one image.

    Probabilities are per pixel, and positions are `(x, y)` in pixels. Viewing begins at `start`:
    the image's centre, unless you give an imposed first fixation. `start` is never scored.
    A position off the image, or a row of NaN, is a gap. No saccade is known across a gap, so the
    fixation after it is predicted by `saliency`.

    Attributes
    ----------
    stimulus : Stimulus
        The image, with its size and viewing geometry.
    task : str
        What the observers are taken to be doing.
    """

    def __init__(self, stimulus: Stimulus, task: str) -> None:
        self.stimulus = stimulus
        self.task = task

    @property
    @abstractmethod
    def saliency(self) -> Floats:
        """(height, width) probabilities of a fixation at any point of a scanpath; they sum to 1."""

    def log_density(self, history: ArrayLike = (), *, start: ArrayLike | None = None) -> Floats:
        """Map where the next fixation will be.

        Parameters
        ----------
        history : (n, 2) array_like
            The earlier fixations, `(x, y)` in pixels. Empty at the start.
        start : (2,) array_like, optional
            The imposed first fixation, `(x, y)` in pixels; by default the image's centre.

        Returns
        -------
        (height, width) array
            The natural logarithm of each pixel's probability.
        """
        visited = self._after(start, "history", history)
        return _log(self.saliency) if np.isnan(visited[-1, 0]) else self._log_density(visited)

    def log_likelihood(self, path: ArrayLike, *, start: ArrayLike | None = None) -> Floats:
        """Score each fixation of a scanpath, given those before it.

        Parameters
        ----------
        path : (n, 2) array_like
            The fixations after `start`, `(x, y)` in pixels. A third column is ignored.
        start : (2,) array_like, optional
            The imposed first fixation, `(x, y)` in pixels; by default the image's centre.

        Returns
        -------
        (n,) array
            `log_density` at each fixation. A gap cannot be scored, and gets NaN.
        """
        visited = self._after(start, "path", path)
        known, values = ~np.isnan(visited[:, 0]), np.full(len(visited) - 1, np.nan)
        if (reached := np.flatnonzero(known[1:] & known[:-1])).size:
            values[reached] = self._log_likelihood(visited, reached)
        if (resumed := np.flatnonzero(known[1:] & ~known[:-1])).size:
            values[resumed] = self._log_saliency_at(visited[resumed + 1])
        return values

    def sample(
        self,
        n_scanpaths: int = 10,
        n_fixations: int = 10,
        *,
        start: ArrayLike | None = None,
        random_state: RandomState = None,
    ) -> GazeData:
        """Draw scanpaths, each fixation from `log_density`.

        Parameters
        ----------
        n_scanpaths : int
            How many to draw.
        n_fixations : int
            The length of each. `start` is not listed in them.
        start : (2,) array_like, optional
            The imposed first fixation, `(x, y)` in pixels; by default the image's centre.
        random_state : int, numpy.random.Generator or None
            Makes the random choices repeatable.

        Returns
        -------
        GazeData
            Positions are in pixels, and durations in milliseconds if the model predicts them.
        """
        n_scanpaths = check_int("n_scanpaths", n_scanpaths)
        n_fixations = check_int("n_fixations", n_fixations)
        check_int(
            "n_scanpaths × n_fixations", n_scanpaths * n_fixations, high=MAX_SAMPLED_FIXATIONS
        )
        rng = check_random_state(random_state)
        visited = np.empty((n_scanpaths, n_fixations + 1, 2))
        visited[:, 0] = self._after(start, "history", ())
        if np.isnan(visited[0, 0, 0]):
            raise InputError(f"start must be on the image; got {np.asarray(start)}.")
        paths = self._fill(visited, rng)
        return GazeData.from_paths(list(paths), self.stimulus, task=self.task)

    def _fill(self, visited: Floats, rng: np.random.Generator) -> Floats:
        """Continue (m, n + 1, 2) paths from their starts, and return them without those."""
        for step in range(1, visited.shape[1]):
            # Stopping short of 1 keeps the sum from rounding into the next pixel.
            within = rng.uniform(0, 1 - 1e-9, (len(visited), 2))
            visited[:, step] = self._draw_pixels(visited[:, :step], rng) + within
        return visited[:, 1:]

    def _after(self, start: ArrayLike | None, name: str, fixations: ArrayLike) -> Floats:
        """The start, followed by the fixations. Gaps are NaN."""
        first = self.stimulus.center if start is None else start
        parts = [check_array("start", first, (2,), finite=False)[None]]
        if not isinstance(fixations, Sized) or len(fixations):
            rows = check_array(name, fixations, ("n", "2 or 3"), finite=False)
            if rows.shape[1] not in (2, 3):
                raise InputError(f"{name} must have shape (n, 2), rows of x, y; got {rows.shape}.")
            parts.append(rows[:, :2])
        visited = np.concatenate(parts)
        visited[~self.stimulus.contains(visited)] = np.nan
        return visited

    def _log_saliency_at(self, points: Floats) -> Floats:
        x, y = points.astype(np.intp).T
        return _log(self.saliency[y, x])

    @abstractmethod
    def _log_density(self, visited: Floats) -> Floats:
        """The map that follows the (n + 1, 2) positions, the start first."""

    @abstractmethod
    def _log_likelihood(self, visited: Floats, steps: Indices) -> Floats:
        """For each step, the log probability of `visited[step + 1]`. Neither end is a gap."""

    @abstractmethod
    def _draw_pixels(self, visited: Floats, rng: np.random.Generator) -> Indices:
        """(m, 2) next pixels `(x, y)` for m histories of shape (n + 1, 2)."""


def log_likelihoods(prediction: Prediction, paths: list[Floats], first_fixation: str) -> Floats:
    """The log likelihood of each scored fixation, for paths that have their gaps marked."""
    imposed = first_fixation == "imposed"
    values = []
    for path in paths:
        start, free = (path[0], path[1:]) if imposed else (None, path)
        values.append(
            prediction.log_likelihood(free, start=start)[prediction.stimulus.contains(free)]
        )
    return np.concatenate(values)


def bits_of(prediction: Prediction, data: GazeData) -> Floats:
    """For each scored fixation, the log2 of its likelihood over that under a uniform density."""
    values = log_likelihoods(prediction, data.paths(gaps=True), data.first_fixation)
    return values / np.log(2) + np.log2(prediction.stimulus.width * prediction.stimulus.height)


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


class MapPrediction(Prediction):
    """Fixations that are drawn independently from one map.

    Parameters
    ----------
    weights : (height, width) array
        Non-negative, and in proportion to the probabilities.
    stimulus : Stimulus
        The image that the map covers.
    task : str
        The task that drawn scanpaths are labelled with.

    Examples
    --------
    >>> MapPrediction([[1, 3]], Stimulus("a", 2, 1, 1), "search").saliency
    array([[0.25, 0.75]])
    """

    def __init__(self, weights: ArrayLike, stimulus: Stimulus, task: str) -> None:
        super().__init__(stimulus, task)
        weights = check_array("weights", weights, (stimulus.height, stimulus.width))
        total = weights.sum()
        if weights.min() < 0 or not total:
            raise InputError("weights must be non-negative and not all zero.")
        self._saliency = weights / total

    @property
    def saliency(self) -> Floats:
        """(height, width) probabilities: the weights, scaled to sum to 1."""
        return self._saliency

    @cached_property
    def _cumulative(self) -> Floats:
        return self._saliency.cumsum()

    def _log_density(self, visited: Floats) -> Floats:
        return _log(self._saliency)

    def _log_likelihood(self, visited: Floats, steps: Indices) -> Floats:
        return self._log_saliency_at(visited[steps + 1])

    def _draw_pixels(self, visited: Floats, rng: np.random.Generator) -> Indices:
        levels = rng.random(len(visited)) * self._cumulative[-1]
        y, x = np.divmod(self._cumulative.searchsorted(levels, "right"), self.stimulus.width)
        return np.column_stack([x, y])
