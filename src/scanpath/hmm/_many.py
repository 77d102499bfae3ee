"""Many small fits in one call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import RandomState, check_int, check_random_state
from .._errors import InputError
from .._execution import Execution, Progress
from .._types import Flags, Floats, Indices
from . import _jobs
from ._parameters import HMMParameters, from_row, to_row


@dataclass(frozen=True)
class HMMFits:
    """The best restart for each subset and size. Arrays have shape (n_subsets, n_sizes)."""

    n_states: tuple[int, ...]
    n_features: int
    log_likelihood: Floats
    n_iter: Indices
    converged: Flags
    _rows: Floats = field(repr=False)

    def parameters(self, subset: int | slice, size: int = 0) -> HMMParameters:
        """A subset's model of `n_states[size]` states, or those of a slice of subsets, stacked."""
        return from_row(self._rows[subset, size], self.n_states[size], self.n_features)

    def score(
        self,
        X: ArrayLike,
        lengths: ArrayLike | None,
        subsets: Sequence[ArrayLike],
        *,
        n_jobs: int | None = None,
    ) -> Floats:
        """The log likelihood of `subsets[i]` under each model of row `i`.

        Passing the sequences that each fit left out gives a cross-validation.
        """
        points, offsets = _jobs.check_sequences(X, lengths)
        if points.shape[1] != self.n_features:
            raise InputError(f"X must have {self.n_features} columns; got {points.shape[1]}.")
        if len(subsets) != len(self._rows):
            raise InputError(f"subsets must have {len(self._rows)} entries; got {len(subsets)}.")
        jobs = _every_job(points, offsets, subsets, self.n_states, 1)
        rows = self._rows.reshape(len(jobs.subsets), -1)
        return _jobs.infer(jobs, rows, n_jobs).reshape(self.log_likelihood.shape)


def fit_many(
    X: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    subsets: Sequence[ArrayLike] | None = None,
    n_states: int | Sequence[int],
    n_init: int = 3,
    max_iter: int = 100,
    tol: float = 1e-4,
    covariance_prior: ArrayLike | None = None,
    covariance_prior_weight: float = 1.0,
    transition_prior: float = 0.1,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> HMMFits:
    """Fit an HMM of each size to each subset of the sequences.

    Every fit starts from its own subset alone, so the subsets can be cross-validation folds.

    Parameters
    ----------
    X : (n_samples, n_features) array
        The sequences, end to end.
    lengths : (n_sequences,) array of int, optional
        By default `X` is one sequence.
    subsets : list of arrays of int, optional
        The sequences that each fit sees. By default one subset holds them all.
    n_states : int or list of int
        The sizes to fit.
    n_init, max_iter, tol, covariance_prior, covariance_prior_weight, transition_prior
        As for `GaussianHMM`. The default `covariance_prior` takes its scale from all of `X`;
        pass one to keep folds wholly apart.
    random_state, n_jobs, progress
        As for `GaussianHMM`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 2))
    >>> fits = fit_many(X, [10, 10, 10], subsets=[[1, 2], [0, 2], [0, 1]], n_states=[1, 2])
    >>> fits.score(X, [10, 10, 10], [[0], [1], [2]]).shape
    (3, 2)
    """
    points, offsets = _jobs.check_sequences(X, lengths)
    listed = np.array(n_states, object, ndmin=1).tolist()
    sizes = tuple([check_int("n_states", size, high=_jobs.MAX_STATES) for size in listed])
    if not sizes:
        raise InputError("n_states must list at least one size; got none.")
    n_init = check_int("n_init", n_init, high=10_000)
    settings = _jobs.check_settings(
        points, covariance_prior, covariance_prior_weight, transition_prior, max_iter, tol
    )
    jobs = _every_job(points, offsets, subsets, sizes, n_init)
    rng = check_random_state(random_state)
    outcome = _jobs.run_em(jobs, rng, settings, Execution(n_jobs, progress))

    kept: tuple[np.ndarray, ...]
    kept = outcome.log_likelihood, outcome.n_iter, outcome.converged, outcome.parameters
    if n_init > 1:
        best = outcome.log_posterior.reshape(-1, n_init).argmax(axis=1)
        best += np.arange(0, len(jobs.subsets), n_init)
        kept = tuple(part.take(best, axis=0) for part in kept)
    grids: list[Any] = [part.reshape(-1, len(sizes), *part.shape[1:]) for part in kept]
    return HMMFits(sizes, points.shape[1], *grids)


def log_densities_under(
    models: Sequence[HMMParameters], points: Floats, lengths: Indices, model_of: Indices
) -> Floats:
    """Each point's log density given those before it, under its sequence's model. Unchecked."""
    used, counts = np.unique(model_of, return_counts=True)
    rows = [to_row(models[model]) for model in used]
    parameters = np.zeros((len(rows), max(map(len, rows))))
    for padded, row in zip(parameters, rows, strict=True):
        padded[: len(row)] = row
    jobs = _jobs.Jobs(
        points,
        _jobs.check_lengths(lengths),
        model_of.argsort(kind="stable"),
        _jobs.check_lengths(counts),
        np.arange(len(used)),
        np.array([len(models[model].means) for model in used], np.intp),
    )
    log_densities = np.empty(len(points))
    _jobs.infer(jobs, parameters, 1, log_densities=log_densities)
    return log_densities


def posteriors_under(model: HMMParameters, points: Floats, lengths: Indices) -> Floats:
    """(n_points, n_states) probability of each state given the point's sequence. Unchecked."""
    jobs = _every_job(points, _jobs.check_lengths(lengths), None, (len(model.means),), 1)
    posteriors = np.empty((len(points), len(model.means)))
    _jobs.infer(jobs, to_row(model)[None], 1, posteriors=posteriors)
    return posteriors


def _every_job(
    points: Floats,
    offsets: Indices,
    subsets: Sequence[ArrayLike] | None,
    sizes: tuple[int, ...],
    n_init: int,
) -> _jobs.Jobs:
    """Jobs in the order (subset, size, restart)."""
    members, bounds = _jobs.check_subsets(subsets, offsets)
    n_subsets = len(bounds) - 1
    subset = np.arange(n_subsets).repeat(len(sizes) * n_init)
    n_states = np.array(sizes * n_subsets, np.intp).repeat(n_init)
    return _jobs.Jobs(points, offsets, members, bounds, subset, n_states)
