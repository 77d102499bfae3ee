import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Indices = NDArray[np.intp]

PADDING: int
BIN_PADDING: int
MAX_GRID_SIDE: int

def cell_histograms(
    image: NDArray[np.uint8] | _Floats,
    cell_size: int,
    window: _Floats,
    gain: float,
    out: _Floats,
    n_threads: int,
) -> None:
    """Fill `out` (rows, columns, bins) from an image of 1 or 3 channels.

    `window` weights the pixels along each side of a cell and is centred on it.
    """

def normalize_blocks(
    cells: _Floats, block_size: int, blocks: _Floats, out: _Floats, n_threads: int
) -> None:
    """L2-Hys. `blocks` is zeroed scratch of shape (n_threads, columns, padded block length)."""

def integrate(cells: _Floats, out: NDArray[np.float64]) -> None:
    """Fill the zeroed `out` (rows + 1, columns + 1, padded bins) with running sums."""

def describe(
    integral: NDArray[np.float64],
    n_bins: int,
    grids: _Indices,
    floor: float,
    points: _Indices,
    scratch: _Floats,
    out: _Floats,
    n_threads: int,
) -> None:
    """Descriptors at `points`. Lengths are in cells of the integral; `scratch` is zeroed."""

def score(
    integral: NDArray[np.float64],
    n_bins: int,
    grids: _Indices,
    floor: float,
    points: _Indices,
    knots: _Floats,
    weights: _Floats,
    scratch: _Floats,
    out: _Floats,
    n_threads: int,
) -> None:
    """Dot `weights` (terms, padded length) with each descriptor's unscaled rational series."""
