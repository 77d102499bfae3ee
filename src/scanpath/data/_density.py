"""Smoothed maps of fixations."""

import numpy as np
from numpy.typing import NDArray

from .._types import Floats


def smooth_counts(
    points: Floats, xs: NDArray[np.floating], ys: NDArray[np.floating], sigma: float
) -> Floats:
    """(len(ys), len(xs)) sum of Gaussians of height 1, one at each of the (n, 2) points."""
    # The cap keeps products of the tails from becoming subnormal, which is slow.
    across, down = (
        np.exp(-0.5 * np.minimum(((axis - points[:, i, None]) / sigma) ** 2, 690))
        for i, axis in enumerate((xs, ys))
    )
    return down.T @ across
