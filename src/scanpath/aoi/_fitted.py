"""A study's fitted AOIs."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._checks import as_text, listing
from .._types import Floats, Indices
from ..data import GazeData, Stimulus, match_names, with_columns
from ._areas import Areas, Finder, Key, Lookup
from ._model import AOIModel
from ._selection import runs_of
from ._stored import write_aois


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
        """Every model's AOIs as one table.

        Parameters
        ----------
        scale : float
            The radius of a fitted AOI, in standard deviations.

        Returns
        -------
        DataFrame
            The stimulus and the columns in `by`, then those of `AOIModel.to_frame`.
        """
        return self._stack(lambda model: model._aoi_columns(scale))

    def transitions(self) -> pd.DataFrame:
        """Every model's transitions as one table.

        Returns
        -------
        DataFrame
            The stimulus and the columns in `by`, then from_aoi, to_aoi and probability.
        """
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
        """The same AOIs under the same numbers, with each group's own counts and transitions.

        Parameters
        ----------
        data : GazeData
            The study.
        by : str
            The column of `data.scanpaths` that names the groups.

        Returns
        -------
        AOISet
            With the group at the end of each key.
        """
        columns, models = list(dict.fromkeys([*self.by, by])), {}
        ours = match_names(data.stimuli, self._stimuli())
        for (name, *levels), part in data.groupby("stimulus", *columns):
            texts, runs = list(map(as_text, levels)), runs_of(part)
            model = self._models.get((ours.get(name, name), *texts[: len(self.by)]))
            if model is not None and len(runs.points):
                models[name, *texts] = model._recounted(runs, part)
        return AOISet(models, columns)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load_aois` opens, to apply these AOIs to new observers.

        Parameters
        ----------
        path : path
            Usually ending in `.npz`. A file of that name is replaced.
        """
        write_aois(path, self, self.by, self.skipped)


def renamed(aois: AOISet, rename: Callable[[str, str], str]) -> AOISet:
    """The same models, with `rename(column, value)` for each part of their keys."""

    def new(key: Key) -> Key:
        return tuple(map(rename, ("stimulus", *aois.by), key))

    models = {new(key): model for key, model in aois.items()}
    return AOISet(dict(sorted(models.items())), aois.by, sorted(map(new, aois.skipped)))
