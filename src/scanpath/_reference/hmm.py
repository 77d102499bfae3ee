"""Gaussian HMMs, one sequence at a time, in the log domain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Floats

MIN_PROBABILITY = 1e-100
MIN_COUNT = 1e-10


class Model(NamedTuple):
    startprob: Floats  # (K,)
    transmat: Floats  # (K, K)
    means: Floats  # (K, D)
    covariances: Floats  # (K, D, D)


class Prior(NamedTuple):
    covariance: Floats  # (D, D)
    covariance_weight: float
    transition_count: float


class Posterior(NamedTuple):
    log_densities: Floats  # (T,) log p(x_t | x_<t)
    states: Floats  # (T, K) p(z_t | x)
    transitions: Floats  # (K, K) sum over t of p(z_t-1, z_t | x)


def _log(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, MIN_PROBABILITY))


def log_emissions(model: Model, x: Floats) -> Floats:
    """(T, K) log N(x_t; mean_k, covariance_k)."""
    offsets = x[:, None] - model.means
    squares = np.einsum("tki,kij,tkj->tk", offsets, np.linalg.inv(model.covariances), offsets)
    return -(squares + np.linalg.slogdet(2 * np.pi * model.covariances)[1]) / 2


def smooth(model: Model, x: Floats) -> Posterior:
    """The forward-backward algorithm."""
    emissions, moves = log_emissions(model, x), _log(model.transmat)
    alpha, beta = np.zeros_like(emissions), np.zeros_like(emissions)
    alpha[0] = _log(model.startprob) + emissions[0]
    for t in range(1, len(x)):
        alpha[t] = np.logaddexp.reduce(alpha[t - 1, :, None] + moves, axis=0) + emissions[t]
    for t in range(len(x) - 2, -1, -1):
        beta[t] = np.logaddexp.reduce(moves + emissions[t + 1] + beta[t + 1], axis=1)
    prefixes = np.logaddexp.reduce(alpha, axis=1)
    pairs = alpha[:-1, :, None] + moves + (emissions + beta)[1:, None, :]
    return Posterior(
        np.diff(prefixes, prepend=0),
        np.exp(alpha + beta - prefixes[-1]),
        np.exp(pairs - prefixes[-1]).sum(axis=0),
    )


def viterbi(model: Model, x: Floats) -> tuple[float, list[int]]:
    """The likeliest path and its joint log probability."""
    emissions, moves = log_emissions(model, x), _log(model.transmat)
    scores, pointers = _log(model.startprob) + emissions[0], []
    for emission in emissions[1:]:
        candidates = scores[:, None] + moves
        pointers.append(candidates.argmax(axis=0))
        scores = candidates.max(axis=0) + emission
    path = [int(scores.argmax())]
    for pointer in reversed(pointers):
        path.append(int(pointer[path[-1]]))
    return float(scores.max()), path[::-1]


def maximize(
    model: Model, x: Floats, weights: Floats, starts: Floats, transitions: Floats, prior: Prior
) -> Model:
    """The M step. Whatever has no expected mass keeps its value."""
    rows = np.vstack([model.startprob, model.transmat])
    for row, counts in zip(rows, np.vstack([starts, transitions]), strict=True):
        if (total := (counts + prior.transition_count).sum()) > MIN_COUNT:
            row[:] = (counts + prior.transition_count) / total
    means, covariances = model.means.copy(), model.covariances.copy()
    for state, weight in enumerate(weights.T):
        if weight.sum() > MIN_COUNT:
            means[state] = weight @ x / weight.sum()
            scatter = (x - means[state]).T * weight @ (x - means[state])
            covariances[state] = (scatter + prior.covariance_weight * prior.covariance) / (
                weight.sum() + prior.covariance_weight
            )
    return Model(rows[0], rows[1:], means, covariances)


def em_step(model: Model, sequences: Sequence[Floats], prior: Prior) -> Model:
    posteriors = [smooth(model, x) for x in sequences]
    return maximize(
        model,
        np.concatenate(sequences),
        np.concatenate([posterior.states for posterior in posteriors]),
        np.sum([posterior.states[0] for posterior in posteriors], axis=0),
        np.sum([posterior.transitions for posterior in posteriors], axis=0),
        prior,
    )


def log_posterior(model: Model, sequences: Sequence[Floats], prior: Prior) -> float:
    """What EM raises: the log likelihood of the data and of the priors' imaginary data."""
    likelihood = sum(smooth(model, x).log_densities.sum() for x in sequences)
    traces = np.einsum("kij,ji->k", np.linalg.inv(model.covariances), prior.covariance)
    gaussians = -(np.linalg.slogdet(2 * np.pi * model.covariances)[1] + traces).sum() / 2
    moves = _log(model.startprob).sum() + _log(model.transmat).sum()
    return float(likelihood + prior.covariance_weight * gaussians + prior.transition_count * moves)


def seed(x: Floats, uniforms: Floats, prior_covariance: Floats) -> Model:
    """k-means++ centres; each state is then fitted to the points nearest to its centre."""
    n_states = len(uniforms)
    centers = [x[int(uniforms[0] * len(x))]]
    for uniform in uniforms[1:]:
        running = ((x[:, None] - centers) ** 2).sum(axis=2).min(axis=1).cumsum()
        centers.append(x[min(running.searchsorted(uniform * running[-1], "right"), len(x) - 1)])
    nearest = ((x[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)
    nothing = np.zeros((n_states, n_states))
    start = Model(nothing[0], nothing, np.array(centers), np.array([prior_covariance] * n_states))
    weights = np.eye(n_states)[nearest]
    return maximize(start, x, weights, nothing[0], nothing, Prior(prior_covariance, 1, 1))


def sample_states(model: Model, uniforms: Floats) -> list[int]:
    states, probabilities = [], model.startprob
    for uniform in uniforms:
        states.append(int(probabilities.cumsum().searchsorted(uniform, "right")))
        probabilities = model.transmat[states[-1]]
    return states
