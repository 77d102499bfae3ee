"""Tobii Pro Lab and Tobii Studio, whose exports repeat a fixation over its samples."""

from typing import Any

import numpy as np
import pandas as pd

from ..._errors import InputError
from ..._tables import Table, by_group, squash, time_unit
from .._options import Options
from .._samples import detect_in_table
from ._format import Format, best_rows, note_screen, vendor

_CALIBRATION = r"eye ?tracker (calibration|validation)|calibration|no ?media"
_PER_SAMPLE = (
    "gaze|pupil|eye|validity|mouse|aoi|average|computer|sensor|export|recording(?!name)|fixation|"
    "client|viewport|fullpage|presented|original|media|saccad|cam|distance|localtime|datetime|"
    "event|key|studio|external|segment|scene|stimuli|webgroup|micro|absolute|relative|data|"
    "descriptor|number|mapped|irmarker|gyro|accel|head|assisted|manually|galvanic|ungrouped|strict"
)
_SAMPLES = {"ignored": _PER_SAMPLE, "runs": "@time"}
_WHO: dict[str, Any] = {
    "subject": "Participant name",
    "@recording": "Recording name",
    "@time": ("Recording timestamp", "Timestamp"),
}
_PRO_LAB: dict[str, Any] = _WHO | {
    "stimulus": ("Presented Media name", "Presented Stimulus name"),
    "@title": "Presented Stimulus name",
    "@event": "Event",
    "@sensor": "Sensor",
    "@width": ("Original Media width", "Presented Media width"),
    "@height": ("Original Media height", "Presented Media height"),
    "@shown_width": "Presented Media width",
    "@shown_height": "Presented Media height",
    "@left": "Presented Media position X",
    "@top": "Presented Media position Y",
    "@screen_width": "Recording resolution width",
    "@screen_height": "Recording resolution height",
}
_PRO_LAB_EVENTS: dict[str, Any] = _PRO_LAB | {
    "@kind": "Eye movement type",
    "index": "Eye movement type index",
    "duration_ms": ("Gaze event duration", "Eye movement event duration"),
}
_STUDIO: dict[str, Any] = _WHO | {
    "stimulus": ("MediaName", "StimuliName"),
    "index": "FixationIndex",
    "duration_ms": ("GazeEventDuration", "FixationDuration"),
    "x": ("FixationPointX (MCSpx)", "MappedFixationPointX"),
    "y": ("FixationPointY (MCSpx)", "MappedFixationPointY"),
    "@kind": "GazeEventType",
    "@event": ("StudioEvent", "Event"),
    "@shown_width": "MediaWidth",
    "@shown_height": "MediaHeight",
    "@resolution": "RecordingResolution",
}


def _presentations(table: Table, options: Options) -> None:
    """Put the rows in order of time, and make each showing of a stimulus a trial."""
    table.keep(~table.matches("@sensor", "mouse"))
    if "@event" in table and "stimulus" in table.headers:  # these rows interrupt nothing
        table.keep(table.matches("@event", "") | ~table.matches("stimulus", ""))
    if "subject" not in table:
        named = table.preamble.get("participant") or table.preamble.get("subject")
        if named or "@recording" in table:
            table["subject"] = named or table.names("@recording")
    table.keep(np.lexsort((table.numbers("@time"), table.groups("subject", "@recording"))))
    if "stimulus" in table.headers:
        names = np.where(table.matches("stimulus", ""), *map(table.names, ("@title", "stimulus")))
        hidden = table.matches("stimulus", _CALIBRATION) | table.matches("@title", _CALIBRATION)
        table["stimulus"] = np.where(hidden, "", names)
    if options.keep_unshown:
        table.name_unshown()

    recordings = table.groups("subject", "@recording")
    runs = np.cumsum(np.diff(table.groups("subject", "@recording", "stimulus"), prepend=-1) != 0)
    table["@run"] = runs
    table["@onset"] = table.numbers("@time") - by_group(table.numbers("@time"), runs, "min")
    if "trial" not in table:
        shown = np.diff(runs, prepend=0) * ~table.matches("stimulus", "")
        counts = pd.Series(shown).groupby(recordings).cumsum().clip(1).astype(str)
        # With the recording's name, trials stay apart when a participant has several files.
        prefix = pd.Series(table.names("@recording")).astype(str) + "/"
        table["trial"] = (prefix + counts if "@recording" in table else counts).to_numpy()


def _fixations(table: Table, options: Options) -> None:
    _presentations(table, options)
    if "@kind" in table.headers:
        table.keep(table.matches("@kind", "fixation"))
    else:  # Studio numbers only fixations, but Pro Lab numbers every kind of event
        numbered = squash(table.headers.get("index", "")) == "fixationindex"
        table.keep(~np.isnan(table.numbers("index" if numbered else "x")))
    if "index" in table.headers:
        table.require("index", ~np.isnan(table.numbers("index")), "filled in for a fixation")
        events = table.groups("subject", "@recording", "index")
    else:  # a new fixation shows in its position or its duration
        steps = np.diff(table.groups("subject", "@recording", "x", "y", "duration_ms"), prepend=-1)
        events = np.cumsum(steps != 0)
    times, runs = table.numbers("@time"), table.numbers("@run")
    table["@onset"] = table.numbers("@onset") - (times - by_group(times, events, "min"))
    table["@spans"] = runs > by_group(runs, events, "min")
    table["@fixation"] = events
    if "stimulus" in table.headers:  # a fixation that reaches a stimulus is not left out
        shown = ~table.unshown()
        table.keep(shown | ~by_group(shown, events, "max"))
    table.keep(best_rows(table.groups("@run", "@fixation"), 1.0 * ~np.isnan(table.numbers("x"))))
    table.keep(np.argsort(table.numbers("@run"), kind="stable"))
    table["@onset"] = table.numbers("@onset") * _time_unit(table)


def _time_unit(table: Table) -> float:
    """Pro Lab writes milliseconds or microseconds, and need not say which."""
    if stated := time_unit(table.headers.get("@time", "")):
        return stated
    steps = np.diff(table.numbers("@time"))
    steps = steps[steps > 0]
    return 0.001 if len(steps) and np.median(steps) > 20_000 else 1


def _studio(table: Table, options: Options) -> None:
    _fixations(table, options)
    resolutions = table.names("@resolution").categories
    note_screen(table, "".join(resolutions[:1]) or table.preamble.get("screenresolution", ""))
    for name in "@shown_width", "@shown_height":  # a web page grows as it loads
        table[name] = by_group(table.numbers(name), table.groups("stimulus"), "max")


def _glasses(table: Table, options: Options) -> None:
    if "x" not in options.columns:
        raise InputError(
            f"{table.source} has positions in the coordinates of the glasses' scene camera, not "
            "on a stimulus. Map them to a snapshot in Pro Lab, and name the exported 'Mapped "
            "fixation' columns with columns={'x': ...} and columns={'y': ...}."
        )
    _fixations(table, options)


def _gaze(table: Table, options: Options) -> None:
    _presentations(table, options)
    table.keep(table.matches("@event", ""))
    detect_in_table(table, options, table.groups("@run"))


def _point(kind: str, unit: str = "") -> dict[str, str]:
    return {axis: f"{kind} point {axis.upper()}{unit}" for axis in "xy"}


TOBII = (
    Format(
        vendor(
            "Tobii Pro Lab, from glasses",
            _PRO_LAB_EVENTS | _point("Fixation"),
            markers=("(gazepoint3d|gyro|pupilpositionleft)x.*", "eyemovementtype"),
            unless="presented(stimulus|media)name",
            **_SAMPLES,
        ),
        _glasses,
        space="stimulus",
    ),
    Format(
        vendor(
            "Tobii Pro Lab, in fractions of the media",
            _PRO_LAB_EVENTS | _point("Fixation", " [MCS norm]"),
            markers=("fixationpointxmcsnorm",),
            unless="fixationpointx(dacspx|px)?",
            **_SAMPLES,
        ),
        _fixations,
        space="stimulus",
        units="fractions",
    ),
    Format(
        vendor(
            "Tobii Pro Lab",
            _PRO_LAB_EVENTS | _point("Fixation"),
            markers=("eyemovementtype(index)?|presented(stimulus|media)name", "fixationpoint.*"),
            **_SAMPLES,
        ),
        _fixations,
    ),
    Format(
        vendor(
            "Tobii Studio",
            _STUDIO,
            markers=("fixationpoint[xy]mcspx|gazeeventtype|stimuliname", "fixation.*"),
            **_SAMPLES,
        ),
        _studio,
        space="stimulus",
    ),
    Format(
        vendor(
            "Tobii Studio fixation list", _STUDIO, markers=("mappedfixationpoint.",), **_SAMPLES
        ),
        _studio,
    ),
    Format(
        vendor(
            "Tobii gaze samples",
            _PRO_LAB | _point("Gaze"),
            markers=("gazepointx.*|eyemovementtype", "recordingtimestamp.*"),
            required=("x", "y", "@time"),
            ignored=_PER_SAMPLE,
            runs="(?!)",
        ),
        _gaze,
    ),
)
