"""Extracting: from a table in any format to a record of one eye's fixations on stimuli."""

from typing import Any

import numpy as np
import pandas as pd

from ..._checks import listing
from ..._errors import InputError, Option
from ..._tables import Table, by_group, time_unit
from ..._types import Flags, Floats
from ...data import GAP, KEYS, ONSET, PUPIL
from .._columns import FIXATIONS, Display, Role
from .._detection import RULE, sample_step
from .._options import Options
from .._record import UNSHOWN, Events, Log, Record
from .._stimuli import IMAGE_NAME
from ..formats import TIDY, Export, is_unshown, name_unshown
from ._events import attach_events
from ._recognise import Source
from ._times import duration_unit, find_clock, to_ms


def extract(source: Source, options: Options, log: Log) -> Record:
    """Read one table. The record has no rows if the table has none to use."""
    export, is_own = source.read(), source.format is TIDY
    table = export.table
    log.left_out.update(export.left_out)
    for reason, count in export.blanked.items():
        log.blanked(reason, count)
    if len(table):
        _select(export, is_own, options, log)
    if not len(table):
        return Record.empty(source.format, table.source)

    x, y = table.numbers("x"), table.numbers("y")
    headers = {n: header for n, header in table.headers.items() if n in FIXATIONS.synonyms}
    log.columns = log.columns or {str(n): header for n, header in headers.items() if n in table}
    if export.detected:
        log.rules["detection"] = RULE
    times = (_sample_times if export.are_samples else _fixation_times)(source, export, options, log)
    is_named = any(name in table.headers for name in ("subject", "trial", "index"))
    if is_own and table.extras and not is_named and not export.are_samples:
        log.guess(
            "No column names the subject, trial or index, so a table's rows on one stimulus "
            "make one scanpath.",
            "If another column tells observers apart, pass "
            + Option("columns", {"subject": ...})
            + ".",
        )
    extras = {name: table.values(name) for name in table.extras}
    if Role.PUPIL in table and table.is_numeric(Role.PUPIL):
        sizes = table.numbers(Role.PUPIL)
        if (sizes > 0).any():  # trackers write 0 or -1 for none
            extras.setdefault(PUPIL, np.where(sizes > 0, sizes, np.nan))
    return Record(
        source.format,
        table.source,
        table.locator(),
        labels=_labels(table, source, log),
        x=x,
        y=y,
        extras=pd.DataFrame(extras, pd.RangeIndex(len(table)), copy=False),
        display={name: table.numbers(name) for name in Display if name in table},
        image_paths=export.image_paths,
        are_samples=export.are_samples,
        **times,
    )


def _select(export: Export, is_own: bool, options: Options, log: Log) -> None:
    """Bring a table down to one eye's rows on stimuli."""
    table = export.table

    def leave_out(rows: Flags, reason: str) -> None:
        log.left_out[reason] += int(rows.sum())
        table.keep(~rows)

    if not is_own and "stimulus" not in table.headers and "stimulus" not in table:
        _guess_stimulus(table, log)
    if Role.EYE in table:
        eye = options.eye or "right"
        # The other eye serves where only that was tracked.
        rank = 1 * table.matches(Role.EYE, f"{eye[0]}.*") + table.matches(Role.EYE, "[lr].*")
        if (other := rank < by_group(rank, table.groups(*KEYS), "max")).any():
            leave_out(other, "of the other eye")
            log.rules["eye"] = eye
    if not is_own and ("stimulus" in table.headers or "stimulus" in table):
        if options.keep_unshown:
            name_unshown(table)
            if export.others is not None and "stimulus" in export.others.headers:
                name_unshown(export.others)
        leave_out(is_unshown(table), UNSHOWN)


def _guess_stimulus(table: Table, log: Log) -> None:
    """Use the experimenter's variable that names the stimulus, if only one can."""
    found = [
        name
        for name in table.extras
        if table.is_text(name) and table.matches(name, IMAGE_NAME).mean() > 0.5
    ]
    called = table.find(str(FIXATIONS.synonyms["stimulus"]))
    if "trial" in table:  # an interest area's label can be an image's name too
        n_trials = table.groups(*KEYS).max()
        found = [name for name in found if table.groups(*KEYS, name).max() == n_trials]
    found = [name for name in found if name in called] or found or called
    if len(found) == 1:
        log.guess(
            f"Column {found[0]!r} is taken to name the stimulus.",
            "To choose another, pass " + Option("columns", {"stimulus": ...}) + ".",
        )
        table.adopt(found[0], "stimulus")
        del table[found[0]]


def _labels(table: Table, source: Source, log: Log) -> dict[str, "pd.Categorical[str]"]:
    if "subject" not in table and source.name:
        table["subject"] = pd.Categorical.from_codes([0] * len(table), ["/".join(source.name)])
        log.guess("Observers are named after their files.")
    if source.format is not TIDY and "task" in table:  # an aborted trial has no variables
        table["task"] = np.where(table.matches("task", r"\.?"), "unknown", table.names("task"))
    found = {name: table.names(name) for name in KEYS if name in table}
    for name, labels in found.items():
        if "" in labels.categories:
            table.require(name, np.asarray(labels != ""), "filled in on every row")
        folded = labels.categories.str.casefold()
        if len(twins := labels.categories[folded.duplicated(keep=False)]):
            log.notes.append(
                f"Some {name} names differ only in letter case, and are kept apart: "
                f"{listing(twins)}."
            )
    return found


def _fixation_times(source: Source, export: Export, options: Options, log: Log) -> dict[str, Any]:
    """The fields of the record that say when, and in what order, fixations happened."""
    table, fields = export.table, dict[str, Any]()
    if "index" in table:
        index = table.numbers("index")
        with np.errstate(invalid="ignore"):
            fields["index"] = index.astype(np.int64)
        table.require("index", fields["index"] == index, "a whole number")
    stated = options.time_units.get("duration_ms") or source.format.duration_unit
    unit = 1 if export.detected else duration_unit(table, stated, log)
    clock, after_gap, events = find_clock(table, options, log), _gaps(table), Events()
    if export.others is not None and len(export.others):
        events, after_loss = attach_events(table, export.others, clock and clock.column, unit)
        after_gap[after_loss] = True
    onsets: Floats = np.broadcast_to(np.nan, len(table))
    if clock:
        onsets, events = clock.onsets(table, events)

    if Role.TIME in table or clock:
        fields["time"] = table.numbers(Role.TIME) if Role.TIME in table else onsets
    # Only a tracker's own account of the onset shows which fixation viewing began with.
    if Role.SPANS in table:
        fields["spans"] = table.numbers(Role.SPANS) == 1
    elif ONSET in table and source.format is not TIDY:
        fields["spans"] = onsets < 0
    durations = to_ms(table.numbers("duration_ms"), unit)
    return fields | {
        "duration_ms": durations,
        "onset_ms": onsets,
        "after_gap": after_gap,
        "events": events,
    }


def _sample_times(source: Source, export: Export, options: Options, log: Log) -> dict[str, Any]:
    """The same fields for raw samples, which have only a time."""
    table = export.table
    if Role.TIME not in table:
        raise InputError(
            f"{table.source} has no column of times, which samples need. Name it with "
            + Option("columns", {"time_ms": ...})
            + "."
        )
    if options.samples is None and source.format is TIDY:
        log.guess("The rows come at a steady rate, and are taken for raw samples.")
    times, header = table.numbers(Role.TIME), table.headers.get(Role.TIME, "")
    table.require(Role.TIME, ~np.isnan(times), "filled in on every row")
    if not (unit := time_unit(header) or options.time_units.get(Role.TIME)):
        groups = table.groups(*KEYS)
        order = np.lexsort((times, groups))
        step = sample_step(times[order], groups[order])
        # Trackers take a sample every 0.25 to 100 ms, which leaves one unit that fits.
        unit = 1000 if step < 0.2 else 1 if step < 200 else 0.001
        log.guess(f"Column {header!r} is read so that samples are {step * unit:.3g} ms apart.")
    for name in "duration_ms", "index", ONSET:
        log.columns.pop(name, None)
    unknown: Floats = np.full(len(table), np.nan)
    return {
        "time": (times - times.min()) * unit,
        "duration_ms": unknown,
        "onset_ms": unknown,
        "after_gap": _gaps(table),
    }


def _gaps(table: Table) -> Flags:
    return table.flags(GAP) if GAP in table else np.zeros(len(table), bool)
