"""Checked scanpaths, end to end: `points` has x, y and perhaps duration_ms."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_array, check_float
from .._errors import InputError, Option
from .._ragged import Ragged
from .._types import Floats

_FARTHEST = 1e100


def durations_of(paths: Ragged) -> Floats:
    """NaN where they are unknown."""
    if paths.points.shape[1] == 2:
        return np.full(len(paths.points), np.nan)
    durations = paths.points[:, 2]
    if (bad := (durations < 0) | (durations > _FARTHEST)).any():
        raise InputError(f"Durations must be finite and not negative; got {durations[bad][0]}.")
    return durations


def as_list(name: str, paths: Iterable[ArrayLike]) -> list[ArrayLike]:
    if hasattr(paths, "paths") or not isinstance(paths, Iterable):
        raise InputError(
            f"{name} must be a list of arrays; got {type(paths).__name__}. For GazeData, pass "
            "data.paths(durations=True)."
        )
    if not (listed := list(paths)):
        raise InputError(f"{name} must hold at least one scanpath; got none.")
    return listed


def check_paths(paths: list[ArrayLike]) -> Ragged:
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
    checked = Ragged(list(map(len, arrays)), {"points": rows})
    usable = np.abs(rows[:, :2]) < _FARTHEST
    if np.count_nonzero(usable) < usable.size:
        row = np.argwhere(~usable)[0, 0]
        number = int(checked.offsets.searchsorted(row, "right")) - 1
        raise InputError(f"Scanpath {number} must have finite positions; got {rows[row, :2]}.")
    return checked


def check_screen(screen_size: Any) -> Floats:
    if screen_size is None:
        raise InputError(
            "This metric needs "
            + Option("screen_size")
            + " as (width, height), in the paths' units."
        )
    size = check_array("screen_size", screen_size, (2,))
    check_float("screen_size", min(size.tolist()))
    return size


def to_cells(paths: Ragged, screen_size: Any, grid: Any) -> Ragged:
    """Each fixation's (column, row). One off the screen takes the nearest cell."""
    size, counts = check_screen(screen_size), check_array("grid", grid, (2,), np.intp)
    if not all(1 <= count <= 1000 for count in counts.tolist()):
        raise InputError(f"grid must be (columns, rows), each from 1 to 1,000; got {grid}.")
    cells = np.floor(paths.points[:, :2] * counts / size)
    return paths.with_rows(points=np.minimum(np.maximum(cells, 0), counts - 1))
