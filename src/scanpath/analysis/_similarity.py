"""Similarities between the scanpaths on one image. None of them knows the groups."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._execution import interruptible
from .._ragged import Ragged
from .._types import Floats, Indices
from ..data import Stimulus
from ..metrics import (
    Layout,
    MultiMatch,
    between_groups,
    match_labels,
    multimatch_matrix,
    scanmatch_matrix,
)

# These are weighted means, which loss need not change. The others depend on what is left.
LOSS_PROOF = ("spatial", "saccades")
METRICS = (*LOSS_PROOF, "aoit", "aois", "scanmatch", "multimatch")
_PAIRS_AT_ONCE = 2**21


class Sums(NamedTuple):
    """Over the pairs of scanpaths of every two cells. A cell is an observer under one level."""

    similarities: Floats  # (layers, n_cells, n_cells)
    counts: Floats  # of the pairs that the metric can score


def expand(metrics: Sequence[str]) -> list[str]:
    """The name of each layer of `similarities`."""
    parts = [f"multimatch_{name}" for name in MultiMatch._fields]
    return [name for metric in metrics for name in (parts if metric == "multimatch" else [metric])]


def similarities(
    fixations: Ragged,
    cells: Indices,
    stimulus: Stimulus,
    metrics: Sequence[str],
    aois: Indices | None,
    durations: Floats,
    bandwidth: float,
    n_jobs: int | None,
) -> Sums:
    """`cells` numbers each scanpath's cell, in order.

    `aois` and `durations` have an entry per row of the data. `aois` is None if there are none here.
    """
    names, n_cells = expand(metrics), cells[-1] + 1
    layers = dict(zip(names, np.zeros((len(names), 2, n_cells, n_cells)), strict=True))
    places = fixations.points / (2 * bandwidth * stimulus.pixels_per_degree)
    if "spatial" in metrics:
        layers["spatial"][:] = _closeness(fixations, places, fixations.weight, cells, n_jobs)
    if "saccades" in metrics:
        ends = np.hstack([np.roll(places, 1, axis=0), places])
        layers["saccades"][:] = _closeness(fixations, ends, fixations.saccade_weight, cells, n_jobs)
    step = max(_PAIRS_AT_ONCE // len(cells), 1)
    starts = cells.searchsorted(np.arange(n_cells))
    for first in (
        interruptible(range(0, len(cells), step)) if set(metrics) - set(LOSS_PROOF) else ()
    ):
        rows = np.arange(first, min(first + step, len(cells)))
        present, firsts = np.unique(cells[rows], return_index=True)
        for name, matrix in _aligned(fixations, rows, stimulus, metrics, aois, durations):
            if name in layers:
                scored = np.array([np.nan_to_num(matrix), ~np.isnan(matrix)])
                by_column = np.add.reduceat(scored, starts, axis=2)
                layers[name][:, present] += np.add.reduceat(by_column, firsts, axis=1)
    return Sums(*np.stack(list(layers.values()), axis=1))


def _closeness(
    fixations: Ragged, points: Floats, weights: Floats, cells: Indices, n_jobs: int | None
) -> tuple[Floats, Floats]:
    """Two scanpaths' similarity is the mean of exp(-d²) over the pairs of their points.

    Its expectation depends neither on the scanpaths' lengths nor on anything fitted to the study.
    """
    totals, used = fixations.sum(weights), weights > 0
    n_scored = np.bincount(cells, totals > 0).astype(np.float64)
    shares = weights[used] / fixations.spread(totals)[used]
    sums = between_groups(
        points[used], shares, fixations.spread(cells)[used], len(n_scored), n_jobs
    )
    return sums, np.outer(n_scored, n_scored)


def _aligned(
    fixations: Ragged,
    rows: Indices,
    stimulus: Stimulus,
    metrics: Sequence[str],
    aois: Indices | None,
    durations: Floats,
) -> Iterator[tuple[str, Floats]]:
    """Each layer for some scanpaths against all, with NaN where a metric cannot score a pair."""
    n = len(fixations.lengths)
    if aois is not None:
        labels, block = aois[fixations.rows, None], (rows, np.arange(n))
        (scores,) = match_labels(labels, fixations.moved, fixations.offsets, [block])
        yield from zip(("aoit", "aois"), scores[..., 0], strict=True)
    whole = len(rows) == n
    both = fixations if whole else Ragged.join([fixations.take(rows), fixations])
    paths = both.with_rows(points=np.column_stack([both.points, durations[both.rows]]))
    layout = Layout(len(rows), 0 if whole else len(rows))
    if "scanmatch" in metrics:
        yield "scanmatch", scanmatch_matrix(paths, layout, stimulus.size)[..., 0]
    if "multimatch" in metrics:
        matrix = multimatch_matrix(paths, layout, stimulus.size)
        broken = fixations.sum(~fixations.moved) > 1  # it would take a gap for a saccade
        matrix[broken[rows]] = matrix[:, broken] = np.nan
        yield from zip(expand(["multimatch"]), np.moveaxis(matrix, 2, 0), strict=True)
