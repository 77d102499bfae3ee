"""One image's scores for sampled scanpaths."""

import numpy as np

from .._ragged import Ragged
from .._types import Floats
from ..aoi import Group, Tested
from ..data import GazeData, Stimulus
from ..metrics import Layout, MultiMatch, multimatch_matrix, scanmatch_matrix

AMPLITUDE_STEP = 0.25  # degrees
N_DIRECTIONS = 24
_TIME_BIN = 50
_RETURN_RADIUS = 1.0  # degrees
_START_RADIUS = 1.5


def to_tested(
    samples: GazeData, group: Group, start: Floats | None, cut: bool
) -> tuple[Tested, Floats]:
    """Samples and their durations. Each stands in for one of the group's scanpaths in turn.

    It is scored without that observer, as they were, and if `cut` takes that scanpath's length.
    Fixations off the image are kept, as misses. An imposed `start` that all list is dropped.
    """
    paths = samples.paths(durations=True)
    listed = samples.first_fixation == "imposed"
    if start is not None and not cut:
        offsets = np.hypot(*(np.array([path[0, :2] for path in paths]) - start).T)
        listed |= bool(offsets.max() < _START_RADIUS * group.stimulus.pixels_per_degree)
    stands_for = np.arange(len(paths)) % len(group.observers)
    limits = group.fixations.lengths[stands_for] if cut else samples.lengths
    paths = [path[listed and len(path) > 1 :][:n] for path, n in zip(paths, limits, strict=True)]
    rows = np.concatenate(paths)
    fixations = Ragged(list(map(len, paths)), {"points": rows[:, :2].clip(-1e6, 1e6)})
    return Tested(
        fixations.with_rows(moved=fixations.follows()), group.observers[stands_for]
    ), rows[:, 2]


def alignment_scores(
    tested: Tested, durations: Floats, group: Group, group_durations: Floats
) -> dict[str, float]:
    """ScanMatch and MultiMatch, averaged over each scanpath's pairs with the other observers."""
    both, times = (
        Ragged.join([tested.fixations, group.fixations]),
        np.append(durations, group_durations),
    )
    paths, n = both.with_rows(points=np.column_stack([both.points, times])), len(tested.without)
    layout, size = Layout(n, n), group.stimulus.size
    matrices = {"scanmatch": scanmatch_matrix(paths, layout, size)[..., 0]}
    if not np.isnan(times).any():
        matrices["scanmatch_duration"] = scanmatch_matrix(paths, layout, size, time_bin=_TIME_BIN)[
            ..., 0
        ]
    layers = multimatch_matrix(paths, layout, size)
    broken = both.sum(~both.moved) > 1  # it would take a gap for a saccade
    layers[broken[:n]] = layers[:, broken[n:]] = np.nan
    matrices |= {f"multimatch_{name}": layers[..., i] for i, name in enumerate(MultiMatch._fields)}
    others = tested.without[:, None] != group.observers
    values = {name: matrix[others & ~np.isnan(matrix)] for name, matrix in matrices.items()}
    return {name: float(scores.mean()) for name, scores in values.items() if len(scores)}


def count_amplitude_bins(stimuli: list[Stimulus]) -> int:
    """Whole degrees, enough for any saccade that stays on an image."""
    longest = max(np.hypot(*s.size) / s.pixels_per_degree for s in stimuli)
    return round(np.ceil(longest) / AMPLITUDE_STEP)


def saccade_counts(pixels_per_degree: float, n_amplitudes: int, fixations: Ragged) -> Floats:
    """Histograms of amplitude and of direction, end to end."""
    places = fixations.points @ (1, 1j) / pixels_per_degree
    saccades = (places - np.roll(places, 1))[fixations.moved]
    # Bins are centred on the axes, where saccades gather. Angles turn from right to up.
    sectors = np.rint(-np.angle(saccades) / (2 * np.pi) * N_DIRECTIONS).astype(np.intp)
    bins = np.minimum(np.abs(saccades) / AMPLITUDE_STEP, n_amplitudes - 1).astype(np.intp)
    amplitudes = np.bincount(bins, minlength=n_amplitudes)
    return np.append(
        amplitudes, np.bincount(sectors % N_DIRECTIONS, minlength=N_DIRECTIONS)
    ).astype(float)


def return_rate(fixations: Ragged, pixels_per_degree: float) -> float:
    """The share of fixations that come back, from further away, to within 1° of an earlier one."""
    places = fixations.points @ (1, 1j) / pixels_per_degree / _RETURN_RADIUS
    position = np.arange(len(places)) - fixations.spread(fixations.starts)
    near = np.zeros(len(places), bool)
    for lag in range(2, position.max() + 1):
        near |= (position >= lag) & (np.abs(places - np.roll(places, lag)) < 1)
    return float((near & fixations.moved & (np.abs(places - np.roll(places, 1)) >= 1)).mean())


def distribution_gaps(counts: Floats, human: Floats) -> dict[str, Floats]:
    """Between histograms along the last axis: terms whose absolute values add up to a distance.

    That is Wasserstein's in degrees for the amplitudes, and total variation for the directions.
    """
    with np.errstate(invalid="ignore"):
        amplitudes, directions = (
            a / a.sum(-1, keepdims=True) - b / b.sum(-1, keepdims=True)
            for a, b in zip(
                *(np.split(c, [-N_DIRECTIONS], axis=-1) for c in (counts, human)), strict=True
            )
        )
    return {
        "amplitude_distance": amplitudes.cumsum(axis=-1) * AMPLITUDE_STEP,
        "direction_distance": directions / 2,
    }
