"""One interface to everything that can be evaluated."""

import copy
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sklearn.base import clone

from .._checks import listing
from .._errors import InputError
from .._execution import Checkpoint, Execution
from ..data import GazeData, ImageRecord, Stimulus, match_names
from ..models import (
    KINDS,
    SHIPPED,
    MapPrediction,
    OtherObservers,
    Prediction,
    Predictor,
    load_model,
)
from ._outside import ForeignPrediction, PredictedScanpaths, SaliencyMaps, read_map

UNIFORM, CENTER_BIAS, HUMAN = REFERENCES = ("uniform", "center_bias", "other_observers")


class NamedModel:
    """A model under its name. `predict` gives a Prediction, or GazeData for given scanpaths."""

    def __init__(self, name: str, model: Any, data: GazeData, task: str | None) -> None:
        self.name, self.model, self._task = name, _open(model), task
        self._maps: dict[str, dict[str, Path]] = {}
        names = list(data.stimuli)
        if isinstance(self.model, SaliencyMaps):
            self._maps = {own: self.model.files(names, task or own) for own in data.tasks}
            covered = set.intersection(*map(set, self._maps.values()))
        elif isinstance(self.model, PredictedScanpaths):
            try:
                self._scanpaths = self.model.read(list(data.stimuli.values()))
            except InputError as error:
                raise InputError(
                    f"The scanpaths of {name} cannot be read. " + error.message
                ) from error
            self._names = match_names(names, self._scanpaths.stimuli)
            given = {key for key, _ in self._scanpaths.groups("stimulus", "task")}
            covered = set(self._names) - {
                stimulus
                for (stimulus, own), _ in data.groups("stimulus", "task")
                if len(self._scanpaths.tasks) > 1
                and (self._names.get(stimulus), task or own) not in given
            }
        elif self.needs_images:
            covered = {name for name in names if data.stimuli[name].image is not None}
            if not covered:
                data.stimuli[names[0]].load_image()  # raises, saying where it was looked for
        else:
            covered = set(names)
        if not covered:
            raise InputError(f"{name} has nothing for these stimuli: {listing(names, most=3)}.")
        self.covered = covered

    @property
    def needs_images(self) -> bool:
        given = isinstance(self.model, SaliencyMaps | PredictedScanpaths)
        return not given and getattr(self.model, "needs_images", True)

    def learns_from_train(self, cross_validating: bool) -> bool:
        if isinstance(self.model, Predictor):
            return cross_validating or self.needs_fit
        return callable(getattr(self.model, "fit", None))

    @property
    def needs_fit(self) -> bool:
        return isinstance(self.model, Predictor) and not hasattr(self.model, "tasks_")

    def seen(self, *, refitted: bool) -> ImageRecord:
        """The images that it has learned from, and would not forget in a new fit."""
        if not isinstance(self.model, Predictor):
            record = getattr(self.model, "training_images_", None)
            return record if isinstance(record, ImageRecord) else ImageRecord()
        inherits = refitted or self.needs_fit
        return self.model._inherited_images() if inherits else self.model.training_images_

    def fitted(self, data: GazeData, checkpoint: Checkpoint | None, run: Execution) -> "NamedModel":
        """A copy that has learned from `data` alone."""
        model = clone(self.model, safe=False)
        if isinstance(model, Predictor):
            model.set_params(n_jobs=run.n_jobs, progress=run.progress).fit(
                data, checkpoint=checkpoint
            )
        else:
            model.fit(data)
        twin = copy.copy(self)
        twin.model = model
        return twin

    def predict(self, stimulus: Stimulus, own_task: str) -> Prediction | GazeData:
        task, model = self._task or own_task, self.model
        if isinstance(model, SaliencyMaps):
            return MapPrediction(
                read_map(self._maps[own_task][stimulus.name], stimulus), stimulus, task
            )
        if isinstance(model, PredictedScanpaths):
            chosen = task if len(self._scanpaths.tasks) > 1 else None
            given = self._scanpaths.select(stimulus=self._names[stimulus.name], task=chosen)
            paths = given.paths(durations=True)
            return GazeData.from_paths(paths, stimulus, first_fixation=given.first_fixation)
        if isinstance(model, Predictor):
            only = len(model.tasks_) == 1 and self._task is None
            return model._serial().predict(stimulus, task=None if only else task)
        return ForeignPrediction(model, stimulus, task)


def _open(model: Any) -> Any:
    if isinstance(model, GazeData):
        return PredictedScanpaths(model)
    if isinstance(model, str | os.PathLike):
        path = Path(model)
        if isinstance(model, str) and model in KINDS:
            return KINDS[model]()
        if isinstance(model, str) and model in SHIPPED:
            return load_model(model)
        if not path.exists():
            raise InputError(
                f"There is no file or folder {model}. "
                f"A model may also be named: {listing([*SHIPPED, *KINDS], most=20)}."
            )
        if path.is_dir():
            return SaliencyMaps(path)
        return load_model(path) if path.suffix.lower() == ".npz" else PredictedScanpaths(path)
    if isinstance(model, OtherObservers):
        raise InputError(f"The other observers are always evaluated, as {HUMAN!r}.")
    if isinstance(model, type) or not (
        isinstance(model, SaliencyMaps | PredictedScanpaths) or hasattr(model, "predict")
    ):
        raise InputError(
            f"model must be an object with a predict method, or a path; got {model!r}."
        )
    return model


def name_models(model: Any) -> dict[str, Any]:
    """One model is "model". Those in a list are named after their files or kinds."""
    if isinstance(model, Mapping):
        named = {str(name): entry for name, entry in model.items()}
    elif isinstance(model, Sequence) and not isinstance(model, str):
        named = {}
        for entry in model:
            is_path = isinstance(entry, str | os.PathLike)
            name = base = (
                Path(entry).stem if is_path else getattr(entry, "kind", type(entry).__name__)
            )
            while name in named or name in REFERENCES:
                name = f"{base}_{len(named) + 1}" if name == base else name + "_"
            named[name] = entry
    else:
        named = {"model": model}
    if not named or set(named) & set(REFERENCES):
        raise InputError(f"model must name one or more models, none of them {listing(REFERENCES)}.")
    return named
