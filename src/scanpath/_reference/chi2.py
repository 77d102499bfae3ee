"""Two series d_k with 2xy / (x + y) = Σ d_k(x) d_k(y). Terms are stacked on a new first axis."""

import numpy as np

from .._types import Floats


def rational(x: Floats, knots: Floats) -> Floats:
    terms, product = [], np.ones_like(x)
    for knot in knots:
        terms.append(2 * np.sqrt(knot) * x / (x + knot) * product)
        product = product * (x - knot) / (x + knot)
    return np.array(terms)


def chebyshev(x: Floats, n_terms: int) -> Floats:
    log = np.log(np.where(x > 0, x, 1))
    terms = [2 * x / (x + 1)]
    terms.append(-np.sqrt(2) * log * terms[0] / np.pi)
    for k in range(2, n_terms):
        terms.append(((-1) ** k * 2 * log / np.pi * terms[-1] + (k - 2) * terms[-2]) / k)
    return np.array(terms[:n_terms])
