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
    """The best start for each subset and size, as `fit_many` returns them.

    Attributes
    ----------
    n_states : tuple of int
        The sizes that were fitted.
    n_features : int
        The columns of the data.
    log_likelihood : (n_subsets, n_sizes) array
        The natural-log likelihood of each fit's own subset.
    n_iter : (n_subsets, n_sizes) array of int
        The iterations that each fit took.
    converged : (n_subsets, n_sizes) array of bool
        Whether each fit met `tol`.
    """

    n_states: tuple[int, ...]
    n_features: int
    log_likelihood: Floats
    n_iter: Indices
    converged: Flags
    _rows: Floats = field(repr=False)

    def parameters(self, subset: int | slice, size: int = 0) -> HMMParameters:
        """Take out the parameters of one fit, or of several of one size.

        Parameters
        ----------
        subset : int or slice
            The position of the subset.
        size : int
            Which model, by its position in `n_states`; it has no unit.

        Returns
        -------
        HMMParameters
            For a slice, each array has a leading axis of subsets.
        """
        return from_row(self._rows[subset, size], self.n_states[size], self.n_features)

    def score(
        self,
        X: ArrayLike,
        lengths: ArrayLike | None,
        subsets: Sequence[ArrayLike],
        *,
        n_jobs: int | None = None,
    ) -> Floats:
        """Score each subset's models on other sequences.

        Passing the sequences that each fit left out gives a cross-validation.

        Parameters
        ----------
        X : (n_samples, n_features) array, or list of such arrays
            The sequences end to end, or a NumPy array for each.
        lengths : (n_sequences,) array of int, or None
            The rows in each sequence. With None, an array is one sequence.
        subsets : list of arrays of int
            For each fitted subset, the positions of the sequences to score.
        n_jobs : int, optional
            Threads; by default every usable core. Results do not depend on it.

        Returns
        -------
        (n_subsets, n_sizes) array
            Total natural-log likelihoods.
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
    X : (n_samples, n_features) array, or list of such arrays
        The sequences end to end, or a NumPy array for each.
    lengths : (n_sequences,) array of int, optional
        By default `X` is one sequence.
    subsets : list of arrays of int, optional
        The sequences that each fit sees. By default one subset holds them all.
    n_states : int or list of int
        The sizes to fit.
    n_init : int
        How many starts from k-means++ to try. The one with the highest posterior is kept.
    max_iter : int
        The most iterations of EM for each start.
    tol : float
        Stop when an iteration gains less log posterior per observation. 0 runs all `max_iter`.
    covariance_prior : float or (n_features, n_features) array, optional
        As for `GaussianHMM`. The default takes its scale from all of `X`; pass one to keep folds
        wholly apart.
    covariance_prior_weight : float
        How many imaginary observations each state starts with.
    transition_prior : float
        Pseudo-counts for each start and each transition.
    random_state : int or numpy.random.Generator, optional
        The same number gives the same result.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.

    Returns
    -------
    HMMFits
        A model for each subset and size.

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
