"""One image's scores for sampled scanpaths."""

import numpy as np

from ..analysis._agreement_scores import Group, Probes
from ..analysis._fixations import Fixations, Floats
from ..data import GazeData
from ..metrics import MultiMatch
from ..metrics._pairwise import Layout, multimatch_matrix, scanmatch_matrix
from ..metrics._paths import Paths

AMPLITUDE_EDGES = np.append(np.arange(0, 40, 0.25), np.inf)  # degrees
N_DIRECTIONS = 24
_TIME_BIN = 50
_RETURN_RADIUS = 1.0  # degrees


def to_probes(samples: GazeData, group: Group, cut: bool) -> tuple[Probes, Floats] | None:
    """Samples and their durations. Each stands in for one of the group's scanpaths in turn.

    It is scored without that observer, as they were, and if `cut` takes that scanpath's length.
    """
    sequences = samples.sequences()
    if not len(sequences.points):
        return None
    scanpath = sequences.scanpath.repeat(sequences.lengths)
    stands_for = scanpath % len(group.observers)
    position = np.arange(len(scanpath)) - scanpath.searchsorted(scanpath)
    kept = np.flatnonzero((position < group.fixations.lengths[stands_for]) | (not cut))
    starts = np.flatnonzero(position[kept] == 0)
    offsets = np.append(starts, len(kept))
    fixations = Fixations(sequences.points[kept], sequences.follows()[kept], kept, offsets)
    return Probes(fixations, group.observers[stands_for[kept[starts]]]), sequences.durations[kept]


def alignment_scores(
    probes: Probes, durations: Floats, group: Group, group_durations: Floats
) -> dict[str, float]:
    """ScanMatch and MultiMatch, averaged over pairs of a probe and another observer's scanpath."""
    both, times = (
        Fixations.join([probes.fixations, group.fixations]),
        np.append(durations, group_durations),
    )
    paths, n = Paths(np.column_stack([both.points, times]), both.offsets), len(probes.without)
    layout, size = Layout(n, n), group.stimulus.size
    matrices = {"scanmatch": scanmatch_matrix(paths, layout, size)[..., 0]}
    if not np.isnan(times).any():
        matrices["scanmatch_duration"] = scanmatch_matrix(paths, layout, size, time_bin=_TIME_BIN)[
            ..., 0
        ]
    layers = multimatch_matrix(paths, layout, size)
    broken = both.sum(~both.follows) > 1  # it would take a gap for a saccade
    layers[broken[:n]] = layers[:, broken[n:]] = np.nan
    matrices |= {f"multimatch_{name}": layers[..., i] for i, name in enumerate(MultiMatch._fields)}
    others = probes.without[:, None] != group.observers
    values = {name: matrix[others & ~np.isnan(matrix)] for name, matrix in matrices.items()}
    return {name: float(scores.mean()) for name, scores in values.items() if len(scores)}


def saccade_counts(fixations: Fixations, pixels_per_degree: float) -> Floats:
    """Histograms of amplitude and of direction, end to end."""
    places = fixations.points @ (1, 1j) / pixels_per_degree
    saccades = (places - np.roll(places, 1))[fixations.follows]
    # Bins are centred on the axes, where saccades gather. Angles turn from right to up.
    sectors = np.rint(-np.angle(saccades) / (2 * np.pi) * N_DIRECTIONS).astype(np.intp)
    amplitudes = np.histogram(np.abs(saccades), AMPLITUDE_EDGES)[0]
    return np.append(
        amplitudes, np.bincount(sectors % N_DIRECTIONS, minlength=N_DIRECTIONS)
    ).astype(float)


def return_rate(fixations: Fixations, pixels_per_degree: float) -> float:
    """The share of fixations that come back, from further away, to within 1° of an earlier one."""
    places = fixations.points @ (1, 1j) / pixels_per_degree / _RETURN_RADIUS
    position = np.arange(len(places)) - fixations.spread(fixations.offsets[:-1])
    near = np.zeros(len(places), bool)
    for lag in range(2, position.max() + 1):
        near |= (position >= lag) & (np.abs(places - np.roll(places, lag)) < 1)
    return float((near & fixations.follows & (np.abs(places - np.roll(places, 1)) >= 1)).mean())


def distribution_distances(counts: Floats, human: Floats) -> dict[str, Floats]:
    """Between histograms along the last axis: Wasserstein in degrees, and total variation."""
    with np.errstate(invalid="ignore"):
        amplitudes, directions = (
            a / a.sum(-1, keepdims=True) - b / b.sum(-1, keepdims=True)
            for a, b in zip(
                *(np.split(c, [-N_DIRECTIONS], axis=-1) for c in (counts, human)), strict=True
            )
        )
    return {
        "amplitude_distance": np.abs(amplitudes.cumsum(axis=-1)).sum(axis=-1) * AMPLITUDE_EDGES[1],
        "direction_distance": np.abs(directions).sum(axis=-1) / 2,
    }
