"""Cutting scanpaths into unbroken runs, so that a gap never becomes a saccade."""

import numpy as np

from .._ragged import Ragged
from .._types import Flags, Floats


class Sequences(Ragged):
    """The scored fixations of a study, in runs that no gap interrupts.

    Attributes
    ----------
    points : ndarray, shape (n, 2)
        (x, y) in pixels, all on the image. An imposed first fixation is not among them.
    durations : ndarray, shape (n,)
        Milliseconds; NaN if unknown.
    lengths : ndarray, shape (n_runs,)
        The number of points in each run, at least 1.
    scanpath : ndarray, shape (n_runs,)
        The position in the data of each run's scanpath.
    origins : ndarray, shape (n_runs, 2)
        Where the eyes came from to the run's first point: the image centre, the imposed
        fixation, or NaN after a gap.
    rows : ndarray, shape (n,)
        Each point's row in `GazeData.to_frame`.
    n_off_image : int
        The number of fixations that are off their image.
    """

    n_off_image: int


def cut(fixations: Ragged, inside: Flags, centers: Floats, imposed: bool) -> Sequences:
    """Cut scanpaths, which have a row of `centers` each, into runs."""
    points, after_gap = np.column_stack([fixations.x, fixations.y]), fixations.after_gap
    first = ~fixations.follows()
    # Behind a gap, a scanpath's first row is not the fixation that viewing began with.
    opening = first & ~after_gap
    scored = inside & ~opening if imposed else inside
    reached = np.roll(inside, 1) & ~first & ~after_gap  # by a saccade from the row before
    rows = np.flatnonzero(scored)
    begins = np.flatnonzero(~(reached & np.roll(scored, 1))[rows])
    heads = rows[begins]
    scanpath = np.searchsorted(fixations.offsets, heads, side="right") - 1

    origins = np.where(reached[heads, None], points[heads - 1], np.nan)
    origins = np.where(opening[heads, None], centers[scanpath], origins)
    lengths = np.diff(begins, append=len(rows))
    per_point = {"points": points[rows], "durations": fixations.duration_ms[rows], "rows": rows}
    sequences = Sequences(lengths, per_point, {"scanpath": scanpath, "origins": origins})
    sequences.n_off_image = int((~inside).sum())
    return sequences
