"""Saliency as a learned sum of low-level, mid-level, face and centre channels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from ..._checks import RandomState, check_array, check_float, check_int, fixed_seed
from ..._errors import InputError
from ..._execution import Execution, Progress
from ..._types import Floats, Singles
from ...data import GazeData, Stimulus, only_stimulus, smooth_counts
from .._calibration import CELL
from .._grid import Grid
from .._prediction import MapPrediction
from .._predictor import Arrays
from ._calibrated import CalibratedPredictor
from ._judd_features import N_CHANNELS, channels


class Judd(CalibratedPredictor):
    """The learned saliency model of Judd, Ehinger, Durand & Torralba (ICCV 2009).

    A linear SVM weighs 31 channels: steerable-pyramid energies and their rarity, Itti and Koch's
    three channels, colours and their probabilities, a horizon, faces, and the distance to the
    centre. It learns from places drawn among the most and the least fixated.

    Simplifications: there is no person or car detector; faces come from scikit-image's LBP cascade
    in place of Viola and Jones's; and the horizon is the strongest horizontal structure, not a
    regression on gist. Channels are averaged over cells of 0.5°.

    Parameters
    ----------
    C : float
        The SVM's cost of errors.
    n_examples : int
        Training places of each class, per image.
    top, bottom : float
        Positives come from this share of the image with the highest human density, and negatives
        from that with the lowest. The paper has 0.2 and 0.7.
    random_state : int, numpy.random.Generator or None
        Makes the random choices repeatable.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    weights_ : (n_tasks, 31) array
        The weight of each channel.

    References
    ----------
    Judd, T., Ehinger, K., Durand, F., & Torralba, A. (2009). Learning to predict where humans
    look. IEEE International Conference on Computer Vision, 2106-2113.

    Examples
    --------
    >>> data = sp.datasets.simulated_study(2).select(task="detail", split="test")
    >>> model = Judd().fit(data)
    >>> model.predict(data.stimuli["astronaut.png"]).saliency.shape
    (480, 480)
    """

    kind = "judd"

    def __init__(
        self,
        *,
        C: float = 1.0,
        n_examples: int = 50,
        top: float = 0.02,
        bottom: float = 0.95,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.C = C
        self.n_examples = n_examples
        self.top = top
        self.bottom = bottom
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        if check_float("top", self.top) + check_float("bottom", self.bottom) > 1:
            raise InputError(f"top + bottom must be at most 1; got {self.top} + {self.bottom}.")
        n_examples, cost = check_int("n_examples", self.n_examples), check_float("C", self.C)
        stimuli = {name: s for views in tasks for v in views for name, s in v.stimuli.items()}
        grids = run.map(_cell_channels, list(stimuli.values()), "Extracting features", keep=True)
        features, rng = (
            dict(zip(stimuli, grids, strict=True)),
            np.random.default_rng(fixed_seed(self.random_state)),
        )

        def examples(view: GazeData) -> Singles:
            stimulus = only_stimulus(view)
            centers = Grid.over(stimulus, CELL).centers()
            xs, ys, sigma = centers[0, :, 0], centers[:, 0, 1], stimulus.pixels_per_degree
            order = smooth_counts(view.sequences().points, xs, ys, sigma).argsort(axis=None)
            ends = (
                order[int(len(order) * (1 - self.top)) :],
                order[: int(len(order) * self.bottom) + 1],
            )
            cells = np.concatenate([rng.choice(end, n_examples) for end in ends])
            return features[stimulus.name].reshape(-1, N_CHANNELS)[cells]

        weights, scores = [], []
        for views in tasks:
            labels = np.tile(np.repeat([1, 0], n_examples), len(views))
            svm = LinearSVC(C=cost, dual=False).fit(np.vstack(list(map(examples, views))), labels)
            weights.append(svm.coef_[0])
            scores.append([features[only_stimulus(view).name] @ weights[-1] for view in views])
        self.weights_ = np.array(weights)
        self._calibrate(tasks, scores)

    def _scores(self, stimulus: Stimulus, task: int) -> Floats:
        return np.tensordot(self.weights_[task], channels(stimulus.load_image()), 1)

    def _predict(self, stimulus: Stimulus, task: int) -> MapPrediction:
        weights = self._weights(stimulus, task, self._scores(stimulus, task))
        return MapPrediction(weights, stimulus, self.tasks_[task])

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return super()._arrays() | {"channel_weights": self.weights_}

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        super()._restore(arrays, n_tasks)
        shape = n_tasks, N_CHANNELS
        self.weights_ = check_array("channel_weights", arrays["channel_weights"], shape)


def _cell_channels(stimulus: Stimulus) -> Singles:
    grid = Grid.over(stimulus, CELL)
    return np.dstack([grid.gather(plane) for plane in channels(stimulus.load_image())]).astype(
        np.float32
    )
