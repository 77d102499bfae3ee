"""Scanpaths as the analyses see them: scored fixations alone, end to end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aoi._selection import Runs
from ..data._gaze import ragged_range

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Fixations(NamedTuple):
    """No scanpath is empty."""

    points: Floats
    follows: NDArray[np.bool_]  # False at the start of a scanpath, and after a gap
    rows: Indices  # in the data's table
    offsets: Indices

    @classmethod
    def join(cls, parts: Sequence["Fixations"]) -> "Fixations":
        points, follows, rows = map(np.concatenate, list(zip(*parts, strict=True))[:3])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(points, follows, rows, np.append(0, lengths.cumsum()))

    @property
    def lengths(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    def take(self, scanpaths: Indices) -> "Fixations":
        starts = self.offsets[scanpaths]
        lengths = self.offsets[scanpaths + 1] - starts
        kept, offsets = ragged_range(starts, lengths), np.append(0, lengths.cumsum())
        return Fixations(self.points[kept], self.follows[kept], self.rows[kept], offsets)

    def spread(self, values: NDArray[np.generic]) -> np.ndarray:
        """From a value per scanpath to one per fixation."""
        return values.repeat(self.lengths, axis=0)

    def sum(self, values: np.ndarray) -> Floats:
        """From a value per fixation to one per scanpath."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64)

    def mean(self, values: np.ndarray) -> Floats:
        return (self.sum(values).T / self.lengths).T

    def runs(self, observers: Indices) -> Runs:
        starts = np.flatnonzero(~self.follows)
        lengths = np.diff(starts, append=len(self.points))
        return Runs(self.points, lengths, self.spread(observers)[starts])
