"""Scores of a saliency map, as the MIT/Tübingen benchmark and pysaliency define them.

Maps are (height, width) arrays, and fixations (n, 2) arrays of `(x, y)` on them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _ext
from .._checks import check_array, check_float
from .._errors import InputError
from .._types import Floats, Indices

_EPSILON = 2.2204e-16
_LARGEST = 1e100


class MapComparison(NamedTuple):
    """A map against the human density."""

    cc: float
    sim: float
    kl: float


class Map:
    """A checked map, with the sums that several scores share."""

    def __init__(self, values: ArrayLike, name: str = "saliency") -> None:
        self.values = check_array(name, values, ("height", "width"), finite=False)
        if not self.values.size:
            raise InputError(f"{name} must not be empty; got shape {self.values.shape}.")
        self._flat = self.values.ravel()
        low, self._mean = _ext.maps.extent(self._flat)
        if not abs(self._mean) + abs(low) < _LARGEST:
            check_array(name, self.values, self.values.shape)
            raise InputError(f"{name} must lie within ±{_LARGEST:g}; rescale it.")
        shift = min(low, 0)
        total = (self._mean - shift) * self._flat.size
        gain, level = (1 / total, 0.0) if total > 1e-300 else (0.0, 1 / self._flat.size)
        self._scaling = {"mean": self._mean, "shift": shift, "gain": gain, "level": level}
        self._squares: float | None = None

    def at(self, fixations: ArrayLike, name: str = "fixations") -> Floats:
        x, y = to_pixels(name, fixations, self.values.shape[::-1]).T
        return self.values[y, x]

    def auc(self, positives: Floats) -> Floats:
        return ranks(positives, self._flat)

    def nss(self, values: Floats) -> Floats:
        if self._squares is None:
            self.compare(self, divergence=False)
        assert self._squares is not None
        return (values - self._mean) / (math.sqrt(self._squares / self._flat.size) or 1)

    def bits(self, values: Floats) -> Floats:
        scaling = self._scaling
        density = (values - scaling["shift"]) * scaling["gain"] + scaling["level"]
        with np.errstate(divide="ignore"):
            return np.log2(density * self._flat.size)

    def compare(self, human: "Map", *, divergence: bool = True) -> MapComparison:
        if human.values.shape != self.values.shape:
            raise InputError(
                f"The maps must have one shape; got {self.values.shape} and {human.values.shape}."
            )
        self._squares, squares, products, overlap, kl = _ext.maps.pair_sums(
            self._flat, human._flat, self._scaling, human._scaling, _EPSILON if divergence else 0
        )
        norm = math.sqrt(self._squares) * math.sqrt(squares)
        return MapComparison(products / norm if norm else 0.0, overlap, kl)


def to_pixels(name: str, fixations: ArrayLike, size: tuple[int, ...]) -> Indices:
    points = check_array(name, fixations, ("n", 2))
    outside = (points < 0) | (points >= size)
    if not len(points) or outside.any():
        found = points[outside.any(axis=1)][0].tolist() if len(points) else "none"
        raise InputError(
            f"{name} must be one or more (x, y) on the {size[0]}x{size[1]} map; got {found}. "
            "data.sequences().points has only those."
        )
    return points.astype(np.intp)


def ranks(positives: Floats, negatives: Floats) -> Floats:
    """The share of the negatives below each positive, with ties counting half, without a sort."""
    levels, which = np.unique(positives, return_inverse=True)
    counts = np.zeros(2 * len(levels) + 2, np.intp)
    _ext.maps.count_between(negatives, np.append(levels, np.inf), counts)
    return (counts.cumsum()[1::2] - counts[1::2] / 2)[which] / len(negatives)


def auc(saliency: ArrayLike, fixations: ArrayLike) -> float:
    """Score how well a map tells fixated pixels from all pixels.

    Parameters
    ----------
    saliency : (height, width) array
        A map that is higher where fixations are expected.
    fixations : (n, 2) array
        Positions `(x, y)` in the map's pixels. All must lie on it.

    Returns
    -------
    float
        The area under the ROC curve: 0.5 is chance, and higher is better. Ties count half.

    References
    ----------
    Bylinskii, Judd, Oliva, Torralba & Durand (2019). What do different evaluation metrics tell us
    about saliency models? IEEE TPAMI, 41(3), 740-757.

    Examples
    --------
    >>> auc([[0, 1], [1, 3]], [(1, 0), (1, 1)])
    0.6875
    """
    checked = Map(saliency)
    return float(checked.auc(checked.at(fixations)).mean())


def shuffled_auc(saliency: ArrayLike, fixations: ArrayLike, negatives: ArrayLike) -> float:
    """Score a map by an AUC that gives no credit for the centre bias.

    Parameters
    ----------
    saliency : (height, width) array
        A map that is higher where fixations are expected.
    fixations : (n, 2) array
        Positions `(x, y)` in the map's pixels. All must lie on it.
    negatives : (m, 2) array
        Fixations `(x, y)` from other images, in this map's pixels.

    Returns
    -------
    float
        The area under the ROC curve: 0.5 is chance, and higher is better.

    References
    ----------
    Bylinskii, Judd, Oliva, Torralba & Durand (2019). What do different evaluation metrics tell us
    about saliency models? IEEE TPAMI, 41(3), 740-757.
    """
    checked = Map(saliency)
    return float(ranks(checked.at(fixations), checked.at(negatives, "negatives")).mean())


def nss(saliency: ArrayLike, fixations: ArrayLike) -> float:
    """Score a map by its normalised scanpath saliency (NSS).

    Parameters
    ----------
    saliency : (height, width) array
        A map that is higher where fixations are expected.
    fixations : (n, 2) array
        Positions `(x, y)` in the map's pixels. All must lie on it.

    Returns
    -------
    float
        The map's mean z-score at the fixations. 0 is chance, and what a constant map gets.

    References
    ----------
    Peters, Iyer, Itti & Koch (2005). Components of bottom-up gaze allocation in natural images.
    Vision Research, 45(18), 2397-2416.

    Examples
    --------
    >>> nss([[0, 0], [2, 2]], [(0, 1)])
    1.0
    """
    checked = Map(saliency)
    return float(checked.nss(checked.at(fixations)).mean())


def information_gain(
    saliency: ArrayLike, fixations: ArrayLike, baseline: ArrayLike | None = None
) -> float:
    """Score how much better than a baseline a map predicts fixations.

    Like `sim` and `kl`, this takes maps to be in proportion to densities, after raising one with
    negative values until its least is 0.

    Parameters
    ----------
    saliency : (height, width) array
        A map that is higher where fixations are expected.
    fixations : (n, 2) array
        Positions `(x, y)` in the map's pixels. All must lie on it.
    baseline : (height, width) array, optional
        The map to beat; by default a uniform one.

    Returns
    -------
    float
        Bits per fixation. It is -inf if a fixation has a density of 0.

    References
    ----------
    Kümmerer, Wallis & Bethge (2015). Information-theoretic model comparison unifies saliency
    metrics. PNAS, 112(52), 16054-16059.

    Examples
    --------
    >>> information_gain([[0, 0], [1, 1]], [(0, 1)])
    1.0
    """
    checked = Map(saliency)
    bits = checked.bits(checked.at(fixations))
    if baseline is not None:
        other = Map(baseline, "baseline")
        if other.values.shape != checked.values.shape:
            raise InputError(f"baseline must have shape {checked.values.shape}, as saliency has.")
        bits = bits - other.bits(other.at(fixations))
    return float(bits.mean())


def cc(saliency: ArrayLike, human: ArrayLike) -> float:
    """Correlate a map with where people looked.

    Parameters
    ----------
    saliency : (height, width) array
        A map that is higher where fixations are expected.
    human : (height, width) array
        The density of people's fixations, as from `fixation_map`.

    Returns
    -------
    float
        Pearson's correlation, from -1 to 1. It is 0 if either map is constant.

    References
    ----------
    Bylinskii, Judd, Oliva, Torralba & Durand (2019). What do different evaluation metrics tell us
    about saliency models? IEEE TPAMI, 41(3), 740-757.
    """
    return Map(saliency).compare(Map(human, "human"), divergence=False).cc


def sim(saliency: ArrayLike, human: ArrayLike) -> float:
    """Measure the overlap of a map with where people looked.

    Parameters
    ----------
    saliency : (height, width) array
        A map that is higher where fixations are expected.
    human : (height, width) array
        The density of people's fixations, as from `fixation_map`.

    Returns
    -------
    float
        The mass that the two densities share, from 0 to 1.

    References
    ----------
    Bylinskii, Judd, Oliva, Torralba & Durand (2019). What do different evaluation metrics tell us
    about saliency models? IEEE TPAMI, 41(3), 740-757.
    """
    return Map(saliency).compare(Map(human, "human"), divergence=False).sim


def kl(saliency: ArrayLike, human: ArrayLike) -> float:
    """Measure how far a map diverges from where people looked.

    Parameters
    ----------
    saliency : (height, width) array
        A map that is higher where fixations are expected.
    human : (height, width) array
        The density of people's fixations, as from `fixation_map`.

    Returns
    -------
    float
        KL(human ‖ saliency) in nats; lower is better. The MIT benchmark's ε of 2.2e-16 keeps it
        finite.

    References
    ----------
    Bylinskii, Judd, Oliva, Torralba & Durand (2019). What do different evaluation metrics tell us
    about saliency models? IEEE TPAMI, 41(3), 740-757.
    """
    return Map(saliency).compare(Map(human, "human")).kl


def fixation_map(fixations: ArrayLike, size: tuple[int, int], sigma: float) -> Floats:
    """Blur fixations into a density, with a Gaussian at each fixated pixel.

    Parameters
    ----------
    fixations : (n, 2) array
        Positions `(x, y)` in the map's pixels. All must lie on it.
    size : (int, int)
        The map's width and height in pixels.
    sigma : float
        The Gaussians' standard deviation in pixels, often one degree's worth. They end at 4σ and at
        the border.

    Returns
    -------
    (height, width) array
        It sums to 1.

    Examples
    --------
    >>> fixation_map([(20, 10)], (40, 30), sigma=3).shape
    (30, 40)
    """
    counts = bump_counts(fixations, size, sigma)
    counts *= 1 / counts.sum()
    return counts


def bump_counts(fixations: ArrayLike, size: tuple[int, int], sigma: float) -> Floats:
    """`fixation_map` before it is normalised, so that maps can be added."""
    width, height = check_array("size", size, (2,), np.intp).tolist()
    pixels = to_pixels("fixations", fixations, (width, height))
    radius = int(min(4 * check_float("sigma", sigma) + 0.5, max(width, height)))
    counts = np.zeros((height, width))
    _ext.maps.add_bumps(
        pixels, np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2), counts
    )
    return counts
