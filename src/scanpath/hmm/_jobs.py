"""The driver of the HMM kernels. A job is one model on one subset of the sequences."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _ext
from .._checks import check_array, check_float, check_int
from .._errors import InputError
from .._parallel import count_threads
from .._progress import Progress, track
from ._parameters import Floats, check_positive_definite, row_size

Indices = NDArray[np.intp]

MAX_STATES = 1000
MAX_FEATURES = 1000

# Work is counted in multiply-adds, roughly. Returning to Python after each slice lets Ctrl-C in.
_SLICE_WORK = 2e9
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

    def work_per_point(self) -> Indices:
        return self.n_states * (self.n_states + (self.points.shape[1] ** 2 + 10))


class Settings(NamedTuple):
    """The options of EM, in the kernel's order."""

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
    converged: NDArray[np.bool_]


def check_sequences(X: ArrayLike, lengths: ArrayLike | None) -> tuple[Floats, Indices]:
    """Return the points, and the offsets at which the sequences begin and end."""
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
    if not lengths.size or lengths.min() < 1 or lengths.max() >= 2**31:
        raise InputError(f"lengths must be one or more numbers from 1 to 2**31; got {lengths}.")
    offsets = np.zeros(len(lengths) + 1, np.intp)
    np.cumsum(lengths, out=offsets[1:])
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
        prior = np.diag(1e-3 * _spread(points))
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


def _spread(points: Floats) -> Floats:
    """Each column's variance, or 1 where it is constant."""
    with np.errstate(over="ignore", invalid="ignore"):
        # Measuring from a point of the data makes a constant column exactly zero.
        columns = np.subtract(points.T, points[:1].T, order="C")
        means = columns.sum(axis=1) / len(points)
        variances = np.einsum("ij,ij->i", columns, columns) / len(points) - means**2
    return np.where(variances > 0, variances, 1.0)


def seed(jobs: Jobs, settings: Settings, rng: np.random.Generator, n_jobs: int | None) -> Floats:
    """A k-means++ start for each job, from its own subset alone."""
    n_models, most_states = len(jobs.subsets), int(jobs.n_states.max())
    parameters = np.zeros((n_models, row_size(most_states, jobs.points.shape[1])))
    statuses = np.empty(n_models, np.intp)
    uniforms = rng.random((n_models, most_states))
    n_threads = count_threads(n_jobs, most=min(n_models, n_models * len(jobs.points) / 5000))
    _ext.hmm.seed(*jobs, uniforms, settings.covariance_prior, parameters, statuses, n_threads)
    _raise_on_failure(statuses)
    return parameters


def run_em(
    jobs: Jobs, parameters: Floats, settings: Settings, n_jobs: int | None, progress: Progress
) -> Outcome:
    """Improve `parameters` in place."""
    n_models = len(parameters)
    scores = np.empty((n_models, 2))
    n_iter = np.zeros(n_models, np.intp)
    steps = np.empty(n_models, np.intp)
    statuses = np.empty(n_models, np.intp)
    n_points = jobs.count_points()
    work = n_points * jobs.work_per_point()
    with track(progress, "Fitting HMMs", n_models) as advance:
        for part in _slices(work * (settings.max_iter + 1.0), n_points >= _LARGE_JOB):
            iteration_work = float(work[part].sum())
            n_threads = count_threads(
                n_jobs, most=iteration_work * min(settings.max_iter, 10) / _THREAD_WORK
            )
            # Only a lone job is ever resumed, which repeats one forward pass.
            lone = part.stop - part.start == 1
            stride = max(5, int(_SLICE_WORK / iteration_work)) if lone else settings.max_iter
            while True:
                left = settings.max_iter - int(n_iter[part.start])
                _ext.hmm.fit(
                    *jobs.take(part), *settings[:3], min(left, stride), settings.tol,
                    parameters[part], scores[part], steps[part], statuses[part], n_threads,
                )  # fmt: skip
                _raise_on_failure(statuses[part])
                n_iter[part] += steps[part]
                if left <= stride or statuses[part.start] == _ext.hmm.Status.CONVERGED:
                    break
            advance(part.stop - part.start)
    converged = statuses == int(_ext.hmm.Status.CONVERGED)
    return Outcome(parameters, scores[:, 0], scores[:, 1], n_iter, converged)


def _slices(work: Floats, alone: NDArray[np.bool_]) -> Iterator[slice]:
    """Consecutive jobs with about a slice of work between them."""
    if work.sum() <= _SLICE_WORK and not alone.any():
        yield slice(0, len(work))
        return
    # Even long jobs go a few at a time, so that the threads have something to share.
    totals = np.cumsum(np.where(alone, 2 * _SLICE_WORK, np.minimum(work, _SLICE_WORK / 16)))
    start = 0
    while start < len(work):
        budget = _SLICE_WORK + (totals[start - 1] if start else 0)
        stop = max(start + 1, int(np.searchsorted(totals, budget, side="right")))
        yield slice(start, stop)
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
    work = float(jobs.count_points() @ jobs.work_per_point())
    n_threads = count_threads(n_jobs, most=work / _THREAD_WORK)
    _ext.hmm.infer_states(
        *jobs, parameters, scores, log_densities, posteriors, states, statuses, n_threads
    )
    _raise_on_failure(statuses)
    if not np.isfinite(scores).all():
        raise InputError("X lies too far from the model's means for float64; rescale it.")
    return scores


def _raise_on_failure(statuses: Indices) -> None:
    worst = statuses.max()
    if worst == _ext.hmm.Status.OUT_OF_MEMORY:
        raise MemoryError("The HMM's work arrays do not fit in memory.")
    if worst == _ext.hmm.Status.NOT_POSITIVE_DEFINITE:
        raise InputError(
            "A state's covariance is singular or overflows. Rescale X, or raise covariance_prior "
            "or covariance_prior_weight."
        )
