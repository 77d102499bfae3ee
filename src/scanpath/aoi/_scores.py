"""Scoring scanpaths against one group's other observers on one image."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from .._ragged import Ragged, split_by
from .._types import Floats, Indices
from ..data import Stimulus, smooth_counts
from ..hmm import log_densities_under
from ..metrics import match_labels
from ._leave_out import fit_without_each
from ._model import AOIModel, likeliest_aoi

SCALES = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5)
# Denser near 0, where the curves are steep.
FALSE_ALARM_RATES = np.linspace(0, 1, 41) ** 2
_CELLS_PER_BANDWIDTH = 3
_FEWEST_CELLS = 32  # along a side
_PAIRS_AT_ONCE = 2**18


class Group(NamedTuple):
    """The reference scanpaths, and the number from 0 of each one's observer."""

    fixations: Ragged
    observers: Indices
    stimulus: Stimulus


class Tested(NamedTuple):
    """The scanpaths to score, and for each the observer who is left out of the group."""

    fixations: Ragged
    without: Indices


def spatial_scores(group: Group, tested: Tested, bandwidth: float) -> Floats:
    """(n_tested, 2 + rates): AUC, p-statistic, and the detection rate at each false alarm rate."""
    size, sigma = np.array(group.stimulus.size), bandwidth * group.stimulus.pixels_per_degree
    counts = np.minimum(np.ceil(size * _CELLS_PER_BANDWIDTH / sigma), size)
    counts = np.maximum(counts, _FEWEST_CELLS).astype(np.intp)
    xs, ys = ((np.arange(n) + 0.5) * side / n for n, side in zip(counts, size, strict=True))
    observers = group.fixations.spread(group.observers)
    points, bounds = (
        group.fixations.points[observers.argsort()],
        np.bincount(observers + 1).cumsum(),
    )

    def density_of(first: int, end: int) -> Floats:
        return smooth_counts(points[bounds[first] : bounds[end]], xs, ys, sigma).ravel()

    x, y = np.minimum(tested.fixations.points * counts / size, counts - 1).astype(np.intp).T
    cells, without = y * counts[0] + x, tested.fixations.spread(tested.without)
    parts = {without[part[0]]: part for part in split_by(without)}
    ranks, masses = np.empty((2, len(cells)))
    for observer, density in enumerate(_without_each(density_of, 0, len(bounds) - 1, 0)):
        part = parts[observer]
        ranked, values = np.sort(density), density[cells[part]]
        up_to = ranked.searchsorted(values, "right")
        ranks[part] = (ranked.searchsorted(values) + up_to) / (2 * len(ranked))
        mass = ranked.cumsum()
        masses[part] = mass[up_to - 1] / max(mass[-1], 1e-300)
    detected = 1 - ranks[:, None] <= FALSE_ALARM_RATES
    return tested.fixations.mean(np.column_stack([ranks, masses, detected]))


def _without_each(
    total_of: Callable[[int, int], Floats], first: int, end: int, rest: Any
) -> Iterator[Floats]:
    """`rest` plus the total over a range, less each of its members in turn.

    Subtracting from the whole would leave rounding noise in a density's tails.
    """
    if end - first == 1:
        yield rest
        return
    middle = (first + end) // 2
    yield from _without_each(total_of, first, middle, rest + total_of(middle, end))
    yield from _without_each(total_of, middle, end, rest + total_of(first, middle))


def aoi_scores(
    group: Group, tested: Tested, model: AOIModel, scales: Floats, n_candidates: int | None
) -> Floats:
    """(n_tested, 1 + 3 * scales): HMM bits per fixation, then AOIP, AOIT and AOIS by scale."""
    fits = fit_without_each(model, _runs(group.fixations, group.observers), group.stimulus)
    folds, n_tested = tested.without % len(fits), len(tested.without)
    runs = _runs(tested.fixations, folds)
    nats = log_densities_under([fit.hmm for fit in fits], runs.points, runs.lengths, runs.observers)
    bits = tested.fixations.mean(nats) / np.log(2) + np.log2(np.prod(group.stimulus.size))

    # The tested, then the group once under each fold's AOIs.
    everything = Ragged.join([tested.fixations] + [group.fixations] * len(fits))
    fold_of = everything.spread(np.append(folds, np.arange(len(fits)).repeat(len(group.observers))))
    labels = np.empty((len(fold_of), len(scales)), np.intp)
    for (hmm, counts), part in zip(fits, split_by(fold_of), strict=True):
        places = everything.points[part]
        labels[part] = likeliest_aoi(places, hmm.means, hmm.covariances, counts, scales)

    blocks = []
    for rows in split_by(tested.without):
        first = n_tested + folds[rows[0]] * len(group.observers)
        others = first + np.flatnonzero(group.observers != tested.without[rows[0]])
        step = max(_PAIRS_AT_ONCE // len(others), 1)
        blocks += [(rows[at : at + step], others) for at in range(0, len(rows), step)]
    best = np.empty((2, n_tested, len(scales)))
    matches = match_labels(labels, everything.moved, everything.offsets, blocks)
    for (rows, _), scores in zip(blocks, matches, strict=True):
        best[:, rows] = expected_best(scores.swapaxes(2, 3), n_candidates)
    return np.column_stack([bits, tested.fixations.mean(labels[: len(runs.points)] >= 0), *best])


def _runs(fixations: Ragged, observers: Indices) -> Ragged:
    return fixations.with_parts(observers=observers).cut(~fixations.moved)


def expected_best(scores: Floats, n_candidates: int | None) -> Floats:
    """The mean, over every choice of so many candidates along the last axis, of their best."""
    n = scores.shape[-1]
    if n_candidates is None or n_candidates >= n:
        return scores.max(axis=-1)
    # The k-th smallest is the best in C(k - 1, n_candidates - 1) of the choices.
    k = np.arange(n_candidates, n + 1)
    logs = gammaln(k) - gammaln(k - n_candidates + 1)
    weights = np.exp(logs - logs[-1])
    return np.sort(scores)[..., n_candidates - 1 :] @ (weights / weights.sum())
