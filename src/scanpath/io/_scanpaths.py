"""Sorting rows into scanpaths, and finding their gaps."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._errors import InputError
from ..data._gaze import GAP, KEYS, ragged_range
from ._cells import natural_values

MAX_SCANPATH = 100_000


def arrange(
    frame: pd.DataFrame, where: Callable[[int], str], notes: list[str]
) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """Return the rows that have a position, scanpath after scanpath, and the scanpaths' lengths.

    `frame` has a default index and categorical labels, and `where` describes one of its rows.
    """
    order, first, scattered = _group(frame)
    if "index" in frame:
        order, first = _follow_index(frame, order, first, where)
    elif scattered and "trial" not in frame:
        notes.append(
            "A subject's rows on one stimulus are not all adjacent, and are joined in the order "
            "of the table. If they are repeated viewings, add a trial column."
        )
    if (np.diff(order) != 1).any():
        frame = frame.take(order)
    starts, lengths = _runs(first)
    if lengths.max() > MAX_SCANPATH:
        raise InputError(
            f"{where(order[starts[lengths.argmax()]])}: a scanpath must have at most "
            f"{MAX_SCANPATH:,} fixations; got {lengths.max():,}. The table should have a row per "
            "fixation, not per sample, and columns that name the subject and the stimulus."
        )

    if "index" not in frame:
        frame = frame.assign(index=ragged_range(np.zeros_like(starts), lengths))
    if "trial" in frame:
        trials = frame["trial"].array
        values = natural_values(trials.categories.tolist(), ".")
        trial = trials.rename_categories(values) if values.dtype.kind == "i" else trials
    else:
        repeats = frame.iloc[starts].groupby(list(KEYS[:3]), observed=True).cumcount()
        trial = np.repeat(repeats.to_numpy(), lengths)

    placed = frame["x"].notna().to_numpy() & frame["y"].notna().to_numpy()
    if not placed.any():
        raise InputError(f"{where(0)}: neither this row nor any other has both an x and a y.")
    gaps = frame[GAP].to_numpy() | _skips(frame["index"].to_numpy(), first)
    frame = frame.assign(trial=trial, **{GAP: gaps | (np.roll(~placed, 1) & ~first)})
    if not placed.all():
        frame = frame[placed]
        lengths = np.add.reduceat(placed, starts, dtype=np.intp)
    return frame, lengths[lengths > 0]


def _runs(first: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The starts and lengths of the runs whose first rows are marked."""
    starts = np.flatnonzero(first)
    return starts, np.diff(starts, append=len(first))


def _changes(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the first row, and each that differs from the one before."""
    return np.append(True, np.any([column[1:] != column[:-1] for column in columns], axis=0))


def _natural_ranks(names: list[str]) -> NDArray[np.intp]:
    """Rank names so that s2 comes before s10."""
    padded = [(re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name) for name in names]
    return np.argsort(sorted(range(len(names)), key=padded.__getitem__))


def _group(frame: pd.DataFrame) -> tuple[NDArray[np.intp], NDArray[np.bool_], bool]:
    """Return a stable order by labels, each group's first row, and whether any was scattered."""
    labels = [frame[name].array for name in KEYS if name in frame]
    # Sorting blocks of adjacent rows is far quicker than sorting rows.
    starts, lengths = _runs(_changes(*(label.codes for label in labels)))
    ranks = np.array(
        [_natural_ranks(label.categories.tolist())[label.codes[starts]] for label in labels]
    )
    blocks = np.lexsort(ranks[::-1])
    starts, lengths, new = starts[blocks], lengths[blocks], _changes(*ranks[:, blocks])
    first = np.zeros(len(frame), dtype=bool)
    first[(np.cumsum(lengths) - lengths)[new]] = True
    return ragged_range(starts, lengths), first, not new.all()


def _follow_index(
    frame: pd.DataFrame,
    order: NDArray[np.intp],
    first: NDArray[np.bool_],
    where: Callable[[int], str],
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Sort each group by its index or, where the index repeats, split it into viewings."""
    index = frame["index"].to_numpy()[order]
    falls = (index <= np.roll(index, 1)) & ~first
    if not falls.any():
        return order, first
    group = np.cumsum(first) - 1
    by_index = np.lexsort((index, group))
    repeated = ~_changes(group, index[by_index])
    repeats = np.isin(group, group[repeated])

    # A new viewing starts from the lowest index. Any other repeat could be a copied row, or rows
    # of two viewings shuffled together.
    restarts = falls & repeats
    points = frame[["x", "y"]].to_numpy()[order]
    clear = (index == index[by_index][first][group]) & _changes(index, *points.T)
    unclear = restarts if "trial" in frame else restarts & ~clear
    if unclear.any():
        at = np.flatnonzero(repeated & (group == group[unclear.argmax()]))[0]
        earlier, row = order[by_index[[at - 1, at]]]
        labels = ", ".join(f"{name} {frame[name].iloc[row]!r}" for name in KEYS if name in frame)
        raise InputError(
            f"{where(row)}: index {frame['index'].iloc[row]} of {labels} is a duplicate of "
            f"{where(earlier)}. Remove the copy, or tell viewings apart with a trial column."
        )
    return np.where(repeats, order, order[by_index]), first | restarts


def _skips(index: NDArray[np.int64], first: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the rows before which the index shows that a fixation was taken out."""
    steps = index - np.roll(index, 1)
    skips = (steps > 1) & ~first
    if 2 * skips.sum() > (~first).sum():  # times, or 10, 20, 30: an order but not a count
        return np.zeros_like(first)
    openings = index[first]
    base = openings.min()
    if base in (0, 1) and 2 * (openings == base).sum() > len(openings):  # not a running count
        skips[first] = openings > base
    return skips
