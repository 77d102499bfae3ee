"""The emissions of many states at once: feature-weighted Gaussians."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import _ext
from .._errors import InputError
from .._types import Floats

# The inverse-gamma prior on a feature's weight, whose scale is a share of its variance.
_SHAPE, _SCALE = 1.0, 0.01
_TIMELY = 0.1  # the share of the variance that time must explain
_MOST_PRODUCTS = 2**24


class Gaussians(NamedTuple):
    means: Floats  # (M, D)
    covariances: Floats  # (M, D, D)
    weights: Floats  # (D,) the prior variance of the means around the centre of all the data


class Moments(NamedTuple):
    """Expected sums of 1, z and z z', with z measured from the centre of all the data."""

    counts: Floats
    first: Floats
    second: Floats


class Stream:
    """The frames of all clips, end to end, with the prior that they suggest."""

    def __init__(self, points: Floats, noise: Floats | None = None) -> None:
        self.center = points.mean(axis=0)
        self.points, self.noise = points - self.center, noise
        self._pairs = np.tril_indices(points.shape[1])
        self._kept: Floats | None = None

    @cached_property
    def variances(self) -> Floats:
        """Of each feature, and 1 for a constant one."""
        variances = (self.points**2).mean(axis=0)
        return np.where(variances > 1e-24 * self.center**2, variances, 1)

    @cached_property
    def covariance(self) -> Floats:
        covariance = self.points.T @ self.points / len(self.points)
        return 0.9 * covariance + 0.1 * np.diag(self.variances)

    def first_states(self, weights: Floats, slices: Floats) -> Floats:
        """Share weighted frames among states: by their time where that tells, else by k-means."""
        shares, total = slices * weights[:, None], weights.sum() + 1e-100
        points = (self.points - weights @ self.points / total) / np.sqrt(self.variances)
        scatter = points.T * weights @ points
        explained = ((shares.T @ points) ** 2).sum(axis=1) @ (1 / (shares.sum(axis=0) + 1e-100))
        if (n := slices.shape[1]) == 1 or explained >= _TIMELY * scatter.trace():
            return shares
        order = np.argsort(points @ np.linalg.eigh(scatter)[1][:, -1], kind="stable")
        labels = np.empty(len(points), np.intp)
        labels[order] = np.minimum(weights[order].cumsum() * n / total, n - 1)
        for _ in range(8):
            shares = np.eye(n)[labels] * weights[:, None]
            centers = shares.T @ points / (shares.sum(axis=0)[:, None] + 1e-100)
            labels = (points @ centers.T - (centers**2).sum(axis=1) / 2).argmax(axis=1)
        return shares

    def log_densities(self, gaussians: Gaussians) -> Floats:
        """(N, M)"""
        means = gaussians.means - self.center
        if self.noise is not None:
            values = np.empty((len(self.points), len(means)))
            self._noisy(gaussians, values, None, None)
            if np.isnan(values).any():
                raise InputError("noise must be positive semidefinite.")
            return values
        precisions = np.linalg.inv(gaussians.covariances)
        linear = (precisions @ means[..., None])[..., 0]
        constant = (linear * means).sum(axis=1) + np.linalg.slogdet(
            2 * np.pi * gaussians.covariances
        )[1]
        rows, columns = self._pairs
        square = precisions[:, rows, columns] * np.where(rows == columns, -0.5, -1)
        factors = np.column_stack([-constant / 2, linear, square]).T
        return np.concatenate([products @ factors for _, products in self._products()])

    def moments(self, posteriors: Floats, gaussians: Gaussians | None) -> Moments:
        """For (N, M) weights. With noise, and `gaussians`, they are of the true values."""
        n_states, width = posteriors.shape[1], self.points.shape[1]
        second = np.zeros((n_states, width, width))
        rows, columns = self._pairs
        if self.noise is None or gaussians is None:
            sums = np.sum([posteriors[part].T @ products for part, products in self._products()], 0)
            second[:, rows, columns] = second[:, columns, rows] = sums[:, 1 + width :]
            return Moments(sums[:, 0], sums[:, 1 : 1 + width], second)
        first, counts = np.zeros((n_states, width)), posteriors.sum(axis=0)
        self._noisy(gaussians, np.ascontiguousarray(posteriors), first, second)
        second[:, columns, rows] = second[:, rows, columns]
        means, covariances = gaussians.means - self.center, gaussians.covariances
        shift = (covariances @ first[..., None])[..., 0]
        first = counts[:, None] * means + shift
        second = counts[:, None, None] * covariances + covariances @ second @ covariances
        return Moments(counts, first, second + _outer(first, means) + _outer(means, shift))

    def maximize(
        self, moments: Moments, old: Gaussians | None, prior_frames: float, weighted: bool
    ) -> Gaussians:
        """Each of means, covariances and weights in turn, so that the posterior cannot fall."""
        counts, first, second = moments
        n = counts[:, None, None]
        if weighted:
            spread = self.covariance if old is None else old.covariances
            system = n * np.eye(first.shape[1]) + spread / (
                self.variances if old is None else old.weights
            )
            means = np.linalg.solve(system, first[..., None])[..., 0]
        else:
            means = first / np.maximum(counts, 1e-100)[:, None]
        scatter = second - _outer(first, means) - _outer(means, first) + n * _outer(means, means)
        covariances = (prior_frames * self.covariance + scatter) / (n + prior_frames)
        weights = (_SCALE * self.variances + (means**2).sum(axis=0) / 2) / (
            _SHAPE + len(means) / 2 + 1
        )
        return Gaussians(
            means + self.center, (covariances + covariances.swapaxes(1, 2)) / 2, weights
        )

    def log_prior(self, gaussians: Gaussians, prior_frames: float, weighted: bool) -> float:
        means, covariances, weights = gaussians
        traces = np.einsum("mij,ij->", np.linalg.inv(covariances), self.covariance)
        total = -prior_frames / 2 * (np.linalg.slogdet(covariances)[1].sum() + traces)
        if weighted:
            squares = ((means - self.center) ** 2).sum(axis=0) / 2 + _SCALE * self.variances
            total -= (squares / weights + (_SHAPE + len(means) / 2 + 1) * np.log(weights)).sum()
        return float(total)

    def _products(self) -> Iterator[tuple[slice, Floats]]:
        """Rows of 1, z and z z', so that densities and moments are one matrix product each."""
        rows, columns = self._pairs
        step = _MOST_PRODUCTS // (1 + len(rows))
        for first in range(0, len(self.points), step):
            z, products = self.points[first : first + step], self._kept
            if products is None:
                products = np.column_stack([np.ones(len(z)), z, z[:, rows] * z[:, columns]])
                self._kept = products if len(z) == len(self.points) else None
            yield slice(first, first + step), products

    def _noisy(
        self, gaussians: Gaussians, values: Floats, first: Floats | None, second: Floats | None
    ) -> None:
        assert self.noise is not None
        model = gaussians.means - self.center, np.ascontiguousarray(gaussians.covariances)
        if not _ext.chain.noisy_gaussians(
            self.points, self.noise, *model, values=values, first=first, second=second, n_threads=1
        ):
            raise MemoryError


def _outer(a: np.ndarray, b: np.ndarray) -> Floats:
    return a[:, :, None] * b[:, None, :]
