"""Sorting rows into scanpaths, and finding their gaps."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._errors import InputError
from .._ragged import ragged_range
from .._tables import natural_key, natural_values
from ..data import GAP, KEYS, MISSING_AT_END, Scanpaths

MAX_SCANPATH = 100_000


def arrange(
    frame: pd.DataFrame, details: pd.DataFrame, where: Callable[[int], str], notes: list[str]
) -> Scanpaths:
    """Sort the rows that have a position into scanpaths.

    `frame` has a default index and categorical labels, and `where` describes one of its rows.
    Its columns are taken out of it. `details` may give each row's "@time" and "@file".
    """
    order, first, scattered = _group(frame)
    if "@file" in details and "index" not in frame:  # a scanpath never runs on into the next file
        joins = _changes(details["@file"].to_numpy()[order]) & ~first
        if "trial" in frame and joins.any():
            raise InputError(
                f"{where(order[joins.argmax()])} is a duplicate of the trial that ends at "
                f"{where(order[joins.argmax() - 1])}. Read one file, or renumber the trials."
            )
        first |= joins
        scattered &= not joins.any()
    index = None
    if "index" in frame:
        order, first, index = _follow_index(frame, order, first, where)
    elif "@time" in details:
        order = _follow_time(frame, details["@time"].to_numpy(), order, first, where)
    elif scattered and "trial" not in frame:
        notes.append(
            "A subject's rows on one stimulus are not all adjacent, and are joined in the order "
            "of the table. If they are repeated viewings, add a trial column."
        )
    starts, lengths = _runs(first)
    if lengths.max() > MAX_SCANPATH:
        raise InputError(
            f"{where(order[starts[lengths.argmax()]])}: a scanpath must have at most "
            f"{MAX_SCANPATH:,} fixations; got {lengths.max():,}. The table should have a row per "
            "fixation, or a column of times, and columns that name the subject and the stimulus."
        )
    heads = order[starts]
    keys = _keys(pd.DataFrame({name: frame[name].array[heads] for name in KEYS if name in frame}))

    # Each column is freed once it is sorted, so the next can have its memory.
    arrays = {name: frame.pop(name) for name in list(frame)}
    arrays = {name: cells for name, cells in arrays.items() if name not in (*KEYS, "index")}
    columns = {name: _take(arrays.pop(name), order) for name in list(arrays)}
    if index is None:
        index = ragged_range(np.zeros_like(starts), lengths)
    else:
        columns[GAP][_skips(index, starts, lengths)] = True
    columns = {"index": index} | columns

    unplaced = np.isnan(columns["x"]) | np.isnan(columns["y"])
    if unplaced.all():
        raise InputError(f"{where(0)}: neither this row nor any other has both an x and a y.")
    if unplaced.any():
        columns[GAP] |= np.roll(unplaced, 1) & ~first
        placed = np.where(unplaced, -1, np.arange(len(unplaced)))
        at_end = starts + lengths - 1 - np.maximum.reduceat(placed, starts)
        if (at_end < lengths)[at_end > 0].any():  # no later row could mark these
            earlier = pd.to_numeric(columns.get(MISSING_AT_END, 0), errors="coerce")
            columns[MISSING_AT_END] = np.nan_to_num(earlier) + at_end.repeat(lengths)
        columns = {name: column[~unplaced] for name, column in columns.items()}
        lengths = np.add.reduceat(~unplaced, starts, dtype=np.intp)
    return Scanpaths(keys[lengths > 0], columns, lengths[lengths > 0])


def _take(cells: pd.Series, rows: NDArray[np.intp]) -> NDArray[Any]:
    values = cells.to_numpy()
    if values.dtype == bool and not values.any():
        return np.zeros(len(rows), bool)
    return values.take(rows, mode="clip")  # checking the rows would take a third longer


def _keys(keys: pd.DataFrame) -> pd.DataFrame:
    """Number the trials, or count a subject's viewings of a stimulus if none are named."""
    if "trial" in keys:
        values = natural_values(keys["trial"].cat.categories.tolist(), ".")
        whole = values.dtype.kind == "i"
        return keys.assign(trial=keys["trial"].cat.rename_categories(values)) if whole else keys
    starts, lengths = _runs(_changes(*(keys[name].cat.codes.to_numpy() for name in keys)))
    return keys.assign(trial=ragged_range(np.zeros_like(starts), lengths))


def _runs(first: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The starts and lengths of the runs whose first rows are marked."""
    starts = np.flatnonzero(first)
    return starts, np.diff(starts, append=len(first))


def _changes(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the first row, and each that differs from the one before."""
    changes = np.zeros(len(columns[0]), bool)
    changes[0] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return changes


def _natural_ranks(names: list[str]) -> NDArray[np.unsignedinteger]:
    ranks = np.argsort(sorted(range(len(names)), key=lambda i: natural_key(names[i])))
    return ranks.astype(np.min_scalar_type(len(names)))  # narrow integers get a radix sort


def _group(frame: pd.DataFrame) -> tuple[NDArray[np.intp], NDArray[np.bool_], bool]:
    """Return a stable order by labels, each group's first row, and whether any was scattered."""
    labels = [frame[name].array for name in KEYS if name in frame]
    # Sorting blocks of adjacent rows is far quicker than sorting rows.
    starts, lengths = _runs(_changes(*(label.codes for label in labels)))
    ranks = [_natural_ranks(label.categories.tolist())[label.codes[starts]] for label in labels]
    blocks = np.lexsort(ranks[::-1])
    starts, lengths, new = starts[blocks], lengths[blocks], _changes(*(r[blocks] for r in ranks))
    first = np.zeros(len(frame), dtype=bool)
    first[(np.cumsum(lengths) - lengths)[new]] = True
    return ragged_range(starts, lengths), first, not new.all()


def _follow_index(
    frame: pd.DataFrame,
    order: NDArray[np.intp],
    first: NDArray[np.bool_],
    where: Callable[[int], str],
) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.int64]]:
    """Sort each group by its index or, where the index repeats, split it into viewings."""
    index = _take(frame["index"], order)
    falls = np.append(False, index[1:] <= index[:-1]) & ~first
    if not falls.any():
        return order, first, index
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
    order = np.where(repeats, order, order[by_index])
    return order, first | restarts, _take(frame["index"], order)


def _follow_time(
    frame: pd.DataFrame,
    times: NDArray[np.float64],
    order: NDArray[np.intp],
    first: NDArray[np.bool_],
    where: Callable[[int], str],
) -> NDArray[np.intp]:
    """Sort each group by time, unless that would shuffle two viewings together."""
    group = np.cumsum(first) - 1
    # A row with no time stays behind the one before it.
    times = pd.Series(times[order]).groupby(group).ffill().fillna(-1e300).to_numpy()
    falls = (times < np.roll(times, 1)) & ~first
    if not falls.any():
        return order
    by_time = np.lexsort((times, group))
    order, steps = order[by_time], np.diff(times[by_time])
    durations = frame["duration_ms"].to_numpy()[order][:-1]
    within = ~first[1:] & np.isin(group, group[falls])[1:]
    clash = steps == 0
    if (timed := within & (steps > 1e-12) & (durations > 1e-12)).any():
        # Times have the unit in which a step is about as long as a fixation.
        unit = 1000 ** np.rint(np.median(np.log10(durations[timed]) - np.log10(steps[timed])) / 3)
        clash |= steps < 0.5 * durations / unit
    if "trial" not in frame and (clash & within).any():
        at = (clash & within).argmax()
        raise InputError(
            f"{where(order[at + 1])}: this fixation overlaps in time with that of "
            f"{where(order[at])}. If they are repeated viewings, add a trial column."
        )
    return order


def _skips(
    index: NDArray[np.int64],
    starts: NDArray[np.intp],
    lengths: NDArray[np.intp],
) -> NDArray[np.intp]:
    """The rows before which the index shows that a fixation was taken out."""
    openings = index[starts]
    sparse = index[starts + lengths - 1] - openings >= lengths
    rows = ragged_range(starts[sparse] + 1, lengths[sparse] - 1)
    skips = rows[index[rows] - index[rows - 1] > 1]
    if 2 * len(skips) > len(index) - len(starts):  # times, or 10, 20, 30: an order but not a count
        return skips[:0]
    base = openings.min()
    if base in (0, 1) and 2 * (openings == base).sum() > len(openings):  # not a running count
        return np.append(skips, starts[openings > base])
    return skips
