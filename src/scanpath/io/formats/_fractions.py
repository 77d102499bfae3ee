"""Trackers that give fractions of a screen or a surface: Gazepoint and Pupil Labs."""

import re
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from ..._errors import InputError
from ..._tables import Table, by_group
from ...data import ONSET
from .._columns import Role
from .._options import Options
from ._format import Export, Format, best_rows, mean_pupil, register, vendor

_TRUE = r"true|1(\.0*)?|wahr|vrai|verdadero|vero|waar"  # as spreadsheets translate it
_SURFACE_FILE = r"fixations_on_surface_(.*)"

_Column = Enum("_Column", "VALID ON LEFT_PUPIL RIGHT_PUPIL")
_PUPILS = _Column.LEFT_PUPIL, _Column.RIGHT_PUPIL


def _gazepoint(table: Table, options: Options) -> Export:
    if _Column.VALID in table.headers:
        table.keep(table.numbers(_Column.VALID) == 1)
    # The last valid row has the whole duration.
    fixations = table.groups("subject", "trial", "stimulus", "index")
    table[Role.PUPIL] = mean_pupil(table, _PUPILS, fixations, options.eye)
    table.keep(best_rows(fixations, table.numbers("duration_ms")))
    table[ONSET] = np.round(table.numbers(ONSET) * 1000, 6)
    return Export(table)


def _surface(table: Table, options: Options) -> Export:
    on = table.matches(_Column.ON, _TRUE)
    if "index" in table:  # Pupil Core has a row per frame
        fixations = table.groups("subject", "trial", "index")
        for axis in "xy":
            table[axis] = by_group(np.where(on, table.numbers(axis), np.nan), fixations, "mean")
        table.keep(best_rows(fixations, 1.0 * on))
    off = ~table.matches(_Column.ON, _TRUE)
    table["x"] = np.where(off, np.nan, table.numbers("x"))
    if "stimulus" not in table and (named := re.fullmatch(_SURFACE_FILE, Path(table.source).stem)):
        table["stimulus"] = named[1]
    return Export(table, blanked={"off the surface": int(off.sum())})


def _camera(table: Table, options: Options) -> Export:
    if "x" not in options.columns:
        raise InputError(
            f"{table.source} has positions in the coordinates of the scene camera, not on a "
            "stimulus. Map them to a surface or a reference image in Pupil Labs' software, and "
            "read that export: surfaces/fixations_on_surface_*.csv, or an enrichment's "
            "fixations.csv."
        )
    return Export(table)


_GAZEPOINT = Format(
    vendor(
        "Gazepoint",
        {
            "stimulus": "MEDIA_NAME",
            "trial": "MEDIA_ID",
            "index": "FPOGID",
            "x": "FPOGX",
            "y": "FPOGY",
            "duration_ms": "FPOGD",
            ONSET: "FPOGS",
            _Column.VALID: "FPOGV",
            _Column.LEFT_PUPIL: "LPD",
            _Column.RIGHT_PUPIL: "RPD",
        },
        markers=("fpog(x|id)",),
        required=("x", "y", "index"),
        ignored="(?!group|condition)",
        runs=("x", "y", "duration_ms"),
        averaged=_PUPILS,
    ),
    _gazepoint,
    units="fractions",
    duration_unit=1000,
    trials_differ=True,
    file_suffix="_all_gaze|_fixations",
)

_CLOUD: dict[Any, str] = {
    Role.START: "start timestamp [ns]",
    "subject": "recording id",
    "trial": "section id",
    "index": "fixation id",
    "duration_ms": "duration [ms]",
    "x": "fixation x [px]",
    "y": "fixation y [px]",
}
_CORE: dict[Any, str] = {
    Role.START: "start_timestamp",
    "index": "fixation_id",
    "duration_ms": "duration",
    "x": "norm_pos_x",
    "y": "norm_pos_y",
}
register(
    _GAZEPOINT,
    Format(
        vendor(
            "Pupil Core surface",
            _CORE | {_Column.ON: "on_surf"},
            markers=("onsurf", "fixationid"),
            ignored="world|starttimestamp|[xy]scaled",
        ),
        _surface,
        space="unstated",
        units="fractions",
        origin="bottom-left",
        file_suffix=_SURFACE_FILE,
    ),
    Format(
        vendor(
            "Pupil Cloud surface",
            _CLOUD
            | {axis: f"fixation {axis} [normalized]" for axis in "xy"}
            | {_Column.ON: "fixation detected on surface"},
            markers=("fixationdetectedonsurface",),
            ignored="(start|end)timestamp",
        ),
        _surface,
        space="unstated",
        units="fractions",
    ),
    Format(
        vendor(
            "Pupil Cloud reference image",
            _CLOUD | {_Column.ON: "fixation detected in reference image"},
            markers=("fixationdetectedinreferenceimage",),
            ignored="(start|end)timestamp",
        ),
        _surface,
        space="stimulus",
    ),
    Format(
        vendor("Pupil Cloud camera", _CLOUD, markers=("fixationxpx", "starttimestampns")),
        _camera,
        space="unstated",
    ),
    Format(
        vendor("Pupil Core camera", _CORE, markers=("normposx", "(start|world)(frame)?index")),
        _camera,
        space="unstated",
    ),
)
