"""What every predictor shares: `fit`, `predict`, `score` and `save`."""

import copy
import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._checks import check_array, check_choice, listing
from .._errors import InputError, warn
from .._execution import Checkpoint, Execution, Progress, serial_blas
from .._storage import plain_settings, write_model
from .._types import Floats, PathLike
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
from ._prediction import Prediction, log_likelihoods

Arrays = Mapping[str, NDArray[Any]]


class Predictor(BaseEstimator, ABC):
    """A model of where people look, with one set of weights per task.

    Attributes
    ----------
    tasks_ : list of str
    training_images_ : ImageRecord
        The images that the model was fitted to: `stimulus in model.training_images_`.
    """

    kind: ClassVar[str]
    """The model's name in files and on the command line."""
    needs_images: ClassVar[bool] = True

    tasks_: list[str]
    training_images_: ImageRecord
    n_jobs: int | None
    progress: Progress

    def fit(self, data: GazeData, *, checkpoint: PathLike | Checkpoint | None = None) -> Self:
        """Learn from every scanpath in `data`; select the training split first.

        Stimuli that have no image, or no fixation on it, are skipped with a warning.
        With a `checkpoint` folder, a fit that was interrupted goes on from where it stopped.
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
        """Do the work for one image.

        Parameters
        ----------
        image : path, array, PIL image or Stimulus
        pixels_per_degree : float, optional
            By default a Stimulus's own; otherwise the longer side is taken as 30°, with a warning.
        task : str, optional
            Needed if the model holds several.
        """
        index = self._task_index(task)
        stimulus = as_stimulus(image, pixels_per_degree, self.needs_images)
        return self._predict(stimulus, index)

    def score(self, data: GazeData) -> float:
        """Bits per fixation: the mean log2 likelihood over that of a uniform density.

        Each fixation is predicted from those before it, under its own task, or under the model's
        only task.
        """
        check_is_fitted(self, "tasks_")
        serial = self._serial()

        def bits(view: GazeData) -> Floats:
            stimulus = only_stimulus(view)
            prediction = serial.predict(stimulus, task=view.tasks[0] if self.tasks_[1:] else None)
            values = log_likelihoods(prediction, view.paths(gaps=True), view.first_fixation)
            return values / np.log(2) + np.log2(stimulus.width * stimulus.height)

        views, run = usable_views(data, self.needs_images), Execution(self.n_jobs, self.progress)
        return float(np.concatenate(list(run.map(bits, views, "Scoring"))).mean())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to an `.npz` file that `load_model` opens."""
        check_is_fitted(self, "tasks_")
        settings, record = self._settings(), self.training_images_
        header = {"settings": settings, "tasks": self.tasks_, "images": record.digests}
        arrays = {**self._arrays(), "image_codes": record.codes}
        write_model(path, self.kind, header, arrays, version=2)

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        """Rebuild a model from a file's contents, checking them."""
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

    def _task_index(self, task: str | None) -> int:
        check_is_fitted(self, "tasks_")
        if task is None and len(self.tasks_) > 1:
            raise InputError(
                f"This model holds several tasks; pass task= as one of {listing(self.tasks_)}."
            )
        return (
            0 if task is None else self.tasks_.index(check_choice("task", str(task), self.tasks_))
        )

    def _serial(self) -> Self:
        """The same model on one thread, for use inside a parallel loop."""
        return copy.copy(self).set_params(n_jobs=1, progress=False)

    @abstractmethod
    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        """Learn from each task's views: the scanpaths of that task on one stimulus."""

    @abstractmethod
    def _predict(self, stimulus: Stimulus, task: int) -> Prediction: ...

    @abstractmethod
    def _arrays(self) -> Arrays:
        """Everything that was learned."""

    @abstractmethod
    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        """The inverse of `_arrays`, for arrays that cannot be trusted."""


def _image_codes(version: int, arrays: Arrays, n_images: int) -> Iterable[NDArray[np.uint8]]:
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
