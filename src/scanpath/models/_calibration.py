"""From a grid of scores to probabilities: a blur and a rising curve, fitted by likelihood."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, optimize, special

from .._checks import check_array
from .._errors import InputError
from .._types import Floats

BLURS = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.5)  # in cells of CELL degrees
CELL = 0.5
_QUANTILES = (0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97, 0.99, 1)
_LEAST_SLOPE = 0.05  # so that the curve keeps the scores' order
_SMOOTHNESS = 5.0


class Calibration(NamedTuple):
    """The blur in cells, and the corners of a piecewise-linear curve from score to log weight."""

    blur: float
    scores: Floats
    log_weights: Floats

    def log_density(self, scores: Floats) -> Floats:
        """The log of each cell's probability over the uniform one."""
        blurred = _blur(scores, self.blur)
        logits = np.interp(blurred, self.scores, self.log_weights)
        logits += _LEAST_SLOPE * (blurred - blurred.clip(self.scores[0], self.scores[-1]))
        logits -= logits.max()
        return logits - np.log(np.exp(logits).mean())


def to_arrays(calibrations: Sequence[Calibration]) -> dict[str, NDArray[Any]]:
    parts = map(np.array, zip(*calibrations, strict=True))
    return dict(zip(("blurs", "curve_scores", "curve_log_weights"), parts, strict=True))


def from_arrays(arrays: Mapping[str, NDArray[Any]], n_tasks: int) -> list[Calibration]:
    blurs = check_array("blurs", arrays["blurs"], (n_tasks,))
    scores = check_array("curve_scores", arrays["curve_scores"], (n_tasks, "n_corners"))
    log_weights = check_array("curve_log_weights", arrays["curve_log_weights"], scores.shape)
    if not scores.size or (np.diff(scores) <= 0).any() or not np.isin(blurs, BLURS).all():
        raise InputError("its calibration is not valid")
    return list(map(Calibration, blurs, scores, log_weights))


def _blur(scores: Floats, sigma: float) -> Floats:
    return ndimage.gaussian_filter(scores, sigma, output=np.float64, mode="nearest")


def calibrate(scores: Sequence[Floats], counts: Sequence[Floats]) -> Calibration:
    """Fit to some images' score grids, and their fixation counts per cell."""
    fits = [_fit_curve([_blur(grid, blur) for grid in scores], counts) for blur in BLURS]
    best = int(np.argmin([loss for loss, _, _ in fits]))
    return Calibration(BLURS[best], *fits[best][1:])


def _fit_curve(scores: Sequence[Floats], counts: Sequence[Floats]) -> tuple[float, Floats, Floats]:
    values = np.concatenate([grid.ravel() for grid in scores])
    corners = np.quantile(values, _QUANTILES) + 1e-6 * np.arange(len(_QUANTILES))
    # Each image is reduced to a histogram of its scores, which makes the fit instant.
    edges = np.linspace(corners[0] - 1e-6, corners[-1], 257)
    areas = np.array([np.histogram(grid, edges)[0] for grid in scores])
    hits = np.array(
        [np.histogram(grid, edges, weights=n)[0] for grid, n in zip(scores, counts, strict=True)]
    )
    ramps = ((edges[1:, None] + edges[:-1, None]) / 2 - corners[:-1]).clip(0, np.diff(corners))
    n_fixations, observed = hits.sum(axis=1), hits.sum(axis=0) @ ramps

    def loss(slopes: Floats) -> tuple[float, Floats]:
        logits = np.where(areas > 0, ramps @ slopes + np.log(np.maximum(areas, 1)), -np.inf)
        log_totals = special.logsumexp(logits, axis=1)
        expected = n_fixations @ np.exp(logits - log_totals[:, None]) @ ramps
        bends = np.diff(slopes, prepend=0)
        value = n_fixations @ log_totals - observed @ slopes + _SMOOTHNESS * (bends @ bends) / 2
        return value, expected - observed - _SMOOTHNESS * np.diff(bends, append=0)

    bounds = [(_LEAST_SLOPE, None)] * ramps.shape[1]
    result = optimize.minimize(loss, np.ones(len(bounds)), jac=True, bounds=bounds)
    return result.fun, corners, np.cumsum([0, *(result.x * np.diff(corners))])
