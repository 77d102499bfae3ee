"""Zernike polynomials on the ellipse that an image's sides enclose."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _ext
from .._checks import check_array, check_int
from .._errors import InputError
from .._execution import Execution
from .._types import Flags, Floats, Indices, Singles

MAX_ORDER = 20
MAX_ENTRIES = 2**27  # pixels times functions


def zernike_basis(shape: tuple[int, int], order: int) -> Floats:
    """Draw the Zernike functions up to an order.

    They come by radial order n, then by angular order m, with the cosine before the sine. The first
    three are 1, x and y, which run from -1 to 1, rightwards and downwards.

    Parameters
    ----------
    shape : (int, int)
        The height and the width in pixels.
    order : int
        The highest radial order, from 0 to 20. Higher orders hold finer detail.

    Returns
    -------
    ((order + 1) * (order + 2) / 2, height, width) array
        The functions at the pixels' centres, and 0 outside the ellipse that the sides enclose.

    References
    ----------
    Teague (1980). Image analysis via the general theory of moments. Journal of the Optical Society
    of America, 70(8), 920-930.
    """
    x, y, inside = _grid(shape, order)
    basis = np.zeros((len(_terms(order)), *inside.shape))
    basis[:, inside] = _functions(x[inside], y[inside], order)
    return basis


def _grid(shape: tuple[int, int], order: int) -> tuple[Any, Any, Flags]:
    height, width = (check_int("Each side of shape", side) for side in shape)
    if height * width * len(_terms(check_int("order", order, low=0, high=MAX_ORDER))) > MAX_ENTRIES:
        raise InputError(f"{width}x{height} is too large for order {order}. Scale the images down.")
    x, y = ((2 * np.arange(n) + 1 - n) / n for n in (width, height))
    x, y = np.broadcast_arrays(x, y[:, None])
    return x, y, x * x + y * y <= 1


def _functions(x: Any, y: Any, order: int) -> Floats:
    """By the recurrence V(n, m) = z V(n-1, m-1) + conj(z) V(n-1, m+1) - V(n-2, m)."""
    z, functions = x + 1j * y, np.empty((len(_terms(order)), len(x)))
    known: dict[tuple[int, int], Any] = {(0, 0): np.ones_like(z)}
    for function, (n, m, sine) in zip(functions, _terms(order), strict=True):
        if (n, m) not in known:
            value = z.conj() * known.get((n - 1, m + 1), 0)
            value += z * known[n - 1, m - 1] if m else value.conj()
            known[n, m] = value - known.pop((n - 2, m), 0)
        function[:] = known[n, m].imag if sine else known[n, m].real
    return functions


def zernike(images: ArrayLike, order: int, *, n_jobs: int | None = None) -> Singles:
    """The least-squares coefficients of images on `zernike_basis`.

    Parameters
    ----------
    images : array_like, shape (..., height, width)
        Grey images, or the components of a flow.
    order : int
        The highest radial order, from 0 to 20. Higher orders hold finer detail.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.

    Returns
    -------
    (..., (order + 1) * (order + 2) / 2) float32 array
        A coefficient for each function, in the units of the images.

    References
    ----------
    Teague (1980). Image analysis via the general theory of moments. Journal of the Optical Society
    of America, 70(8), 920-930.

    Examples
    --------
    >>> ramp = np.tile(np.linspace(-0.9, 0.9, 10), (10, 1))
    >>> abs(zernike(5 + 2 * ramp, order=1)).round(3).tolist()
    [5.0, 2.0, 0.0]
    """
    array = np.asarray(images)
    array = check_array("images", array, ("n",) * max(array.ndim, 2), np.float32, finite=False)
    starts, weights, parities = _tables(array.shape[-2:], check_int("order", order, low=0))
    stacked = array.reshape(-1, *array.shape[-2:])
    out = np.empty((len(stacked), len(weights)), np.float32)
    n_threads = Execution(n_jobs).threads(min(len(out), out.size * weights.shape[1] // 2**19))
    if not _ext.zernike.project(stacked, starts, weights, parities, out, n_threads):
        raise MemoryError
    if not np.isfinite(out).all():
        raise InputError("images must hold finite float32 numbers.")
    return out.reshape(*array.shape[:-2], len(weights))


def _terms(order: int) -> list[tuple[int, int, bool]]:
    return [
        (n, m, sine)
        for n in range(order + 1)
        for m in range(n % 2, n + 1, 2)
        for sine in ((False, True) if m else (False,))
    ]


@lru_cache(maxsize=8)
def _tables(shape: tuple[int, int], order: int) -> tuple[Indices, Singles, Indices]:
    """The pseudo-inverse on one quadrant, since each function mirrors itself or its negative."""
    rows, columns = ((side + 1) // 2 for side in shape)
    x, y, inside = (part[:rows, :columns] for part in _grid(shape, order))
    functions = _functions(x := x[inside], y := y[inside], order)
    # A middle row or column is folded onto itself.
    halved = functions / ((1 + (x == 0)) * (1 + (y == 0)))
    parities = np.array([(m + sine) % 2 + 2 * sine for _, m, sine in _terms(order)], np.intp)
    gram = 4 * halved @ functions.T * (parities[:, None] == parities)
    if np.linalg.matrix_rank(gram, hermitian=True) < len(gram):
        raise InputError(f"Images of {shape[1]}x{shape[0]} have too few pixels for order {order}.")
    weights = np.zeros((len(gram), len(x) + -len(x) % 32), np.float32)
    weights[:, : len(x)] = np.linalg.inv(gram) @ halved
    return columns - inside.sum(axis=1), weights, parities
