"""What every predictor shares: `fit`, `predict`, `score` and `save`."""

import copy
import dataclasses
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._checks import check_array, check_choice, listing
from .._errors import InputError, Option, warn
from .._execution import Checkpoint, Execution, Progress, serial_blas
from .._storage import plain_settings, write_model
from .._types import Bytes, Floats, PathLike
from ..data import (
    CODE_LENGTH,
    THUMBNAIL_SIDE,
    Fingerprint,
    GazeData,
    ImageRecord,
    ImageSource,
    Stimulus,
    check_data,
    code_of,
    load_image,
    only_stimulus,
    resolve_pixels_per_degree,
)
from ._prediction import Prediction, bits_of

Arrays = Mapping[str, NDArray[Any]]


class Predictor(BaseEstimator, ABC):
    """A model of where people look, with one set of weights per task.

    Predictors are scikit-learn estimators: `GridSearchCV` and `cross_val_score` take them with a
    GazeData, and with `FoldsByImage` or `FoldsByObserver` as `cv`.

    Parameters
    ----------
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Attributes
    ----------
    kind : str
        The model's name in files and on the command line.
    needs_images : bool
        False for a model that never looks at the pixels.
    tasks_ : list of str
        The tasks that it was fitted to, sorted.
    training_images_ : ImageRecord
        The images that it was fitted to: `stimulus in model.training_images_`.

    Notes
    -----
    A new predictor is a subclass with a `kind` of its own and these methods:

    - `_predict(stimulus, task)` returns a `Prediction` for the task `self.tasks_[task]`. For a
      saliency map, that is a `MapPrediction`.
    - `_fit(tasks, run)`, if it learns. `tasks` has a list for each task, with a GazeData for each
      image, and `run.map(function, items, "Label")` loops in parallel. Keep what is learned in
      attributes whose names end in an underscore, as numbers with a row per task: those are saved
      and restored. For anything else, write `_arrays` and `_restore` too.
    - `__init__`, if it has settings. It stores each under its own name, as it does `n_jobs` and
      `progress`. All have defaults, and are numbers, text or None.

    Put it in a file in `scanpath/models/`, and import it in that folder's `__init__.py`, as in
    `from ._mine import Mine as Mine`. It is then in `sp.models`, `load_model` opens its files, and
    `scanpath train` and `scanpath evaluate` take its kind for `--model`.

    Examples
    --------
    >>> class Rows(Predictor):
    ...     kind, needs_images = "rows", False
    ...
    ...     def _fit(self, tasks, run):
    ...         heights = [[view.sequences().points[:, 1].mean() for view in t] for t in tasks]
    ...         self.heights_ = np.array([np.mean(task) for task in heights])
    ...
    ...     def _predict(self, stimulus, task):
    ...         y, _ = np.indices((stimulus.height, stimulus.width))
    ...         weights = np.exp(-abs(y - self.heights_[task]) / 200)
    ...         return sp.models.MapPrediction(weights, stimulus, self.tasks_[task])
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=4)
    >>> Rows().fit(data).score(data) > 0
    True
    """

    kind: ClassVar[str]
    needs_images: ClassVar[bool] = True

    tasks_: list[str]
    training_images_: ImageRecord

    def __init__(self, *, n_jobs: int | None = None, progress: Progress = False) -> None:
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(
        self, data: GazeData, y: None = None, *, checkpoint: PathLike | Checkpoint | None = None
    ) -> Self:
        """Learn from every scanpath in `data`; select the training split first.

        Parameters
        ----------
        data : GazeData
            Stimuli that have no image, or no fixation on it, are skipped with a warning.
        y : None
            Ignored. scikit-learn passes it.
        checkpoint : path, optional
            A folder through which an interrupted fit goes on from where it stopped.

        Returns
        -------
        Predictor
            This model, fitted.
        """
        views = usable_views(data, self.needs_images)
        tasks = sorted({view.tasks[0] for view in views})
        if missing := set(data.tasks) - set(tasks):
            raise InputError(
                f"Task {listing(missing)} has no fixation on any image that was found."
            )
        stimuli = list({name: s for view in views for name, s in view.stimuli.items()}.values())
        # Fitting a twin leaves this model whole if the fit fails or is interrupted.
        twin = copy.copy(self)
        settings = self.get_params(deep=False)
        if settings.get("random_state", 0) is None:  # a fresh seed makes another job
            settings["random_state"] = object()
        identity = self.kind, settings, self._source_files(), data
        with serial_blas, Execution(self.n_jobs, self.progress).job(checkpoint, *identity) as run:
            record = ImageRecord(run.map(Fingerprint.of, stimuli, "Checking images"))
            twin.tasks_, twin.training_images_ = tasks, record | self._inherited_images()
            twin._fit([[view for view in views if view.tasks == [task]] for task in tasks], run)
        self.__dict__ = twin.__dict__
        return self

    def predict(
        self,
        image: ImageSource | Stimulus,
        *,
        pixels_per_degree: float | None = None,
        task: str | None = None,
    ) -> Prediction:
        """Predict where people will look in one image.

        Parameters
        ----------
        image : path, array, PIL image or Stimulus
            An array is (height, width) or (height, width, channels).
        pixels_per_degree : float, optional
            By default a Stimulus's own; otherwise the longer side is taken as 30°, with a warning.
        task : str, optional
            One of `tasks_`. Needed if the model holds several.

        Returns
        -------
        Prediction
            It has the saliency map, and scores and draws scanpaths.
        """
        index = self._task_index(task)
        stimulus = as_stimulus(image, pixels_per_degree, self.needs_images)
        return self._predict(stimulus, index)

    def score(self, data: GazeData, y: None = None) -> float:
        """Bits per fixation: the mean log2 likelihood over that of a uniform density.

        Each fixation is predicted from those before it, under its own task, or under the model's
        only task.

        Parameters
        ----------
        data : GazeData
            The scanpaths to predict. Training images are scored too; `validate` leaves them out.
        y : None
            Ignored. scikit-learn passes it.

        Returns
        -------
        float
            Bits per fixation. Higher is better, and 0 is no better than a uniform guess.
        """
        check_is_fitted(self, "tasks_")
        serial = self._serial()

        def bits(view: GazeData) -> Floats:
            task = view.tasks[0] if len(self.tasks_) > 1 else None
            return bits_of(serial.predict(only_stimulus(view), task=task), view)

        views, run = usable_views(data, self.needs_images), Execution(self.n_jobs, self.progress)
        return float(np.concatenate(list(run.map(bits, views, "Scoring"))).mean())

    def validate(self, data: GazeData) -> float:
        """Like `score`, but only on the images that are new to the model.

        Those that it, or the model that it started from, was trained on are left out with a
        warning, and so are copies of them.

        Parameters
        ----------
        data : GazeData
            The scanpaths to predict, such as a study's validation split.

        Returns
        -------
        float
            Bits per fixation. Higher is better, and 0 is no better than a uniform guess.
        """
        check_is_fitted(self, "tasks_")
        stimuli = list(check_data(data).stimuli.values())
        run = Execution(self.n_jobs, self.progress)
        prints = zip(stimuli, run.map(Fingerprint.of, stimuli, "Checking images"), strict=True)
        unseen = [stimulus.name for stimulus, own in prints if own not in self.training_images_]
        if not unseen:
            raise InputError("The model was trained on all of those images.")
        if n_seen := len(stimuli) - len(unseen):
            warn(
                f"Left out {n_seen:,} validation images that the model was trained on.",
                stacklevel=2,
            )
        return self.score(data.select(stimulus=unseen))

    def save(self, path: PathLike) -> None:
        """Write the model to an `.npz` file that `load_model` opens.

        Parameters
        ----------
        path : path
            A file that is there already is replaced.
        """
        check_is_fitted(self, "tasks_")
        settings, record = self._settings(), self.training_images_
        header = {"settings": settings, "tasks": self.tasks_, "images": record.digests}
        arrays = {**self._arrays(), "image_codes": record.codes}
        write_model(path, self.kind, header, arrays, version=2)

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        """Rebuild a model from a file's contents, checking them. `load_model` does this for you.

        Parameters
        ----------
        header : mapping
            The file's format version, settings, tasks and training images.
        arrays : mapping of arrays
            What was learned, by name.

        Returns
        -------
        Predictor
            The fitted model.
        """
        model = cls(**header["settings"])
        tasks, images = header["tasks"], header["images"]
        if not tasks or not all(
            isinstance(names, list) and all(isinstance(name, str) for name in names)
            for names in (tasks, images)
        ):
            raise InputError("its tasks and images must be lists of names")
        codes = _image_codes(header["version"], arrays, len(images))
        model.tasks_ = tasks
        model.training_images_ = ImageRecord(zip(images, codes, strict=True))
        model._restore(arrays, len(tasks))
        return model

    def _settings(self) -> dict[str, Any]:
        return plain_settings(self)

    def _source_files(self) -> list[Path]:
        """Files that a fit reads and that no setting names one by one."""
        return []

    def _inherited_images(self) -> ImageRecord:
        """The images that a fit starts out knowing."""
        return ImageRecord()

    def _with_features(
        self, source: PathLike, backbone: PathLike | None, features: Any, device: str | None
    ) -> Self:
        """Take from `load_model` what the file `source` cannot hold, or may not choose."""
        for name, value in {"backbone": backbone, "features": features, "device": device}.items():
            if value is not None:
                raise InputError(
                    Option(name) + f" does not apply to a model of kind {self.kind!r}."
                )
        return self

    def _unpinned_backbone(self) -> str | None:
        """What a file calls a backbone that only the user may ask for; "" if it was a folder."""
        return None

    def _task_index(self, task: str | None) -> int:
        check_is_fitted(self, "tasks_")
        if task is None and len(self.tasks_) > 1:
            raise InputError(
                "This model holds several tasks; pass "
                + Option("task")
                + f" as one of {listing(self.tasks_)}."
            )
        return (
            0 if task is None else self.tasks_.index(check_choice("task", str(task), self.tasks_))
        )

    def _serial(self) -> Self:
        """The same model on one thread, for use inside a parallel loop."""
        return copy.copy(self).set_params(n_jobs=1, progress=False)

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        """Learn from each task's views: the scanpaths of that task on one stimulus."""

    @abstractmethod
    def _predict(self, stimulus: Stimulus, task: int) -> Prediction:
        """The prediction under `self.tasks_[task]`."""

    def _arrays(self) -> Arrays:
        """Everything that was learned."""
        return _learned(vars(self), len(self.tasks_))

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        """The inverse of `_arrays`, for arrays that cannot be trusted."""
        self.__dict__.update(_learned(arrays, n_tasks))


def _learned(named: Mapping[str, Any], n_tasks: int) -> Arrays:
    """The values that a subclass's `_fit` sets, checked to be numbers with a row per task."""
    arrays = {
        name: np.asarray(value)
        for name, value in named.items()
        if re.fullmatch(r"[a-zA-Z]\w*_", name) and name not in ("tasks_", "training_images_")
    }
    return {
        name: check_array(
            f"{name}, with a row per task,", array, (n_tasks, *array.shape[1:]), array.dtype
        )
        for name, array in arrays.items()
    }


def _image_codes(version: int, arrays: Arrays, n_images: int) -> Iterable[Bytes]:
    """Version 1 kept the thumbnails themselves, which go no further than here."""
    if version == 1:
        shape = n_images, THUMBNAIL_SIDE**2
        return map(code_of, check_array("thumbnails", arrays["thumbnails"], shape, np.uint8))
    return check_array("image_codes", arrays["image_codes"], (n_images, CODE_LENGTH), np.uint8)


def as_stimulus(
    image: ImageSource | Stimulus, pixels_per_degree: float | None, load: bool
) -> Stimulus:
    """A stimulus that holds its pixels, unless it was given as one and `load` is False."""
    if isinstance(image, Stimulus):
        geometry = image.pixels_per_degree if pixels_per_degree is None else pixels_per_degree
        pixels = image.load_image() if load else image.image
        return dataclasses.replace(image, pixels_per_degree=geometry, image=pixels)
    pixels = load_image(image)
    name = Path(image).name if isinstance(image, str | os.PathLike) else "image"
    size = pixels.shape[1], pixels.shape[0]
    return Stimulus(name, *size, resolve_pixels_per_degree(pixels_per_degree, size), image=pixels)


def usable_views(data: GazeData, needs_images: bool) -> list[GazeData]:
    """The scanpaths of each stimulus and task that has an image and fixations on it."""
    stimuli = check_data(data).stimuli
    missing = [
        name for name, stimulus in stimuli.items() if needs_images and stimulus.image is None
    ]
    if len(missing) == len(stimuli):
        stimuli[missing[0]].load_image()  # raises, saying where the image was looked for
    absent = set(missing)
    views = [v for (name, _), v in data.groupby("stimulus", "task") if name not in absent]
    usable = [view for view in views if len(view.sequences().points)]
    if not usable:
        raise InputError("data has no fixation to use: all are off the image or imposed.")
    notes = []
    if missing:
        notes.append(f"{len(missing):,} stimuli without an image ({listing(missing, most=3)})")
    if len(usable) < len(views):
        notes.append(
            f"{len(views) - len(usable):,} stimulus-task pairs with no fixation on the image"
        )
    if notes:
        warn(f"Skipped {' and '.join(notes)}.", stacklevel=3)
    return usable
