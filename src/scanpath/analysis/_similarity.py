"""Similarities between the scanpaths on one image. None of them knows the groups."""

from collections.abc import Sequence

import numpy as np

from ..data import Stimulus
from ..data._density import smooth_counts
from ..metrics import MultiMatch
from ..metrics._labels import match_labels
from ..metrics._pairwise import Layout, multimatch_matrix, scanmatch_matrix
from ..metrics._paths import Paths
from ._fixations import Fixations, Floats, Indices

METRICS = ("spatial", "aoit", "aois", "scanmatch", "multimatch")
_MOST_CELLS_PER_SIDE = 400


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

    `aois` and `durations` have an entry per row of the data.
    """
    n, layers = len(fixations.lengths), {}
    if "spatial" in metrics:
        layers["spatial"] = [_closeness(fixations, stimulus, bandwidth)]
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


def _closeness(fixations: Fixations, stimulus: Stimulus, bandwidth: float) -> Floats:
    """The mean of exp(-d² / 4σ²) over pairs of fixations, as the overlap of two smoothed maps.

    Unlike a correlation of the maps, its expectation does not depend on the scanpaths' lengths.
    """
    sigma = max(bandwidth * stimulus.pixels_per_degree, max(stimulus.size) / _MOST_CELLS_PER_SIDE)
    xs, ys = (np.arange(-3 * sigma, side + 4 * sigma, sigma) for side in stimulus.size)
    paths = np.split(fixations.points, fixations.offsets[1:-1])
    maps = np.array([smooth_counts(path, xs, ys, sigma).ravel() / len(path) for path in paths])
    maps[maps < 1e-100] = 0
    return maps @ maps.T / np.pi
