import numpy as np
from numpy.typing import NDArray

_Indices = NDArray[np.intp]

def climb(
    bounds: _Indices,
    columns: _Indices,
    counts: _Indices,
    labels: _Indices,
    sizes: _Indices,
    totals: NDArray[np.float64],
) -> float:
    """Move observers in turn to their likeliest cluster, leaving none empty, until none moves.

    Row i of `bounds` (n, 3) cuts observer i's entries from `columns` and `counts`: first those of
    the moves, then those of the rows that the moves belong to. `sizes` counts the `labels`, and
    `totals` (clusters, columns) begins as the prior. Returns the log marginal likelihood.
    """
