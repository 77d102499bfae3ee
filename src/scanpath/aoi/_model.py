"""The areas of interest of one image."""

import copy
import os
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._checks import (
    RandomState,
    check_array,
    check_float,
    check_int,
    check_random_state,
)
from .._errors import InputError, warn
from .._execution import Progress
from .._ragged import Ragged
from .._types import Floats, Indices
from ..data import GazeData, Stimulus, only_stimulus
from ..hmm import GaussianHMM, HMMParameters, posteriors_under
from . import _selection
from ._selection import runs_of
from ._stored import MAX_AOIS, write_aois

# The last fit is one among hundreds, so it can afford a wider search.
FINAL_RESTARTS = 5


class Supports(NamedTuple):
    """Ellipses, in pixels."""

    centers: Floats
    """(n_aois, 2)"""
    radii: Floats
    """(n_aois, 2) the major and minor half-axes."""
    angles: Floats
    """(n_aois,) degrees in [0, 180) from +x towards +y (down) to the major axis."""


class AOIModel(BaseEstimator):
    """Areas of interest (AOIs) as the states of a Gaussian HMM (Mathe & Sminchisescu 2013, §4).

    The number of AOIs is the one that best predicts a left-out observer. Unlike the paper, the
    fit has weak priors, without which states collapse onto single fixations, and numbers that put
    two AOIs on the same place are ruled out. AOIs are numbered from 0 by falling share of the
    fixations.

    Parameters
    ----------
    n_aois : int, optional
        Fix the number instead of choosing it. There are never more AOIs than fixations.
    max_aois : int
        The largest number tried.
    prior_radius : float
        The standard deviation, in degrees, towards which each AOI is drawn.
    prior_weight : float
        How many fixations that prior is worth.
    transition_prior : float
        Pseudo-counts for each start and transition.
    n_init : int
        Random starts for each fit in the search. The last fit has five times as many.
    max_iter : int
        The most iterations of a fit.
    tol : float
        A fit ends once it gains less than this, as for `scanpath.hmm.GaussianHMM`.
    random_state : int, numpy.random.Generator or None
        Fixed by default, so that the same data give the same AOIs.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    n_aois_ : int
    means_ : (n_aois, 2) array
        Centres `(x, y)` in pixels.
    covariances_ : (n_aois, 2, 2) array
        In square pixels.
    center_errors_ : (n_aois, 2) array
        Standard errors of the centres, in pixels. Since one observer's fixations are alike, each
        is the larger of the errors with fixations and with observers as the independent units.
    counts_ : (n_aois,) array
        The expected number of fixations in each AOI.
    startprob_ : (n_aois,) array
    transmat_ : (n_aois, n_aois) array
        The probability of a saccade from the row's AOI to the column's.
    selection_ : {"cross-validation", "bic", "fixed"}
        How the number was chosen: "bic" with fewer than three observers.
    selection_scores_ : array
        The criterion for 1, 2, ... AOIs; higher is better, and -inf is ruled out. Empty if fixed.
    stimulus_ : Stimulus
    n_off_image_ : int
        Fixations that were left out for being off the image.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> paths = rng.normal([[100, 100], [300, 200]] * 4, 15, size=(10, 8, 2))
    >>> AOIModel().fit(GazeData.from_paths(paths, Stimulus("a", 400, 300, 24))).n_aois_
    2
    """

    def __init__(
        self,
        n_aois: int | None = None,
        *,
        max_aois: int = 10,
        prior_radius: float = 1.5,
        prior_weight: float = 2.0,
        transition_prior: float = 0.5,
        n_init: int = 2,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_aois = n_aois
        self.max_aois = max_aois
        self.prior_radius = prior_radius
        self.prior_weight = prior_weight
        self.transition_prior = transition_prior
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, data: GazeData, y: None = None) -> Self:
        """Find the AOIs of the scanpaths on one stimulus. Several tasks are pooled.

        Parameters
        ----------
        data : GazeData
            Scanpaths on one stimulus.
        y : None
            Ignored. scikit-learn passes it.

        Returns
        -------
        AOIModel
            This model, fitted.
        """
        stimulus = only_stimulus(data)
        runs = runs_of(data)
        if not len(runs.points):
            raise InputError(
                f"{stimulus.name!r} has no fixation to fit: all are off the image or imposed."
            )
        self._fit_runs(runs, data)
        if self.selection_ == "bic":
            warn_few_observers(f"Stimulus {stimulus.name!r} has")
        return self

    def _fit_runs(self, runs: Ragged, data: GazeData) -> Self:
        stimulus, self.n_off_image_ = only_stimulus(data), data.n_off_image
        options = self._hmm_options(stimulus)
        size, self.selection_, self.selection_scores_ = self._choose_size(runs, options)
        options["n_init"] *= FINAL_RESTARTS
        fits = _selection.fit(runs, np.ones((1, len(runs.lengths)), bool), [size], options)
        self._adopt(fits.parameters(0), runs, stimulus)
        return self

    def _choose_size(self, runs: Ragged, options: dict[str, Any]) -> tuple[int, str, Floats]:
        if self.n_aois is not None:
            size = check_int("n_aois", self.n_aois, high=MAX_AOIS)
            return min(size, len(runs.points)), "fixed", np.empty(0)
        criterion, scores = _selection.score_sizes(runs, self._max_aois(), options)
        return int(scores.argmax()) + 1, criterion, scores

    def _max_aois(self) -> int:
        return check_int("max_aois", self.max_aois, high=MAX_AOIS)

    def _hmm_options(self, stimulus: Stimulus) -> dict[str, Any]:
        radius = check_float("prior_radius", self.prior_radius) * stimulus.pixels_per_degree
        return {
            "covariance_prior": radius**2,
            "covariance_prior_weight": check_float("prior_weight", self.prior_weight),
            "transition_prior": self.transition_prior,
            "n_init": check_int("n_init", self.n_init, high=1000),
            "max_iter": self.max_iter,
            "tol": self.tol,
            "random_state": check_random_state(self.random_state),
            "n_jobs": self.n_jobs,
            "progress": self.progress,
        }

    def _adopt(self, fitted: HMMParameters, runs: Ragged, stimulus: Stimulus) -> None:
        weights = posteriors_under(fitted, runs.points, runs.lengths)
        order = np.lexsort((*fitted.means.T[::-1], -weights.sum(axis=0).round(6)))
        weights = weights[:, order]
        self.stimulus_, self.n_aois_ = stimulus, len(order)
        self.startprob_, self.transmat_ = fitted.startprob[order], fitted.transmat[order][:, order]
        self.means_, self.covariances_ = fitted.means[order], fitted.covariances[order]
        self.counts_ = weights.sum(axis=0)

        counts, n = np.maximum(self.counts_, 1)[:, None], _selection.count_observers(runs)
        pulls = np.zeros((n, self.n_aois_, 2))
        residuals = weights[:, :, None] * (runs.points[:, None] - self.means_)
        np.add.at(pulls, runs.observers.repeat(runs.lengths), residuals)
        by_observer = (pulls**2).sum(axis=0) / counts**2 * n / max(n - 1, 1)
        by_fixation = self.covariances_.diagonal(axis1=1, axis2=2) / counts
        self.center_errors_ = np.sqrt(np.maximum(by_observer, by_fixation))

    def _recounted(self, runs: Ragged, data: GazeData) -> Self:
        """A copy whose counts, starts and transitions are those of `runs`, under the same prior."""
        fitted = HMMParameters(self.startprob_, self.transmat_, self.means_, self.covariances_)
        weights, starts = posteriors_under(fitted, runs.points, runs.lengths), runs.starts
        sources = np.roll(weights, 1, axis=0)
        sources[starts] = 0
        moves = np.vstack([weights[starts].sum(axis=0), sources.T @ weights])
        moves += max(self.transition_prior, 1e-9)
        moves /= moves.sum(axis=1, keepdims=True)
        twin = copy.copy(self)
        twin.counts_, twin.startprob_, twin.transmat_ = weights.sum(axis=0), moves[0], moves[1:]
        twin.n_off_image_ = data.n_off_image
        return twin

    @property
    def hmm_(self) -> GaussianHMM:
        """The underlying HMM, for posteriors, Viterbi paths and sampling."""
        check_is_fitted(self)
        parameters = HMMParameters(self.startprob_, self.transmat_, self.means_, self.covariances_)
        return GaussianHMM.from_parameters(parameters, n_jobs=self.n_jobs)

    def score(self, data: GazeData, y: None = None) -> float:
        """How well the model predicts some scanpaths. Higher is better.

        Parameters
        ----------
        data : GazeData
            Scanpaths on the stimulus. Imposed fixations and those off the image are left out.
        y : None
            Ignored. scikit-learn passes it.

        Returns
        -------
        float
            The total natural-log likelihood, as a density per square pixel; 0 without fixations.
        """
        hmm, stimulus = self.hmm_, only_stimulus(data)
        self._check_size(stimulus)
        sequences = data.sequences()
        return hmm.score(sequences.points, sequences.lengths) if len(sequences.points) else 0.0

    def assign(self, fixations: GazeData | ArrayLike, *, scale: float = 2.0) -> Indices:
        """Give each fixation the most probable of the AOIs whose ellipses hold it.

        An AOI's probability is its share of the fixations times its density at that place.

        Parameters
        ----------
        fixations : GazeData or array_like of shape (n, 2)
            Points `(x, y)` in pixels. For data, there is one for each row of `to_frame()`.
        scale : float
            The radius of a fitted AOI, in standard deviations.

        Returns
        -------
        ndarray of int, shape (n,)
            The AOIs' numbers, and -1 outside them all or off the image.
        """
        check_is_fitted(self)
        stimulus = self.stimulus_
        if isinstance(fixations, GazeData):
            stimulus, fixations = only_stimulus(fixations), np.concatenate(fixations.paths())
        empty = isinstance(fixations, list | tuple) and not fixations
        points = check_array("fixations", np.empty((0, 2)) if empty else fixations, ("n", 2))
        self._check_size(stimulus)
        return np.where(stimulus.contains(points), self._locate(points, scale), -1)

    def _locate(self, points: Floats, scale: float) -> Indices:
        scales = np.array([check_float("scale", scale)])
        return likeliest_aoi(points, self.means_, self.covariances_, self.counts_, scales)[:, 0]

    def _check_size(self, stimulus: Stimulus) -> None:
        own = self.stimulus_
        if stimulus.size != own.size and not (stimulus.size_assumed or own.size_assumed):
            raise InputError(
                f"These AOIs were fitted on {own.name!r} at {own.width}x{own.height}; the data are "
                f"on {stimulus.name!r} at {stimulus.width}x{stimulus.height}. Rescale the data."
            )

    def supports(self, *, scale: float = 2.0) -> Supports:
        """Each AOI's ellipse.

        Parameters
        ----------
        scale : float
            The radius of a fitted AOI, in standard deviations.

        Returns
        -------
        Supports
            `centers` and `radii` in pixels, each (n_aois, 2), and `angles` in degrees.
        """
        check_is_fitted(self)
        variances, axes = np.linalg.eigh(self.covariances_)
        angles = np.degrees(np.arctan2(axes[:, 1, 1], axes[:, 0, 1])) % 180
        radii = check_float("scale", scale) * np.sqrt(variances[:, ::-1])
        return Supports(self.means_, radii, angles)

    def to_frame(self, *, scale: float = 2.0) -> pd.DataFrame:
        """The AOIs as a table.

        Parameters
        ----------
        scale : float
            The radius of a fitted AOI, in standard deviations.

        Returns
        -------
        DataFrame
            A row per AOI: its centre, standard errors and radii in pixels, its angle in degrees,
            the expected number of fixations, and the probability of starting there.
        """
        return pd.DataFrame(self._aoi_columns(scale))

    def transitions(self) -> pd.DataFrame:
        """The probabilities of the saccades between AOIs.

        Returns
        -------
        DataFrame
            A row per ordered pair: from_aoi, to_aoi, probability.
        """
        return pd.DataFrame(self._transition_columns())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file, which `load_aois` opens as a set of one model.

        Parameters
        ----------
        path : path
            Usually ending in `.npz`. A file of that name is replaced.
        """
        check_is_fitted(self)
        write_aois(path, {(self.stimulus_.name,): self}, (), ())

    def _aoi_columns(self, scale: float) -> dict[str, Any]:
        supports = self.supports(scale=scale)
        return {
            "aoi": np.arange(self.n_aois_),
            "x": self.means_[:, 0],
            "y": self.means_[:, 1],
            "x_error": self.center_errors_[:, 0],
            "y_error": self.center_errors_[:, 1],
            "major_radius": supports.radii[:, 0],
            "minor_radius": supports.radii[:, 1],
            "angle": supports.angles,
            "n_fixations": self.counts_,
            "start_probability": self.startprob_,
        }

    def _transition_columns(self) -> dict[str, Any]:
        check_is_fitted(self)
        source, target = np.indices(self.transmat_.shape).reshape(2, -1)
        return {"from_aoi": source, "to_aoi": target, "probability": self.transmat_.ravel()}


def likeliest_aoi(
    points: Floats, means: Floats, covariances: Floats, counts: Floats, scales: Floats
) -> Indices:
    """(n_points, n_scales): the most probable AOI within each Mahalanobis distance, or -1."""
    dx, dy = points[:, 0] - means[:, :1], points[:, 1] - means[:, 1:]
    xx, xy, _, yy = covariances.reshape(-1, 4).T[..., None]
    determinants = xx * yy - xy**2
    squares = (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / determinants
    costs = squares + np.log(determinants / np.maximum(counts[:, None], 1e-12) ** 2)
    # The AOIs from the most probable down; a scale takes the first that is near enough.
    ranking, columns = costs.argsort(axis=0), np.arange(len(points))
    nearest_so_far = np.minimum.accumulate(squares[ranking, columns], axis=0)
    n_too_far = (nearest_so_far[:, None] > np.square(scales)[:, None]).sum(axis=0)
    return np.vstack([ranking, np.full(len(points), -1)])[n_too_far, columns].T


def warn_few_observers(subject: str) -> None:
    warn(
        f"{subject} too few observers to cross-validate (under "
        f"{_selection.FEWEST_TO_CROSS_VALIDATE}), so the number of AOIs was chosen by BIC.",
        stacklevel=3,
    )
