"""One image's map scores, for models and for the other observers."""

from typing import NamedTuple

import numpy as np

from .._ragged import split_by
from .._types import Floats, Indices
from ..data import Stimulus
from ..metrics import Map, MapComparison, bump_counts, ranks
from ..models import BANDWIDTH, CENTER_SHARE, mix

PER_FIXATION = ("auc", "shuffled_auc", "nss", "spatial_bits", "information_gain", "next_bits")
HUMAN_BANDWIDTH = 1.0  # degrees, for CC, SIM and KL
# A fixation that a map rules out scores this, so that means stay finite.
LEAST_BITS = -20.0


class MapScores(NamedTuple):
    fixations: Floats  # (n, len(PER_FIXATION))
    comparison: MapComparison | None


class Target:
    """The fixations of one task on one image."""

    def __init__(
        self, stimulus: Stimulus, points: Floats, shuffled: Floats, center_bias: Floats
    ) -> None:
        """`shuffled` is other images' fixations, as shares of their width and height."""
        self._stimulus, self._points, self._center_bias = stimulus, points, center_bias
        self._pixels = self._flat_pixels(points)
        self._shuffled = self._flat_pixels(shuffled * stimulus.size)
        self._baseline = np.log2(center_bias.ravel()[self._pixels] * center_bias.size)
        self._human = self._density(points)

    def _flat_pixels(self, points: Floats) -> Indices:
        x, y = np.minimum(points, np.subtract(self._stimulus.size, 1)).astype(np.intp).T
        return y * self._stimulus.width + x

    def _counts(self, points: Floats, degrees: float) -> Floats:
        return bump_counts(points, self._stimulus.size, degrees * self._stimulus.pixels_per_degree)

    def _density(self, points: Floats) -> Map:
        return Map(self._counts(points, HUMAN_BANDWIDTH))

    def score(self, saliency: Floats, log_likelihoods: Floats | None = None) -> MapScores:
        checked = Map(saliency)
        comparison = checked.compare(self._human)
        values = self._at(checked, slice(None))
        if log_likelihoods is not None:
            values[:, -1] = np.maximum(
                log_likelihoods / np.log(2) + np.log2(saliency.size), LEAST_BITS
            )
        return MapScores(values, comparison)

    def _at(self, saliency: Map, chosen: Indices | slice) -> Floats:
        flat = saliency.values.ravel()
        values = flat[self._pixels[chosen]]
        shuffled = ranks(values, flat[self._shuffled]) if len(self._shuffled) else values * np.nan
        bits = np.maximum(saliency.bits(values), LEAST_BITS)
        gain = bits - self._baseline[chosen]
        return np.column_stack(
            [saliency.auc(values), shuffled, saliency.nss(values), bits, gain, bits]
        )

    def score_observers(self, observers: Indices, first_half: np.ndarray) -> MapScores:
        """Each observer under the others' map, and for CC, SIM and KL one half under the other."""
        values = np.full((len(observers), len(PER_FIXATION)), np.nan)
        parts = split_by(observers)
        if len(parts) < 2:
            return MapScores(values, None)

        def mixed(counts: Floats) -> Map:
            return Map(mix(counts, self._center_bias, CENTER_SHARE))

        def counts_of(kept: np.ndarray) -> Floats:
            return self._counts(self._points[kept], BANDWIDTH)

        counts = [counts_of(half) for half in (first_half, ~first_half)]
        everyone = counts[0] + counts[1]
        for part in parts:
            others = counts_of(part)
            np.subtract(everyone, others, out=others)
            others *= others > 1e-9  # rounding must not break the ties among empty places
            values[part] = self._at(mixed(others), part)
        halves = [
            mixed(own).compare(self._density(self._points[other]))
            for own, other in zip(counts, (~first_half, first_half), strict=True)
        ]
        return MapScores(values, MapComparison(*np.mean(halves, axis=0)))
