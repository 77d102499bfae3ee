"""The metrics, one pair at a time. `pairwise` is far faster for many."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from . import _pairwise
from ._paths import check_paths
from ._saccades import Simplification

_ONE_PAIR = _pairwise.Layout(n_rows=1, first_column=1)


class MultiMatch(NamedTuple):
    """Five similarities, each 1 for identical scanpaths.

    Attributes
    ----------
    shape : float
        Of the aligned saccades as vectors.
    direction : float
        Of their angles.
    length : float
        Of their amplitudes.
    position : float
        Of the places of the fixations.
    duration : float
        Of the durations of the fixations.
    """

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
    """Compare two scanpaths in five ways, as multimatch-gaze computes MultiMatch.

    Saccades are aligned by shape, and each measure is 1 less the median normalised difference along
    the alignment.

    Parameters
    ----------
    a : (n, 2) or (n, 3) array
        A scanpath: x and y, usually in pixels, and optionally duration in ms.
    b : (m, 2) or (m, 3) array
        Another, in the same units.
    screen_size : (float, float)
        The width and the height, in the units of x and y.
    simplify : Simplification, optional
        Merge small or aligned saccades first. By default none are merged.

    Returns
    -------
    MultiMatch
        All five are NaN if a scanpath has under three fixations, and `duration` is if one has no
        durations.

    References
    ----------
    Jarodzka, Holmqvist & Nyström (2010). A vector-based, multidimensional scanpath similarity
    measure. ETRA, 211-218.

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
    """Compare two scanpaths as sequences of grid cells, by ScanMatch.

    Parameters
    ----------
    a : (n, 2) or (n, 3) array
        A scanpath: x and y, usually in pixels, and optionally duration in ms.
    b : (m, 2) or (m, 3) array
        Another, in the same units.
    screen_size : (float, float)
        The width and the height, in the units of x and y.
    grid : (int, int)
        The columns and rows that the screen is cut into. A fixation off it takes the nearest cell.
    threshold : float
        Aligning two cells scores this less the distance between them, in cells.
    gap : float
        The score of a gap; a penalty is negative.
    time_bin : float, optional
        Repeat each cell once per so many ms (often 50), rounding halves up. By default durations
        are ignored. The result is NaN if a sequence is left empty.

    Returns
    -------
    float
        The best Needleman-Wunsch score, over `threshold` times the longer length. Identical
        sequences get 1.

    References
    ----------
    Cristino, Mathôt, Theeuwes & Gilchrist (2010). ScanMatch: A novel method for comparing fixation
    sequences. Behavior Research Methods, 42(3), 692-700.

    Examples
    --------
    >>> scanmatch([(5, 5), (70, 50)], [(5, 5)], screen_size=(80, 60))
    0.5
    """
    options = screen_size, grid, threshold, gap, time_bin
    return _pairwise.scanmatch_matrix(check_paths([a, b]), _ONE_PAIR, *options).item()


def edit_distance(
    a: ArrayLike, b: ArrayLike, *, screen_size: tuple[float, float], grid: tuple[int, int] = (5, 5)
) -> float:
    """Count the edits that turn one scanpath's sequence of grid cells into another's.

    Parameters
    ----------
    a : (n, 2) or (n, 3) array
        A scanpath: x and y, usually in pixels, and optionally duration in ms.
    b : (m, 2) or (m, 3) array
        Another, in the same units.
    screen_size : (float, float)
        The width and the height, in the units of x and y.
    grid : (int, int)
        The columns and rows that the screen is cut into. A fixation off it takes the nearest cell.

    Returns
    -------
    float
        The fewest insertions, deletions and substitutions.

    References
    ----------
    Levenshtein (1966). Binary codes capable of correcting deletions, insertions, and reversals.
    Soviet Physics Doklady, 10(8), 707-710.

    Examples
    --------
    >>> edit_distance([(5, 5), (70, 50)], [(5, 5)], screen_size=(80, 60))
    1.0
    """
    return _pairwise.edit_matrix(check_paths([a, b]), _ONE_PAIR, screen_size, grid).item()


def dtw(a: ArrayLike, b: ArrayLike) -> float:
    """Measure the distance between two scanpaths by dynamic time warping.

    Parameters
    ----------
    a : (n, 2) or (n, 3) array
        A scanpath: x and y, usually in pixels, and optionally duration in ms.
    b : (m, 2) or (m, 3) array
        Another, in the same units.

    Returns
    -------
    float
        The least sum of distances between fixations that are paired in order, in the units of x and
        y.

    References
    ----------
    Sakoe & Chiba (1978). Dynamic programming algorithm optimization for spoken word recognition.
    IEEE Transactions on Acoustics, Speech, and Signal Processing, 26(1), 43-49.

    Examples
    --------
    >>> dtw([(0, 0), (3, 4), (6, 8)], [(0, 0)])
    15.0
    """
    return _pairwise.dtw_matrix(check_paths([a, b]), _ONE_PAIR).item()


def frechet(a: ArrayLike, b: ArrayLike) -> float:
    """Measure the discrete Fréchet distance between two scanpaths.

    Parameters
    ----------
    a : (n, 2) or (n, 3) array
        A scanpath: x and y, usually in pixels, and optionally duration in ms.
    b : (m, 2) or (m, 3) array
        Another, in the same units.

    Returns
    -------
    float
        The largest distance between fixations in the best pairing in order, in the units of x and
        y.

    References
    ----------
    Eiter & Mannila (1994). Computing discrete Fréchet distance. Technical report CD-TR 94/64, TU
    Vienna.

    Examples
    --------
    >>> frechet([(0, 0), (3, 4), (6, 8)], [(0, 0)])
    10.0
    """
    return _pairwise.frechet_matrix(check_paths([a, b]), _ONE_PAIR).item()
