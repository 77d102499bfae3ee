"""When fixations began, and cutting scanpaths by time."""

import numpy as np
import pandas as pd

from .._ragged import Ragged
from .._types import Flags, Floats, Indices
from ._columns import GAP, MISSING_AT_END, ONSET
from ._labels import Labels


def no_events(n_scanpaths: int) -> Ragged:
    columns = {"event": np.empty(0, object), ONSET: np.empty(0), "duration_ms": np.empty(0)}
    return Ragged(np.zeros(n_scanpaths, np.intp), columns)


def is_untimed(fixations: Ragged) -> Flags:
    """Mark the scanpaths that have no onset at all."""
    return fixations.sum(~np.isnan(fixations.onset_ms)) == 0


def estimate_onsets(fixations: Ragged) -> Floats:
    """Each fixation's onset or, in a scanpath without any, the sum of the durations before it."""
    durations, gaps = fixations.duration_ms, fixations.after_gap

    def sum_before(values: Floats) -> Floats:
        totals = values.cumsum() - values
        return totals - fixations.spread(totals[fixations.starts])

    # After a fixation that is missing, or lacks its duration, the time is unknown.
    unknown = gaps | (sum_before(np.isnan(durations) + gaps * 1.0) > 0) | np.isnan(durations).all()
    summed = np.where(unknown, np.nan, sum_before(np.nan_to_num(durations)).round(6))
    return np.where(fixations.spread(is_untimed(fixations)), summed, fixations.onset_ms)


def overlaps(rows: Ragged, start: float, end: float) -> Flags:
    """Mark the fixations or events that lie at least partly in a window."""
    onsets = rows.onset_ms
    return (onsets < end) & ((onsets >= start) | (onsets + rows.duration_ms > start))


def clip(rows: Ragged, start: float, end: float) -> Ragged:
    """The part of each fixation or event that lies in a window."""
    rows = rows.repeat(overlaps(rows, start, end))
    onsets, ends = np.maximum(rows.onset_ms, start), rows.onset_ms + rows.duration_ms
    clipped = (np.minimum(ends, end) - onsets).round(6)
    is_cut = (rows.onset_ms < start) | (ends > end)
    return rows.with_rows(onset_ms=onsets, duration_ms=np.where(is_cut, clipped, rows.duration_ms))


def clip_scanpaths(fixations: Ragged, n_missing: Indices, start: float, end: float) -> Ragged:
    """`clip`, so that what is cut off is neither joined by a saccade nor counted as lost.

    `n_missing` is the number of fixations missing before each. Scanpaths may become empty.
    """
    kept, follows = overlaps(fixations, start, end), fixations.follows()
    after_cut = follows & ~np.roll(kept, 1)
    # Fixations that are missing before one that was under way at the start are outside.
    n_missing = np.where(fixations.onset_ms <= start, 0, n_missing)
    index, base = fixations.index, fixations.index[fixations.starts].min()
    gaps = fixations.after_gap | after_cut
    if base in (0, 1):  # a first index above the base would tell of lost fixations
        scanpath = fixations.spread(np.arange(len(fixations)))[kept]
        timed, heads = np.unique(scanpath, return_index=True)
        heads, shifts = np.flatnonzero(kept)[heads], np.zeros(len(fixations), index.dtype)
        shifts[timed] = np.where(gaps[heads], index[heads] - base - n_missing[heads], 0)
        index = index - fixations.spread(shifts)
    result = clip(fixations.with_rows(index=index, **{GAP: gaps}), start, end)

    if MISSING_AT_END not in fixations.per_part:
        return result
    lasts = fixations.offsets[1:] - 1
    ends = fixations.onset_ms[lasts] + np.nan_to_num(fixations.duration_ms[lasts])
    counts = count_missing_at_end(fixations) * (ends < end)
    return result.with_parts(**{MISSING_AT_END: Labels.of(counts * 1.0)})  # type: ignore[arg-type]


def count_missing_at_end(fixations: Ragged) -> Indices:
    """For each scanpath, the rows without a position that followed its last fixation."""
    labels = fixations.per_part.get(MISSING_AT_END)
    if not isinstance(labels, Labels):
        return np.zeros(len(fixations), np.intp)
    return pd.to_numeric(labels.column(), errors="coerce").fillna(0).to_numpy(np.intp)
