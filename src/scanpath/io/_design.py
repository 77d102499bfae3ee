"""Naming each trial's stimulus, task or group from a design sheet."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from .._checks import listing
from .._errors import InputError
from .._tables import Table, read_table
from ..data import KEYS, match_names
from ._columns import FIXATIONS
from ._fixations import Rows

_LAYOUT = dataclasses.replace(
    FIXATIONS,
    synonyms={
        "stimulus": FIXATIONS.synonyms["stimulus"],
        "subject": f"{FIXATIONS.synonyms['subject']}|recordingsessionlabel|recordingid",
        "task": FIXATIONS.synonyms["task"],
        "trial": FIXATIONS.synonyms["trial"],
    },
    required=(),
    numeric=(),
)


def join_design(rows: Rows, design: Any, encoding: str | None) -> None:
    """Add the sheet's other columns to each row that its subject, trial or stimulus picks."""
    sheet, frame = read_table(design, _LAYOUT, encoding=encoding), rows.frame
    shared = [name for name in KEYS if name in sheet and name in frame]
    # A trial says which stimulus and task it had; without trials, those pick rows too.
    keys = [name for name in shared if name in ("subject", "trial") or "trial" not in shared]
    if not keys:
        raise InputError(
            f"{sheet.source} must have a column that the fixations have too, one of "
            f"{listing([name for name in KEYS if name in frame]) or 'subject or trial'}; its "
            f"columns are {listing(sheet.headers.values())}."
        )
    added = [name for name in KEYS if name in sheet and name not in keys]
    for name in keys + added:
        sheet.require(name, np.asarray(sheet.names(name) != ""), "filled in on every row")
    sheet.keep(~pd.Series(sheet.groups(*keys, *added, *sheet.extras)).duplicated().to_numpy())
    once = ~pd.Series(sheet.groups(*keys)).duplicated().to_numpy()
    sheet.require(keys[-1], once, f"listed once for each {' and '.join(keys)}")

    listed = pd.MultiIndex.from_arrays([sheet.names(name).codes for name in keys])
    wanted = [_codes(frame[name].array, sheet.names(name).categories) for name in keys]
    found = listed.get_indexer(pd.MultiIndex.from_arrays(wanted))
    if (found < 0).any():
        row = int(found.argmin())
        labels = " and ".join(f"{name} {frame[name].iloc[row]!r}" for name in keys)
        raise InputError(f"{sheet.source} has no row for {labels}, of {rows.where(row)}.")
    if "stimulus" in added and "stimulus" in frame:
        _check_renaming(rows, sheet, found)
    for name in added:
        frame[name] = sheet.names(name).take(found).remove_unused_categories()
        rows.columns[name] = f"{sheet.headers[name]} (design sheet)"
    for name in sheet.extras:
        taken = name in FIXATIONS.synonyms
        frame[f"{name}_" if taken else name] = np.asarray(sheet.values(name))[found]


def _check_renaming(rows: Rows, sheet: Table, found: Any) -> None:
    """The sheet may rename a stimulus, but not swap it for another, nor merge those of a trial."""
    frame, named = rows.frame, sheet.names("stimulus")
    own = _codes(frame["stimulus"].array, named.categories)
    trials = frame.groupby([n for n in ("subject", "trial") if n in frame], observed=True)
    faults = {
        "If the order differed between subjects, add a subject column to the sheet or remove its "
        "trial column.": (own >= 0) & (own != named.codes[found]),
        "That trial shows several stimuli; remove the sheet's stimulus or trial column.": (
            (own < 0) & (trials["stimulus"].transform("nunique").to_numpy() > 1)
        ),
    }
    for remedy, faulty in faults.items():
        if faulty.any():
            row = int(faulty.argmax())
            raise InputError(
                f"{sheet.where(found[row])} gives the stimulus {named[found[row]]!r}, but "
                f"{rows.where(row)} shows {frame['stimulus'].iloc[row]!r}. {remedy}"
            )


def _codes(labels: Any, listed: pd.Index) -> Any:
    """Each label's position among the listed ones, or -1."""
    pairs: dict[str, Any] = match_names(labels.categories, listed)
    # A spreadsheet turns 007 into 7.
    numbers = listed[listed.str.fullmatch(r"\d+")]
    short = dict(zip(numbers.str.lstrip("0"), numbers, strict=True))
    if len(short) == len(numbers) and not labels.categories.str.lstrip("0").has_duplicates:
        pairs = {name: short.get(name.lstrip("0")) for name in labels.categories} | pairs
    return listed.get_indexer([pairs.get(name) for name in labels.categories])[labels.codes]
