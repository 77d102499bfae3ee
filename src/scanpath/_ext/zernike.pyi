import numpy as np
from numpy.typing import NDArray

def project(
    images: NDArray[np.float32],
    starts: NDArray[np.intp],
    weights: NDArray[np.float32],
    parities: NDArray[np.intp],
    out: NDArray[np.float32],
    n_threads: int,
) -> bool:
    """Weigh the folded pixels of the top left quadrant, each row from its column in `starts`.

    Rows of `weights` are padded with zeros to a multiple of 32. A parity is 1 if the function is
    odd in x, plus 2 if it is odd in y. False if memory ran out.
    """
