"""Saliency as a sliding-window detector of fixated places."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ..._checks import RandomState, check_array, check_float, check_int, fixed_seed
from ..._execution import Execution, Progress
from ..._types import Floats, Indices, Singles
from ...data import GazeData, Stimulus, only_stimulus
from ...features import Chi2Map
from .._calibration import CELL, Calibration, calibrate, from_arrays, to_arrays
from .._descriptors import N_FEATURES, Descriptors
from .._grid import Grid
from .._prediction import MapPrediction
from .._predictor import Arrays, Predictor
from ._svm import SquaredHingeSVM

_CANDIDATES_PER_NEGATIVE = 20
_CALIBRATION_SHARE = 5
_MOST_CALIBRATION_IMAGES = 100


class HOGDetector(Predictor):
    """A saliency map from a detector trained on fixations (Mathe & Sminchisescu 2013, §6.1).

    Seven HoG grids around a point pass through a χ² map into a linear SVM, which tells fixations
    from places that nobody looked at. Its scores in a sliding window become probabilities through
    a blur and a rising curve, fitted by likelihood on a fifth of the training images before the
    SVM has seen them.

    Parameters
    ----------
    C : float
        The SVM's cost of errors; smaller is smoother.
    negative_distance : float
        Negatives lie this many degrees from every fixation. The paper's 3 predicts less well, as
        it never shows the SVM a near miss. On an image with no such place, the farthest serve.
    n_terms : int
        Terms of the rational χ² map.
    max_examples : int
        Per task. Larger studies are sampled evenly over their images; each takes 2 kB.
    random_state : int, numpy.random.Generator or None
        Makes the random choices repeatable.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    weights_ : (n_tasks, n_terms * 513) array
        The SVM's weights.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems 26, 1923-1931.

    Examples
    --------
    >>> data = sp.datasets.simulated_study(2).select(task="detail", split="test")
    >>> model = HOGDetector().fit(data)
    >>> model.predict(data.stimuli["astronaut.png"]).saliency.shape
    (480, 480)
    """

    kind = "detector"

    def __init__(
        self,
        *,
        C: float = 0.2,
        negative_distance: float = 0.5,
        n_terms: int = 3,
        max_examples: int = 300_000,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.C = C
        self.negative_distance = negative_distance
        self.n_terms = n_terms
        self.max_examples = max_examples
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        check_float("C", self.C)
        check_float("negative_distance", self.negative_distance)
        check_int("n_terms", self.n_terms, high=8)
        check_int("max_examples", self.max_examples, low=2)
        seed = fixed_seed(self.random_state)
        parts = [run.within(f"task {task}") for task in range(len(tasks))]
        fits = [
            part.once("Weights", partial(self._fit_task, views, seed, part))
            for views, part in zip(tasks, parts, strict=True)
        ]
        maps, weights, calibrations = zip(*fits, strict=True)
        self.feature_maps_, self.calibrations_ = list(maps), list(calibrations)
        self.weights_ = np.array(weights)

    def _fit_task(
        self, views: list[GazeData], seed: int, run: Execution
    ) -> tuple[Chi2Map, Floats, Calibration]:
        descriptors, labels, owners = self._examples(views, seed, run)
        feature_map = Chi2Map(self.n_terms, n_jobs=1).fit(descriptors)
        svm = SquaredHingeSVM(descriptors, labels, feature_map, self.C, run)
        held_out = np.arange(len(views))[_CALIBRATION_SHARE - 1 :: _CALIBRATION_SHARE]
        held_out = held_out[:: -(-len(held_out) // _MOST_CALIBRATION_IMAGES) or 1]
        weights = svm.fit(~np.isin(owners, held_out))[:-1]

        def scores_and_counts(view: GazeData) -> tuple[Floats, Floats]:
            stimulus = only_stimulus(view)
            grid = Grid.over(stimulus, CELL)
            scores = Descriptors(stimulus, 1).score(grid.centers(), feature_map, weights)
            return scores, grid.count(view.sequences().points)

        # With under five images none can be spared, and the curve is somewhat overconfident.
        spared = [views[index] for index in held_out] or views
        pairs = list(run.map(scores_and_counts, spared, "Calibrating"))
        calibration = calibrate([scores for scores, _ in pairs], [counts for _, counts in pairs])
        return feature_map, svm.fit(np.ones(len(labels), bool))[:-1], calibration

    def _examples(
        self, views: list[GazeData], seed: int, run: Execution
    ) -> tuple[Singles, Floats, Indices]:
        """Descriptors, labels of ±1, and the number of each example's view."""
        fixations = [view.sequences().points for view in views]
        available = np.array([len(points) for points in fixations])
        share = min(1, self.max_examples / 2 / available.sum())
        counts = np.maximum(available * share, 1).astype(np.intp)

        def describe(index: int) -> Singles:
            rng, stimulus = np.random.default_rng([seed, index]), only_stimulus(views[index])
            positives = rng.choice(fixations[index], counts[index], replace=False)
            negatives = self._negatives(stimulus, fixations[index], counts[index], rng)
            return Descriptors(stimulus, 1).at(np.vstack([positives, negatives]))

        descriptors = np.empty((2 * counts.sum(), N_FEATURES), np.float32)
        blocks = np.split(descriptors, 2 * counts.cumsum()[:-1])
        described = run.map(describe, range(len(views)), "Describing fixations", keep=True)
        for block, values in zip(blocks, described, strict=True):
            block[:] = values
        labels = np.tile([1.0, -1.0], len(views)).repeat(counts.repeat(2))
        return descriptors, labels, np.arange(len(views)).repeat(2 * counts)

    def _negatives(
        self, stimulus: Stimulus, fixations: Floats, count: int, rng: np.random.Generator
    ) -> Floats:
        candidates = rng.random((_CANDIDATES_PER_NEGATIVE * count, 2)) * stimulus.size
        distances = KDTree(fixations).query(candidates)[0] / stimulus.pixels_per_degree
        # All that are far enough tie, and so stay in their random order.
        order = np.argsort(-np.minimum(distances, self.negative_distance), kind="stable")
        return candidates[order[:count]]

    def _log_density_grid(self, descriptors: Descriptors, task: int) -> tuple[Grid, Floats]:
        """The windows' grid, and each cell's log probability over the uniform one."""
        grid = Grid.over(descriptors.stimulus, CELL)
        scores = descriptors.score(grid.centers(), self.feature_maps_[task], self.weights_[task])
        return grid, self.calibrations_[task].log_density(scores)

    def _predict(self, stimulus: Stimulus, task: int) -> MapPrediction:
        grid, log_density = self._log_density_grid(Descriptors(stimulus, self.n_jobs), task)
        return MapPrediction(grid.to_pixels(np.exp(log_density)), stimulus, self.tasks_[task])

    def _arrays(self) -> dict[str, NDArray[Any]]:
        knots = np.array([feature_map.knots_ for feature_map in self.feature_maps_])
        return {"svm_weights": self.weights_, "chi2_knots": knots} | to_arrays(self.calibrations_)

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        knots = check_array("chi2_knots", arrays["chi2_knots"], (n_tasks, "n_terms"))
        self.feature_maps_ = [Chi2Map.from_knots(row, N_FEATURES) for row in knots]
        shape = (n_tasks, knots.shape[1] * N_FEATURES)
        self.weights_ = check_array("svm_weights", arrays["svm_weights"], shape)
        self.calibrations_ = from_arrays(arrays, n_tasks)
