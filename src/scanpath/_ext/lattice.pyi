"""Point i has the bump `outer(bumps[i, 0, :N_NODES], bumps[i, 1])`, with its first node at the
(row, column) `corners[i]`. `bumps` is (n, 2, ROW), and the maps have room for ROW columns from
every corner. `heights` and `planes` have an entry for each of the points listed in `members`.
"""

import numpy as np
from numpy.typing import NDArray

_Singles = NDArray[np.float32]
_Indices = NDArray[np.intp]

N_NODES: int
ROW: int

def spread(
    corners: _Indices,
    bumps: _Singles,
    members: _Indices,
    heights: _Singles,
    weights: _Singles,
    planes: _Indices,
    maps: _Singles,
) -> None:
    """Add each member's bump, times its height and its point's weight, to its plane of `maps`."""

def gather(
    corners: _Indices,
    bumps: _Singles,
    members: _Indices,
    heights: _Singles,
    maps: _Singles,
    sums: NDArray[np.float64],
) -> None:
    """Fill `sums` (members, planes) with each plane's dot product with a bump times its height."""

def pack(rows: _Singles, scratch: _Indices) -> int:
    """Close up the columns of non-negative `rows` over empty stretches, and return their number.

    A last part of under ROW columns may be dropped. `scratch` is as long as a row.
    """

def add_block(block: _Singles, places: _Indices, sums: NDArray[np.float64]) -> None:
    """Add a square block to the rows and columns of `sums` that `places` lists."""
