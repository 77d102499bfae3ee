"""What every predictor shares: `fit`, `predict`, `score` and `save`."""

import copy
import hashlib
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._checks import check_choice, listing
from .._errors import InputError, ScanpathWarning
from .._parallel import parallel_map, serial_blas
from .._progress import Progress
from ..data import (
    GazeData,
    Stimulus,
    check_data,
    load_image,
    only_stimulus,
    resolve_pixels_per_degree,
)
from ..data._images import ImageSource
from ..io._model_file import plain_settings, write_model
from ._prediction import Floats, Prediction

Arrays = Mapping[str, NDArray[Any]]
Result = TypeVar("Result")


class Predictor(BaseEstimator, ABC):
    """A model of where people look, with one set of weights per task.

    Attributes
    ----------
    tasks_ : list of str
    training_images_ : list of str
        A digest of the pixels of each image that the model was fitted to.
    """

    kind: ClassVar[str]
    """The model's name in files and on the command line."""

    tasks_: list[str]
    training_images_: list[str]
    n_jobs: int | None
    progress: Progress

    def fit(self, data: GazeData) -> Self:
        """Learn from every scanpath in `data`; select the training split first.

        Stimuli that have no image, or no fixation on it, are skipped with a warning.
        """
        views = usable_views(data)
        tasks = sorted({view.tasks[0] for view in views})
        if missing := set(data.tasks) - set(tasks):
            raise InputError(
                f"Task {listing(missing)} has no fixation on any image that was found."
            )
        stimuli = list({name: s for view in views for name, s in view.stimuli.items()}.values())
        digests = self._map(lambda s: image_digest(s.load_image()), stimuli, "Checking images")
        # Fitting a twin leaves this model whole if the fit fails or is interrupted.
        twin = copy.copy(self)
        twin.tasks_, twin.training_images_ = tasks, sorted(set(digests))
        with serial_blas:
            twin._fit([[view for view in views if view.tasks == [task]] for task in tasks])
        vars(self).update(vars(twin))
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
        if isinstance(image, Stimulus):
            pixels, name = image.load_image(), image.name
            if pixels_per_degree is None:
                pixels_per_degree = image.pixels_per_degree
        else:
            pixels = load_image(image)
            name = Path(image).name if isinstance(image, str | os.PathLike) else "image"
        size = pixels.shape[1], pixels.shape[0]
        geometry = resolve_pixels_per_degree(pixels_per_degree, size)
        stimulus = Stimulus(name, *size, geometry, image=pixels)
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
            imposed = view.first_fixation == "imposed"
            values = [
                prediction.log_likelihood(path[imposed:], start=path[0] if imposed else None)
                for path in view.paths(gaps=True)
            ]
            return np.concatenate(values) / np.log(2) + np.log2(stimulus.width * stimulus.height)

        return float(
            np.nanmean(np.concatenate(list(self._map(bits, usable_views(data), "Scoring"))))
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to an `.npz` file that `load_model` opens."""
        check_is_fitted(self, "tasks_")
        settings = plain_settings(self)
        header = {"settings": settings, "tasks": self.tasks_, "images": self.training_images_}
        write_model(path, self.kind, header, self._arrays())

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
        model.tasks_, model.training_images_ = tasks, images
        model._restore(arrays, len(tasks))
        return model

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

    def _map(
        self, function: Callable[[Any], Result], items: Sequence[Any], description: str
    ) -> Iterator[Result]:
        return parallel_map(
            function, items, n_jobs=self.n_jobs, progress=self.progress, description=description
        )

    @abstractmethod
    def _fit(self, tasks: list[list[GazeData]]) -> None:
        """Learn from each task's views: the scanpaths of that task on one stimulus."""

    @abstractmethod
    def _predict(self, stimulus: Stimulus, task: int) -> Prediction: ...

    @abstractmethod
    def _arrays(self) -> Arrays:
        """Everything that was learned."""

    @abstractmethod
    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        """The inverse of `_arrays`, for arrays that cannot be trusted."""


def image_digest(pixels: NDArray[np.uint8]) -> str:
    """Identifies an image by its content, whatever its name or lossless format."""
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()[:32]


def usable_views(data: GazeData) -> list[GazeData]:
    """The scanpaths of each stimulus and task that has an image and fixations on it."""
    stimuli = check_data(data).stimuli
    missing = [name for name, stimulus in stimuli.items() if stimulus.image is None]
    if len(missing) == len(stimuli):
        stimuli[missing[0]].load_image()  # raises, saying where the image was looked for
    views = [v for _, v in data.groupby("stimulus", "task") if only_stimulus(v).image is not None]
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
        warnings.warn(f"Skipped {' and '.join(notes)}.", ScanpathWarning, stacklevel=3)
    return usable
