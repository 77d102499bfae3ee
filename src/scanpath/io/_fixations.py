"""From tables in any format to one frame with standard columns and a row per fixation."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._checks import listing
from .._errors import InputError
from .._tables import UNSHOWN, Table, by_group, time_unit
from ..data import GAP, KEYS, ONSET
from ._columns import FIXATIONS, TIME
from ._formats import TIDY, Format
from ._formats._format import DISPLAY
from ._options import Options
from ._samples import RULE, are_samples, detect_in_table
from ._sources import Source
from ._stimuli import IMAGE_NAME


@dataclass
class Rows:
    """Every fixation of a study, in the units of its files.

    Labels that no file gives are absent from `frame`. `details` has a row for each of its rows,
    with whichever of `DISPLAY`, "@time" and "@spans" the files give.
    """

    frame: pd.DataFrame
    details: pd.DataFrame
    format: Format
    where: Callable[[int], str]
    columns: dict[str, str]
    rules: dict[str, Any]
    left_out: Counter[str]
    n_blanked: int  # rows that stay as gaps, and are already counted in `left_out`

    def blank(self, rows: NDArray[np.bool_], reason: str) -> None:
        """Leave out fixations, so that each becomes a gap."""
        rows = rows & self.frame["x"].notna().to_numpy() & self.frame["y"].notna().to_numpy()
        self.frame["x"] = self.frame["x"].mask(rows)
        self.left_out[reason] += int(rows.sum())
        self.n_blanked += int(rows.sum())


def gather(sources: list[Source], options: Options, notes: list[str], ours: bool) -> Rows:
    """Read one table at a time, and join them. They are `ours` if we wrote them."""
    parts, empty = [], []
    paths: dict[str, set[str]] = defaultdict(set)
    for source in sources:
        table = source.open()
        table.is_ours = ours
        for name, path in table.shortened.items():
            paths[name].add(path)
        _select(table, source.format, options, notes)
        if len(table):
            parts.append((_convert(table, source, options, notes), table.source))
        else:
            empty.append((table.source, table.left_out))
    if not parts:
        if empty[0][1][UNSHOWN]:
            raise InputError(
                f"{empty[0][0]} has fixations only from calibration or from time with no stimulus "
                "shown. To read those, pass keep_unshown=True."
            )
        raise InputError(f"{empty[0][0]} has a header but no rows of fixations.")
    if empty:
        notes.append(f"These files have no fixations to use: {listing([e[0] for e in empty])}.")
    if twins := next((sorted(same) for _, same in sorted(paths.items()) if len(same) > 1), None):
        notes.append(
            f"Images with one name in different folders, such as {listing(twins[:2])}, are taken "
            "for one stimulus. If they differ, name each trial's stimulus with design=."
        )
    rows = parts[0][0] if len(parts) == 1 else _join(parts)
    rows.left_out = sum((counts for _, counts in empty), rows.left_out)
    return rows


def _select(table: Table, format: Format, options: Options, notes: list[str]) -> None:
    """Bring a table down to one eye's fixations on stimuli."""
    if len(table):
        format.prepare(table, options)
    if not len(table):
        return
    if format is TIDY:
        _read_extras(table, options)
    elif "stimulus" not in table.headers and "stimulus" not in table:
        _guess_stimulus(table, notes)
    if "@eye" in table:
        table.keep(_chosen_eye(table, options.eye or "right"), "of the other eye")
    if format is not TIDY and ("stimulus" in table.headers or "stimulus" in table):
        if options.keep_unshown:
            table.name_unshown()
        table.keep(~table.unshown(), UNSHOWN)


def _read_extras(table: Table, options: Options) -> None:
    """Heed the columns that tell events, eyes and times apart in a table of the user's own."""
    for name in table.find("(event|eyemovement|gazeevent)?(type|kind|category|label)|event"):
        if table.matches(name, "saccades?|blinks?").any() and table.matches(name, "fix.*").any():
            table.keep(table.matches(name, "fix.*"), "that are not fixations")
    for name in table.find("eye(used|lr)?")[:1]:
        if table.matches(name, "l|r|left|right").all():
            table.adopt(name, "@eye")
    if "@time" not in table.headers and ("index" not in table or options.samples):
        for name in [name for name in table.find(TIME) if table.is_numeric(name)][:1]:
            table.adopt(name, "@time")
    unclear = options.samples is None and "@time" in table and "duration_ms" not in table
    if options.samples or unclear:
        groups = table.groups(*KEYS, "@eye")
        if options.samples or are_samples(table, groups):
            detect_in_table(table, options, groups)


def _guess_stimulus(table: Table, notes: list[str]) -> None:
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
        notes.append(
            f"Column {found[0]!r} is taken to name the stimulus. To choose another, pass "
            "columns={'stimulus': ...}."
        )
        table.adopt(found[0], "stimulus")
        del table[found[0]]


def _chosen_eye(table: Table, eye: str) -> NDArray[np.bool_]:
    """Mark the rows of the preferred eye, or of the other where only that was tracked."""
    rank = 1 * table.matches("@eye", f"{eye[0]}.*") + table.matches("@eye", "[lr].*")
    return rank == by_group(rank, table.groups(*KEYS), "max")


def _convert(table: Table, source: Source, options: Options, notes: list[str]) -> Rows:
    """Check and convert each column, keeping every row."""
    columns: dict[str, Any] = {name: table.numbers(name) for name in ("x", "y")}
    if "subject" not in table and source.name:
        table["subject"] = pd.Categorical.from_codes([0] * len(table), ["/".join(source.name)])
    if source.format is not TIDY and "task" in table:  # an aborted trial has no variables
        table["task"] = np.where(table.matches("task", r"\.?"), "unknown", table.names("task"))
    for name in KEYS:
        if name in table:
            columns[name] = labels = table.names(name)
            if "" in labels.categories:
                table.require(name, np.asarray(labels != ""), "filled in on every row")
            folded = labels.categories.str.casefold()
            if len(twins := labels.categories[folded.duplicated(keep=False)]):
                notes.append(
                    f"Some {name} names differ only in letter case, and are kept apart: "
                    f"{listing(twins)}."
                )
    if "index" in table:
        index = table.numbers("index")
        with np.errstate(invalid="ignore"):
            columns["index"] = index.astype(np.int64)
        table.require("index", columns["index"] == index, "a whole number")
    unit = 1 if table.detected else options.time_units.get("duration_ms")
    columns["duration_ms"] = _durations(table, unit or source.format.duration_unit, notes)
    columns[GAP] = table.flags(GAP) if GAP in table else np.zeros(len(table), bool)
    unnamed = not any(name in table.headers for name in ("subject", "trial", "index"))
    if unnamed and table.extras and source.format is TIDY and not table.detected:
        notes.append(
            "No column names the subject, trial or index, so a table's rows on one stimulus "
            "make one scanpath. If another column tells observers apart, pass "
            "columns={'subject': ...}."
        )
    columns |= {name: table.values(name) for name in table.extras}

    if "@onset" in table:
        columns[ONSET] = table.numbers("@onset")
        table["@spans"] = columns[ONSET] < 0 if "@spans" not in table else table.numbers("@spans")
        if "@time" not in table:
            table["@time"] = columns[ONSET]
    details = {n: table.numbers(n) for n in (*DISPLAY, "@time", "@spans") if n in table}
    rules = {"eye": options.eye or "right"} if table.left_out["of the other eye"] else {}
    return Rows(
        pd.DataFrame(columns, copy=False),
        pd.DataFrame(details, pd.RangeIndex(len(table))),
        source.format,
        table.locator(),
        {
            n: theirs
            for n, theirs in table.headers.items()
            if n in FIXATIONS.synonyms and n in table
        },
        rules | ({"detection": RULE} if table.detected else {}),
        table.left_out,
        table.n_blanked,
    )


def _join(parts: list[tuple[Rows, str]]) -> Rows:
    for name in ("stimulus", "task", "trial", "index"):
        sources = {name in part.frame: source for part, source in parts}
        if len(sources) > 1:
            raise InputError(
                f"Files that are read together must have the same columns; {sources[True]} has "
                f"{name!r} and {sources[False]} does not."
            )
    tables, (first, *_) = [part for part, _ in parts], parts[0]
    ends = np.cumsum([len(part.frame) for part in tables])
    locators = [part.where for part in tables]

    def where(row: int) -> str:
        i = int(np.searchsorted(ends, row, side="right"))
        return locators[i](row - (ends[i - 1] if i else 0))

    frame = pd.concat([part.frame for part in tables], ignore_index=True)
    details = pd.concat([part.details for part in tables], ignore_index=True)
    details["@file"] = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    return Rows(
        frame.astype({name: "category" for name in KEYS if name in frame}),
        details,
        first.format,
        where,
        first.columns,
        {name: value for part in tables for name, value in part.rules.items()},
        sum((part.left_out for part in tables), Counter()),
        sum(part.n_blanked for part in tables),
    )


def _durations(table: Table, unit: float | None, notes: list[str]) -> NDArray[np.float64]:
    values = table.numbers("duration_ms")
    table.require("duration_ms", ~(values < 0), "at least 0, or blank")
    if not (values > 0).any():
        return values
    header = table.headers.get("duration_ms", "")
    unit = time_unit(header) or unit
    if unit is None:
        known = values[values > 0]
        typical = np.median(known[:: 1 + len(known) // 100_000])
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
    if unit == 1:
        return values
    table.require("duration_ms", ~(values > 1e15), "a fixation's duration")
    return np.round(values * unit, 6)  # removes what binary fractions add: 1.001 s is 1001 ms
