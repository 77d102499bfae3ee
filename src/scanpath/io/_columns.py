"""The standard columns of a study's tables, and the headers that mean them."""

from collections.abc import Mapping
from typing import Any

from .._checks import check_choice
from .._errors import InputError
from .._tables import TIME_UNITS, Layout, time_unit

_STIMULUS = r"(stimulus|stimuli|stim|image|img|picture|scene|media)(id|name|file|filename)?"
_FIXATION = "(fix|fixation)"
_PLACE = "(pos|position|coord|coordinate|location)?"
_PIXELS = "(px|pix|pixels?)?"


# A column that says when a fixation began or a sample was taken.
TIME = (
    f"({_FIXATION}|sample|recording)?(onset|start|begin|time|timestamp|t)(time)?(in)?"
    f"({'|'.join(TIME_UNITS)})?"
)


def _axis(axis: str) -> str:
    return f"(fix|fixation|gaze)?{_PLACE}{axis}{_PLACE}{_PIXELS}"


FIXATIONS = Layout(
    synonyms={
        "stimulus": _STIMULUS,
        "subject": "(subject|subj|sub|participant|observer|viewer)(id|name|nr|no|number)?",
        "task": "task(id|name)",
        "trial": "trial(id|index|nr|no|num|number)",
        "index": f"{_FIXATION}(index|idx|id|nr|no|num|number|order)?",
        "x": _axis("x"),
        "y": _axis("y"),
        "duration_ms": f"{_FIXATION}?(dur|duration)(in)?({'|'.join(TIME_UNITS)})?",
        "after_gap": "aftergap",
    },
    required=("x", "y"),
    numeric=("index", "x", "y", "duration_ms"),
    extras=("split", "onset_ms"),
)

STIMULI = Layout(
    synonyms={
        "image_file": "imagefile",
        "stimulus": f"{_STIMULUS}|name|file|filename",
        "width": f"(image|img|stimulus)?(width|w){_PIXELS}",
        "height": f"(image|img|stimulus)?(height|h){_PIXELS}",
        "pixels_per_degree": "ppd|(px|pix|pixels?)(per)?(deg|degree|dva)",
        "split": "split",
        "size_assumed": "sizeassumed",
        "geometry_assumed": "geometryassumed",
    },
    required=("stimulus",),
    numeric=("width", "height", "pixels_per_degree"),
)


def check_columns(columns: Mapping[str, Any] | None) -> tuple[dict[str, str], dict[str, float]]:
    """Return the `columns` argument under our names, and the units that its keys state."""
    if columns is None:
        return {}, {}
    if not isinstance(columns, Mapping):
        raise InputError(f"columns must be a mapping such as {{'x': 'gaze_x'}}; got {columns!r}.")
    timed = {"duration": "duration_ms", "time": "@time"}
    choices = [name + unit for name in timed for unit in ("", "_ms", "_s", "_us")]
    checked, units = {}, {}
    for key, theirs in columns.items():
        allowed = dict.fromkeys([*FIXATIONS.synonyms, *choices])
        check_choice("Each key of columns, which maps our names to the table's,", key, allowed)
        name = timed.get(key.partition("_")[0], key)
        checked[name] = str(theirs).strip()
        if unit := time_unit(key):
            units[name] = unit
    if len(set(checked.values())) < len(columns):
        raise InputError(f"columns must give each column one meaning; got {columns!r}.")
    return checked, units
