"""What fitted and drawn AOIs share: giving each fixation of a study its AOI."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._checks import check_float, listing
from .._errors import InputError, ScanpathWarning
from ..data import GazeData, Stimulus, check_data
from ..data._labels import as_text
from ..io._stimuli import match_names
from ._selection import Floats, Indices

Key = tuple[str, ...]
EVERY_STIMULUS = "*"


class Lookup(NamedTuple):
    """The AOIs of one stimulus: their names, and the position among them of each point, or -1."""

    names: Sequence[Any]
    locate: Callable[[Floats], Indices]


class Labeling(NamedTuple):
    """A study's AOIs. A scanpath's are `names[first : first + count]`."""

    codes: Indices  # per fixation: the position among its scanpath's AOIs, or -1
    names: pd.Index
    firsts: Indices  # per scanpath
    counts: Indices


class Areas(ABC):
    """AOIs for the stimuli of a study.

    Attributes
    ----------
    by : tuple of str
        The columns which, besides the stimulus, have AOIs of their own.
    """

    by: tuple[str, ...] = ()
    _NONE: Any  # what `assign` calls no AOI

    @abstractmethod
    def _stimuli(self) -> Collection[str]: ...

    @abstractmethod
    def _lookup(self, key: Key, stimulus: Stimulus, scale: float) -> Lookup | None: ...

    def label(self, data: GazeData, scale: float) -> Labeling:
        """The arrays behind `assign` and the tables."""
        scale, groups = check_float("scale", scale), check_data(data).groups("stimulus", *self.by)
        ours = match_names(data.stimuli, self._stimuli())
        points = np.concatenate(data.paths())
        codes = np.full(len(points), -1)
        firsts, counts = np.zeros((2, len(data)), np.intp)
        names: list[Any] = []
        missing = []
        for (name, *levels), scanpaths in groups:
            stimulus, key = data.stimuli[name], (ours.get(name, name), *map(as_text, levels))
            if (lookup := self._lookup(key, stimulus, scale)) is None:
                missing.append(key if levels else name)
                continue
            rows = data.rows(scanpaths)
            rows = rows[stimulus.contains(points[rows])]
            codes[rows] = lookup.locate(points[rows])
            firsts[scanpaths], counts[scanpaths] = len(names), len(lookup.names)
            names += lookup.names
        if len(missing) == len(groups):
            raise InputError(
                f"There are no AOIs for these data: {listing(missing, most=3)}. The AOIs are for "
                f"{listing(sorted(self._stimuli()), most=3)}, by [{listing(self.by)}]."
            )
        if missing:
            warnings.warn(
                f"There are no AOIs for {len(missing):,} of {len(groups):,} stimuli or conditions: "
                f"{listing(missing, most=3)}.",
                ScanpathWarning,
                stacklevel=3,
            )
        unused = set(self._stimuli()) - set(ours.values()) - {EVERY_STIMULUS}
        if unused and not missing and len(ours) < len(data.stimuli):
            examples = listing(sorted(unused), most=3)
            message = f"AOIs are given for stimuli that are not in the data: {examples}."
            warnings.warn(message, ScanpathWarning, stacklevel=3)
        return Labeling(codes, pd.Index(names), firsts, counts)

    def assign(self, data: GazeData, *, scale: float = 2.0) -> pd.DataFrame:
        """`data.to_frame()` with each fixation's `aoi`.

        Outside them all it is -1 for fitted AOIs, and blank for drawn ones. `scale` is the
        Mahalanobis radius of fitted AOIs.
        """
        codes, names, firsts, _ = self.label(data, scale)
        positions = np.where(codes < 0, -1, firsts.repeat(data.lengths) + codes)
        aois = pd.Index([*names, self._NONE]).take(positions)
        return with_columns(data.to_frame(), {"aoi": aois})


def with_columns(frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """Add ours to a user's columns. One of theirs with the same name gets a trailing underscore."""
    for name in columns.keys() & set(frame.columns):
        free = name + "_"
        while free in frame:
            free += "_"
        frame = frame.rename(columns={name: free})
    return frame.assign(**columns)
