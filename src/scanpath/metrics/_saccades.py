"""Scanpaths as the saccades that MultiMatch compares, and their simplification."""

import math
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .._checks import check_float
from .._errors import InputError
from .._ragged import Ragged
from ._paths import durations_of

FEWEST_FIXATIONS = 3


class Simplification(NamedTuple):
    """The limits under which MultiMatch merges two saccades around a brief fixation.

    Attributes
    ----------
    amplitude : float
        Shorter saccades merge. In the units of the paths; often a tenth of the diagonal.
    direction : float
        So do those that turn by fewer degrees.
    duration_ms : float
        A fixation of fewer milliseconds counts as brief.
    """

    amplitude: float
    direction: float = 45.0
    duration_ms: float = 300.0


class _Saccade(NamedTuple):
    dx: float
    dy: float
    x: float
    y: float
    duration: float  # of the fixation that it leaves

    def plus(self, first: "_Saccade", second: "_Saccade") -> "_Saccade":
        return _Saccade(first.dx + second.dx, first.dy + second.dy, *self[2:])


def to_saccades(paths: Ragged, simplify: Simplification | None) -> Ragged:
    """Rows of dx, dy, x, y, direction, amplitude, duration. Too short a path gets none."""
    lengths, durations = paths.lengths, durations_of(paths)
    leaves = (lengths >= FEWEST_FIXATIONS).repeat(lengths)
    leaves[paths.offsets[1:][lengths > 0] - 1] = False
    first = np.flatnonzero(leaves)
    starts = paths.points[first, :2]
    rows = np.column_stack([paths.points[first + 1, :2] - starts, starts, durations[first]])
    offsets = first.searchsorted(paths.offsets)
    if simplify is not None:
        limits = _check(simplify)
        if np.isnan(durations).any():
            raise InputError("Simplification needs every fixation's duration: pass (n, 3) paths.")
        simplified = [
            _simplify(list(map(_Saccade._make, saccades.tolist())), durations[end - 1], limits)
            if len(saccades)
            else []
            for saccades, end in zip(np.split(rows, offsets[1:-1]), paths.offsets[1:], strict=True)
        ]
        rows = np.array([saccade for path in simplified for saccade in path]).reshape(-1, 5)
        offsets = np.array([0, *accumulate(map(len, simplified))], np.intp)
    dx, dy = rows[:, 0], rows[:, 1]
    columns = [rows[:, :4], np.arctan2(dy, dx), np.hypot(dx, dy), np.fmax(rows[:, 4], 0)]
    return Ragged(np.diff(offsets), {"points": np.column_stack(columns)})


def _check(simplify: Simplification) -> Simplification:
    if not isinstance(simplify, Simplification):
        raise InputError(f"simplify must be a metrics.Simplification or None; got {simplify!r}.")
    for name, value in simplify._asdict().items():
        check_float(name, value, allow_zero=True)
    return simplify


def _simplify(saccades: list[_Saccade], last: float, limits: Simplification) -> list[_Saccade]:
    """Merge by direction and by amplitude in turn, until a round removes nothing.

    The rules for a short last saccade are those of multimatch-gaze, so that results agree. It is
    added to the saccade before it as that was before the pass, and does not count as a removal.
    """

    def aligned(a: _Saccade, b: _Saccade) -> bool:
        cross, dot = a.dx * b.dy - a.dy * b.dx, a.dx * b.dx + a.dy * b.dy
        turn = math.degrees(math.atan2(abs(cross), dot)) if cross or dot else math.inf
        return turn < limits.direction and b.duration < limits.duration_ms

    def short(a: _Saccade, next_duration: float) -> bool:
        brief = min(a.duration, next_duration) < limits.duration_ms
        return brief and math.hypot(a.dx, a.dy) < limits.amplitude

    count = len(saccades)
    while True:
        straight, _ = _merge_pairs(saccades, aligned)
        saccades, last_kept = _merge_pairs(straight, lambda a, b: short(a, b.duration))
        previous, count = count, len(saccades)
        if last_kept and count > 1 and short(straight[-1], last):
            saccades[-2:] = [saccades[-2].plus(*straight[-2:])]
        if count == previous:
            return saccades


def _merge_pairs(
    saccades: list[_Saccade], mergeable: Callable[[_Saccade, _Saccade], bool]
) -> tuple[list[_Saccade], bool]:
    """One pass from the front. Also whether the last saccade stayed as it was."""
    merged, i = [], 0
    while i + 1 < len(saccades):
        a, b = saccades[i : i + 2]
        joined = mergeable(a, b)
        merged.append(a.plus(a, b) if joined else a)
        i += 2 if joined else 1
    return merged + saccades[i:], i < len(saccades)
