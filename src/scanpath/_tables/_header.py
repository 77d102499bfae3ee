"""Which of a table's columns mean what."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from .._checks import as_text, listing
from .._errors import InputError, Option
from ._cells import parse_number, plain, restore

MAX_COLUMNS = 2_000
MAX_TITLE_LINES = 100

# Our name for a column. A member of an Enum can never clash with a header that is kept.
Name = str | Enum

_VENDOR_UNIT = "(dacspx|adcspx|px|ms|μs|us|ns|s)?"


def spell(name: Name) -> str:
    return name if isinstance(name, str) else name.name.lower()


@lru_cache(maxsize=4096)
def squash(header: str) -> str:
    """A header without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns that a kind of table can have.

    Attributes
    ----------
    synonyms : mapping
        For each of our names, either a pattern for the squashed headers that also mean it, or a
        vendor's spellings of it, the preferred one first.
    required, numeric : tuple of names
        Those that must be there, and those that hold numbers.
    lengths, times : tuple of names
        Measurements, whose unit can stand below the header and whose point may mark thousands.
    extras : tuple of str
        Columns that are kept as they are, but which some analysis looks up by name.
    name : str
        What messages call the format.
    markers : tuple of str
        Patterns that each match a squashed header of a vendor's table.
    unless : str
        A pattern for a squashed header that rules the layout out.
    ignored : str
        A pattern for the start of squashed headers that are not worth keeping.
    runs : tuple of names, optional
        For a long table that is read as a stream, the columns that vary from row to row. Of the
        rows in which no other column of ours changes, only the first and the last are read.
    averaged : tuple of names
        Further such columns, which get the mean of the run's positive numbers.
    rows, whole_rows : str
        For a file that mixes several tables, patterns for the start of the rows to read, and of
        those among them that must have every cell.
    ends_row : name, optional
        A column after which a row may end, if it is filled.
    """

    synonyms: Mapping[Any, str | tuple[str, ...]]
    required: tuple[Name, ...]
    numeric: tuple[Name, ...]
    lengths: tuple[Name, ...] = ("x", "y")
    times: tuple[Name, ...] = ()
    extras: tuple[str, ...] = ()
    name: str = "table"
    markers: tuple[str, ...] = ()
    unless: str = ""
    ignored: str = ""
    runs: tuple[Name, ...] | None = None
    averaged: tuple[Name, ...] = ()
    rows: str = ""
    whole_rows: str = ""
    ends_row: Name | None = None

    def respell(self, header: str) -> str:
        """The name under which a column that is none of ours is kept."""
        return next((name for name in self.extras if squash(name) == squash(header)), header)

    def keeps(self, header: str) -> bool:
        """Whether a column that is none of ours is kept."""
        return bool(header) and not (self.ignored and re.match(self.ignored, squash(header)))

    def candidates(self, name: Name, header: Sequence[str], theirs: str | None) -> list[int]:
        """The positions that can be column `name`, which the user says is called `theirs`."""
        synonyms = self.synonyms.get(name, ())
        if theirs is None and isinstance(synonyms, tuple):
            found = (matching(squash(text) + _VENDOR_UNIT, header) for text in synonyms)
            return next(filter(None, found), [])[:1]
        wanted = spell(name) if theirs is None else theirs
        exact = [i for i, cell in enumerate(header) if cell == wanted]
        exact = exact or [i for i, cell in enumerate(header) if squash(cell) == squash(wanted)]
        return exact if exact or theirs is not None else matching(str(synonyms), header)

    def score(self, row: Sequence[str], columns: Mapping[Any, str]) -> int:
        """How many of our columns `row` would name if it were the header."""
        return sum(bool(self.candidates(name, row, columns.get(name))) for name in self.synonyms)

    def lacks(self, row: Sequence[str], columns: Mapping[Any, str]) -> list[Name]:
        """The required names that `row` would not give if it were the header."""
        return [name for name in self.required if not self.candidates(name, row, columns.get(name))]

    def match(
        self, header: Sequence[str], columns: Mapping[Any, str], source: str
    ) -> dict[int, Name]:
        """Give our name to each position in `header` that has one."""
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{source} must have at most {MAX_COLUMNS:,} columns; remove some.")
        if self.markers and (lacking := self.lacks(header, columns)):
            spelled = [columns.get(name, self.synonyms[name][0]) for name in lacking]
            raise InputError(
                f"{source} is in the format {self.name!r}, but {' and '.join(spelled)} "
                f"{'were' if len(lacking) > 1 else 'was'} not exported. Export it again with them."
            )
        ours: dict[int, Name] = {}
        for name in dict.fromkeys([*columns, *self.synonyms]):  # the user's choices come first
            found = [i for i in self.candidates(name, header, columns.get(name)) if i not in ours]
            remedy = "Rename it, or name it with " + Option("columns", {spell(name): ...}) + "."
            if len(found) > 1:
                raise InputError(
                    f"{source} has several columns that could be {spell(name)!r}: "
                    f"{listing([header[i] for i in found])}. Choose one. " + remedy
                )
            if found:
                ours[found[0]] = name
            elif name in columns or name in self.required:
                raise InputError(
                    f"{source} has no column {columns.get(name, spell(name))!r}; its columns are "
                    f"{listing([cell[:40] for cell in header], most=30)}. " + remedy
                )
        return ours


def matching(pattern: str, header: Sequence[str]) -> list[int]:
    """The positions of the headers that, squashed, are `pattern`."""
    fits = re.compile(pattern).fullmatch
    return [i for i, cell in enumerate(header) if cell and fits(squash(cell))]


class Header(NamedTuple):
    """A row of column names, and the layout that it belongs to."""

    cells: list[str]
    layout: Layout
    score: float = 0
    n_rows: int = 0  # from the top of the file to the first row of data
    preamble: Mapping[str, str] = {}  # "key: value" lines above it, by squashed key

    @property
    def certain(self) -> bool:
        return self.score >= 4  # no title names that many


def choose_layout(
    cells: list[str], layouts: Sequence[Layout], columns: Mapping[Any, str]
) -> Header:
    """The first vendor's layout whose markers are there, or else the last, general one."""
    *vendors, general = layouts
    for layout in vendors:
        marked = all(matching(marker, cells) for marker in layout.markers)
        if not marked or (layout.unless and matching(layout.unless, cells)):
            continue
        if not layout.lacks(cells, columns) or general.lacks(cells, columns):
            return Header(cells, layout, math.inf)
    return Header(cells, general, general.score(cells, columns))


def find_header(
    rows: Iterable[Sequence[Any]], layouts: Sequence[Layout], columns: Mapping[Any, str]
) -> Header | None:
    """Of the first rows, the one that names the most of our columns."""
    best, seen, rows = None, [], iter(rows)
    for row in islice(rows, MAX_TITLE_LINES + 1):
        seen.append([restore(plain(as_text(cell))) for cell in row[: MAX_COLUMNS + 1]])
        if any(seen[-1]):
            header = choose_layout(seen[-1], layouts, columns)
            if best is None or header.score > best.score:
                best = header._replace(n_rows=len(seen))
            if best.certain:
                seen.append([as_text(cell) for cell in next(rows, [])])
                break
    if best is None:
        return None
    lines = (" ".join(row).partition(":") for row in seen[: best.n_rows - 1])
    preamble = {squash(key): value.strip() for key, _, value in lines}
    below = seen[best.n_rows] if len(seen) > best.n_rows else []
    if _describes(below, best, columns):
        best = best._replace(cells=_with_units(below, best, columns), n_rows=best.n_rows + 1)
    return best._replace(preamble=preamble)


def _with_units(row: list[str], header: Header, columns: Mapping[Any, str]) -> list[str]:
    """The header of a user's own table, with the units below it that change a column's meaning."""
    cells, layout = list(header.cells), header.layout
    for name in () if layout.markers else {*layout.lengths, *layout.times} - columns.keys():
        for i in layout.candidates(name, header.cells, None):
            unit = "".join(row[i : i + 1]).strip("[]() ")
            timed = name in layout.times and time_unit(f" {unit}") and not time_unit(cells[i])
            if timed or re.fullmatch("°|deg(rees?)?|dva|[cm]m|%", unit, re.IGNORECASE):
                cells[i] += f" [{unit.replace('°', 'deg').replace('%', 'percent')}]"
    return cells


def _describes(row: list[str], header: Header, columns: Mapping[Any, str]) -> bool:
    """Whether `row` is a second header, of units or descriptions."""
    layout = header.layout
    found = (layout.candidates(name, header.cells, columns.get(name)) for name in layout.numeric)
    cells = [row[i].strip() for positions in found for i in positions if i < len(row)]
    worded = [cell for cell in cells if re.search(r"[^\W\d_]", cell)]
    worded = [cell for cell in worded if all(parse_number(cell, mark) is None for mark in ".,")]
    plain_enough = len(worded) >= 2 or any(time_unit(f" {cell}") for cell in worded)
    plain_enough |= bool(re.fullmatch(r"\s*-[-\s]*", "".join(row)))  # a dash is for no unit
    filled = [cell for cell in cells if cell.strip("-")]
    return plain_enough and len(worded) == len(filled) and not layout.rows


# Milliseconds in each unit, by the way it is spelled in a header.
TIME_UNITS = {
    "ms|msec|millis|milliseconds?": 1.0,
    "s|secs?|seconds?": 1000.0,
    "us|μs|usec|microseconds?": 0.001,
    "ns|nanoseconds?": 1e-6,
}


def time_unit(header: str) -> float | None:
    """Milliseconds in the unit that a header ends with, if it names one."""
    for spelling, factor in TIME_UNITS.items():
        # "durations" is a plural, so a bare s counts only where it stands apart.
        pattern = rf"([\W_]|(dur|duration|time|onset)(?!s$))({spelling})\W*$"
        if re.search(pattern, header.casefold()):
            return factor
    return None
