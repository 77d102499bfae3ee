"""Reading delimited text as people save it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import pandas as pd

from .._errors import InputError
from ._cells import MISSING, restore
from ._header import Layout
from ._table import Table, is_blank

MAX_BYTES = 2**31
MAX_COLUMNS = 2_000
MAX_TITLE_LINES = 100

_DELIMITERS = ",\t;| "
_HEAD = 2**20  # bytes that are searched for the header and taken as a sample
# Before 3.1, pandas' quick conversion is exact only up to 15 digits.
_ROUNDS_LONG_NUMBERS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)


class _Body(NamedTuple):
    """The text of a table, in UTF-8, and the place of its header."""

    path: Path
    content: bytes
    delimiter: str
    header: list[str]
    start: int  # the first byte below the header
    line: int  # the header's last line

    def stream(self) -> io.BytesIO:
        stream = io.BytesIO(self.content)
        stream.seek(self.start)
        return stream

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line. Slow, so used only to sample and to locate faults."""
        line = self.line + 1
        reader = _reader(self.stream(), self.delimiter)
        try:
            for cells in reader:
                yield line, cells
                line = self.line + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.path}, line {line}: a cell is too long, or a quotation mark is not closed."
            ) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file, with every line ending in a line feed."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(
                f"{path} must be at most {MAX_BYTES:,} bytes; got {size:,}. Split it into files."
            )
        raw = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None

    match = charset_normalizer.from_bytes(
        raw,
        # A few accents among numbers cannot tell one code page from another.
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"],
        threshold=float("inf"),  # tables do not look like prose, and need not
        # Judging only the header's start keeps one odd name from outweighing valid UTF-8.
        steps=1,
        chunk_size=8,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it as "
            "CSV in UTF-8, or name its encoding with encoding=."
        )
    text = text.lstrip("\ufeff")
    return re.sub("\r+\n?", "\n", text.replace("\r\n", "\n")) if "\r" in text else text


def read_table(
    path: Path, layout: Layout, columns: Mapping[str, str], encoding: str | None
) -> Table:
    """Read a file with any common delimiter and its header anywhere near the top."""
    body = _find_header(path, read_text(path, encoding).encode(), layout, columns)
    if len(body.header) > MAX_COLUMNS:
        raise InputError(f"{path} must have at most {MAX_COLUMNS:,} columns; remove unused ones.")
    ours = layout.match(body.header, columns, str(path))
    numeric = [i for i, name in ours.items() if name in layout.numeric]
    named = [i for i in ours if i not in numeric]
    try:
        try:
            cells = _parse(body, numeric, named)
        except ValueError:  # some cell is not a plain number: leave the numbers to the Table
            cells = _parse(body, [], named)
    except pd.errors.ParserError as error:
        _check_widths(body, max(ours))
        raise InputError(
            f"{path} has a quotation mark that is not closed, or rows of unequal length: {error}"
        ) from None

    # pandas pads short rows with blanks, so blanks in the last column may hide one.
    width = len(body.header)
    complete = b'"' not in body.content and (
        body.content.count(body.delimiter.encode(), body.start) == len(cells) * (cells.shape[1] - 1)
    )
    if (not complete and is_blank(cells[width - 1]).any()) or not all(
        is_blank(cells[i]).all() for i in cells.columns[width:]
    ):
        _check_widths(body, max(ours))

    def place(row: int) -> str:
        return f"line {next(islice(body.records(), row, None))[0]}"

    return Table(
        cells, body.header, ours, layout, source=str(path), place=place, delimiter=body.delimiter
    )


def _reader(stream: io.BytesIO, delimiter: str) -> Any:
    lines = (line.decode(errors="ignore") for line in stream)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _find_header(path: Path, content: bytes, layout: Layout, columns: Mapping[str, str]) -> _Body:
    """Take the row and the delimiter that name the most of our columns."""
    best, best_score = None, -1
    for delimiter in _DELIMITERS:
        stream = io.BytesIO(content[:_HEAD])
        reader = _reader(stream, delimiter)
        try:
            for cells in islice(reader, MAX_TITLE_LINES + 1):
                row = [restore(cell.strip()) for cell in cells[: MAX_COLUMNS + 1]]
                if any(row) and (score := layout.score(row, columns)) > best_score:
                    best = _Body(path, content, delimiter, row, stream.tell(), reader.line_num)
                    best_score = score
                    if score >= 4:  # no title names that many
                        return best
        except csv.Error:
            continue
        # Words in a title must not outvote a header that a real delimiter has found.
        if best_score >= 2 and delimiter == _DELIMITERS[-2]:
            break
    if best is None:
        raise InputError(f"{path} is empty, or does not begin with a table.")
    return best


def _parse(body: _Body, numeric: list[int], named: list[int]) -> pd.DataFrame:
    # Rows may end in delimiters that the header lacks.
    widths = [len(cells) for _, cells in islice(body.records(), 100)]
    positions = range(max([len(body.header), *widths]))
    types = dict.fromkeys(positions, "object") | dict.fromkeys(named, "category")
    missing: Any = dict.fromkeys(numeric, MISSING)
    exact: dict[str, Any] = {}
    if _ROUNDS_LONG_NUMBERS and re.search(rb"[\d.]{17}|\de-", body.content[:_HEAD]):
        exact["float_precision"] = "round_trip"
    return pd.read_csv(
        body.stream(),
        sep=body.delimiter,
        header=None,
        names=positions,
        index_col=False,
        dtype=types | dict.fromkeys(numeric, "float64"),
        keep_default_na=False,
        na_values=missing,
        skipinitialspace=True,
        skip_blank_lines=False,  # keeps rows in step with `records`
        **exact,
    )


def _check_widths(body: _Body, last_needed: int) -> None:
    """Refuse the first row that stops before a column we use, or runs on past the header."""
    width = len(body.header)
    # Some programs leave out trailing blanks, but a short row with no line end was cut off.
    unfinished = body.content.count(b"\n") + 1
    for line, cells in body.records():
        needed = width if line == unfinished else last_needed + 1
        if len(cells) < needed and "".join(cells).strip():
            raise InputError(
                f"{body.path}, line {line}, column {body.header[len(cells)]!r}: the row ends "
                f"after {len(cells)} of {width} cells. Complete it or remove it."
            )
        if "".join(cells[width:]).strip():
            raise InputError(
                f"{body.path}, line {line}: the row has {len(cells)} cells and the header has "
                f"{width}. Put quotation marks around any cell that holds {body.delimiter!r}."
            )
