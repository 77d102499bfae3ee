"""One coupled HMM, for clips whose label is known."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._checks import check_float, check_int
from .._errors import InputError
from .._execution import serial_blas
from .._types import Floats
from ._chains import Chains, Corpus, Inference, Shape, layout_of
from ._motion import Motion, MotionFeatures


class CoupledHMM(BaseEstimator):
    """A chain of dynamics and a chain of configurations, each of which drives the other.

    The next configuration depends on the last one and the last dynamics, and the next dynamics on
    the last dynamics and the new configuration. Hoey's slides leave these arrows open.

    Parameters
    ----------
    n_dynamics : int
        The states of the chain of dynamics: how things move.
    n_configurations : int
        The states of the chain of configurations: how things stand. Without such features there is
        one.
    prior_frames : float
        Each state's covariance starts with this many frames of that of all the data.
    feature_weighting : bool
        Shrink the states' means together in the features that do not tell them apart.
    max_iter : int
        The most iterations of EM.
    tol : float
        Stop when an iteration gains less log posterior per frame.

    Attributes
    ----------
    chains_ : Chains
        The tables and the Gaussians, with a leading axis of length 1.
    log_posteriors_ : list of float
        At each iteration, up to a constant.

    References
    ----------
    Hoey (2004). Learning models of human behavior using a value directed approach. Slides.

    Examples
    --------
    >>> rising = [np.linspace(0, 1, n)[:, None] for n in (8, 10, 12)]
    >>> model = CoupledHMM(n_dynamics=3).fit(rising)
    >>> model.score(rising) > model.score([steps[::-1] for steps in rising])
    True
    """

    def __init__(
        self,
        n_dynamics: int = 4,
        n_configurations: int = 3,
        *,
        prior_frames: float = 10.0,
        feature_weighting: bool = True,
        max_iter: int = 30,
        tol: float = 1e-3,
    ) -> None:
        self.n_dynamics = n_dynamics
        self.n_configurations = n_configurations
        self.prior_frames = prior_frames
        self.feature_weighting = feature_weighting
        self.max_iter = max_iter
        self.tol = tol

    @serial_blas
    def fit(self, clips: Iterable[Any], y: object = None) -> Self:
        """Learn from clips that show one behaviour.

        Parameters
        ----------
        clips : list
            Each is a `Motion`, or anything that `MotionFeatures()` turns into one.
        y : None
            Ignored. It is there for scikit-learn.

        Returns
        -------
        CoupledHMM
            This model, fitted.
        """
        corpus, shape = Corpus.of(list(map(MotionFeatures(), clips))), Shape.of(self)
        gain = check_float("tol", self.tol, allow_zero=True) * corpus.clips.lengths.sum()
        weights = np.ones((len(corpus.clips), 1))
        chains, trace = corpus.seed(weights, shape), []
        for _ in range(check_int("max_iter", self.max_iter)):
            inference = Inference(corpus, chains)
            trace.append(float(inference.log_likelihoods.sum()) + corpus.log_prior(chains, shape))
            chains = inference.maximize(weights, shape)
            if gain and len(trace) > 1 and trace[-1] - trace[-2] < gain:
                break
        self.chains_, self.log_posteriors_ = chains, trace
        return self

    def score_samples(self, clips: Iterable[Any]) -> Floats:
        """Say how well the model explains each clip.

        Parameters
        ----------
        clips : list
            Each is a `Motion`, or anything that `MotionFeatures()` turns into one.

        Returns
        -------
        (n_clips,) array
            Natural-log likelihoods.
        """
        check_is_fitted(self)
        return log_likelihoods(self.chains_, list(map(MotionFeatures(), clips)))[:, 0]

    def score(self, clips: Iterable[Any], y: object = None) -> float:
        """Say how well the model explains all of some clips.

        Parameters
        ----------
        clips : list
            Each is a `Motion`, or anything that `MotionFeatures()` turns into one.
        y : None
            Ignored. It is there for scikit-learn.

        Returns
        -------
        float
            The total natural-log likelihood. Higher is better.
        """
        return float(self.score_samples(clips).sum())


def log_likelihoods(chains: Chains, motions: list[Motion]) -> Floats:
    """(clips, C), for clips that the models were not fitted to."""
    learned = [len(chains.dynamics.weights), len(chains.configuration.weights)]
    for motion in motions:
        if layout_of(motion) != learned:
            raise InputError(
                "The model has {} dynamics and {} configuration features, and the clip has {} and "
                "{}. Give it the kind of clip that it learned from.".format(
                    *learned, *layout_of(motion)
                )
            )
    return Inference(Corpus.of(motions), chains).log_likelihoods
