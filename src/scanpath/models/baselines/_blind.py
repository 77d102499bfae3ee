"""Predictors that never look at the image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._checks import check_array, check_float
from ..._errors import InputError
from ..._execution import Execution, Progress
from ..._types import Floats
from ...data import GazeData, ImageRecord, Stimulus, only_stimulus
from .._prediction import MapPrediction
from .._predictor import Arrays, Predictor

_BINS = 128
# With few images, the fixations show those images more than a bias.
_ENOUGH_IMAGES = 100
_UNIFORM_IMAGES = 2


class Uniform(Predictor):
    """Every pixel alike. Its samples are the paper's random scanpaths.

    Parameters
    ----------
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=4)
    >>> abs(Uniform().fit(data).score(data)) < 1e-9
    True
    """

    kind = "uniform"
    needs_images = False

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        """There is nothing to learn but the tasks' names, and no image counts as seen."""
        self.training_images_ = ImageRecord()

    def _predict(self, stimulus: Stimulus, task: int) -> MapPrediction:
        return MapPrediction(np.ones(stimulus.size[::-1]), stimulus, self.tasks_[task])


class CenterDistance(Predictor):
    """The paper's central bias: in inverse proportion to the distance from the centre.

    The paper does not say how it avoids dividing by zero. We add an offset, chosen by likelihood.

    Parameters
    ----------
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    offsets_ : (n_tasks,) array
        In units of the image's diagonal.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems 26, 1923-1931.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=4)
    >>> CenterDistance().fit(data).offsets_.shape
    (2,)
    """

    kind = "center_distance"
    needs_images = False

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        offsets = np.geomspace(0.002, 0.5, 25)
        cells = (np.indices((48, 48)).reshape(2, -1).T + 0.5) / 48

        def likelihoods(view: GazeData) -> Floats:
            stimulus, points = only_stimulus(view), view.sequences().points
            seen, anywhere = (
                1 / (_distances(stimulus, *places.T)[:, None] + offsets)
                for places in (points, cells * stimulus.size)
            )
            return np.log(seen / anywhere.mean(axis=0)).sum(axis=0)

        best = [np.argmax(sum(run.map(likelihoods, views, "Fitting offsets"))) for views in tasks]
        self.offsets_ = offsets[best]

    def _predict(self, stimulus: Stimulus, task: int) -> MapPrediction:
        y, x = np.ogrid[: stimulus.height, : stimulus.width]
        weights = 1 / (_distances(stimulus, x + 0.5, y + 0.5) + self.offsets_[task])
        return MapPrediction(weights, stimulus, self.tasks_[task])

    def _arrays(self) -> Arrays:
        return {"offsets": self.offsets_}

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        self.offsets_ = check_array("offsets", arrays["offsets"], (n_tasks,))
        check_float("offsets", self.offsets_.min())


def _distances(stimulus: Stimulus, x: NDArray[Any], y: NDArray[Any]) -> Floats:
    squares = (x - stimulus.center[0]) ** 2 + (y - stimulus.center[1]) ** 2
    return np.sqrt(squares) / np.hypot(*stimulus.size)


class CenterBias(Predictor):
    """The density of all training fixations, in proportion to the image's width and height.

    Parameters
    ----------
    bandwidth : float
        The standard deviation of the Gaussian that smooths them, in degrees. With under 100 images
        it is widened, and two images' worth of a uniform density is always mixed in.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    counts_ : (n_tasks, 128, 128) array
        The training fixations in each part of the image.
    n_images_ : (n_tasks,) array
        The number of images that they came from.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=4)
    >>> CenterBias().fit(data).score(data) > 0
    True
    """

    kind = "center_bias"
    needs_images = False

    def __init__(
        self, *, bandwidth: float = 1.0, n_jobs: int | None = None, progress: Progress = False
    ) -> None:
        super().__init__(n_jobs=n_jobs, progress=progress)
        self.bandwidth = bandwidth

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        shares = [[v.sequences().points / only_stimulus(v).size for v in views] for views in tasks]
        self.counts_ = np.array([count_places(np.concatenate(task)) for task in shares])
        self.n_images_ = np.array([len(views) for views in tasks])

    def _predict(self, stimulus: Stimulus, task: int) -> MapPrediction:
        weights = smooth_places(self.counts_[task], self.n_images_[task], stimulus, self.bandwidth)
        return MapPrediction(weights, stimulus, self.tasks_[task])

    def _arrays(self) -> Arrays:
        return {"counts": self.counts_, "n_images": self.n_images_}

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        self.counts_ = check_array("counts", arrays["counts"], (n_tasks, _BINS, _BINS))
        self.n_images_ = check_array("n_images", arrays["n_images"], (n_tasks,), np.intp)
        if min(self.counts_.min(), self.n_images_.min()) < 0:
            raise InputError("its counts are negative")


def count_places(shares: Floats) -> Floats:
    """A histogram of (n, 2) positions that are given as shares of the width and height."""
    x, y = np.minimum(shares * _BINS, _BINS - 1).astype(np.intp).T
    return np.bincount(y * _BINS + x, minlength=_BINS**2).reshape(_BINS, _BINS).astype(np.float64)


def smooth_places(counts: Floats, n_images: int, stimulus: Stimulus, bandwidth: float) -> Floats:
    """Such a histogram as a density over a stimulus's pixels."""
    sigma = check_float("bandwidth", bandwidth) * stimulus.pixels_per_degree
    sigma *= max(_ENOUGH_IMAGES / max(n_images, 1), 1) ** 0.25

    def spread(side: int) -> Floats:
        offsets = np.arange(side)[:, None] + 0.5 - (np.arange(_BINS) + 0.5) * side / _BINS
        bumps = np.exp(-0.5 * np.minimum((offsets / max(sigma, side / _BINS)) ** 2, 200))
        return bumps / bumps.sum(axis=0).max()

    density = spread(stimulus.height) @ counts @ spread(stimulus.width).T
    density += max(density.sum(), 1) * _UNIFORM_IMAGES / max(n_images, 1) / density.size
    density *= 1 / density.sum()
    return density
