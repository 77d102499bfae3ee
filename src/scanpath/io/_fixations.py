"""From a table of fixations to standard columns in standard units."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._checks import listing
from .._errors import InputError
from ..data._gaze import GAP, KEYS
from ._header import duration_unit
from ._table import Table


def tidy(
    table: Table, defaults: Mapping[str, str], unit: float | None, notes: list[str]
) -> pd.DataFrame:
    """Check and convert each column, keeping every row. Trial and index may be absent.

    `defaults` stand in for absent labels, `unit` is the user's word on milliseconds per unit of
    duration, and assumptions are added to `notes`.
    """
    if not len(table):
        raise InputError(f"{table.source} has a header but no rows of fixations.")
    columns: dict[str, Any] = {name: table.numbers(name) for name in ("x", "y")}
    for name in KEYS:
        if name in table:
            columns[name] = labels = table.names(name)
            table.require(name, np.asarray(labels != ""), "filled in on every row")
            folded = labels.categories.str.casefold()
            if len(twins := labels.categories[folded.duplicated(keep=False)]):
                notes.append(
                    f"Some {name} names differ only in letter case, and are kept apart: "
                    f"{listing(twins)}."
                )
        elif name in defaults:
            columns[name] = table.names(name).rename_categories({"": defaults[name]})
    if "index" in table:
        index = table.numbers("index")
        table.require("index", (index == np.rint(index)) & (abs(index) < 2**53), "a whole number")
        columns["index"] = index.astype(np.int64)
    columns["duration_ms"] = _durations(table, unit, notes)
    columns[GAP] = table.flags(GAP)
    if table.extras and not any(name in table for name in ("subject", "trial", "index")):
        notes.append(
            "No column names the subject, trial or index, so a table's rows on one stimulus make "
            "one scanpath. If another column tells observers apart, pass columns={'subject': ...}."
        )
    return pd.DataFrame(columns | {name: table.values(name) for name in table.extras}, copy=False)


def _durations(table: Table, unit: float | None, notes: list[str]) -> NDArray[np.float64]:
    values = table.numbers("duration_ms")
    table.require("duration_ms", ~(values < 0), "at least 0, or blank")
    if not (values > 0).any():
        return values
    header = table.headers["duration_ms"]
    unit = duration_unit(header) or unit
    if unit is None:
        known = values[values > 0]
        typical = np.median(known)
        remedy = f"columns={{'duration_ms': {header!r}}}, or 'duration_s' or 'duration_us'"
        if 10 <= typical <= 20_000:
            unit = 1
        elif typical < 5 and (known % 1).any():
            unit = 1000
            notes.append(
                f"Column {header!r} has a median of {typical:g}, so it is read as seconds. "
                f"To state its unit, pass {remedy}."
            )
        else:
            raise InputError(
                f"{table.source}, column {header!r}: a median of {typical:g} is not a fixation's "
                f"duration in milliseconds. To state the unit, pass {remedy}."
            )
    # Rounding removes what binary fractions add: 1.001 s is 1001 ms.
    return values if unit == 1 else np.round(values * unit, 6)
