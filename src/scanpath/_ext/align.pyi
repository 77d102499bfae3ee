import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

DTW: int
FRECHET: int
SCANMATCH: int
MULTIMATCH: int
MAX_TILE: int
VARIANT_PADDING: int

def fill_tiles(
    metric: int,
    items: _Floats,
    offsets: _Indices,
    first_column: int,
    threshold: float,
    gap: float,
    units: _Floats | None,
    tile_size: int,
    first_tile: int,
    end_tile: int,
    out: _Floats,
    n_threads: int,
) -> None:
    """Fill square tiles of `out` (rows, columns, values), counted in reading order.

    The columns' paths begin at `first_column`; 0 makes the matrix symmetric. Empty paths give NaN.
    """

def match_labels(
    labels: _Floats,
    follows: NDArray[np.uint8],
    offsets: _Indices,
    n_labels: int,
    probes: _Indices,
    references: _Indices,
    out: _Floats,
) -> None:
    """Fill `out` (2, probes, references, variants) with AOIT and AOIS. No sequence is empty.

    `labels` has a column per variant, padded to a multiple of VARIANT_PADDING; -1 is null.
    """
