"""What fitted and drawn AOIs share: giving each fixation of a study its AOI."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._checks import as_text, check_float, listing
from .._errors import InputError, warn
from .._types import Floats, Indices
from ..data import GazeData, Stimulus, check_data, match_names, with_columns

Key = tuple[str, ...]
EVERY_STIMULUS = "*"


class Lookup(NamedTuple):
    """The AOIs of one stimulus.

    `locate` pairs the positions of points with those of the AOIs that hold them. Of several AOIs
    that hold a point, the one that stands for it comes last.
    """

    names: Sequence[Any]
    locate: Callable[[Floats], tuple[Indices, Indices]]


Finder = Callable[[Key, Stimulus], Lookup | None]


class Labeling(NamedTuple):
    """A study's AOIs. A scanpath's are `names[first : first + count]`."""

    codes: Indices  # per fixation: the position among its scanpath's AOIs, or -1
    names: pd.Index
    firsts: Indices  # per scanpath
    counts: Indices
    hits: Indices  # (2, n): a fixation's row and an AOI that holds it, in order of the rows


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
    def _finder(self, data: GazeData, scale: float) -> Finder:
        """A function of our name for a stimulus, followed by the data's values in `columns_in`."""

    def columns_in(self, data: GazeData) -> Sequence[str]:
        """Find the columns that decide which AOIs a scanpath has, besides its stimulus.

        Parameters
        ----------
        data : GazeData
            The study.

        Returns
        -------
        sequence of str
            Names of columns of `data.scanpaths`.
        """
        return self.by

    def label(self, data: GazeData, scale: float) -> Labeling:
        """Find each fixation's AOIs, as the arrays behind `assign` and the tables.

        Parameters
        ----------
        data : GazeData
            The study.
        scale : float
            The radius of a fitted AOI, in standard deviations.

        Returns
        -------
        Labeling
            Each fixation's AOI in `codes`, and the AOIs' `names`.
        """
        groups = check_data(data).groups("stimulus", *self.columns_in(data))
        find = self._finder(data, check_float("scale", scale))
        ours = match_names(data.stimuli, self._stimuli())
        points = np.concatenate(data.paths())
        firsts, counts = np.zeros((2, len(data)), np.intp)
        names: list[Any] = []
        missing, found = [], []
        for (name, *levels), scanpaths in groups:
            stimulus, key = data.stimuli[name], (ours.get(name, name), *map(as_text, levels))
            if (lookup := find(key, stimulus)) is None:
                missing.append(key if levels else name)
                continue
            rows = data.rows(scanpaths)
            rows = rows[stimulus.contains(points[rows])]
            held, holders = lookup.locate(points[rows])
            found.append([rows[held], holders])
            firsts[scanpaths], counts[scanpaths] = len(names), len(lookup.names)
            names += lookup.names
        if len(missing) == len(groups):
            raise InputError(
                f"There are no AOIs for these data: {listing(missing, most=3)}. The AOIs are for "
                f"{listing(sorted(self._stimuli()), most=3)}, by [{listing(self.by)}]."
            )
        if missing:
            warn(
                f"There are no AOIs for {len(missing):,} of {len(groups):,} stimuli or conditions: "
                f"{listing(missing, most=3)}.",
                stacklevel=3,
            )
        unused = set(self._stimuli()) - set(ours.values()) - {EVERY_STIMULUS, "NA"}
        if unused and not missing and len(ours) < len(data.stimuli):
            examples = listing(sorted(unused), most=3)
            warn(f"AOIs are given for stimuli that are not in the data: {examples}.", stacklevel=3)
        hits = np.concatenate(found, axis=1)
        hits, codes = hits[:, hits[0].argsort(kind="stable")], np.full(len(points), -1)
        codes[hits[0]] = hits[1]
        return Labeling(codes, pd.Index(names), firsts, counts, hits)

    def assign(self, data: GazeData, *, scale: float = 2.0) -> pd.DataFrame:
        """Name each fixation's AOI.

        Parameters
        ----------
        data : GazeData
            The study.
        scale : float
            The radius of a fitted AOI, in standard deviations.

        Returns
        -------
        DataFrame
            `data.to_frame()` with a column `aoi`. Outside all AOIs it is -1 for fitted ones, and
            blank for drawn ones. If drawn AOIs overlap at a fixation, `aoi` is the smallest, and
            a column `also_in` lists the others.
        """
        codes, names, firsts, _, (rows, holders) = self.label(data, scale)
        firsts = firsts.repeat(data.lengths)
        columns = {
            "aoi": pd.Index([*names, self._NONE]).take(np.where(codes < 0, -1, firsts + codes))
        }
        if (outer := holders != codes[rows]).any():
            others = pd.Series(names.take((firsts[rows] + holders)[outer]), rows[outer])
            columns["also_in"] = others.groupby(level=0).agg(" | ".join)
        return with_columns(data.to_frame(), columns)
