"""The next-fixation model as an estimator."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._checks import RandomState, check_array, check_choice, check_float, check_int, fixed_seed
from ..._errors import InputError, Option, warn
from ..._execution import Execution, Progress, Stored
from ..._types import Floats, Indices, PathLike, Singles
from ...data import GazeData, ImageRecord, Stimulus, only_stimulus
from .._load import SHIPPED, read_predictor
from .._predictor import Arrays, Predictor
from . import _durations, _extraction, _tables, _training
from ._deep import NORMALIZATIONS, PINNED, DeepFeatures, public_name
from ._extraction import Extractor, Standardizer, extract
from ._operators import grid_shape
from ._prediction import GazePrediction, to_cells
from ._readout import Features, Readout, Weights
from ._softmax import Queries
from ._training import PER_TASK, Example, of_task

Job = tuple[str, bool]  # a stimulus's name, and whether it is mirrored

_STANDARDIZING_IMAGES = 24
_FEWEST_TO_HOLD_OUT = 5
# By default, training takes about this many steps, within these numbers of epochs.
_STEPS, _EPOCHS = 1500, (12, 60)


class GazePredictor(Predictor):
    """Scanpaths with durations, from an exact likelihood of each next fixation.

    The log probability of a place is the sum of a priority that a small network reads from image
    features, a centre bias, a preference for the saccade that would reach it given the one before,
    and terms around the earlier fixations. What was looked at so far changes the priority too.

    Parameters
    ----------
    features : "classic", "deep", DeepFeatures or callable
        A function takes an RGB uint8 image and its pixels per degree, and returns an array
        (rows, columns, channels) of any resolution that covers the image, or a list of them.
    init : "auto", None, str, path or GazePredictor
        The weights to start from. "auto" is the shipped model for these features, if there is one,
        and None starts from nothing. The parent's training images count as this model's own, and
        its durations serve a task that has none. A saved model keeps `init` only if it is a name.
    n_epochs : int, optional
        At most. By default from 12 for a large study to 60 for a small one.
    holdout : float
        The share of the images on which training is stopped, if there are five or more. None of
        them is one that the parent was trained on.
    mirror : bool
        Also train on mirror images, in which the priority is taken to be mirrored. Turn this off
        for text or other stimuli with a reading direction.
    device : str, optional
        A torch device for deep features.
    random_state : int, numpy.random.Generator or None
        Makes the random choices repeatable.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    n_epochs_ : int
        The epoch whose weights were kept; 0 if none beat the starting ones.

    Examples
    --------
    >>> data = sp.datasets.simulated_study(2).select(task="detail", split="test")
    >>> model = GazePredictor(n_epochs=1).fit(data)
    >>> model.predict(data.stimuli["astronaut.png"]).sample(2, 5).lengths.tolist()
    [5, 5]
    """

    kind = "gaze"
    standardizer_: Standardizer
    # How colours were scaled for the backbone when these weights, or their parent's, were learned.
    _normalization: str | None = None

    def __init__(
        self,
        features: str | Extractor = "classic",
        *,
        init: "PathLike | GazePredictor | None" = "auto",
        n_epochs: int | None = None,
        holdout: float = 0.15,
        mirror: bool = True,
        device: str | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.features = features
        self.init = init
        self.n_epochs = n_epochs
        self.holdout = holdout
        self.mirror = mirror
        self.device = device
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_clone__(self) -> Self:
        """A parent given as `init` must keep its weights."""
        return type(self)(**self.get_params(deep=False))

    def preferences(self, task: str | None = None, *, span: float = 12) -> _tables.Preferences:
        """Show what was learned about saccades, and about returns to earlier fixations.

        Parameters
        ----------
        task : str, optional
            Needed if the model holds several.
        span : float
            The longest saccade to cover, in degrees; at most 90.

        Returns
        -------
        Preferences
            Terms of the natural-log probability. `first` and `after_rightward` are squares of
            saccades in cells of 0.5°, with no movement at the centre. `returns` is (lags, radii):
            around each earlier fixation, at the distances `radii`, in degrees.
        """
        weights = of_task(self.weights_, self._task_index(task))
        return _tables.preferences(weights, min(check_float("span", span), 90))

    def check_features(self, features: Any, name: str) -> None:
        """Refuse features of another kind than these weights'. A backbone may have moved.

        Parameters
        ----------
        features : "classic", "deep", DeepFeatures or callable
            Those that you mean to use with the weights.
        name : str
            What the error calls them.
        """
        own = "custom" if self.features == "custom" else _extraction.identity(self._extractor())
        given = _extraction.identity(_extraction.resolve(features))
        kinds = [kind["n_patches"] if isinstance(kind, dict) else kind for kind in (own, given)]
        if kinds[0] != kinds[1]:
            raise InputError(
                f"{name} must be those that the weights were trained on, {own}; got {given}."
            )

    def _with_features(
        self, source: PathLike, backbone: PathLike | None, features: Any, device: str | None
    ) -> Self:
        if backbone is not None:
            if features is not None:
                raise InputError(
                    "Pass either "
                    + Option("backbone")
                    + " or "
                    + Option("features")
                    + "; got both."
                )
            if not isinstance(self.features, DeepFeatures):
                raise InputError(
                    f"{source} has no deep features, so leave out " + Option("backbone") + "."
                )
            features = replace(self.features, backbone=os.fspath(backbone))
        if features is not None:
            self.check_features(features, "features")
            self.set_params(features=features)
        elif self.features == "custom":
            # The command line cannot give a function, so this is not an Option.
            raise InputError(
                f"{source} was trained with a feature function, so it opens only in Python: "
                "load_model(path, features=function)."
            )
        elif (name := self._unpinned_backbone()) is not None:
            which = f"the backbone {name[:200]!r}" if name else "a backbone from a local folder"
            raise InputError(
                f"{source} was trained with {which}, which is opened only if you name it. If you "
                "trust it, pass its name or folder as " + Option("backbone") + "."
            )
        return self.set_params(device=device)

    def _unpinned_backbone(self) -> str | None:
        if isinstance(self.features, DeepFeatures) and self.features.backbone not in PINNED:
            return self.features.backbone
        return None

    def _extractor(self) -> Extractor:
        extractor = _extraction.resolve(self.features)
        return _extraction.adjusted(
            extractor, device=self.device, normalization=self._normalization
        )

    def _parent(self) -> "GazePredictor | None":
        identity, parent = _extraction.identity(self._extractor()), self.init
        if isinstance(parent, str) and parent == "auto":
            deep = _extraction.identity(DeepFeatures())
            parent = "default" if identity == "classic" else "deep" if identity == deep else None
        if parent is None:
            return None
        model = read_predictor(parent) if isinstance(parent, str | os.PathLike) else parent
        if not isinstance(model, GazePredictor) or not hasattr(model, "tasks_"):
            raise InputError(
                f"init must be a fitted GazePredictor, its file, or None; got {parent!r}."
            )
        model.check_features(self.features, "The features, to start from init,")
        return model

    def _source_files(self) -> list[Path]:
        if not isinstance(self.features, DeepFeatures):
            return []
        return sorted(Path(str(self.features.backbone)).glob("*"))

    def _inherited_images(self) -> ImageRecord:
        parent = self._parent()
        return ImageRecord() if parent is None else parent.training_images_

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        if (holdout := check_float("holdout", self.holdout, allow_zero=True)) > 0.5:
            raise InputError(f"holdout must be at most 0.5; got {holdout}.")
        parent, seed = self._parent(), fixed_seed(self.random_state)
        self._normalization = (
            parent._normalization if parent else getattr(self.features, "normalization", None)
        )
        rng = np.random.default_rng(seed)
        stimuli = {name: s for views in tasks for view in views for name, s in view.stimuli.items()}
        names = [sorted(stimuli)[i] for i in rng.permutation(len(stimuli))]
        n_held = (
            max(round(holdout * len(names)), 1)
            if holdout and len(names) >= _FEWEST_TO_HOLD_OUT
            else 0
        )
        if parent is not None:  # what the parent has seen cannot tell when to stop
            seen = run.map(
                lambda name: stimuli[name] in parent.training_images_, names, "Checking images"
            )
            inherited = dict(zip(names, seen, strict=True))
            names.sort(key=inherited.__getitem__)
            n_held = min(n_held, len(names) - sum(inherited.values()))
        elif self.init == "auto" and isinstance(self.features, DeepFeatures):
            warn(
                "No shipped weights are known for this backbone, so training starts from nothing. "
                "If it is a copy of the default one, pass " + Option("init", "deep") + ".",
                stacklevel=3,
            )
        held = set(names[:n_held])
        jobs = [(name, False) for name in names] + [
            (name, True) for name in names[n_held:] if self.mirror
        ]

        features = self._extract(stimuli, jobs, parent, run)

        examples: dict[bool, list[Example]] = {False: [], True: []}
        for task, views in enumerate(tasks):
            for view in views:
                name = only_stimulus(view).name
                for mirrored in (False, True) if (name, True) in features else (False,):
                    examples[name in held].append(
                        _example(view, task, features[name, mirrored], mirrored)
                    )
        n_epochs = int(np.clip(_STEPS * _training.BATCH // len(examples[False]), *_EPOCHS))
        self.weights_, self.n_epochs_ = _training.train(
            self._start(parent, rng),
            examples[False],
            examples[True],
            n_epochs=n_epochs if self.n_epochs is None else check_int("n_epochs", self.n_epochs),
            fine_tune=parent is not None,
            seed=seed,
            run=run,
        )
        self.durations_ = [
            self._fit_durations(task, views, features, parent, run)
            for task, views in enumerate(tasks)
        ]

    def _extract(
        self,
        stimuli: Mapping[str, Stimulus],
        jobs: list[Job],
        parent: "GazePredictor | None",
        run: Execution,
    ) -> dict[Job, Features]:
        """Each image's features, computed once. The first few set the standardisation."""
        extractor = self._extractor()
        early: dict[Job, list[Singles]] = {}

        def raw(job: Job) -> list[Singles]:
            return early.pop(job, None) or extract(extractor, stimuli[job[0]], mirrored=job[1])

        def stored(job: Job) -> Any:
            return self.standardizer_.store(raw(job), stimuli[job[0]]).grids

        if parent is None:
            some = jobs[: min(_STANDARDIZING_IMAGES, len(stimuli))]
            early = dict(zip(some, list(run.map(raw, some, "Measuring features")), strict=True))
        self.standardizer_ = parent.standardizer_ if parent else Standardizer.of([*early.values()])
        kept = run.store(stored, jobs, "Extracting features")
        return {
            job: Features(_Grids(item), grid_shape(stimuli[job[0]]))
            for job, item in zip(jobs, kept, strict=True)
        }

    def _start(self, parent: "GazePredictor | None", rng: np.random.Generator) -> Weights:
        start = (
            dict(parent.weights_)
            if parent
            else _training.initial_weights(self.standardizer_.channels, rng)
        )
        for name in PER_TASK:
            own = np.zeros((len(self.tasks_), *start[name].shape), np.float32)
            for number, task in enumerate(self.tasks_):
                if parent and task in parent.tasks_:
                    own[number] = parent.weights_[f"task_{name}"][parent.tasks_.index(task)]
            start[f"task_{name}"] = own
        return start

    def _fit_durations(
        self,
        task: int,
        views: list[GazeData],
        features: Mapping[Job, Features],
        parent: "GazePredictor | None",
        run: Execution,
    ) -> Singles | None:
        weights = of_task(self.weights_, task)

        def describe(view: GazeData) -> Floats:
            own = features[only_stimulus(view).name, False]
            queries, sequences = _example(view, task, own, False).queries, view.sequences()
            reached = sequences.follows()
            reached[~reached] = ~np.isnan(sequences.origins[:, 0])
            descriptions = _durations.describe(Readout(weights, own), queries)
            return np.column_stack([descriptions, sequences.durations[reached]])

        rows = np.concatenate(list(run.map(describe, views, "Fitting durations", local=True)))
        fitted = _durations.fit(rows[:, :-1], rows[:, -1])
        if fitted is None and parent is not None:
            name = self.tasks_[task]
            return parent.durations_[parent.tasks_.index(name) if name in parent.tasks_ else 0]
        return fitted

    def _predict(self, stimulus: Stimulus, task: int) -> GazePrediction:
        features = self.standardizer_.store(extract(self._extractor(), stimulus), stimulus)
        weights = of_task(self.weights_, task)
        return GazePrediction(stimulus, self.tasks_[task], weights, features, self.durations_[task])

    def _settings(self) -> dict[str, Any]:
        features = _extraction.identity(extractor := self._extractor())
        if isinstance(extractor, DeepFeatures):
            features["backbone"] = public_name(features["backbone"])
            features["normalization"] = extractor.normalization
        settings = super()._settings() | {"features": features, "init": _named(self.init)}
        del settings["device"]
        return settings

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        model = super().from_saved(header, arrays)
        model.init = _named(model.init)
        if isinstance(saved := header["settings"]["features"], dict):
            backbone = str(saved["backbone"] or "")
            if header["version"] == 1:  # it gave every backbone ImageNet's normalisation
                saved = saved | {"normalization": "own" if backbone in PINNED else "imagenet"}
            scaling = check_choice("normalization", saved["normalization"], NORMALIZATIONS)
            model.features = DeepFeatures(
                backbone, n_patches=saved["n_patches"], normalization=scaling
            )
            model._normalization = scaling
        return model

    def _arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {f"moments{i}": moments for i, moments in enumerate(self.standardizer_.moments)}
        arrays |= {f"durations{i}": own for i, own in enumerate(self.durations_) if own is not None}
        return arrays | self.weights_ | {"n_epochs": np.array([self.n_epochs_])}

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        def checked(name: str, shape: tuple[int | str, ...]) -> Singles:
            values = check_array(name, arrays[name], shape, np.float32)
            if not values.size or (not name.startswith("moments") and np.abs(values).max() > 1e4):
                raise InputError(f"{name} is out of range")
            return values

        n_grids = check_int(
            "The number of grids", sum(name.startswith("moments") for name in arrays)
        )
        self.standardizer_ = Standardizer(
            [checked(f"moments{i}", (2, "n")) for i in range(n_grids)]
        )
        check_float(
            "A feature's spread", min(moments[1].min() for moments in self.standardizer_.moments)
        )
        template = self._start(None, np.random.default_rng(0))
        self.weights_ = {name: checked(name, value.shape) for name, value in template.items()}
        self.durations_ = [
            checked(name, (_durations.N_WEIGHTS,))
            if (name := f"durations{task}") in arrays
            else None
            for task in range(n_tasks)
        ]
        self.n_epochs_ = int(check_array("n_epochs", arrays["n_epochs"], (1,), np.intp)[0])


def _named(init: Any) -> str | None:
    """A parent's file may be gone when its child is opened, and would name a user's folders."""
    return init if isinstance(init, str) and init in ("auto", *SHIPPED) else None


@dataclass
class _Grids:
    """An image's feature grids, which are read again at each use if they are on disk."""

    stored: Stored[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.stored.load())


def _example(view: GazeData, task: int, features: Features, mirrored: bool) -> Example:
    stimulus, imposed = only_stimulus(view), view.first_fixation == "imposed"

    def cells(points: Floats) -> Indices:
        points = np.where(stimulus.contains(points)[:, None], points, np.nan)
        if mirrored:
            points[:, 0] = stimulus.width - 1 - np.floor(points[:, 0])
        return to_cells(points, stimulus.size, features.shape)

    paths = [
        path if imposed else np.vstack([stimulus.center, path]) for path in view.paths(gaps=True)
    ]
    joined = np.split(cells(np.concatenate(paths)), np.cumsum(list(map(len, paths)))[:-1])
    return Example(features, task, Queries.along(joined), cells(view.sequences().points))
