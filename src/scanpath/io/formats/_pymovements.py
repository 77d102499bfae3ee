"""The objects of pymovements, and its saved tables of events."""

from typing import Any

import numpy as np
import pandas as pd

from ..._checks import listing
from ..._errors import InputError
from ..._tables import Table, as_frame
from .._columns import Role
from .._options import Options
from ._format import Export, Format, register, split_events, vendor


def _prepare(table: Table, options: Options) -> Export:
    kinds = {"saccade": "saccade.*", "blink": "blink.*"}
    others = split_events(table, Role.KIND, "fixation.*", kinds)
    if len(names := table.names(Role.KIND).categories) > 1:
        raise InputError(f"{table.source} has the events {listing(names)}. Keep one kind.")
    return Export(table, others)


EVENTS = Format(
    vendor(
        "pymovements events",
        {
            "subject": ("subject_id", "subject", "participant_id"),
            "trial": ("trial_id", "trial"),
            "stimulus": ("stimulus", "stimulus_id", "image"),
            Role.KIND: "name",
            Role.EYE: "eye",
            Role.TIME: "onset",
            "duration_ms": "duration",
            "x": "location_x",
            "y": "location_y",
        },
        markers=("name", "onset", "offset", "locationx"),
    ),
    _prepare,
    trials_differ=True,
)
register(EVENTS)


def pymovements_frame(source: Any) -> pd.DataFrame:
    """The events of a pymovements object or, for a Gaze that has none, its samples."""
    events = getattr(source, "events", source)
    has_events = len(getattr(events, "frame", ()))
    frame = as_frame(events.frame if has_events else getattr(source, "samples", None))
    if frame is None:
        raise InputError(f"A pymovements source must be a Gaze or Events; got {type(source)}.")
    nested, prefix = ("location", "location_") if has_events else ("pixel", "")
    if nested in frame:
        # Binocular positions are left then right.
        points = np.array([p if np.ndim(p) else [np.nan] * 4 for p in frame.pop(nested)], object)
        points = np.array([point[2:4] if len(point) > 2 else point for point in points], float)
        frame[f"{prefix}x"], frame[f"{prefix}y"] = points.T
    if f"{prefix}x" not in frame:
        raise InputError(
            "The pymovements data have no positions in pixels. For events, call "
            "compute_event_properties(('location', {'position_column': 'pixel'})) first."
        )
    keys = [key for key in source.trial_columns or [] if key in frame]
    if keys and not {"trial", "trial_id"} >= set(keys):
        frame["trial_id"] = frame[keys].astype(str).agg("/".join, axis=1)
    return frame if has_events else frame.drop(columns=["position", "velocity"], errors="ignore")
