"""95% intervals from a jackknife over images.

Each function takes the estimate from all images, followed by those without each image in turn.
"""

import numpy as np
from scipy.special import stdtrit

from .._types import Floats

FEWEST_IMAGES = 3


def mean_interval(estimates: Floats, metric: str = "") -> tuple[float, float, float]:
    """The value, and Student's interval, made longer on the side to which the images are skewed."""
    value, others = estimates[0], estimates[1:][~np.isnan(estimates[1:])]
    if (n := len(others)) < FEWEST_IMAGES:
        return value, np.nan, np.nan
    pulls, t = others.mean() - others, stdtrit(n - 1, 0.975)
    # In shuffled AUC, an image also lends its fixations to the others, which adds as much again.
    error = np.sqrt((n - 1) * pulls.var() * (2 if metric == "shuffled_auc" else 1))
    skew = (pulls**3).mean() / max(pulls.std() ** 3, 1e-300)
    shift = skew * (2 * t**2 + 1) / (6 * np.sqrt(n))  # Johnson (1978)
    return value, value - (t - min(shift, 0)) * error, value + (t + max(shift, 0)) * error


def distance_interval(gaps: Floats) -> tuple[float, float, float]:
    """For a distance that is the sum of the absolute `gaps` along the last axis."""
    value, low, high = mean_interval(np.abs(gaps).sum(axis=1))
    if np.isnan(low):
        return value, low, high
    # Noise only ever lengthens a distance, on average by no more than its own length.
    others = gaps[1:][~np.isnan(gaps[1:, 0])]
    noise = np.sqrt(2 / np.pi * (len(others) - 1) * others.var(axis=0)).sum()
    return value, max(low - noise, 0), high
