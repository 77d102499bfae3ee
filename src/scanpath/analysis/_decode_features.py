"""What a classifier sees of one scanpath. NaN is a feature that the scanpath lacks.

Lost fixations change a scanpath's length, its end, its extremes and the noise in its means. Only
where the classes lost alike (`whole`) does the classifier see anything but weighted means.
"""

import numpy as np
from numpy.typing import NDArray

from .._ragged import Ragged
from .._types import Floats, Indices
from ..data import Design
from ..metrics import to_others

_BANDWIDTHS = (0.5, 1.0, 2.0)  # degrees
_SHRINKAGE = 10  # fixations' worth of the pooled density in each class's


def own_features(design: Design, whole: bool) -> Floats:
    """(n_scanpaths, d) saccades, places and durations. No other scanpath is looked at."""
    fixations, position = design.fixations, design.positions
    geometry = np.array([(*s.center, s.pixels_per_degree) for s in design.stimuli])
    frame = fixations.spread(geometry[design.stimulus])
    places = (fixations.points - frame[:, :2]) / frame[:, 2:] @ (1, 1j)
    moved, last = fixations.moved, fixations.offsets[1:] - 1
    saccades = np.where(moved, places - np.roll(places, 1), 0)
    amplitudes = np.abs(saccades)
    directions = saccades / np.maximum(amplitudes, 1e-9)
    turns = directions * np.roll(directions, 1).conj()
    per_saccade = np.column_stack([
        amplitudes, np.log1p(amplitudes), amplitudes < 1, amplitudes < 2, amplitudes > 5,
        directions.real, directions.imag, (directions**2).real, (directions**4).real,
    ])  # fmt: skip
    per_turn = np.column_stack([turns.real, (turns**2).real, abs(places - np.roll(places, 2)) < 1])
    per_fixation = np.column_stack([places.real, places.imag, np.log(np.abs(places) + 0.2)])
    weight, means = fixations.weight, _mean(fixations, per_fixation, fixations.weight)
    central = np.abs(places)[:, None] < (0.5, 1)
    columns = [
        _mean(fixations, per_saccade, fixations.saccade_weight),
        _mean(fixations, amplitudes, moved & (position == 1)),
        means,
        _mean(fixations, np.hstack([per_fixation, central]), position == 0),
        _mean(fixations, per_fixation, position == 1),
    ]
    logs = np.log1p(fixations.durations)
    timed = ~np.isnan(logs)
    columns += [_mean(fixations, logs**power, timed * weight) for power in (1, 2)]
    columns.append(_mean(fixations, logs, timed & (position == 0)))
    if whole:
        longest = np.maximum.reduceat(amplitudes, fixations.starts)
        scatter = fixations.mean((per_fixation - fixations.spread(means))[:, :2] ** 2)
        columns += [
            _mean(fixations, per_turn, moved & np.roll(moved, 1)),
            np.sqrt(scatter),
            longest,
        ]
        columns += [np.log(fixations.lengths), amplitudes[last], per_fixation[last], logs[last]]
    return np.column_stack(columns)


def _mean(fixations: Ragged, values: np.ndarray, weights: np.ndarray) -> Floats:
    """Over each scanpath's fixations that have a weight."""
    totals, terms = fixations.sum(weights), np.where(weights, values.T * weights, 0).T
    return (fixations.sum(terms).T / np.where(totals, totals, np.nan)).T


def relative_features(
    design: Design, scene: Indices, fold_of: Indices, n_folds: int, whole: bool
) -> NDArray[np.float32]:
    """(n_folds, len(scene), d): how each scanpath compares with each class on the same image.

    For fold f, the classes are represented by the observers outside f, less the scanpath's own.
    """
    fixations, stimulus = design.fixations.take(scene), design.stimulus_of(scene)
    subjects, n_classes = design.subject[scene], len(design.levels)
    groups = fold_of[subjects] * n_classes + design.level[scene]

    def by_class(sums: Floats) -> Floats:
        """From (..., n_groups) to (..., n_folds, n_classes), over the folds but each one."""
        return (1 - np.eye(n_folds)) @ sums.reshape(*sums.shape[:-1], n_folds, n_classes)

    def of_others(values: np.ndarray) -> Floats:
        """(len(scene), n_groups) sums of a value per scanpath over the other observers."""
        observers = np.unique(subjects, return_inverse=True)[1]
        sums = np.zeros((observers.max() + 1, n_folds * n_classes))
        np.add.at(sums, (observers, groups), values)
        return (sums.sum(axis=0) - sums)[observers]

    def near(*coordinates: Floats) -> Floats:
        owners, members = map(fixations.spread, (subjects, groups))
        return to_others(np.column_stack(coordinates), owners, members, n_folds * n_classes)

    position = design.positions[design.fixations.rows.searchsorted(fixations.rows)]
    points, order = (
        fixations.points / stimulus.pixels_per_degree / np.sqrt(2),
        2 * np.log1p(position),
    )
    # The last density also asks for a similar place in the scanpath's order.
    densities = [near(points / width) / width**2 for width in _BANDWIDTHS] + [near(order, points)]
    weights = [fixations.spread(of_others(fixations.lengths))] * len(_BANDWIDTHS)
    sums = by_class(np.stack(densities, axis=1)) / (2 * np.pi)
    counts = by_class(np.stack([*weights, near(order, 0 * order)], axis=1))
    degrees = np.prod(stimulus.size) / stimulus.pixels_per_degree**2
    pooled = (sums.sum(-1, keepdims=True) + 3 / degrees) / (counts.sum(-1, keepdims=True) + 3)
    ratios = np.log((sums + _SHRINKAGE * pooled) / (counts + _SHRINKAGE) / pooled)
    values = np.concatenate([ratios, np.log(pooled * degrees)], axis=-1)
    places = [_mean(fixations, values, chosen) for chosen in (fixations.weight, position == 0)]
    if whole:  # more fixations are more evidence
        places[0] *= np.sqrt(fixations.lengths)[:, None, None, None]
        places.append(values[fixations.offsets[1:] - 1, 1:2])
    flat = np.concatenate(places, axis=1).transpose(2, 0, 1, 3).reshape(n_folds, len(scene), -1)
    if not whole:
        return flat.astype(np.float32)

    logs = np.log(fixations.lengths)
    n, total = by_class(of_others(logs**0)), by_class(of_others(logs))
    # With no other scanpath to go by, a length is taken as usual.
    usual = (total.sum(-1, keepdims=True) + 0.1 * logs[:, None, None]) / (
        n.sum(-1, keepdims=True) + 0.1
    )
    excess, shifts = logs[:, None, None] - usual, (total + 3 * usual) / (n + 3) - usual
    lengths = np.concatenate([excess, shifts, shifts * (excess - shifts / 2)], axis=-1)
    return np.concatenate([flat, lengths.swapaxes(0, 1)], axis=-1, dtype=np.float32)
