import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def count_between(values: _Floats, levels: _Floats, counts: NDArray[np.intp]) -> None:
    """Add to `counts[2 * i]` the values just below level i, and to the next entry those on it.

    `levels` rise strictly, and end with infinity after at least one finite level.
    """

def extent(values: _Floats) -> tuple[float, float]:
    """The least value and the mean, which is not finite if any value is not."""

def pair_sums(
    a: _Floats, b: _Floats, of_a: dict[str, float], of_b: dict[str, float], epsilon: float
) -> tuple[float, float, float, float, float]:
    """Centred squares of each, their products, the densities' overlap, and KL(b || a).

    An `epsilon` of 0 skips the last.
    """

def add_bumps(pixels: NDArray[np.intp], bump: _Floats, out: _Floats) -> None:
    """Add the outer product of `bump`, of odd length, around each pixel (x, y) of `out`."""
