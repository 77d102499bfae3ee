"""Scanpaths from a reward that is learned by inverse reinforcement learning."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._checks import RandomState, check_array, check_float, check_int, fixed_seed
from ..._errors import InputError
from ..._execution import Execution, Progress
from ..._types import Floats, Singles
from ...data import GazeData, Stimulus, only_stimulus
from .._descriptors import N_FEATURES, Descriptors
from .._grid import Grid
from .._predictor import Arrays, Predictor
from ..detector import HOGDetector
from ._prediction import IRLPrediction
from ._training import Example, Fit, fit_weights
from ._vocabulary import chains, encode, learn_vocabulary

MAX_ACTIONS = 5000
MAX_HORIZON = 100
CELL_SIZES = (0.1, 10.0)

_DETECTOR_SCALE = 0.3  # of the prior on the detector's weights
_MOST_PROJECTION_IMAGES = 200
_CELLS_AT_ONCE = 1024


class MaxEntIRL(Predictor):
    """Scanpaths by maximum-entropy IRL (Mathe & Sminchisescu 2013, §6.2).

    States are the cells of a grid, and actions a k-means vocabulary of saccades. Each action has
    its own weights on the features of the cell that it leaves: a constant, the output of a
    `HOGDetector`, and HoG descriptors. A scanpath's probability grows with its total reward, so
    the policy plans ahead.

    Studies have few saccades per action. Unlike the paper, we therefore reduce the descriptors to
    their principal components, and put a Gaussian prior on the weights under which similar
    saccades have similar ones.

    Parameters
    ----------
    cell_size : float
        A side, in degrees. 0.5 trains three times as fast and predicts slightly less well.
    n_actions : int
        Clusters of saccades; those that round to the same step merge.
    n_components : int
        Principal components of the HoG descriptors.
    image_features : bool
        If False only the constant remains, and the model knows saccades but not images.
    prior_scale : float
        The prior's standard deviation for the HoG weights; smaller is smoother.
    horizon : int, optional
        Saccades in a plan; by default the mean number in a task's scanpaths. Scanpaths of any
        length can be trained on, scored and drawn.
    max_iter : int
        Iterations of L-BFGS per task.
    tol : float
        Stop when iterations gain less than this, in nats per saccade.
    random_state : int, numpy.random.Generator or None
        Makes the random choices repeatable.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    actions_ : (n_actions, 2) array of int
        Steps `(dx, dy)` in cells, shared by the tasks.
    weights_ : (n_tasks, n_actions, n_features) array
        The reward of an action is its weights times the features of the cell that it leaves.
    horizons_, n_iter_ : (n_tasks,) array of int
        The saccades in a plan, and the iterations that training took.
    detector_ : HOGDetector or None
        The one whose output is a feature.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems 26, 1923-1931.

    Ziebart, B. D., Maas, A., Bagnell, J. A., & Dey, A. K. (2008). Maximum entropy inverse
    reinforcement learning. AAAI Conference on Artificial Intelligence, 1433-1438.

    Examples
    --------
    >>> data = sp.datasets.simulated_study(2).select(task="detail", split="test")
    >>> model = MaxEntIRL(cell_size=1, n_actions=20, max_iter=5).fit(data)
    >>> model.predict(data.stimuli["astronaut.png"]).sample(2, 5).lengths.tolist()
    [5, 5]
    """

    kind = "irl"

    def __init__(
        self,
        *,
        cell_size: float = 0.25,
        n_actions: int = 1000,
        n_components: int = 30,
        image_features: bool = True,
        prior_scale: float = 0.07,
        horizon: int | None = None,
        max_iter: int = 50,
        tol: float = 5e-4,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.cell_size = cell_size
        self.n_actions = n_actions
        self.n_components = n_components
        self.image_features = image_features
        self.prior_scale = prior_scale
        self.horizon = horizon
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        self._check_settings()
        self.cell_size_, seed = float(self.cell_size), fixed_seed(self.random_state)
        paths = [[chains(view.sequences()) for view in views] for views in tasks]
        for views, task_paths in zip(tasks, paths, strict=True):
            if not any(task_paths):
                raise InputError(f"Task {views[0].tasks[0]!r} has no saccade within an image.")
        saccades = [
            np.diff(path, axis=0) / self._grid(only_stimulus(view)).cell
            for views, task_paths in zip(tasks, paths, strict=True)
            for view, view_paths in zip(views, task_paths, strict=True)
            for path in view_paths
        ]
        self.actions_, self.errors_ = learn_vocabulary(np.vstack(saccades), self.n_actions, seed)
        self.horizons_ = np.array([self._horizon(task_paths) for task_paths in paths])
        self.detector_ = None
        if self.image_features:
            self.detector_ = self._new_detector(
                random_state=seed, n_jobs=self.n_jobs, progress=self.progress
            )
            self.detector_._fit(tasks, run.within("detector"))
            self._fit_projection([view for views in tasks for view in views], run)
        fits = [
            self._fit_task(task, tasks[task], paths[task], run.within(f"task {task}"))
            for task in range(len(tasks))
        ]
        self.weights_ = np.array([fit.weights for fit in fits], np.float32)
        self.n_iter_ = np.array([fit.n_iter for fit in fits])

    def _check_settings(self) -> None:
        _check_cell_size(self.cell_size)
        check_int("n_actions", self.n_actions, low=2, high=MAX_ACTIONS)
        check_int("n_components", self.n_components, low=0, high=N_FEATURES)
        check_float("prior_scale", self.prior_scale)
        check_int("max_iter", self.max_iter)
        check_float("tol", self.tol, allow_zero=True)
        if self.horizon is not None:
            check_int("horizon", self.horizon, high=MAX_HORIZON)

    def _new_detector(self, **settings: Any) -> HOGDetector:
        detector = HOGDetector(**settings)
        detector.tasks_, detector.training_images_ = self.tasks_, self.training_images_
        return detector

    def _grid(self, stimulus: Stimulus) -> Grid:
        return Grid.over(stimulus, self.cell_size_)

    def _horizon(self, paths: list[list[Floats]]) -> int:
        mean = np.mean([len(path) - 1 for view_paths in paths for path in view_paths])
        return self.horizon or min(round(mean), MAX_HORIZON)

    def _fit_projection(self, views: list[GazeData], run: Execution) -> None:
        """Principal components of the descriptors at fixations, scaled to unit variance."""

        def moments(view: GazeData) -> Floats:
            descriptors = Descriptors(only_stimulus(view), 1).at(view.sequences().points)
            rows = np.column_stack([np.sqrt(descriptors), np.ones(len(descriptors))])
            return rows.T @ rows

        some = views[:: -(-len(views) // _MOST_PROJECTION_IMAGES)]
        sums = sum(run.map(moments, some, "Reducing descriptors"), np.zeros(1))
        means = sums[-1, :-1] / sums[-1, -1]
        variances, axes = np.linalg.eigh(sums[:-1, :-1] / sums[-1, -1] - np.outer(means, means))
        # The floor keeps directions that a tiny study never varies in from being blown up.
        projection = (axes / np.sqrt(np.maximum(variances, 1e-3)))[:, ::-1][:, : self.n_components]
        self.projection_ = np.vstack([projection, -means @ projection]).astype(np.float32)

    def _features(self, stimulus: Stimulus, task: int, n_jobs: int | None) -> Singles:
        """(rows, columns, n_features): a constant, the detector's output, then the components."""
        grid = self._grid(stimulus)
        if self.detector_ is None:
            return np.ones((*grid.shape, 1), np.float32)
        features = np.ones((*grid.shape, 2 + self.projection_.shape[1]), np.float32)
        descriptors, centers = Descriptors(stimulus, n_jobs), grid.centers()
        windows, log_density = self.detector_._log_density_grid(descriptors, task)
        # Fixated cells lie about one nat above the uniform density.
        features[..., 1] = windows.interpolate(log_density, centers[0, :, 0], centers[:, 0, 1]) - 1
        n_rows = -(-_CELLS_AT_ONCE // grid.shape[1])
        for row in range(0, grid.shape[0], n_rows):
            roots = np.sqrt(descriptors.at(centers[row : row + n_rows]))
            features[row : row + n_rows, :, 2:] = (
                roots @ self.projection_[:-1] + self.projection_[-1]
            )
        return features

    def _fit_task(
        self, task: int, views: list[GazeData], paths: list[list[Floats]], run: Execution
    ) -> Fit:
        def example(index: int) -> Example:
            stimulus = only_stimulus(views[index])
            steps = encode(paths[index], self._grid(stimulus), self.actions_, self.horizons_[task])
            return Example(self._features(stimulus, task, 1), steps)

        with_saccades = [index for index in range(len(views)) if paths[index]]
        scales = [_DETECTOR_SCALE] + [self.prior_scale] * self.n_components
        return fit_weights(
            run.store(example, with_saccades, "Extracting features"),
            self.actions_,
            cell_size=self.cell_size_,
            scales=np.array(scales if self.image_features else []),
            max_iter=self.max_iter,
            tol=self.tol,
            run=run,
        )

    def _predict(self, stimulus: Stimulus, task: int) -> IRLPrediction:
        problem = self.weights_[task], self._features(stimulus, task, self.n_jobs), self.actions_
        return IRLPrediction(
            stimulus,
            self.tasks_[task],
            self._grid(stimulus),
            problem,
            self.errors_,
            int(self.horizons_[task]),
            self.n_jobs,
        )

    def _arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "cell_size": np.array([self.cell_size_]),
            "actions": self.actions_,
            "errors": self.errors_,
            "horizons": self.horizons_,
            "n_iter": self.n_iter_,
            "reward_weights": self.weights_,
        }
        if self.detector_ is not None:
            arrays |= self.detector_._arrays() | {"projection": self.projection_}
        return arrays

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        self.cell_size_ = _check_cell_size(check_array("cell_size", arrays["cell_size"], (1,))[0])
        self.actions_ = check_array("actions", arrays["actions"], ("n_actions", 2), np.intp)
        n_actions = check_int("The number of actions", len(self.actions_), high=MAX_ACTIONS)
        self.errors_ = check_array("errors", arrays["errors"], (n_actions,))
        self.horizons_ = check_array("horizons", arrays["horizons"], (n_tasks,), np.intp)
        self.n_iter_ = check_array("n_iter", arrays["n_iter"], (n_tasks,), np.intp)
        for horizon in self.horizons_:
            check_int("horizon", horizon, high=MAX_HORIZON)
        if self.errors_.min() <= 0 or self.actions_.any(axis=1).all():
            raise InputError("its saccade vocabulary is not valid")
        self.detector_, n_features = None, 1
        if "projection" in arrays:
            self.detector_ = self._new_detector()
            self.detector_._restore(arrays, n_tasks)
            shape = (N_FEATURES + 1, "n_components")
            self.projection_ = check_array("projection", arrays["projection"], shape, np.float32)
            n_features = 2 + self.projection_.shape[1]
        self.weights_ = check_array(
            "reward_weights", arrays["reward_weights"], (n_tasks, n_actions, n_features), np.float32
        )


def _check_cell_size(value: Any) -> float:
    low, high = CELL_SIZES
    if not low <= check_float("cell_size", value) <= high:
        raise InputError(f"cell_size must be from {low} to {high} degrees; got {value}.")
    return float(value)
