"""Similarities between the scanpaths on one image. None of them knows the groups."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ..data import Stimulus
from ..metrics import MultiMatch
from ..metrics._labels import match_labels
from ..metrics._pairwise import Layout, multimatch_matrix, scanmatch_matrix
from ..metrics._paths import Paths
from ._fixations import Fixations, Floats, Indices

METRICS = ("spatial", "saccades", "aoit", "aois", "scanmatch", "multimatch")
_MOST_FIXATIONS = 2000


def expand(metrics: Sequence[str]) -> list[str]:
    """The name of each layer of `similarities`."""
    parts = [f"multimatch_{name}" for name in MultiMatch._fields]
    return [name for metric in metrics for name in (parts if metric == "multimatch" else [metric])]


def similarities(
    fixations: Fixations,
    stimulus: Stimulus,
    metrics: Sequence[str],
    aois: Indices | None,
    durations: Floats,
    bandwidth: float,
) -> Floats:
    """(layers, n, n), with NaN where a metric cannot score a pair.

    `aois` and `durations` have an entry per row of the data. `aois` is None if there are none here.
    """
    n, layers = len(fixations.lengths), {}
    width = 2 * bandwidth * stimulus.pixels_per_degree
    places, owners = fixations.points / width, fixations.spread(np.arange(n))
    if "spatial" in metrics:
        layers["spatial"] = [_closeness(places, owners, n)]
    if "saccades" in metrics:
        ends = np.hstack([np.roll(places, 1, axis=0), places])[fixations.follows]
        layers["saccades"] = [_closeness(ends, owners[fixations.follows], n)]
    layers["aoit"] = layers["aois"] = [np.full((n, n), np.nan)]
    if aois is not None:
        labels, everyone = aois[fixations.rows, None], (np.arange(n), np.arange(n))
        (scores,) = match_labels(labels, fixations.follows, fixations.offsets, [everyone])
        layers["aoit"], layers["aois"] = [scores[0, ..., 0]], [scores[1, ..., 0]]
    paths = Paths(np.column_stack([fixations.points, durations[fixations.rows]]), fixations.offsets)
    if "scanmatch" in metrics:
        layers["scanmatch"] = [scanmatch_matrix(paths, Layout(n, 0), stimulus.size)[..., 0]]
    if "multimatch" in metrics:
        matrix = multimatch_matrix(paths, Layout(n, 0), stimulus.size)
        broken = fixations.sum(~fixations.follows) > 1  # it would take a gap for a saccade
        matrix[broken] = matrix[:, broken] = np.nan
        layers["multimatch"] = list(np.moveaxis(matrix, 2, 0))
    return np.array([layer for metric in metrics for layer in layers[metric]])


def _closeness(points: Floats, owners: Indices, n: int) -> Floats:
    """(n, n) mean of exp(-d²) over pairs of two scanpaths' points.

    Its expectation depends neither on the scanpaths' lengths nor on anything fitted to the study.
    """
    matrix = np.full((n, n), np.nan)
    if not len(points):
        return matrix
    # Thinning long scanpaths evenly bounds the work, and keeps at least one point of each.
    position = np.arange(len(owners)) - owners.searchsorted(owners)
    lengths, stride = np.bincount(owners)[owners], -(-len(points) // _MOST_FIXATIONS)
    kept = position % stride == np.minimum(stride, lengths) // 2
    present, starts, counts = np.unique(owners[kept], return_index=True, return_counts=True)
    kernel = np.exp(-np.minimum(cdist(points[kept], points[kept], "sqeuclidean"), 700))
    sums = np.add.reduceat(np.add.reduceat(kernel, starts), starts, axis=1)
    matrix[np.ix_(present, present)] = sums / np.outer(counts, counts)
    return matrix
