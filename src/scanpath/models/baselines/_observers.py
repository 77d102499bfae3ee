"""The human reference: predicting an observer from the others."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..._checks import check_float
from ..._errors import InputError, warn
from ..._execution import Checkpoint, Execution, Progress
from ..._types import Floats, PathLike
from ...data import GazeData, Stimulus, only_stimulus
from ...metrics import bump_counts
from .._prediction import MapPrediction, Prediction, bits_of
from .._predictor import usable_views
from ._blind import CenterBias

BANDWIDTH = 0.67
CENTER_SHARE = 0.12


class OtherObservers(BaseEstimator):
    """The density of recorded fixations on the same image, mixed with a centre bias.

    It is an estimate from few people, not a ceiling. `evaluate` adds it by itself, with each
    observer left out in turn. It knows only the stimuli that it was fitted to, and is not saved.

    Parameters
    ----------
    bandwidth : float
        The standard deviation of the Gaussian around each fixation, in degrees.
    center_share : float
        The share of the probability, from 0 to 1, that goes to the centre bias.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=4)
    >>> OtherObservers().fit(data).score(data) > sp.CenterBias().fit(data).score(data)
    True
    """

    def __init__(
        self,
        *,
        bandwidth: float = BANDWIDTH,
        center_share: float = CENTER_SHARE,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.bandwidth = bandwidth
        self.center_share = center_share
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(
        self, data: GazeData, y: None = None, *, checkpoint: PathLike | Checkpoint | None = None
    ) -> Self:
        """Remember the fixations.

        Parameters
        ----------
        data : GazeData
            The observers to predict from. No images are needed.
        y : None
            Ignored. scikit-learn passes it.
        checkpoint : path, optional
            A folder through which an interrupted fit goes on from where it stopped.

        Returns
        -------
        OtherObservers
            This model, fitted.
        """
        center_bias = CenterBias(n_jobs=self.n_jobs, progress=self.progress)
        self.center_bias_, self.data_ = center_bias.fit(data, checkpoint=checkpoint), data
        return self

    def predict(
        self,
        image: Stimulus | str,
        *,
        pixels_per_degree: float | None = None,
        task: str | None = None,
        without: str | None = None,
    ) -> MapPrediction:
        """Map where the observers looked on one stimulus.

        Parameters
        ----------
        image : Stimulus or str
            One of the stimuli that the model was fitted to, or its name.
        pixels_per_degree : float, optional
            By default the stimulus's own.
        task : str, optional
            Whose observers to use. Needed if the model holds several.
        without : str, optional
            An observer to leave out.

        Returns
        -------
        MapPrediction
            Its `saliency` is the (height, width) map.
        """
        check_is_fitted(self, "data_")
        if not isinstance(image, Stimulus | str):
            raise InputError(f"image must be a Stimulus or its name; got {type(image).__name__}.")
        name = image if isinstance(image, str) else image.name
        stimulus = self.data_.select(stimulus=name).stimuli[name]
        prior = self.center_bias_.predict(stimulus, pixels_per_degree=pixels_per_degree, task=task)
        return self._mixture(prior, self.data_.select(stimulus=name, task=prior.task), without)

    def score(self, data: GazeData, y: None = None) -> float:
        """Bits per fixation, with each observer predicted from the others alone.

        Parameters
        ----------
        data : GazeData
            The scanpaths to predict. On a stimulus that the model was not fitted to, it has only
            its centre bias, and warns.
        y : None
            Ignored. scikit-learn passes it.

        Returns
        -------
        float
            Bits per fixation. Higher is better, and 0 is no better than a uniform guess.
        """
        check_is_fitted(self, "data_")
        recorded, tasks = dict(self.data_.groupby("stimulus", "task")), self.center_bias_.tasks_

        def key(view: GazeData) -> tuple[str, str]:
            return only_stimulus(view).name, view.tasks[0] if len(tasks) > 1 else tasks[0]

        def bits(view: GazeData) -> Floats:
            prior = self.center_bias_.predict(only_stimulus(view), task=key(view)[1])
            if (viewings := recorded.get(key(view))) is None:
                return bits_of(prior, view)
            values = [
                bits_of(self._mixture(prior, viewings, subject), own)
                for (subject,), own in view.groupby("subject")
            ]
            return np.concatenate(values)

        views, run = usable_views(data, needs_images=False), Execution(self.n_jobs, self.progress)
        if n_new := sum(key(view) not in recorded for view in views):
            warn(
                f"No other observer saw {n_new:,} of {len(views):,} stimulus-task pairs, so the "
                "centre bias alone predicts them. Use folds by observer for this model.",
                stacklevel=2,
            )
        return float(np.concatenate(list(run.map(bits, views, "Scoring"))).mean())

    def _mixture(self, prior: Prediction, viewings: GazeData, without: str | None) -> MapPrediction:
        sequences, size = viewings.sequences(), prior.stimulus.size
        subjects = viewings.scanpaths["subject"].to_numpy()[sequences.scanpath]
        points = sequences.points[(subjects != str(without)).repeat(sequences.lengths)]
        sigma = check_float("bandwidth", self.bandwidth) * prior.stimulus.pixels_per_degree
        share = check_float("center_share", self.center_share, allow_zero=True)
        counts = bump_counts(points, size, sigma) if len(points) else prior.saliency.copy()
        return MapPrediction(mix(counts, prior.saliency, share), prior.stimulus, prior.task)


def mix(counts: Floats, center_bias: Floats, share: float) -> Floats:
    """In proportion to the mixture; `counts` is overwritten."""
    counts *= (1 - share) / counts.sum()
    counts += np.multiply(center_bias, share)
    return counts
