"""The driver of the HMM kernels. A job is one model on one subset of the sequences."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _ext
from .._checks import check_array, check_float, check_int
from .._errors import InputError
from .._execution import Execution
from .._types import Flags, Floats, Indices
from ._parameters import check_positive_definite, row_size

MAX_STATES = 1000
MAX_FEATURES = 1000

# Work is points × parameters. Returning to Python after each slice lets Ctrl-C in.
_SLICE_WORK = 4e8
_THREAD_WORK = 1e6
# A job with this many points can keep every thread busy by itself.
_LARGE_JOB = 20_000


class Jobs(NamedTuple):
    """The leading arguments of the kernels."""

    points: Floats
    offsets: Indices
    members: Indices
    bounds: Indices
    subsets: Indices
    n_states: Indices

    def take(self, jobs: slice) -> "Jobs":
        return Jobs(*self[:4], self.subsets[jobs], self.n_states[jobs])

    def count_points(self) -> Indices:
        lengths = (self.offsets[1:] - self.offsets[:-1])[self.members]
        return np.add.reduceat(lengths, self.bounds[:-1])[self.subsets]


class Settings(NamedTuple):
    """The options of EM."""

    covariance_prior: Floats
    covariance_prior_weight: float
    transition_prior: float
    max_iter: int
    tol: float


class Outcome(NamedTuple):
    """A row or an entry per job."""

    parameters: Floats
    log_likelihood: Floats
    log_posterior: Floats
    n_iter: Indices
    converged: Flags


def check_sequences(X: ArrayLike, lengths: ArrayLike | None) -> tuple[Floats, Indices]:
    """Return the points, and the offsets at which the sequences begin and end."""
    if lengths is None and isinstance(X, list) and X and getattr(X[0], "ndim", 0) == 2:
        parts = [check_array("Each sequence", part, ("n", X[0].shape[1])) for part in X]
        X, lengths = np.concatenate(parts), [len(part) for part in parts]
    points = check_array("X", X, ("n_samples", "n_features"))
    if not points.size or points.shape[1] > MAX_FEATURES:
        raise InputError(
            f"X must have at least one row and 1 to {MAX_FEATURES} columns; got {points.shape}."
        )
    if lengths is None:
        return points, np.array([0, len(points)], np.intp)
    offsets = check_lengths(lengths)
    if offsets[-1] != len(points):
        raise InputError(f"lengths must sum to {len(points)}, the rows of X; got {offsets[-1]}.")
    return points, offsets


def check_lengths(lengths: ArrayLike) -> Indices:
    lengths = check_array("lengths", lengths, ("n_sequences",), np.intp)
    offsets = np.empty(len(lengths) + 1, np.intp)
    if not lengths.size or not _ext.hmm.accumulate(lengths, offsets):
        raise InputError(f"lengths must be one or more numbers from 1 to 2**31; got {lengths}.")
    return offsets


def check_subsets(subsets: Sequence[ArrayLike] | None, offsets: Indices) -> tuple[Indices, Indices]:
    """Return the subsets' members end to end, and the bounds between subsets."""
    n_sequences = len(offsets) - 1
    if subsets is None:
        return np.arange(n_sequences), np.array([0, n_sequences], np.intp)
    arrays = [np.asarray(subset) for subset in subsets]
    if not arrays or any(a.ndim != 1 or not a.size or a.dtype.kind not in "iu" for a in arrays):
        raise InputError("subsets must be one or more non-empty lists of sequence numbers.")
    members = np.concatenate(arrays).astype(np.intp, copy=False)
    if members.min() < 0 or members.max() >= n_sequences:
        raise InputError(
            f"subsets must number the sequences from 0 to {n_sequences - 1}; "
            f"got {members.min()} to {members.max()}."
        )
    return members, check_lengths([len(array) for array in arrays])


def check_settings(
    points: Floats,
    covariance_prior: ArrayLike | None,
    covariance_prior_weight: Any,
    transition_prior: Any,
    max_iter: Any,
    tol: Any,
) -> Settings:
    n_features = points.shape[1]
    if covariance_prior is None:
        prior = np.zeros((n_features, n_features))
        _ext.hmm.variances(points, 1e-3, prior)
    elif np.ndim(covariance_prior) == 0:
        prior = np.eye(n_features) * check_float("covariance_prior", covariance_prior)
    else:
        prior = check_array("covariance_prior", covariance_prior, (n_features, n_features))
        check_positive_definite("covariance_prior", prior)
    return Settings(
        prior,
        check_float("covariance_prior_weight", covariance_prior_weight),
        check_float("transition_prior", transition_prior, allow_zero=True),
        check_int("max_iter", max_iter, low=0, high=10**9),
        check_float("tol", tol, allow_zero=True),
    )


def run_em(
    jobs: Jobs, start: Floats | np.random.Generator, settings: Settings, run: Execution
) -> Outcome:
    """Improve rows of parameters in place, or k-means++ starts drawn from each job's own subset."""
    if isinstance(start, np.ndarray):
        parameters, uniforms = start, None
    else:
        uniforms = start.random((len(jobs.subsets), max(jobs.n_states.tolist())))
        parameters = np.zeros((len(uniforms), row_size(uniforms.shape[1], jobs.points.shape[1])))
    kernels, n_models = _ext.hmm, len(parameters)
    scores = np.empty((n_models, 2))
    n_iter, statuses = np.empty(n_models, np.intp), np.empty(n_models, np.intp)
    with run.track("Fitting HMMs", n_models) as advance:
        for part, work in _slices(jobs, parameters.shape[1], settings.max_iter, run):
            n_passes = min(settings.max_iter + 1, 10)
            n_threads = run.threads(work * n_passes / _THREAD_WORK)
            # Only a lone job is ever resumed, which repeats one forward pass.
            lone = part.stop - part.start == 1
            stride = max(3, int(_SLICE_WORK / work)) if lone else settings.max_iter + 1
            for done in range(0, settings.max_iter or 1, stride):
                status = kernels.fit(
                    *jobs.take(part),
                    prior_covariance=settings.covariance_prior,
                    covariance_weight=settings.covariance_prior_weight,
                    transition_count=settings.transition_prior,
                    max_iter=min(settings.max_iter - done, stride),
                    tol=settings.tol,
                    uniforms=None if done or uniforms is None else uniforms[part],
                    parameters=parameters[part],
                    scores=scores[part],
                    n_iter=n_iter[part],
                    statuses=statuses[part],
                    n_threads=n_threads,
                )
                _check(status)
                n_iter[part.start] += done
                if status == kernels.CONVERGED:
                    break
            advance(part.stop - part.start)
    return Outcome(parameters, scores[:, 0], scores[:, 1], n_iter, statuses == kernels.CONVERGED)


def _slices(
    jobs: Jobs, n_parameters: int, max_iter: int, run: Execution
) -> Iterator[tuple[slice, float]]:
    """Consecutive jobs with about a slice of work between them, and their work per iteration."""
    n_models = len(jobs.subsets)
    bound = n_models * len(jobs.points) * n_parameters
    if bound * max_iter <= _SLICE_WORK and len(jobs.points) < _LARGE_JOB:
        yield slice(0, n_models), bound
        return
    n_points = jobs.count_points()
    work = n_points * float(n_parameters)
    # Even long jobs go a few at a time, so that the threads have something to share.
    charged = np.minimum(work * (max_iter + 1), _SLICE_WORK / (2 * run.threads()))
    totals = np.cumsum(np.where(n_points >= _LARGE_JOB, 2 * _SLICE_WORK, charged))
    start = 0
    while start < n_models:
        budget = _SLICE_WORK + (totals[start - 1] if start else 0)
        stop = max(start + 1, int(np.searchsorted(totals, budget, side="right")))
        yield slice(start, stop), work[start:stop].sum()
        start = stop


def infer(
    jobs: Jobs,
    parameters: Floats,
    n_jobs: int | None,
    *,
    log_densities: Floats | None = None,
    posteriors: Floats | None = None,
    states: Indices | None = None,
) -> Floats:
    """Each job's log likelihood, or with `states` the log probability of its Viterbi paths."""
    scores = np.empty(len(parameters))
    statuses = np.empty(len(parameters), np.intp)
    n_threads = Execution(n_jobs).threads(len(jobs.points) * parameters.size / _THREAD_WORK)
    status = _ext.hmm.infer_states(
        *jobs, parameters=parameters, scores=scores, log_densities=log_densities,
        posteriors=posteriors, states=states, statuses=statuses, n_threads=n_threads,
    )  # fmt: skip
    _check(status)
    if not np.isfinite(scores).all():
        raise InputError("X lies too far from the model's means for float64; rescale it.")
    return scores


def _check(status: int) -> None:
    kernels = _ext.hmm
    if status == kernels.OUT_OF_MEMORY:
        raise MemoryError("The HMM's work arrays do not fit in memory.")
    if status == kernels.NOT_POSITIVE_DEFINITE:
        raise InputError(
            "A state's covariance is singular or overflows. Rescale X, or raise covariance_prior "
            "or covariance_prior_weight."
        )
