"""Matrices of comparisons."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _ext
from .._checks import check_array, check_choice, check_float, listing
from .._errors import InputError, warn
from .._execution import Execution, Progress
from .._ragged import Ragged
from .._types import Floats
from ._paths import as_list, check_paths, check_screen, durations_of, to_cells
from ._saccades import Simplification, to_saccades

MAX_VALUES = 2**30
MAX_LENGTH = 100_000
MAX_MULTIMATCH_LENGTH = 5000  # it keeps the whole table of a pair

# Work is counted in cells of the alignment tables.
_SLICE_WORK = 3e8
_TILE_WORK = 4e7
_THREAD_WORK = 1e5

_OPTIONS = {
    "multimatch": ["simplify"],
    "scanmatch": ["grid", "threshold", "gap", "time_bin"],
    "edit_distance": ["grid"],
}


class Layout(NamedTuple):
    """Which paths are rows and which columns, and how to run."""

    n_rows: int
    first_column: int  # 0 if the rows are the columns
    run: Execution = Execution(n_jobs=1)


def pairwise(
    paths: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    *,
    metric: str,
    screen_size: tuple[float, float] | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
    simplify: Simplification | None = None,
    grid: tuple[int, int] | None = None,
    threshold: float | None = None,
    gap: float | None = None,
    time_bin: float | None = None,
) -> Floats:
    """Compare every scanpath with every other.

    Parameters
    ----------
    paths : list of (n, 2) or (n, 3) arrays
        Scanpaths: x and y, usually in pixels, and optionally duration in ms.
    others : list of arrays, optional
        The columns; by default `paths` again.
    metric : {"multimatch", "scanmatch", "edit_distance", "dtw", "frechet"}
        The first two are similarities, and the rest distances.
    screen_size : (float, float), optional
        The width and the height, in the units of x and y. The first three metrics need it.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.
    simplify : Simplification, optional
        For MultiMatch: merge small or aligned saccades first.
    grid : (int, int), optional
        Columns and rows of cells: by default (16, 12) for ScanMatch and (5, 5) for the edit
        distance.
    threshold : float, optional
        For ScanMatch: aligning two cells scores this, by default 3.5, less their distance in cells.
    gap : float, optional
        For ScanMatch: the score of a gap, by default 0.
    time_bin : float, optional
        For ScanMatch: repeat each cell once per so many ms. By default durations are ignored.

    Returns
    -------
    (n_paths, n_others) array, or (n_paths, n_others, 5) for MultiMatch
        Pairs that the metric cannot score are NaN, and are counted in a warning.

    Examples
    --------
    >>> pairwise([[(0, 0), (3, 4)], [(0, 0)]], metric="dtw")
    array([[0., 5.],
           [5., 0.]])
    """
    function = METRICS[check_choice("metric", metric, METRICS)]
    given = {"simplify": simplify, "grid": grid, "threshold": threshold, "gap": gap}
    given["time_bin"] = time_bin
    options = {name: value for name, value in given.items() if value is not None}
    known = _OPTIONS.get(metric, [])
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"The options of {metric} are [{listing(known)}]; got {listing(unknown)}.")
    rows = as_list("paths", paths)
    columns = [] if others is None else as_list("others", others)
    layout = Layout(len(rows), len(rows) if columns else 0, Execution(n_jobs, progress))
    matrix = function(check_paths(rows + columns), layout, screen_size, **options)

    unscored = np.isnan(matrix[..., 0])
    if n_unscored := np.count_nonzero(unscored):
        reason = "under three fixations" if metric == "multimatch" else "an empty sequence"
        warn(
            f"{metric} cannot score {n_unscored:,} of the {unscored.size:,} pairs in the matrix, "
            f"in which a scanpath has {reason}. They are NaN.",
            stacklevel=2,
        )
    return matrix if metric == "multimatch" else matrix[..., 0]


def multimatch_matrix(
    paths: Ragged, layout: Layout, screen_size: Any, simplify: Simplification | None = None
) -> Floats:
    diagonal = math.hypot(*check_screen(screen_size))
    units = np.array([2 * diagonal, math.pi, diagonal, diagonal, 1])
    matrix = _align(_ext.align.MULTIMATCH, to_saccades(paths, simplify), layout, units=units)
    unknown = np.isnan(durations_of(paths))
    if unknown.any():
        untimed = np.diff(np.append(0, unknown.cumsum())[paths.offsets]) > 0
        matrix[untimed[: layout.n_rows], :, 4] = np.nan
        matrix[:, untimed[layout.first_column :], 4] = np.nan
    return matrix


def scanmatch_matrix(
    paths: Ragged,
    layout: Layout,
    screen_size: Any,
    grid: tuple[int, int] = (16, 12),
    threshold: float = 3.5,
    gap: float = 0.0,
    time_bin: float | None = None,
) -> Floats:
    cells = to_cells(paths, screen_size, grid)
    if time_bin is not None:
        repeats = np.floor(durations_of(paths) / check_float("time_bin", time_bin) + 0.5)
        if np.isnan(repeats).any():
            raise InputError("time_bin needs every fixation's duration: pass (n, 3) paths.")
        _check_length(np.diff(np.append(0, repeats.cumsum())[paths.offsets]).max(), MAX_LENGTH)
        cells = cells.repeat(repeats.astype(np.intp))
    threshold, gap = check_float("threshold", threshold), check_array("gap", [gap], (1,))[0]
    # A gap this costly is taken only where the lengths force it, and more would swamp the sums.
    bounded = max(gap, -(threshold + math.hypot(*grid)) * cells.lengths.max())
    scores = _align(_ext.align.SCANMATCH, cells, layout, threshold, bounded)
    if gap < bounded:
        n, m = cells.lengths[: layout.n_rows, None], cells.lengths[layout.first_column :]
        scores[..., 0] += (gap - bounded) * abs(n - m) / (threshold * np.maximum(n, m).clip(1))
    return scores


def edit_matrix(
    paths: Ragged, layout: Layout, screen_size: Any, grid: tuple[int, int] = (5, 5)
) -> Floats:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    cells = to_cells(paths, screen_size, grid)
    _check_size(paths, layout, 1, MAX_LENGTH)
    # Its fastest code is for strings of one-byte characters.
    text = "".join(map(chr, (cells.points @ (1, grid[0])).astype(np.intp).tolist()))
    words = [text[first:end] for first, end in itertools.pairwise(cells.offsets.tolist())]
    rows, columns = words[: layout.n_rows], words[layout.first_column :]
    workers = layout.run.threads(len(rows) * len(columns) / 50_000)
    distances = cdist(rows, columns, scorer=Levenshtein.distance, dtype=np.float64, workers=workers)
    return distances[..., None]


def dtw_matrix(paths: Ragged, layout: Layout, screen_size: Any = None) -> Floats:
    return _align(_ext.align.DTW, paths, layout)


def frechet_matrix(paths: Ragged, layout: Layout, screen_size: Any = None) -> Floats:
    return _align(_ext.align.FRECHET, paths, layout)


METRICS: dict[str, Callable[..., Floats]] = {
    "multimatch": multimatch_matrix,
    "scanmatch": scanmatch_matrix,
    "edit_distance": edit_matrix,
    "dtw": dtw_matrix,
    "frechet": frechet_matrix,
}


def _align(
    metric: int,
    paths: Ragged,
    layout: Layout,
    threshold: float = 0,
    gap: float = 0,
    units: Floats | None = None,
) -> Floats:
    kernels = _ext.align
    limits = (5, MAX_MULTIMATCH_LENGTH) if metric == kernels.MULTIMATCH else (1, MAX_LENGTH)
    shape = _check_size(paths, layout, *limits)
    if not len(paths.points):
        return np.full(shape, np.nan)
    out = np.empty(shape)
    pair_work = (len(paths.points) / (len(paths)) + 1) ** 2
    # Large tiles reuse more, but the threads need several to share.
    size = int(min(math.sqrt(_TILE_WORK / pair_work), max(shape[:2]) / 4, kernels.MAX_TILE))
    size = max(size // 4 * 4, 4)
    n_tiles = -(-shape[0] // size) * -(-shape[1] // size)
    n_threads = layout.run.threads(min(n_tiles, out.size * pair_work / _THREAD_WORK))
    stride = max(int(_SLICE_WORK / (pair_work * size**2)), 1) * n_threads
    with layout.run.track("Comparing scanpaths", n_tiles) as advance:
        for first in range(0, n_tiles, stride):
            end = min(first + stride, n_tiles)
            kernels.fill_tiles(
                metric, paths.points, paths.offsets, first_column=layout.first_column,
                threshold=threshold, gap=gap, units=units, tile_size=size, first_tile=first,
                end_tile=end, out=out, n_threads=n_threads,
            )  # fmt: skip
            advance(end - first)
    return out


def _check_size(paths: Ragged, layout: Layout, n_values: int, longest: int) -> tuple[int, int, int]:
    """Return the shape of the matrix."""
    shape = layout.n_rows, len(paths) - layout.first_column, n_values
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"The matrix may hold at most {MAX_VALUES:,} values; got {math.prod(shape):,}. "
            "Compare the scanpaths of one stimulus at a time."
        )
    if len(paths.points) > longest:
        _check_length(paths.lengths.max(), longest)
    return shape


def _check_length(length: float, longest: int) -> None:
    if length > longest:
        raise InputError(f"This metric takes sequences of up to {longest:,}; got {length:,.0f}.")
