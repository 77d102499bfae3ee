"""Fixations that reduce the most uncertainty about the orientation of edges."""

import numpy as np
from scipy import fft, ndimage, special
from skimage.feature import canny

from ..._checks import check_float
from ..._execution import Progress
from ..._types import Floats
from ...data import Stimulus
from .._calibration import CELL
from .._grid import Grid, resample, stretch
from .._prediction import MapPrediction
from ._calibrated import CalibratedPredictor

_PIXELS_PER_CELL = 6
_N_ORIENTATIONS = 8
_FOVEAL_OFFSET = 0.8  # degrees: the eccentricity at which the pooling radius has doubled
_ECCENTRICITIES = np.array([0, 0.75, 1.5, 2.5, 4, 6, 9, 13, 19, 28])  # where each ring begins


class Renninger(CalibratedPredictor):
    """Information maximisation, after Renninger, Coughlan, Verghese & Malik (NIPS 2004).

    An edge's orientation is seen only through the histogram of the orientations around it, pooled
    over a radius of `slope * (eccentricity + 0.8°)`. Its uncertainty is that histogram's entropy.
    Each fixation is the place that lowers the total uncertainty most, so all samples are the same.
    The saliency map is that gain before anything has been seen, and is what `log_density` gives.

    Simplifications: the paper's edges are those of silhouettes, and ours come from Canny's
    detector; pooling is Gaussian, in ten rings of eccentricity; and an edge keeps the entropy of
    its nearest view in place of combining all views.

    Parameters
    ----------
    slope : float
        Degrees of pooling radius for each degree of eccentricity.
    edge_scale : float
        Canny's σ, in degrees.
    edge_threshold : float
        The quantile of the gradient at which an edge starts.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    References
    ----------
    Renninger, L. W., Coughlan, J., Verghese, P., & Malik, J. (2004). An information maximization
    model of eye movements. Advances in Neural Information Processing Systems 17.

    Examples
    --------
    >>> data = sp.datasets.simulated_study(2).select(task="detail", split="test")
    >>> model = Renninger().fit(data)
    >>> model.predict(data.stimuli["astronaut.png"]).sample(2, 5).lengths.tolist()
    [5, 5]
    """

    kind = "renninger"

    def __init__(
        self,
        *,
        slope: float = 0.14,
        edge_scale: float = 0.1,
        edge_threshold: float = 0.87,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.slope = slope
        self.edge_scale = edge_scale
        self.edge_threshold = edge_threshold
        self.n_jobs = n_jobs
        self.progress = progress

    def _uncertainties(self, stimulus: Stimulus) -> Floats:
        """(rings, rows, columns): the total entropy of each cell's edges, seen from each ring."""
        resolution = _PIXELS_PER_CELL / CELL
        grey = resample(stimulus, resolution).mean(axis=2, dtype=np.float32)
        sigma = min(check_float("edge_scale", self.edge_scale), 5) * resolution
        high = min(check_float("edge_threshold", self.edge_threshold), 1)
        edges = canny(grey, sigma, high**2, high, use_quantiles=True, mode="nearest")
        dy, dx = (ndimage.gaussian_filter(grey, sigma, order) for order in ((1, 0), (0, 1)))
        bins = np.rint(np.arctan2(dy, dx) / np.pi * _N_ORIENTATIONS) % _N_ORIENTATIONS

        # Half cells resolve the small pools near the fovea.
        grid = Grid.over(stimulus, CELL)
        fine = (2 * grid.shape[0], 2 * grid.shape[1])
        counts = np.array([stretch(edges & (bins == b), fine) for b in range(_N_ORIENTATIONS)])
        uncertainties = []
        for eccentricity in _ECCENTRICITIES:
            radius = min(check_float("slope", self.slope), 2) * (eccentricity + _FOVEAL_OFFSET)
            pooled = ndimage.gaussian_filter(counts, radius / CELL, axes=(1, 2), truncate=2.5)
            entropies = special.entr(pooled / (pooled.sum(axis=0) + 1e-12)).sum(axis=0)
            uncertainties.append(grid.gather(entropies * counts.sum(axis=0)))
        return np.maximum.accumulate(uncertainties)

    def _scores(self, stimulus: Stimulus, task: int) -> Floats:
        uncertainties = self._uncertainties(stimulus)
        return _Viewer(uncertainties).first_gains()

    def _predict(self, stimulus: Stimulus, task: int) -> MapPrediction:
        viewer = _Viewer(self._uncertainties(stimulus))
        weights = self._weights(stimulus, task, viewer.first_gains())
        return _InformationPrediction(weights, stimulus, self.tasks_[task], viewer)


class _Viewer:
    """The gain from fixating each cell, as one convolution per ring."""

    def __init__(self, uncertainties: Floats) -> None:
        self.uncertainties = uncertainties
        self._padded = [fft.next_fast_len(2 * side, real=True) for side in uncertainties.shape[1:]]
        dy, dx = np.ix_(*(fft.fftfreq(side) * side for side in self._padded))
        rings = _ring(np.hypot(dy, dx)) == np.arange(len(_ECCENTRICITIES))[:, None, None]
        self._spectra = fft.rfft2(rings.astype(np.float64))

    def gains(self, current: Floats) -> Floats:
        spectra = fft.rfft2(np.maximum(current - self.uncertainties, 0), self._padded)
        gains = fft.irfft2((spectra * self._spectra).sum(axis=0), self._padded)
        return gains[: current.shape[0], : current.shape[1]]

    def first_gains(self) -> Floats:
        gains = self.gains(self.uncertainties[-1])
        return gains / max(gains.max(), 1e-6)

    def seen_from(self, x: int, y: int) -> Floats:
        rows, columns = np.indices(self.uncertainties.shape[1:])
        return self.uncertainties[_ring(np.hypot(rows - y, columns - x)), rows, columns]


def _ring(cells: Floats) -> np.ndarray:
    return _ECCENTRICITIES.searchsorted(cells * CELL, "right") - 1


class _InformationPrediction(MapPrediction):
    def __init__(self, weights: Floats, stimulus: Stimulus, task: str, viewer: _Viewer) -> None:
        super().__init__(weights, stimulus, task)
        self._viewer = viewer

    def _fill(self, visited: Floats, rng: np.random.Generator) -> Floats:
        grid, path = Grid.over(self.stimulus, CELL), visited[0]
        places = np.minimum(grid.centers().reshape(-1, 2), np.subtract(self.stimulus.size, 0.5))
        current = self._viewer.uncertainties[-1]
        for step in range(1, len(path)):
            current = np.minimum(current, self._viewer.seen_from(*grid.cells_of(path[step - 1])))
            path[step] = places[self._viewer.gains(current).argmax()]
        return np.broadcast_to(path[1:], visited[:, 1:].shape)
