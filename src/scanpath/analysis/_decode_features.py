"""What a classifier sees of one scanpath."""

import numpy as np
from numpy.typing import NDArray

from ._design import Design
from ._fixations import Fixations, Floats, Indices

_BANDWIDTHS = (0.5, 1.0, 2.0)  # degrees
_SHRINKAGE = 10  # fixations' worth of the pooled density in each class's
_MOST_REFERENCES = 3000
_CHUNK = 500


def own_features(design: Design) -> Floats:
    """(n_scanpaths, d) length, saccades, places and durations. No other scanpath is looked at."""
    fixations = design.fixations
    geometry = np.array([(*s.center, s.pixels_per_degree) for s in design.stimuli])
    frame = fixations.spread(geometry[design.stimulus])
    places = (fixations.points - frame[:, :2]) / frame[:, 2:] @ (1, 1j)
    moved, first, last = fixations.follows, fixations.offsets[:-1], fixations.offsets[1:] - 1
    saccades = np.where(moved, places - np.roll(places, 1), 0)
    amplitudes = np.abs(saccades)
    directions = saccades / np.maximum(amplitudes, 1e-9)
    turns = directions * np.roll(directions, 1).conj()
    returns = moved & np.roll(moved, 1) & (np.abs(places - np.roll(places, 2)) < 1)
    per_saccade = np.column_stack([
        amplitudes, np.log1p(amplitudes), moved & (amplitudes < 1), directions.real,
        directions.imag, (directions**2).real, turns.real, (turns**2).real, returns,
        moved & (amplitudes < 2), amplitudes > 5, (directions**4).real,
    ])  # fmt: skip
    per_fixation = np.column_stack([places.real, places.imag, np.log(np.abs(places) + 0.2)])
    center = fixations.mean(per_fixation[:, :2])
    scatter = fixations.mean((per_fixation[:, :2] - fixations.spread(center)) ** 2)
    columns = [
        np.log(fixations.lengths),
        fixations.sum(per_saccade) / np.maximum(fixations.sum(moved), 1)[:, None],
        amplitudes[np.minimum(first + 1, last)],
        amplitudes[last],
        np.maximum.reduceat(amplitudes, first),
        fixations.mean(per_fixation),
        per_fixation[first],
        per_fixation[last],
        np.sqrt(scatter),
        np.abs(places[first]) < 0.5,
        np.abs(places[first]) < 1,
        per_fixation[np.minimum(first + 1, last)],
    ]
    logs = np.log1p(np.concatenate(design.data.paths(durations=True))[fixations.rows, 2])
    if not np.isnan(logs).all():
        logs = np.where(np.isnan(logs), np.nanmedian(logs), logs)
        columns += [fixations.mean(logs), fixations.mean(logs**2), logs[first], logs[last]]
    return np.column_stack(columns)


def relative_features(
    design: Design, scene: Indices, fold_of: Indices, n_folds: int
) -> NDArray[np.float32]:
    """(n_folds, len(scene), d): how each scanpath compares with each class on the same image.

    For fold f, the classes are represented by the observers outside f, less the scanpath's own.
    """
    fixations, stimulus = design.fixations.take(scene), design.stimulus_of(scene)
    subjects, n_classes = design.subject[scene], len(design.levels)
    # (n_scanpaths, n_folds * n_classes): whether a scanpath stands for a class in a fold.
    teaches = (fold_of[subjects, None] != np.arange(n_folds))[:, :, None] * np.eye(n_classes)[
        design.level[scene], None
    ]
    teaches = teaches.reshape(len(scene), -1).astype(np.float32)
    degrees = np.prod(stimulus.size) / stimulus.pixels_per_degree**2
    sums, counts = _kernel_sums(fixations, subjects, teaches, stimulus.pixels_per_degree)
    sums = sums.reshape(*sums.shape[:2], n_folds, n_classes)
    counts = counts.reshape(*counts.shape[:2], n_folds, n_classes)
    pooled = (sums.sum(-1, keepdims=True) + 3 / degrees) / (counts.sum(-1, keepdims=True) + 3)
    ratios = np.log((sums + _SHRINKAGE * pooled) / (counts + _SHRINKAGE) / pooled)
    values = np.concatenate([ratios, np.log(pooled * degrees)], axis=-1)
    first, last = fixations.offsets[:-1], fixations.offsets[1:] - 1
    totals = fixations.sum(values) / np.sqrt(fixations.lengths)[:, None, None, None]
    places = np.concatenate([totals, values[first], values[last, 1:2]], axis=1)

    strangers = subjects[:, None] != subjects
    logs = np.log(fixations.lengths)
    n, total = (
        (strangers @ (teaches * w[:, None])).reshape(len(scene), n_folds, -1)
        for w in (logs**0, logs)
    )
    # With no other scanpath to go by, a length is taken as usual.
    usual = (total.sum(-1, keepdims=True) + 0.1 * logs[:, None, None]) / (
        n.sum(-1, keepdims=True) + 0.1
    )
    excess, shifts = logs[:, None, None] - usual, (total + 3 * usual) / (n + 3) - usual
    lengths = np.concatenate([excess, shifts, shifts * (excess - shifts / 2)], axis=-1)
    flat = places.transpose(2, 0, 1, 3).reshape(n_folds, len(scene), -1)
    return np.concatenate([flat, lengths.swapaxes(0, 1)], axis=-1, dtype=np.float32)


def _kernel_sums(
    fixations: Fixations, subjects: Indices, teaches: NDArray[np.float32], pixels_per_degree: float
) -> tuple[Floats, Floats]:
    """(n_fixations, n_kernels, n_columns) sums of densities and of weights over other observers.

    The last kernel also asks for a similar place in the scanpath's order.
    """
    x, y = (fixations.points / pixels_per_degree).astype(np.float32).T
    order = np.log1p(np.arange(len(x)) - fixations.spread(fixations.offsets[:-1])).astype(
        np.float32
    )
    subjects = fixations.spread(subjects)
    some = np.unique(np.linspace(0, len(x) - 1, min(len(x), _MOST_REFERENCES)).astype(np.intp))
    teaches = fixations.spread(teaches)[some]
    sums, counts = np.empty((2, len(x), len(_BANDWIDTHS) + 1, teaches.shape[1]))
    for start in range(0, len(x), _CHUNK):
        rows = slice(start, start + _CHUNK)
        squares = (x[rows, None] - x[some]) ** 2 + (y[rows, None] - y[some]) ** 2
        others = (subjects[rows, None] != subjects[some]).astype(np.float32)
        timely = others * np.exp(-np.minimum(4 * (order[rows, None] - order[some]) ** 2, 30))
        kernels = [(bandwidth, others) for bandwidth in _BANDWIDTHS] + [(1.0, timely)]
        for number, (bandwidth, weights) in enumerate(kernels):
            bumps = np.exp(np.maximum(squares * (-0.5 / bandwidth**2), -30)) * weights
            sums[rows, number] = bumps @ teaches / (2 * np.pi * bandwidth**2)
            counts[rows, number] = weights @ teaches
    return sums, counts
