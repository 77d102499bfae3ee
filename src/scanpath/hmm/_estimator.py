"""One Gaussian HMM, in the vocabulary of hmmlearn."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .. import _ext
from .._checks import RandomState, check_random_state
from .._errors import InputError
from .._execution import Execution, Progress
from .._types import Floats, Indices
from . import _jobs
from ._many import fit_many
from ._parameters import HMMParameters, check_parameters, from_row, to_row


class Decoding(NamedTuple):
    """The likeliest state of each row, and the joint log probability of those paths."""

    log_probability: float
    states: Indices


class Sample(NamedTuple):
    """Drawn observations, and the states that emitted them."""

    X: Floats
    states: Indices


class GaussianHMM(BaseEstimator):
    """A hidden Markov model with full-covariance Gaussian emissions, fitted by MAP-EM.

    Sequences are passed end to end as `X` (n_samples, n_features), with their `lengths`.
    A probability of zero counts as 1e-100, so every sequence can be scored and decoded.

    Parameters
    ----------
    n_states : int
    n_init : int
        Starts from k-means++; the one with the highest posterior is kept.
    max_iter : int
    tol : float
        Stop when an iteration gains less log posterior per observation. 0 runs all `max_iter`.
    covariance_prior : float or (n_features, n_features) array, optional
        The covariance of the imaginary observations that every state starts with. By default a
        thousandth of each feature's variance, which only keeps states from collapsing.
    covariance_prior_weight : float
        How many such observations there are.
    transition_prior : float
        Pseudo-counts for each start and each transition.
    warm_start : bool
        Continue from the current parameters, which may have been set by hand.
    random_state : int or numpy.random.Generator, optional
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.

    Attributes
    ----------
    startprob_ : (n_states,) array
    transmat_ : (n_states, n_states) array
    means_ : (n_states, n_features) array
    covariances_ : (n_states, n_features, n_features) array
    log_likelihood_ : float
        Of the training data under the final parameters.
    n_iter_ : int
    converged_ : bool
        Whether `tol` was met; running out of iterations does not count.

    Examples
    --------
    >>> X = np.array([[0.0], [0.1], [5.0], [5.1], [0.2], [4.9]])
    >>> model = GaussianHMM(n_states=2, random_state=0).fit(X, lengths=[4, 2])
    >>> np.sort(model.means_.ravel()).round(1)
    array([0.1, 5. ])
    """

    def __init__(
        self,
        n_states: int = 2,
        *,
        n_init: int = 3,
        max_iter: int = 100,
        tol: float = 1e-4,
        covariance_prior: ArrayLike | None = None,
        covariance_prior_weight: float = 1.0,
        transition_prior: float = 0.1,
        warm_start: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_states = n_states
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.covariance_prior = covariance_prior
        self.covariance_prior_weight = covariance_prior_weight
        self.transition_prior = transition_prior
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @classmethod
    def from_parameters(cls, parameters: HMMParameters, *, n_jobs: int | None = None) -> Self:
        """A model that is ready to score, decode and sample."""
        model = cls(len(parameters.means), n_jobs=n_jobs)
        model.startprob_, model.transmat_, model.means_, model.covariances_ = parameters
        return model

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """Learn the parameters."""
        if self.warm_start and hasattr(self, "means_"):
            return self._continue_fit(X, lengths)
        if isinstance(self.n_states, Iterable):
            raise InputError(f"n_states must be one number; got {self.n_states!r}. See fit_many.")
        fits = fit_many(
            X,
            lengths,
            n_states=self.n_states,
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            covariance_prior=self.covariance_prior,
            covariance_prior_weight=self.covariance_prior_weight,
            transition_prior=self.transition_prior,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )
        return self._store(fits.parameters(0), fits.log_likelihood, fits.n_iter, fits.converged)

    def _continue_fit(self, X: ArrayLike, lengths: ArrayLike | None) -> Self:
        job, row = self._job(X, lengths)
        if job.n_states[0] != self.n_states:
            raise InputError(
                f"n_states must stay {job.n_states[0]} for a warm start; got {self.n_states!r}."
            )
        settings = _jobs.check_settings(
            job.points,
            self.covariance_prior,
            self.covariance_prior_weight,
            self.transition_prior,
            self.max_iter,
            self.tol,
        )
        outcome = _jobs.run_em(job, row, settings, Execution(self.n_jobs, self.progress))
        parameters = from_row(row[0], self.n_states, job.points.shape[1])
        return self._store(parameters, outcome.log_likelihood, outcome.n_iter, outcome.converged)

    def _store(
        self, parameters: HMMParameters, likelihood: Floats, n_iter: Indices, converged: np.ndarray
    ) -> Self:
        self.startprob_, self.transmat_, self.means_, self.covariances_ = parameters
        self.log_likelihood_ = likelihood.item()
        self.n_iter_ = n_iter.item()
        self.converged_ = converged.item()
        return self

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The total natural-log likelihood of the sequences."""
        return _jobs.infer(*self._job(X, lengths), self.n_jobs).item()

    def log_densities(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """(n_samples,) log density of each row given those before it. They sum to `score`."""
        job, row = self._job(X, lengths)
        log_densities = np.empty(len(job.points))
        _jobs.infer(job, row, self.n_jobs, log_densities=log_densities)
        return log_densities

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """(n_samples, n_states) posterior of each state given the row's whole sequence."""
        job, row = self._job(X, lengths)
        posteriors = np.empty((len(job.points), job.n_states[0]))
        _jobs.infer(job, row, self.n_jobs, posteriors=posteriors)
        return posteriors

    def decode(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Decoding:
        """The Viterbi paths and their log probability."""
        job, row = self._job(X, lengths)
        states = np.empty(len(job.points), np.intp)
        return Decoding(_jobs.infer(job, row, self.n_jobs, states=states).item(), states)

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Indices:
        """(n_samples,) states of the Viterbi paths."""
        return self.decode(X, lengths).states

    def sample(self, lengths: ArrayLike, *, random_state: RandomState = None) -> Sample:
        """Draw one sequence of the given length, or one for each of several lengths."""
        model = self._parameters()
        offsets = _jobs.check_lengths(np.atleast_1d(lengths))
        rng = check_random_state(self.random_state if random_state is None else random_state)
        cumulative = np.vstack([model.startprob, model.transmat]).cumsum(axis=1)
        cumulative /= cumulative[:, -1:]
        states = np.empty(offsets[-1], np.intp)
        n_threads = Execution(self.n_jobs).threads(len(states) / 50_000)
        _ext.hmm.sample_states(cumulative, offsets, rng.random(len(states)), states, n_threads)

        X = rng.standard_normal((len(states), model.means.shape[1]))
        for state, factor in enumerate(np.linalg.cholesky(model.covariances)):
            rows = np.flatnonzero(states == state)
            X[rows] = X[rows] @ factor.T + model.means[state]
        return Sample(X, states)

    def _parameters(self) -> HMMParameters:
        check_is_fitted(self, ["startprob_", "transmat_", "means_", "covariances_"])
        return check_parameters(self.startprob_, self.transmat_, self.means_, self.covariances_)

    def _job(self, X: ArrayLike, lengths: ArrayLike | None) -> tuple[_jobs.Jobs, Floats]:
        model = self._parameters()
        points, offsets = _jobs.check_sequences(X, lengths)
        n_states, n_features = model.means.shape
        if points.shape[1] != n_features:
            raise InputError(f"X must have {n_features} columns; got {points.shape[1]}.")
        job = _jobs.Jobs(
            points,
            offsets,
            *_jobs.check_subsets(None, offsets),
            np.zeros(1, np.intp),
            np.array([n_states], np.intp),
        )
        return job, to_row(model)[None]
