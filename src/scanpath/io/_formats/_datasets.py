"""The formats of other toolboxes and of public data sets."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from ..._checks import listing
from ..._errors import InputError
from ..._tables import Delimited, Header, Table, TextFile, as_frame, by_group
from .._options import Options
from ._format import Format, best_rows, table_of, vendor

EMHMM = Format(
    vendor(
        "EMHMM",
        {
            "subject": "SubjectID",
            "trial": "TrialID",
            "stimulus": ("StimuliID", "StimulusID"),
            "x": "FixX",
            "y": "FixY",
            "duration_ms": "FixD",
        },
        markers=("subjectid", "trialid", "fixx", "fixy"),
        unless="image.*|stimulus(name)?|picture|.*dur.*|.*index",
    ),
    space="unstated",
    duration_unit=None,
)

MULTIMATCH = Format(
    vendor(
        "multimatch-gaze",
        {"x": "start_x", "y": "start_y", "duration_ms": "duration", "@kind": "label"},
        markers=("startx", "starty", "duration"),
        unless="subj.*|participant.*|trial.*|stim.*|image.*",
    ),
    # The package also takes REMoDNaV's events, where FIXA marks a fixation.
    lambda table, options: table.keep(table.matches("@kind", "|fixa.*")),
    duration_unit=1000,
)


def _pymovements(table: Table, options: Options) -> None:
    table.keep(table.matches("@kind", "fixation.*"))
    if len(kinds := table.names("@kind").categories) > 1:
        raise InputError(f"{table.source} has the events {listing(kinds)}. Keep one kind.")


PYMOVEMENTS = Format(
    vendor(
        "pymovements events",
        {
            "subject": ("subject_id", "subject", "participant_id"),
            "trial": ("trial_id", "trial"),
            "stimulus": ("stimulus", "stimulus_id", "image"),
            "@kind": "name",
            "@eye": "eye",
            "@time": "onset",
            "duration_ms": "duration",
            "x": "location_x",
            "y": "location_y",
        },
        markers=("name", "onset", "offset", "locationx"),
    ),
    _pymovements,
    trials_differ=True,
)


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


COCO = Format(
    vendor(
        "COCO-Search18",
        {"stimulus": "name", "subject": "subject", "x": "X", "y": "Y", "duration_ms": "T"},
    ),
    space="stimulus",
    first_fixation="imposed",
)


def is_coco(head: str) -> bool:
    return bool(re.match(r"\s*\[\s*\{", head)) and '"X"' in head


def read_coco(file: TextFile, options: Options) -> Table:
    """Durations go with the fixations from the first on, and are unknown where they run out."""
    parts: dict[str, list[Any]] = defaultdict(list)
    seen: Counter[Any] = Counter()
    owners, trials = [], []
    records = file.json()
    plain = (str, int, float, bool)
    entries = (entry for record in records if isinstance(record, dict) for entry in record.items())
    keys = list(dict.fromkeys(key for key, value in entries if isinstance(value, plain)))[:50]
    for number, record in enumerate(records, 1):
        found: Any = record if isinstance(record, dict) else {}
        x, y, durations = found.get("X"), found.get("Y"), found.get("T") or []
        if not all(isinstance(values, list) for values in (x, y, durations)) or len(x) != len(y):
            raise InputError(f"{file.path}, record {number}: X and Y must be lists of one length.")
        cells = {key: [found.get(key)] * len(x) for key in keys}
        cells |= {"X": x, "Y": y, "T": (durations + [None] * len(x))[: len(x)]}
        for key, values in cells.items():
            parts[key] += values
        viewing = tuple(str(found.get(key)) for key in ("name", "subject", "task"))
        owners += [number] * len(x)
        trials += [seen[viewing]] * len(x)
        seen[viewing] += 1
    parts["trial"] = trials
    table = table_of(COCO.layout, parts, options, str(file.path), lambda i: f"record {owners[i]}")
    table["@width"], table["@height"] = 1680.0, 1050.0
    return table


VOC = Format(
    vendor(
        "VOC 2012 Actions",
        {"@time": "timestamp", "x": "x_screen", "y": "y_screen", "@kind": "event"},
        ignored="pupil",
    ),
    placement="fit",
)
_VOC_NAME = re.compile(r"(\d{3})_(\d{4}_\d{6}\.jpg)\.txt")
_VOC_COLUMNS = ["timestamp", "pupil_diameter", "pupil_area", "x_screen", "y_screen", "event"]
_VOC_TASKS = dict.fromkeys((6, 7, 8, 9, 10, 11, 18, 20), "action")
_VOC_TASKS |= dict.fromkeys((15, 17, 21, 22), "context")
_VOC_SAMPLE_MS = 2


def is_voc(file: TextFile) -> bool:
    row = r"[^\n]*\n(?:\S+[ \t]+){5}[A-Z]\s"
    return bool(_VOC_NAME.fullmatch(file.path.name) and re.match(row, file.head))


def read_voc(file: TextFile, options: Options) -> Table:
    """A fixation is a run of F, at its mean position."""
    delimiter = "\t" if "\t" in file.head[-100:] else " "
    table = Delimited(file, delimiter, Header(_VOC_COLUMNS, VOC.layout), 1).table(options.columns)
    fixating = table.matches("@kind", "F")
    runs = np.cumsum(~fixating)[fixating]
    times = table.numbers("@time") / 1000
    onsets = (times - times[:1])[fixating]
    table.keep(fixating)
    table["x"], table["y"] = (by_group(table.numbers(axis), runs, "mean") for axis in "xy")
    table["@onset"] = onsets
    table["duration_ms"] = by_group(onsets, runs, "max") - onsets + _VOC_SAMPLE_MS
    table.keep(best_rows(runs))
    subject, table["stimulus"] = _VOC_NAME.findall(file.path.name)[0]
    table["subject"], table["task"] = subject, _VOC_TASKS.get(int(subject), "unknown")
    table["@screen_width"], table["@screen_height"] = 1280.0, 1024.0
    return table
