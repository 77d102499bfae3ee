"""What describes a format, and steps that several formats share."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._tables import Header, Layout, Table
from .._columns import FIXATIONS
from .._options import Options

# What a file can say about the screen and the place of each row's stimulus on it, in pixels.
# "anchor" is the share of the stimulus that lies left of and above (left, top).
DISPLAY = (
    "@left", "@top", "@anchor", "@shown_width", "@shown_height", "@width", "@height",
    "@screen_width", "@screen_height", "@screen_pixels_per_degree",
)  # fmt: skip


class Format(NamedTuple):
    """A layout, and what its numbers mean.

    Attributes
    ----------
    prepare : callable
        Turns the table into one with a row per fixation.
    space : {"screen", "stimulus", "unstated"}
        What positions are measured on. Unstated means the stimulus, unless the user gives a screen.
    units, origin, placement, first_fixation
        Defaults for the arguments of `read`.
    duration_unit : float or None
        In milliseconds.
    trials_differ : bool
        Whether trials may show different stimuli although no column names them.
    file_suffix : str
        A pattern for the end of a file's stem that is no part of the participant's name.
    """

    layout: Layout
    prepare: Callable[[Table, Options], None] = lambda table, options: None
    space: str = "screen"
    units: str = "pixels"
    origin: str = "top-left"
    placement: str | None = None
    first_fixation: str | None = None
    duration_unit: float | None = 1
    trials_differ: bool = False
    file_suffix: str = ""


TIDY = Format(FIXATIONS, space="unstated", duration_unit=None)

# What people call the columns that they add when they join or retype exports.
_ADDED = {
    "subject": ("subject", "participant", "subject id", "participant id", "subj", "observer"),
    "trial": ("trial", "trial id", "trial nr", "trial number"),
    "task": ("task",),
}


def vendor(name: str, columns: Mapping[str, str | tuple[str, ...]], **details: Any) -> Layout:
    """A layout from a vendor's spellings of the columns. An empty tuple rules a column out."""
    spellings: dict[str, Any] = dict.fromkeys(FIXATIONS.synonyms, ()) | _ADDED
    for key, text in columns.items():
        own = (text,) if isinstance(text, str) else text
        spellings[key] = own and own + _ADDED.get(key, ())
    numeric = (*FIXATIONS.numeric, "@time", *DISPLAY)
    details = {"required": ("x", "y"), "extras": FIXATIONS.extras} | details
    return Layout(spellings, numeric=numeric, name=name, **details)


def table_of(
    layout: Layout,
    parts: Mapping[str, Any],
    options: Options,
    source: str,
    place: Callable[[int], str],
) -> Table:
    """A table of the columns that a parser has gathered."""
    header = Header(list(parts), layout)
    cells = pd.DataFrame(dict(enumerate(parts.values())))
    ours = layout.match(header.cells, options.columns, source)
    return Table(cells, header, ours, source=source, place=place, delimiter="\t")


def note_screen(table: Table, text: str) -> None:
    """Take the screen's size from text such as "1280 x 1024"."""
    if size := re.match(r"\D*(\d{1,5})\s*[x×\s]\s*(\d{1,5})", text):
        table["@screen_width"], table["@screen_height"] = map(float, size.groups())


def on_displays(
    starts: NDArray[np.float64], ends: NDArray[np.float64], onsets: NDArray[np.float64], shows: Any
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pair fixations with the displays that they begin and end on. -1 is before the first.

    A fixation that touches a display which `shows` something is not paired with a blank one.
    """
    shows = np.append(np.broadcast_to(shows, len(onsets)), False).astype(bool)
    first = np.searchsorted(onsets, starts, "right") - 1
    last = np.maximum(np.searchsorted(onsets, ends, "left") - 1, first)
    first = np.where(shows[first], first, last)
    spanning = np.flatnonzero((last > first) & shows[last])
    return np.append(np.arange(len(first)), spanning), np.append(first, last[spanning])


def best_rows(groups: NDArray[Any], merit: NDArray[Any] | None = None) -> NDArray[np.intp]:
    """The position of each group's first row, or of its first with the most merit."""
    order = np.arange(len(groups)) if merit is None else np.argsort(-merit, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]
