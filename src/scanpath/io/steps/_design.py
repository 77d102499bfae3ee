"""Joining the design: each row's stimulus, task and groups, from sheets or by default."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._checks import listing
from ..._errors import InputError, Option
from ..._tables import Table, read_table
from ...data import DEFAULT_TASK, KEYS, PUPIL, match_names
from .._columns import FIXATIONS
from .._options import Options
from .._record import Log, Record

_LAYOUT = replace(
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


def join_design(record: Record, options: Options, log: Log) -> Record:
    """Add the sheet's other columns to each row that its subject, trial or stimulus picks."""
    if options.design is None:
        return record
    sheet, labels = read_table(options.design, _LAYOUT, encoding=options.encoding), record.labels
    shared = [name for name in KEYS if name in sheet and name in labels]
    # A trial says which stimulus and task it had; without trials, those pick rows too.
    keys = [name for name in shared if name in ("subject", "trial") or "trial" not in shared]
    if not keys:
        raise InputError(
            f"{sheet.source} must have a column that the fixations have too, one of "
            f"{listing([name for name in KEYS if name in labels]) or 'subject or trial'}; its "
            f"columns are {listing(sheet.headers.values())}."
        )
    added = [name for name in KEYS if name in sheet and name not in keys]
    for name in keys + added:
        sheet.require(name, np.asarray(sheet.names(name) != ""), "filled in on every row")
    sheet.keep(~pd.Series(sheet.groups(*keys, *added, *sheet.extras)).duplicated().to_numpy())
    once = ~pd.Series(sheet.groups(*keys)).duplicated().to_numpy()
    sheet.require(keys[-1], once, f"listed once for each {' and '.join(keys)}")

    listed = pd.MultiIndex.from_arrays([sheet.names(name).codes for name in keys])
    wanted = [_codes(labels[name], sheet.names(name).categories) for name in keys]
    found = listed.get_indexer(pd.MultiIndex.from_arrays(wanted))
    if (found < 0).any():
        row = int(found.argmin())
        named = " and ".join(f"{name} {labels[name][row]!r}" for name in keys)
        raise InputError(f"{sheet.source} has no row for {named}, of {record.where(row)}.")
    if "stimulus" in added and "stimulus" in labels:
        _check_renaming(record, sheet, found)
    log.columns |= {name: f"{sheet.headers[name]} (design sheet)" for name in added}
    labels = {**labels, **{n: sheet.names(n).take(found).remove_unused_categories() for n in added}}
    extras = {
        f"{name}_" if name in FIXATIONS.synonyms else name: np.asarray(sheet.values(name))[found]
        for name in sheet.extras
    }
    return replace(record, labels=labels, extras=record.extras.assign(**extras))


def fill_labels(record: Record, stimuli: list[str], log: Log) -> Record:
    """Supply the labels that no column gives. `stimuli` are those that the study lists."""
    # A table that names no stimulus can only mean the only one.
    only = stimuli[0] if len(stimuli) == 1 else None
    defaults = {"subject": "subject", "task": DEFAULT_TASK, "stimulus": only or "stimulus"}
    zeros = np.zeros(len(record), np.int8)
    labels = {name: pd.Categorical.from_codes(zeros, [text]) for name, text in defaults.items()}
    labels |= record.labels
    unnamed = "stimulus" not in record.labels and record.format.trials_differ and only is None
    naming = Option("columns", {"stimulus": ...})
    if unnamed and "trial" not in labels:
        log.guess(
            "The file names neither trials nor stimuli, so all fixations are taken to be on one "
            "stimulus.",
            "If a column tells them apart, pass " + naming + ".",
        )
    elif unnamed and len(labels["trial"].categories) > 1:
        trials = np.array(labels["subject"], object) + " trial " + np.array(labels["trial"], object)
        labels["stimulus"] = pd.Categorical(trials)
        others = record.extras.drop(columns=PUPIL, errors="ignore").astype(str)
        steady = (others.groupby(trials).nunique() <= 1).all()
        candidates = others.columns[steady & (others.nunique() > 1)].tolist()
        log.guess(
            "The file does not say which stimulus each trial showed, so every trial is kept apart "
            "as its own.",
            "Name the column with "
            + naming
            + ", or join a sheet with "
            + Option("design")
            + f". The candidates are: {listing(candidates, most=20) or 'none'}.",
        )
    return replace(record, labels=labels)


def _check_renaming(record: Record, sheet: Table, found: Any) -> None:
    """The sheet may rename a stimulus, but not swap it for another, nor merge those of a trial."""
    frame, named = pd.DataFrame(record.labels), sheet.names("stimulus")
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
                f"{record.where(row)} shows {frame['stimulus'].iloc[row]!r}. {remedy}"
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
