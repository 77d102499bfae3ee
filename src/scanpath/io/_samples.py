"""Fixations from raw samples, by pymovements' velocity threshold (I-VT)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import optional_import
from .._errors import InputError
from .._tables import Table, by_group, time_unit
from .._types import Floats
from ..data import ASSUMED_DEGREES
from ._options import Options

DEGREES_PER_SECOND = 30
WINDOW_MS = 20
SHORTEST_MS = 60
RULE = f"I-VT, under {DEGREES_PER_SECOND} degrees per second for {SHORTEST_MS} ms"


class Detected(NamedTuple):
    rows: NDArray[np.intp]  # each fixation's first sample
    durations: Floats
    points: Floats


def detect(times: Floats, points: Floats, groups: NDArray[np.intp], geometry: float) -> Detected:
    """Find fixations in samples that are sorted by group, then by time in milliseconds."""
    pymovements = optional_import("pymovements", "samples", "Finding fixations in raw samples")
    step = _step(times, groups) or 1
    # A hole in the recording ends a fixation, as does the end of a group.
    breaks = np.append(True, (np.diff(groups) != 0) | (np.diff(times) > 5 * step + WINDOW_MS))
    runs = np.cumsum(breaks) - 1
    firsts = np.flatnonzero(breaks)
    lasts = np.append(firsts[1:], len(times)) - 1
    reach, here = int(np.clip(np.rint(WINDOW_MS / 2 / step), 1, 100)), np.arange(len(times))
    before, after = np.maximum(here - reach, firsts[runs]), np.minimum(here + reach, lasts[runs])
    with np.errstate(all="ignore"):
        seconds = (times[after] - times[before]) / 1000
        velocities = (points[after] - points[before]) / (seconds * geometry)[:, None]
        velocities[np.isnan(points).any(axis=1)] = np.nan
        velocities[lasts[:-1]] = np.nan
        events = pymovements.events.ivt(
            velocities,
            minimum_duration=int(np.clip(np.ceil(SHORTEST_MS / step) - 1, 1, 10**6)),
            velocity_threshold=DEGREES_PER_SECOND,
        ).frame
    first, last = (events[name].to_numpy().astype(np.intp) for name in ("onset", "offset"))
    means = [points[start : stop + 1].mean(axis=0) for start, stop in zip(first, last, strict=True)]
    return Detected(first, times[last] - times[first] + step, np.reshape(means, (-1, 2)))


def rough_pixels_per_degree(options: Options, points: Floats, stated: float = np.nan) -> float:
    """The geometry in the samples' own units, as far as a threshold needs it."""
    size = options.screen_size or options.image_size
    geometry = options.pixels_per_degree or (size and options.screen_pixels_per_degree(size[0]))
    if options.units == "fractions":
        return geometry / size[0] if geometry and size else 1 / ASSUMED_DEGREES
    if geometry or stated > 0:
        return geometry or stated
    known = points[np.isfinite(points)]
    extent = np.percentile(abs(known), 99) if len(known) else 0
    return (max(size) if size else extent or 1) / ASSUMED_DEGREES


def are_samples(table: Table, groups: NDArray[np.intp]) -> bool:
    """Whether rows come at a steady rate, and mostly stay where the one before was."""
    if len(table) < 50:
        return False
    times, points = table.numbers("@time"), _points(table)
    order = np.lexsort((times, groups))
    within = np.diff(groups[order]) == 0
    steps = np.diff(times[order])[within]
    moves = np.hypot(*np.diff(points[order], axis=0)[within].T)
    steps, moves = steps[steps > 0], moves[np.isfinite(moves)]
    if min(len(steps), len(moves)) < max(40, 0.3 * len(table)):
        return False
    low, typical, high = np.percentile(steps, [25, 50, 75])
    spread = np.hypot(*np.diff(np.nanpercentile(points, [2, 98], axis=0), axis=0)[0])
    return bool(high - low < 0.35 * typical and np.median(moves) < 0.05 * spread)


def detect_in_table(table: Table, options: Options, groups: NDArray[np.intp]) -> None:
    """Replace a table's samples by fixations."""
    if "@time" not in table:
        raise InputError(
            f"{table.source} has no column of times, which samples need. Name it with "
            "columns={'time_ms': ...}."
        )
    times = table.numbers("@time")
    table.require("@time", ~np.isnan(times), "filled in on every row")
    order = np.lexsort((times, groups))
    table.keep(order)
    times, groups, points = times[order], groups[order], _points(table)
    unit = time_unit(table.headers.get("@time", "")) or options.time_units.get("@time")
    step = _step(times, groups)
    # Trackers take a sample every 0.25 to 100 ms, which leaves one unit that fits.
    times = (times - times[0]) * (unit or (1000 if step < 0.2 else 1 if step < 200 else 0.001))
    found = detect(times, points, groups, rough_pixels_per_degree(options, points))
    if not len(found.rows):
        raise InputError(f"{table.source} holds raw samples with no fixation in them ({RULE}).")
    table["@onset"] = times - by_group(times, groups, "min")
    table.keep(found.rows)
    for name in "duration_ms", "index":
        del table[name]
    table["duration_ms"], (table["x"], table["y"]) = found.durations, found.points.T
    table.detected = True


def _points(table: Table) -> Floats:
    return np.column_stack([table.numbers("x"), table.numbers("y")])


def _step(times: Floats, groups: NDArray[np.intp]) -> float:
    steps = np.diff(times)[np.diff(groups) == 0]
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0
