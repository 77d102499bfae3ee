"""Two series d_k with 2xy / (x + y) = Σ d_k(x) d_k(y). Terms are stacked on a new first axis."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def rational(x: Array, knots: Array) -> Array:
    terms, product = [], np.ones_like(x)
    for knot in knots:
        terms.append(2 * np.sqrt(knot) * x / (x + knot) * product)
        product = product * (x - knot) / (x + knot)
    return np.array(terms)


def chebyshev(x: Array, n_terms: int) -> Array:
    log = np.log(np.where(x > 0, x, 1))
    terms = [2 * x / (x + 1)]
    terms.append(-np.sqrt(2) * log * terms[0] / np.pi)
    for k in range(2, n_terms):
        terms.append(((-1) ** k * 2 * log / np.pi * terms[-1] + (k - 2) * terms[-2]) / k)
    return np.array(terms[:n_terms])
