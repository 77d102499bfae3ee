"""Scores of saliency maps."""

import numpy as np
from numpy.typing import NDArray

from .._types import Floats

EPSILON = 2.2204e-16


def ranks(positives: Floats, negatives: Floats) -> Floats:
    """The share of the negatives below each positive; a tie counts half."""
    return (1 + np.sign(positives[:, None] - negatives.ravel()).mean(axis=1)) / 2


def density(saliency: Floats) -> Floats:
    weights = saliency - min(saliency.min(), 0)
    return weights / weights.sum() if weights.any() else np.full(weights.shape, 1 / weights.size)


def nss(saliency: Floats, values: Floats) -> Floats:
    return (values - saliency.mean()) / saliency.std()


def cc(a: Floats, b: Floats) -> float:
    return float(np.corrcoef(a.ravel(), b.ravel())[0, 1])


def sim(a: Floats, b: Floats) -> float:
    return float(np.minimum(density(a), density(b)).sum())


def kl(saliency: Floats, human: Floats) -> float:
    p, q = density(saliency), density(human)
    return float((q * np.log(EPSILON + q / (p + EPSILON))).sum())


def fixation_map(pixels: NDArray[np.intp], shape: tuple[int, int], sigma: float) -> Floats:
    offsets = np.indices(shape)[::-1, ..., None] - pixels.T[:, None, None]
    bumps = np.exp(-0.5 * (offsets / sigma) ** 2) * (np.abs(offsets) <= int(4 * sigma + 0.5))
    return density(bumps.prod(axis=0).sum(axis=-1))
