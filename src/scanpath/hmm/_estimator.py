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
    """The likeliest paths through the states.

    Attributes
    ----------
    log_probability : float
        The natural log of the joint probability of the paths and the data.
    states : (n_samples,) array of int
        The state of each row.
    """

    log_probability: float
    states: Indices


class Sample(NamedTuple):
    """Drawn observations, and the states that emitted them.

    Attributes
    ----------
    X : (n_samples, n_features) array
        The sequences, end to end.
    states : (n_samples,) array of int
        The state of each row.
    """

    X: Floats
    states: Indices


class GaussianHMM(BaseEstimator):
    """A hidden Markov model with full-covariance Gaussian emissions, fitted by MAP-EM.

    Sequences are passed end to end as `X`, with their `lengths`, or as a list of arrays, which
    scikit-learn's cross-validation can split. A probability of zero counts as 1e-100, so every
    sequence can be scored and decoded.

    Parameters
    ----------
    n_states : int
        How many hidden states there are.
    n_init : int
        How many starts from k-means++ to try. The one with the highest posterior is kept.
    max_iter : int
        The most iterations of EM for each start.
    tol : float
        Stop when an iteration gains less log posterior per observation. 0 runs all `max_iter`.
    covariance_prior : float or (n_features, n_features) array, optional
        The covariance of the imaginary observations that every state starts with. By default a
        thousandth of each feature's variance, which only keeps states from collapsing.
    covariance_prior_weight : float
        How many imaginary observations each state starts with.
    transition_prior : float
        Pseudo-counts for each start and each transition.
    warm_start : bool
        Continue from the current parameters, which may have been set by hand.
    random_state : int or numpy.random.Generator, optional
        The same number gives the same result.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.

    Attributes
    ----------
    startprob_ : (n_states,) array
        The probability of starting in each state.
    transmat_ : (n_states, n_states) array
        The probability of going from the row's state to the column's.
    means_ : (n_states, n_features) array
        Each state's centre, in the units of `X`.
    covariances_ : (n_states, n_features, n_features) array
        Each state's spread, in those units squared.
    log_likelihood_ : float
        Of the training data under the final parameters.
    n_iter_ : int
        The iterations that the best start took.
    converged_ : bool
        Whether `tol` was met; running out of iterations does not count.

    References
    ----------
    Rabiner (1989). A tutorial on hidden Markov models and selected applications in speech
    recognition. Proceedings of the IEEE, 77(2), 257-286.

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
        """A model that is ready to score, decode and sample.

        Parameters
        ----------
        parameters : HMMParameters
            The probabilities, means and covariances.
        n_jobs : int, optional
            Threads; by default every usable core. Results do not depend on it.

        Returns
        -------
        GaussianHMM
            It needs no `fit`.
        """
        model = cls(len(parameters.means), n_jobs=n_jobs)
        model.startprob_, model.transmat_, model.means_, model.covariances_ = parameters
        return model

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """Learn the parameters.

        Parameters
        ----------
        X : (n_samples, n_features) array, or list of such arrays
            The sequences end to end, or a NumPy array for each.
        lengths : (n_sequences,) array of int, optional
            The rows in each sequence. By default an array is one sequence.

        Returns
        -------
        GaussianHMM
            This model, fitted.
        """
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
        """Say how well the model explains some sequences.

        Parameters
        ----------
        X : (n_samples, n_features) array, or list of such arrays
            The sequences end to end, or a NumPy array for each.
        lengths : (n_sequences,) array of int, optional
            The rows in each sequence. By default an array is one sequence.

        Returns
        -------
        float
            The total natural-log likelihood. Higher is better.
        """
        return _jobs.infer(*self._job(X, lengths), self.n_jobs).item()

    def log_densities(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """Say how well the model predicts each row from those before it.

        Parameters
        ----------
        X : (n_samples, n_features) array, or list of such arrays
            The sequences end to end, or a NumPy array for each.
        lengths : (n_sequences,) array of int, optional
            The rows in each sequence. By default an array is one sequence.

        Returns
        -------
        (n_samples,) array
            Natural-log densities, which sum to `score`.
        """
        job, row = self._job(X, lengths)
        log_densities = np.empty(len(job.points))
        _jobs.infer(job, row, self.n_jobs, log_densities=log_densities)
        return log_densities

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """Give each state's probability at each row, given the row's whole sequence.

        Parameters
        ----------
        X : (n_samples, n_features) array, or list of such arrays
            The sequences end to end, or a NumPy array for each.
        lengths : (n_sequences,) array of int, optional
            The rows in each sequence. By default an array is one sequence.

        Returns
        -------
        (n_samples, n_states) array
            Each row sums to 1.
        """
        job, row = self._job(X, lengths)
        posteriors = np.empty((len(job.points), job.n_states[0]))
        _jobs.infer(job, row, self.n_jobs, posteriors=posteriors)
        return posteriors

    def decode(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Decoding:
        """Find the likeliest path of states through each sequence, by Viterbi's algorithm.

        Parameters
        ----------
        X : (n_samples, n_features) array, or list of such arrays
            The sequences end to end, or a NumPy array for each.
        lengths : (n_sequences,) array of int, optional
            The rows in each sequence. By default an array is one sequence.

        Returns
        -------
        Decoding
            The paths' log probability, and their states.
        """
        job, row = self._job(X, lengths)
        states = np.empty(len(job.points), np.intp)
        return Decoding(_jobs.infer(job, row, self.n_jobs, states=states).item(), states)

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Indices:
        """Give each row its state on the likeliest path.

        Parameters
        ----------
        X : (n_samples, n_features) array, or list of such arrays
            The sequences end to end, or a NumPy array for each.
        lengths : (n_sequences,) array of int, optional
            The rows in each sequence. By default an array is one sequence.

        Returns
        -------
        (n_samples,) array of int
            States, numbered from 0.
        """
        return self.decode(X, lengths).states

    def sample(self, lengths: ArrayLike, *, random_state: RandomState = None) -> Sample:
        """Draw new sequences from the model.

        Parameters
        ----------
        lengths : int, or (n_sequences,) array of int
            The rows in each sequence.
        random_state : int or numpy.random.Generator, optional
            The same number gives the same result.

        Returns
        -------
        Sample
            The sequences end to end, and their states.
        """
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
