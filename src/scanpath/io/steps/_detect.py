"""Detecting events: from a record of raw samples to one of fixations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._errors import InputError
from ..._tables import by_group
from ...data import LOSS, PUPIL
from .._detection import RULE, detect, rough_pixels_per_degree
from .._options import Options
from .._record import Events, Log, Record
from ._events import neighbours


def detect_events(record: Record, options: Options, log: Log) -> Record:
    """A record that already holds fixations is returned as it is."""
    if not record.are_samples or record.time is None:
        return record
    codes = pd.DataFrame({name: labels.codes for name, labels in record.labels.items()})
    groups = np.zeros(len(record), np.intp)
    if record.labels:
        groups = codes.groupby(list(codes), sort=False).ngroup().to_numpy()
    order = np.lexsort((record.time, groups))
    samples, times, groups = record.take(order), record.time[order], groups[order]
    found = detect(times, samples.points, groups, rough_pixels_per_degree(options, samples.points))
    if not len(found.rows):
        raise InputError(f"{record.source} holds raw samples with no fixation in them ({RULE}).")
    log.rules["detection"] = RULE

    onsets, others = times - by_group(times, groups, "min"), found.others
    rows, is_before = neighbours(groups[found.rows], found.rows, groups[others.rows], others.rows)
    events = Events(rows, others.kinds, onsets[others.rows] + others.delays, others.durations)
    after_gap = np.zeros(len(found.rows), bool)
    after_gap[rows[is_before & (others.kinds == LOSS)]] = True
    fixations = samples.take(found.rows)
    extras, (x, y) = fixations.extras, found.means(samples.points).T
    if PUPIL in extras and extras[PUPIL].dtype.kind in "iuf":
        extras = extras.assign(**{PUPIL: found.means(samples.extras[PUPIL].to_numpy(float))})
    return replace(
        fixations,
        x=x,
        y=y,
        duration_ms=found.durations,
        onset_ms=onsets[found.rows],
        after_gap=fixations.after_gap | after_gap,
        spans=np.zeros(len(found.rows), bool),
        extras=extras,
        events=Events._make(column[rows >= 0] for column in events),
        are_samples=False,
    )
