"""Rules that leave fixations out, or mark the one that viewing began with."""

import numpy as np

from .._errors import InputError
from .._tables import UNSHOWN
from ..data import ONSET
from ._fixations import Rows
from ._options import Options


def clean(rows: Rows, options: Options) -> None:
    """Apply the options, and record them in `rows.rules`."""
    frame, details = rows.frame, rows.details
    timed = ONSET in frame and frame[ONSET].dtype.kind in "iuf"
    if options.at_onset and "@spans" not in details:
        if not timed:
            raise InputError(
                "at_onset= needs to know when each image appeared, and the file does not say. "
                f"Add a column {ONSET}, counted from the image's onset."
            )
        details["@spans"] = frame[ONSET] < 0

    if "@spans" in details:
        spans = details["@spans"].to_numpy() == 1
        onsets = frame[ONSET].to_numpy(float) if timed else np.full(len(frame), np.nan)
        left = frame["duration_ms"].to_numpy() + onsets
        rows.blank(spans & (left <= 0), UNSHOWN)
        spans = spans & ~(left <= 0)
        if spans.any():
            rows.rules["at_onset"] = options.at_onset or "keep"
        if options.at_onset == "cut":
            frame["duration_ms"] = frame["duration_ms"].mask(spans, left)
            if timed:
                frame[ONSET] = frame[ONSET].mask(spans, 0)
        elif options.at_onset == "drop":
            rows.blank(spans, "begun before the image's onset")
        frame["@spans"] = spans

    if shortest := options.min_duration_ms:
        if frame["duration_ms"].isna().all():
            raise InputError("min_duration_ms= needs durations, and these data have none.")
        rows.rules["min_duration_ms"] = shortest
        rows.blank(frame["duration_ms"].to_numpy() < shortest, f"shorter than {shortest:g} ms")
