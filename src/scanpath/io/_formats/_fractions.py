"""Trackers that give fractions of a screen or a surface: Gazepoint and Pupil Labs."""

import re
from pathlib import Path

import numpy as np

from ..._errors import InputError
from ..._tables import Table, by_group
from .._options import Options
from ._format import Format, best_rows, vendor

_TRUE = r"true|1(\.0*)?|wahr|vrai|verdadero|vero|waar"  # as spreadsheets translate it
_SURFACE_FILE = r"fixations_on_surface_(.*)"


def _gazepoint(table: Table, options: Options) -> None:
    if "@valid" in table.headers:
        table.keep(table.numbers("@valid") == 1)
    # The last valid row has the whole duration.
    fixations = table.groups("subject", "trial", "stimulus", "index")
    table.keep(best_rows(fixations, table.numbers("duration_ms")))
    table["@onset"] = np.round(table.numbers("@onset") * 1000, 6)


def _surface(table: Table, options: Options) -> None:
    on = table.matches("@on", _TRUE)
    if "index" in table:  # Pupil Core has a row per frame
        fixations = table.groups("subject", "trial", "index")
        for axis in "xy":
            table[axis] = by_group(np.where(on, table.numbers(axis), np.nan), fixations, "mean")
        table.keep(best_rows(fixations, 1.0 * on))
    table.blank(~table.matches("@on", _TRUE), "off the surface")
    if "stimulus" not in table and (named := re.fullmatch(_SURFACE_FILE, Path(table.source).stem)):
        table["stimulus"] = named[1]


def _camera(table: Table, options: Options) -> None:
    if "x" not in options.columns:
        raise InputError(
            f"{table.source} has positions in the coordinates of the scene camera, not on a "
            "stimulus. Map them to a surface or a reference image in Pupil Labs' software, and "
            "read that export: surfaces/fixations_on_surface_*.csv, or an enrichment's "
            "fixations.csv."
        )


GAZEPOINT = Format(
    vendor(
        "Gazepoint",
        {
            "stimulus": "MEDIA_NAME",
            "trial": "MEDIA_ID",
            "index": "FPOGID",
            "x": "FPOGX",
            "y": "FPOGY",
            "duration_ms": "FPOGD",
            "@onset": "FPOGS",
            "@valid": "FPOGV",
        },
        markers=("fpog(x|id)",),
        required=("x", "y", "index"),
        ignored="(?!group|condition)",
        runs="x|y|duration_ms",
    ),
    _gazepoint,
    units="fractions",
    duration_unit=1000,
    trials_differ=True,
    file_suffix="_all_gaze|_fixations",
)

_CLOUD = {
    "subject": "recording id",
    "trial": "section id",
    "index": "fixation id",
    "duration_ms": "duration [ms]",
    "x": "fixation x [px]",
    "y": "fixation y [px]",
}
_CORE = {"index": "fixation_id", "duration_ms": "duration", "x": "norm_pos_x", "y": "norm_pos_y"}
PUPIL = (
    Format(
        vendor(
            "Pupil Core surface",
            _CORE | {"@on": "on_surf"},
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
            | {"@on": "fixation detected on surface"},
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
            _CLOUD | {"@on": "fixation detected in reference image"},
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
