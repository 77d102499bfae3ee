"""Zernike polynomials from their defining sum, and projection by least squares."""

from math import factorial

import numpy as np

from .._types import Floats


def radial(n: int, m: int, r: Floats) -> Floats:
    total = np.zeros_like(r)
    for k in range((n - m) // 2 + 1):
        below = factorial(k) * factorial((n + m) // 2 - k) * factorial((n - m) // 2 - k)
        total += (-1) ** k * factorial(n - k) / below * r ** (n - 2 * k)
    return total


def basis(height: int, width: int, order: int) -> Floats:
    rows, columns = np.indices((height, width))
    x, y = (2 * columns + 1 - width) / width, (2 * rows + 1 - height) / height
    r, angle = np.hypot(x, y), np.arctan2(y, x)
    functions = [
        radial(n, m, r) * wave(m * angle) * (x * x + y * y <= 1)
        for n in range(order + 1)
        for m in range(n % 2, n + 1, 2)
        for wave in ([np.cos, np.sin] if m else [np.cos])
    ]
    return np.array(functions)


def project(image: Floats, order: int) -> Floats:
    functions = basis(image.shape[0], image.shape[1], order).reshape(-1, image.size)
    return np.linalg.lstsq(functions.T, image.ravel(), rcond=None)[0].astype(np.float64)
