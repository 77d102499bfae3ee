from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Indices = NDArray[np.intp]

PADDING: int
MAX_LAG: int

def run(
    arrays: Sequence[_Floats],
    gate: _Floats,
    columns: int,
    cells: _Indices,
    queries: _Indices,
    scratch: _Floats,
    log_likelihoods: NDArray[np.float64],
    gradients: Sequence[_Floats] | None,
    log_densities: _Floats | None,
    uniforms: NDArray[np.float64] | None,
    drawn: _Indices | None,
) -> None:
    """Answer each query, and fill the optional outputs that are given.

    `arrays` and `gradients` are planes, coefficients, saccades and returns. The coefficients'
    gradient is set, and the others are added to. A query is the first and the current row of
    `cells`, a table, and a target (x, y). Tables reach as far as the padded grid in each direction.
    """
