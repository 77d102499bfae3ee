"""A study's fitted AOIs."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._checks import as_text, check_array, check_choice, check_int, listing
from .._errors import InputError
from .._storage import ModelFile, plain_settings, write_model
from .._types import Floats, Indices
from ..data import GazeData, Stimulus, match_names, with_columns
from ..hmm import check_parameters
from ._areas import Areas, Finder, Key, Lookup
from ._model import MAX_AOIS, AOIModel
from ._selection import runs_of

KIND = "aois"
# What a file holds of each AOI, with its shape.
_SAVED = {
    "startprob": (),
    "means": (2,),
    "covariances": (2, 2),
    "center_errors": (2,),
    "counts": (),
}
_STIMULUS = ("width", "height", "pixels_per_degree", "size_assumed", "geometry_assumed")


class AOISet(Areas, Mapping[Key, AOIModel]):
    """A fitted `AOIModel` for each `(stimulus, task)`, or for each stimulus and value of `by`.

    Attributes
    ----------
    by : tuple of str
    skipped : list of tuple
        The keys that had no fixation to fit.
    """

    _NONE = -1

    def __init__(
        self, models: Mapping[Key, AOIModel], by: Sequence[str], skipped: Sequence[Key] = ()
    ) -> None:
        self._models, self.by, self.skipped = dict(models), tuple(by), list(skipped)

    def __getitem__(self, key: Key | str) -> AOIModel:
        key = (key,) if isinstance(key, str) else key
        if key not in self._models:
            raise KeyError(f"Keys look like {listing(self, most=2)}; got {key!r}")
        return self._models[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def __repr__(self) -> str:
        return f"AOISet({len(self)} models, {sum(m.n_aois_ for m in self.values())} AOIs)"

    def to_frame(self, *, scale: float = 2.0) -> pd.DataFrame:
        """Every model's `to_frame`, under its key."""
        return self._stack(lambda model: model._aoi_columns(scale))

    def transitions(self) -> pd.DataFrame:
        """Every model's `transitions`, under its key."""
        return self._stack(AOIModel._transition_columns)

    def _stack(self, columns_of: Callable[[AOIModel], dict[str, Any]]) -> pd.DataFrame:
        tables = [columns_of(model) for model in self.values()]
        lengths = [len(next(iter(table.values()))) for table in tables]
        keys = np.array(list(self), object).repeat(lengths, axis=0)
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return with_columns(pd.DataFrame(keys, columns=["stimulus", *self.by]), columns)

    def _stimuli(self) -> set[str]:
        return {key[0] for key in self}

    def _finder(self, data: GazeData, scale: float) -> Finder:
        def find(key: Key, stimulus: Stimulus) -> Lookup | None:
            if (model := self._models.get(key)) is None and key not in self.skipped:
                return None
            if model is not None:
                model._check_size(stimulus)

            def locate(points: Floats) -> tuple[Indices, Indices]:
                codes = model._locate(points, scale) if model else np.empty(0, np.intp)
                return np.flatnonzero(codes >= 0), codes[codes >= 0]

            return Lookup(range(model.n_aois_ if model else 0), locate)

        return find

    def per_group(self, data: GazeData, by: str) -> "AOISet":
        """The same AOIs under the same numbers, with each group's own counts and transitions."""
        columns, models = list(dict.fromkeys([*self.by, by])), {}
        ours = match_names(data.stimuli, self._stimuli())
        for (name, *levels), part in data.groupby("stimulus", *columns):
            texts, runs = list(map(as_text, levels)), runs_of(part)
            model = self._models.get((ours.get(name, name), *texts[: len(self.by)]))
            if model is not None and len(runs.points):
                models[name, *texts] = model._recounted(runs, part)
        return AOISet(models, columns)

    def renamed(self, rename: Callable[[str, str], str]) -> "AOISet":
        """The same models, with `rename(column, value)` for each part of their keys."""

        def new(key: Key) -> Key:
            return tuple(map(rename, ("stimulus", *self.by), key))

        models = {new(key): model for key, model in self.items()}
        return AOISet(dict(sorted(models.items())), self.by, sorted(map(new, self.skipped)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz` file that `load_aois` opens, to apply these AOIs to new observers."""
        models = list(self.values())
        entries = [
            {
                "key": key,
                "n_aois": model.n_aois_,
                "selection": model.selection_,
                "selection_scores": [
                    score if np.isfinite(score) else None for score in model.selection_scores_
                ],
                "n_off_image": model.n_off_image_,
                "stimulus": {name: getattr(model.stimulus_, name) for name in _STIMULUS},
            }
            for key, model in self.items()
        ]
        header = {"settings": plain_settings(models[0]), "by": self.by, "skipped": self.skipped}
        arrays = {name: np.concatenate([getattr(m, f"{name}_") for m in models]) for name in _SAVED}
        arrays["transmat"] = np.concatenate([model.transmat_.ravel() for model in models])
        write_model(path, KIND, header | {"models": entries}, arrays)

    @classmethod
    def from_saved(cls, file: ModelFile) -> "AOISet":
        """Rebuild a set from a file's contents, checking them."""
        kind, header, arrays = file
        check_choice("kind", kind, [KIND])
        by, entries = [str(name) for name in header["by"]], header["models"]
        check_int("The number of models", len(entries))
        sizes = np.array([check_int("n_aois", e["n_aois"], high=MAX_AOIS) for e in entries])
        parts = {
            name: np.split(check_array(name, arrays[name], (sum(sizes), *shape)), sizes.cumsum())
            for name, shape in _SAVED.items()
        }
        moves = check_array("transmat", arrays["transmat"], (sizes @ sizes,))
        matrices = np.split(moves, (sizes**2).cumsum())
        models = {}
        for number, entry in enumerate(entries):
            key, model = tuple(map(str, entry["key"])), AOIModel(**header["settings"])
            if len(key) != 1 + len(by):
                raise InputError(f"the key {key} does not fit {by}")
            for name in _SAVED:
                setattr(model, f"{name}_", parts[name][number])
            model.n_aois_, model.n_off_image_ = entry["n_aois"], int(entry["n_off_image"])
            model.transmat_ = matrices[number].reshape(model.n_aois_, -1)
            check_parameters(model.startprob_, model.transmat_, model.means_, model.covariances_)
            scores = np.array(entry["selection_scores"], float)
            model.selection_ = str(entry["selection"])
            model.selection_scores_ = np.where(np.isnan(scores), -np.inf, scores)
            model.stimulus_ = Stimulus(
                key[0], **{name: entry["stimulus"][name] for name in _STIMULUS}
            )
            models[key] = model
        return cls(models, by, [tuple(map(str, key)) for key in header["skipped"]])
