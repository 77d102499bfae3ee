"""Opening saved and drawn AOIs."""

import functools
import operator
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from .._checks import listing
from .._errors import InputError
from .._storage import BAD_CONTENTS, damaged, read_model
from .._tables import Layout, Table, read_table, squash
from ..io import FIXATIONS
from ._areas import EVERY_STIMULUS, Areas
from ._fitted import AOISet
from ._model import AOIModel
from ._regions import Regions
from ._shapes import Polygon, Rectangle
from ._stored import read_aois

_LABELS = ("subject", "task", "trial")
_PIXELS = "(px|pixels?)?"
_NUMBERS = {
    "x": f"x{_PIXELS}",
    "y": f"y{_PIXELS}",
    "left": f"(left|xmin|x1){_PIXELS}",
    "top": f"(top|ymin|y1){_PIXELS}",
    "right": f"(right|xmax|x2){_PIXELS}",
    "bottom": f"(bottom|ymax|y2){_PIXELS}",
    "width": f"(width|w){_PIXELS}",
    "height": f"(height|h){_PIXELS}",
}
_LAYOUT = Layout(
    synonyms={
        **{name: FIXATIONS.synonyms[name] for name in ("stimulus", *_LABELS)},
        "aoi": "(aoi|roi|region|area)(id|name|label)?|name|label",
        "shape": "shape|type|kind|(aoi|roi)(shape|type)",
        **_NUMBERS,
    },
    required=("aoi",),
    numeric=tuple(_NUMBERS),
)


def load_aois(source: str | os.PathLike[str] | pd.DataFrame) -> Areas:
    """Open fitted AOIs from an `.npz` file, or drawn ones from a table.

    Parameters
    ----------
    source : path or DataFrame
        A table has the columns `aoi` and optionally `stimulus` (blank for every one). A rectangle
        is a row with `left, top` and either `right, bottom` or `width, height`, in pixels. A
        polygon is a row for each vertex, in order, with `x, y`. A column that the trials have
        too, such as `task`, says which trials a row is for (blank for all).

    Returns
    -------
    AOISet or Regions
        The first for fitted AOIs, and the second for drawn ones.

    Examples
    --------
    >>> row = {"aoi": "face", "left": 10, "top": 10, "width": 20, "height": 30}
    >>> load_aois(pd.DataFrame([row])).of("any image")["face"].area
    600.0
    """
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() != ".npz":
        return _regions(read_table(source, _LAYOUT))
    file = read_model(source)
    try:
        return AOISet(*read_aois(file, AOIModel))
    except BAD_CONTENTS as error:
        raise damaged(source, error) from error


def _check_understood(table: Table) -> None:
    """Refuse columns that would change the shapes' meaning if they were read."""
    shapes = table.names("shape")
    known = shapes.categories.str.fullmatch(r"(?i)|rect(angle)?|box|poly(gon)?|freehand")
    table.require("shape", known[shapes.codes], "rectangle or polygon; trace others as polygons")
    if corners := [name for name in table.extras if re.fullmatch(r"[xy]\d+", squash(name))]:
        raise InputError(
            f"{table.source} has columns {listing(corners)}. A polygon is a row per vertex."
        )
    if table.extras and "stimulus" not in table.headers:
        raise InputError(
            f"{table.source} has no stimulus column, but has {listing(table.extras)}. Name one "
            "'stimulus', or add a blank one to put the AOIs on every image."
        )


def _regions(table: Table) -> Regions:
    _check_understood(table)
    names, stimuli = table.names("aoi"), table.names("stimulus")
    table.require("aoi", np.asarray(names != ""), "filled in on every row")
    x, y, left, top, right, bottom, width, height = map(table.numbers, _NUMBERS)
    right = np.where(np.isnan(right), left + width, right)
    bottom = np.where(np.isnan(bottom), top + height, bottom)
    boxes, vertices = np.column_stack([left, top, right, bottom]), np.column_stack([x, y])

    if not len(table):
        raise InputError(f"{table.source} lists no AOIs.")
    columns = [name for name in _LABELS if name in table]
    columns += [name for name in table.extras if not _is_per_vertex(table, name, vertices)]
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, key in enumerate(zip(stimuli, names, *map(table.names, columns), strict=True)):
        rows.setdefault(key, []).append(row)
    sets: dict[tuple[str, ...], dict[str, dict[str, Polygon]]] = {}
    for (stimulus, name, *values), own in rows.items():
        try:
            if len(own) == 1 and np.isfinite(boxes[own]).all():
                shape: Polygon = Rectangle(*boxes[own[0]])
            elif len(own) > 2 and np.isfinite(vertices[own]).all() and np.isnan(width[own]).all():
                shape = Polygon(vertices[own])
            else:
                # x, y beside a width may be a corner or the centre, so it is not guessed.
                raise InputError(
                    "It must be one row with left, top and right, bottom or width, height; "
                    "or three or more rows with x, y. Give each shape a name of its own."
                )
        except InputError as error:
            raise InputError(f"{table.where(own[0])}, AOI {name!r}: {error}") from None
        sets.setdefault(tuple(values), {}).setdefault(stimulus or EVERY_STIMULUS, {})[name] = shape
    parts = (
        Regions(shapes, {name: value for name, value in zip(columns, values, strict=True) if value})
        for values, shapes in sets.items()
    )
    return functools.reduce(operator.or_, parts)


def _is_per_vertex(table: Table, column: str, vertices: np.ndarray) -> bool:
    """Whether a column changes within polygons, as a numbering or a remark does."""
    parts = table.groups("stimulus", "aoi", column)[np.isfinite(vertices).all(axis=1)]
    return bool((np.unique(parts, return_counts=True)[1] < 3).any())
