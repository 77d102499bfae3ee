"""The metrics, one pair at a time. `pairwise` is far faster for many."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from . import _pairwise
from ._paths import check_paths
from ._saccades import Simplification

_ONE_PAIR = _pairwise.Layout(n_rows=1, first_column=1)


class MultiMatch(NamedTuple):
    """Five similarities, each 1 for identical scanpaths."""

    shape: float
    direction: float
    length: float
    position: float
    duration: float


def multimatch(
    a: ArrayLike,
    b: ArrayLike,
    *,
    screen_size: tuple[float, float],
    simplify: Simplification | None = None,
) -> MultiMatch:
    """MultiMatch (Jarodzka, Holmqvist & Nyström 2010), as multimatch-gaze computes it.

    Saccades are aligned by shape, and each measure is 1 less the median normalised difference
    along the alignment. All are NaN if a scanpath has under three fixations, and `duration` is if
    one has no durations.

    Examples
    --------
    >>> a = [(0, 0), (30, 0), (30, 40)]
    >>> multimatch(a, np.add(a, (6, 8)), screen_size=(80, 60))
    MultiMatch(shape=1.0, direction=1.0, length=1.0, position=0.9, duration=nan)
    """
    matrix = _pairwise.multimatch_matrix(check_paths([a, b]), _ONE_PAIR, screen_size, simplify)
    return MultiMatch(*matrix[0, 0].tolist())


def scanmatch(
    a: ArrayLike,
    b: ArrayLike,
    *,
    screen_size: tuple[float, float],
    grid: tuple[int, int] = (16, 12),
    threshold: float = 3.5,
    gap: float = 0.0,
    time_bin: float | None = None,
) -> float:
    """ScanMatch (Cristino, Mathôt, Theeuwes & Gilchrist 2010): 1 for identical sequences.

    The best Needleman-Wunsch score of two sequences of cells, over `threshold` times the longer.

    Parameters
    ----------
    a, b : (n, 2) or (n, 3) arrays
    screen_size : (width, height)
    grid : (columns, rows)
        A fixation off the screen takes the nearest cell.
    threshold : float
        Aligning two cells scores this less the distance between them, in cells.
    gap : float
        The score of a gap; a penalty is negative.
    time_bin : float, optional
        Repeat each cell once per so many ms (often 50), rounding halves up. By default durations
        are ignored. The result is NaN if a sequence is left empty.
    """
    options = screen_size, grid, threshold, gap, time_bin
    return _pairwise.scanmatch_matrix(check_paths([a, b]), _ONE_PAIR, *options).item()


def edit_distance(
    a: ArrayLike, b: ArrayLike, *, screen_size: tuple[float, float], grid: tuple[int, int] = (5, 5)
) -> float:
    """The Levenshtein distance between the sequences of cells in a `grid` of (columns, rows)."""
    return _pairwise.edit_matrix(check_paths([a, b]), _ONE_PAIR, screen_size, grid).item()


def dtw(a: ArrayLike, b: ArrayLike) -> float:
    """Dynamic time warping: the least sum of Euclidean distances over monotone alignments."""
    return _pairwise.dtw_matrix(check_paths([a, b]), _ONE_PAIR).item()


def frechet(a: ArrayLike, b: ArrayLike) -> float:
    """The discrete Fréchet distance: the least largest distance over monotone alignments."""
    return _pairwise.frechet_matrix(check_paths([a, b]), _ONE_PAIR).item()
