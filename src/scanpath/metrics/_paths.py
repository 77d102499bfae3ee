"""Checked scanpaths, end to end."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import check_array, check_float
from .._errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_FARTHEST = 1e100


class Paths(NamedTuple):
    """Path p is `rows[offsets[p]:offsets[p + 1]]`."""

    rows: Floats
    offsets: Indices

    @property
    def lengths(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    def durations(self) -> Floats:
        """NaN where they are unknown."""
        if self.rows.shape[1] == 2:
            return np.full(len(self.rows), np.nan)
        durations = self.rows[:, 2]
        if (bad := (durations < 0) | (durations > _FARTHEST)).any():
            raise InputError(f"Durations must be finite and not negative; got {durations[bad][0]}.")
        return durations

    def repeat(self, counts: Indices) -> "Paths":
        """Each row so many times, which may be 0."""
        return Paths(self.rows.repeat(counts, axis=0), np.append(0, counts.cumsum())[self.offsets])


def as_list(name: str, paths: Iterable[ArrayLike]) -> list[ArrayLike]:
    if hasattr(paths, "paths") or not isinstance(paths, Iterable):
        raise InputError(
            f"{name} must be a list of arrays; got {type(paths).__name__}. For GazeData, pass "
            "data.paths(durations=True)."
        )
    if not (listed := list(paths)):
        raise InputError(f"{name} must hold at least one scanpath; got none.")
    return listed


def check_paths(paths: list[ArrayLike]) -> Paths:
    arrays = []
    for number, path in enumerate(paths):
        try:
            array = np.asarray(path, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"Scanpath {number} must be an array of numbers: {error}") from None
        if not array.size:
            array = np.empty((0, 2))
        if array.ndim != 2 or array.shape[1] not in (2, 3):
            raise InputError(f"Scanpath {number} must be (n, 2) or (n, 3); got {array.shape}.")
        arrays.append(array)
    if len({array.shape[1] for array in arrays}) > 1:
        arrays = [np.column_stack([a, np.full((len(a), 3 - a.shape[1]), np.nan)]) for a in arrays]
    rows = np.ascontiguousarray(np.concatenate(arrays))
    offsets = np.array([0, *accumulate(map(len, arrays))], np.intp)
    usable = np.abs(rows[:, :2]) < _FARTHEST
    if np.count_nonzero(usable) < usable.size:
        row = np.argwhere(~usable)[0, 0]
        number = int(offsets.searchsorted(row, "right")) - 1
        raise InputError(f"Scanpath {number} must have finite positions; got {rows[row, :2]}.")
    return Paths(rows, offsets)


def check_screen(screen_size: Any) -> Floats:
    if screen_size is None:
        raise InputError("This metric needs screen_size=(width, height), in the paths' units.")
    size = check_array("screen_size", screen_size, (2,))
    check_float("screen_size", min(size.tolist()))
    return size


def to_cells(paths: Paths, screen_size: Any, grid: Any) -> Paths:
    """Each fixation's (column, row). One off the screen takes the nearest cell."""
    size, counts = check_screen(screen_size), check_array("grid", grid, (2,), np.intp)
    if not all(1 <= count <= 1000 for count in counts.tolist()):
        raise InputError(f"grid must be (columns, rows), each from 1 to 1,000; got {grid}.")
    cells = np.floor(paths.rows[:, :2] * counts / size)
    return Paths(np.minimum(np.maximum(cells, 0), counts - 1), paths.offsets)
