"""Comparisons of two scanpaths."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from .._types import Floats


def _distances(a: Floats, b: Floats) -> Floats:
    return np.linalg.norm(a[:, None, :2] - b[None, :, :2], axis=2)


def _warp(costs: Floats, combine: Callable[..., float]) -> Floats:
    """The best total of the monotone alignments that end in each cell, behind a border."""
    table = np.full(np.add(costs.shape, 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(costs.shape):
        best = min(table[i, j], table[i, j + 1], table[i + 1, j])
        table[i + 1, j + 1] = combine(best, costs[i, j])
    return table


def dtw(a: Floats, b: Floats) -> float:
    return _warp(_distances(a, b), np.add)[-1, -1]


def frechet(a: Floats, b: Floats) -> float:
    return _warp(_distances(a, b), max)[-1, -1]


def scanmatch(a: Floats, b: Floats, threshold: float, gap: float) -> float:
    """`a` and `b` are cells (column, row)."""
    scores = threshold - _distances(a, b)
    table = gap * np.add.outer(np.arange(len(a) + 1.0), np.arange(len(b) + 1.0))
    for i, j in np.ndindex(scores.shape):
        skip = max(table[i, j + 1], table[i + 1, j]) + gap
        table[i + 1, j + 1] = max(table[i, j] + scores[i, j], skip)
    return table[-1, -1] / (threshold * max(len(a), len(b)))


def multimatch(a: Floats, b: Floats, diagonal: float) -> Floats:
    """`a` and `b` are rows of x, y, duration."""
    u, v = np.diff(a[:, :2], axis=0), np.diff(b[:, :2], axis=0)
    table, (i, j), cells = _warp(_distances(u, v), np.add), (len(u), len(v)), []
    while i:
        cells.append((i - 1, j - 1))
        i, j = min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=lambda cell: table[cell])
    first, second = np.transpose(cells)
    a, b, p, q = a[first], b[second], u[first] @ (1, 1j), v[second] @ (1, 1j)
    turn = np.abs(np.angle(p) - np.angle(q))
    differences = [
        np.abs(p - q) / (2 * diagonal),
        np.minimum(turn, 2 * np.pi - turn) / np.pi,
        np.abs(np.abs(p) - np.abs(q)) / diagonal,
        np.linalg.norm(a[:, :2] - b[:, :2], axis=1) / diagonal,
        np.abs(a[:, 2] - b[:, 2]) / np.maximum(a[:, 2], b[:, 2]),
    ]
    return 1 - np.median(differences, axis=1)


def aoit(a: Sequence[int], b: Sequence[int]) -> float:
    first, second = (Counter(pair for pair in pairwise(s) if -1 not in pair) for s in (a, b))
    return (first & second).total() / max(len(a), len(b))


def aois(a: Sequence[int], b: Sequence[int]) -> float:
    table = np.zeros((len(a) + 1, len(b) + 1))
    for i, j in np.ndindex(len(a), len(b)):
        match = table[i, j] + (a[i] == b[j] != -1)
        table[i + 1, j + 1] = max(match, table[i, j + 1], table[i + 1, j])
    return table[-1, -1] / max(len(a), len(b))
