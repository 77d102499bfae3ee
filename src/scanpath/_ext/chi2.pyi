import numpy as np
from numpy.typing import NDArray

MAX_TERMS: int

def transform(
    X: NDArray[np.float32],
    knots: NDArray[np.float32] | None,
    out: NDArray[np.float32],
    n_threads: int,
) -> None:
    """Fill `out` (n, terms, d) with the rational series, or Chebyshev's if there are no knots."""
