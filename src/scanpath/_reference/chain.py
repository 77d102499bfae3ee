"""The coupled HMM's forward pass on its own tables, and Gaussians seen through noise."""

import numpy as np

from .._types import Floats


def coupled_log_likelihood(
    start: Floats,
    configuration_moves: Floats,
    dynamics_moves: Floats,
    dynamics: Floats,
    shapes: Floats,
) -> float:
    """`dynamics` (T, j) and `shapes` (T, i) are log emissions. Moves are as in `Chains`."""
    total, predicted = 0.0, start
    for log_x, log_w in zip(dynamics, shapes, strict=True):
        alpha = predicted * np.exp(log_x[:, None] + log_w)
        total += np.log(alpha.sum())
        halfway = np.einsum("kl,kli->ki", alpha / alpha.sum(), configuration_moves)
        predicted = np.einsum("ki,kij->ji", halfway, dynamics_moves)
    return total


def noisy_gaussian(
    point: Floats, noise: Floats, mean: Floats, covariance: Floats
) -> tuple[float, Floats, Floats]:
    """The log density of a noisy point, and the posterior mean and covariance of the true one."""
    total, offset = covariance + noise, point - mean
    density = -(offset @ np.linalg.solve(total, offset) + np.linalg.slogdet(2 * np.pi * total)[1])
    gain = covariance @ np.linalg.inv(total)
    return density / 2, mean + gain @ offset, covariance - gain @ covariance
