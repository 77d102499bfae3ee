"""A table under our column names, which can say where each of its cells came from."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._errors import InputError
from ..data._labels import as_text
from ._cells import decimal_mark, natural_values, parse_number, plain, restore
from ._header import Layout


class Table:
    """Cells as they were found, with checked conversions.

    Parameters
    ----------
    cells : DataFrame
        A column for each entry of `header`.
    header : sequence of str
    ours : mapping
        Our name for each position that has one. The other named columns become `extras`.
    layout : Layout
    source : str
        What messages call the table.
    place : callable
        Describes a row, given its position in `cells`.
    delimiter : str or None
        That of the file, if there was one.
    """

    def __init__(
        self,
        cells: pd.DataFrame,
        header: Sequence[str],
        ours: Mapping[int, str],
        layout: Layout,
        *,
        source: str,
        place: Callable[[int], str],
        delimiter: str | None = None,
    ) -> None:
        self.source = source
        self._layout, self._place, self._delimiter = layout, place, delimiter
        self.extras: list[str] = []
        self.headers: dict[str, str] = {}
        self._cells: dict[str, pd.Series] = {}
        for i, theirs in enumerate(header):
            name = ours.get(i, theirs)
            if i not in ours:
                if not name:
                    continue
                name = layout.respell(name)
                while name in layout.synonyms or name in self.extras:
                    name += "_"
                self.extras.append(name)
            self.headers[name], self._cells[name] = theirs, cells.iloc[:, i]

        self._rows = np.arange(len(cells))
        empty = self._rows
        for name in sorted(self._cells, key=lambda name: name not in layout.required):
            empty = empty[is_blank(self._cells[name].iloc[empty])]
        if len(empty):
            self._rows = np.delete(self._rows, empty)
            self._cells = {name: cell.iloc[self._rows] for name, cell in self._cells.items()}

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, layout: Layout, columns: Mapping[str, str]) -> "Table":
        """Wrap a DataFrame. Named levels of its index count as columns."""
        labels = frame.index
        levels = [name for name in labels.names if name is not None and name not in frame.columns]
        cells = frame.reset_index(levels) if levels else frame
        header = [str(name).strip() for name in cells.columns]
        source = "The DataFrame"
        ours = layout.match(header, columns, source)
        return cls(cells, header, ours, layout, source=source, place=lambda i: f"row {labels[i]}")

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        """Whether the column is there and holds anything."""
        cells = self._cells.get(name)
        return cells is not None and not (is_blank(cells.iloc[:1]).all() and is_blank(cells).all())

    def where(self, row: int) -> str:
        """The table and the line of a row."""
        return f"{self.source}, {self._place(int(self._rows[row]))}"

    def require(self, name: str, good: NDArray[np.bool_], requirement: str) -> None:
        """Refuse the first cell of a column that is not `good`."""
        if not good.all():
            self._refuse(name, int(good.argmin()), requirement)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column as finite numbers, with NaN for missing ones and for an absent column."""
        if name not in self._cells:
            return np.full(len(self), np.nan)
        if self._cells[name].dtype.kind in "iuf":
            values = self._cells[name].to_numpy(np.float64, na_value=np.nan)
        else:
            codes, texts = self._texts(name)
            parsed = [parse_number(text, self._decimal or ".") for text in texts]
            good = np.array([number is not None for number in parsed])
            mark = " with a decimal comma" if self._decimal == "," else ""
            self.require(name, good[codes], f"a finite number{mark}, or blank")
            if self._decimal is None:
                clear = np.array(["," not in text for text in texts])
                self.require(name, clear[codes], "free of a comma that may be decimal or thousands")
            values = np.array(parsed, dtype=np.float64)[codes]
        self.require(name, ~np.isinf(values), "a finite number, or blank")
        return values

    def names(self, name: str) -> "pd.Categorical[str]":
        """A column as text, with "" for blank cells."""
        if name not in self._cells:
            return pd.Categorical.from_codes(np.zeros(len(self), dtype=np.int8), pd.Index([""]))
        codes, texts = self._texts(name)
        return pd.Categorical.from_codes(codes, pd.Index(texts))

    def values(self, name: str) -> Any:
        """A column of unknown meaning, with the type that it plainly has."""
        if self._delimiter is None and name in self.extras:
            return self._cells[name].to_numpy()
        codes, texts = self._texts(name)
        return natural_values(texts, self._decimal or ".").take(codes)

    def flags(self, name: str) -> NDArray[np.bool_]:
        """A column of true and false. Blank is false."""
        column = self.names(name)
        texts = column.categories.str.casefold()
        good = texts.isin(["true", "false", "1", "0", ""])
        self.require(name, good[column.codes], "true or false")
        return texts.isin(["true", "1"])[column.codes]

    def _refuse(self, name: str, row: int, requirement: str) -> NoReturn:
        cell = self._cells[name].iloc[row : row + 1]
        found = "a blank" if is_blank(cell)[0] else repr(as_text(cell.iloc[0])[:60])
        raise InputError(
            f"{self.where(row)}, column {self.headers[name]!r}: must be {requirement}; got {found}."
        )

    def _texts(self, name: str) -> tuple[NDArray[np.intp], list[str]]:
        """Codes and distinct texts, so that work in Python is done once for each text."""
        try:
            codes, found = pd.factorize(self._cells[name], use_na_sentinel=False)
        except TypeError:
            single = self._cells[name].map(pd.api.types.is_scalar).to_numpy(bool)
            self._refuse(name, int(single.argmin()), "a single value")
        texts = ["" if pd.isna(value) else plain(as_text(value)) for value in found.tolist()]
        if self._delimiter:
            texts = [restore(text) for text in texts]
        merged, distinct = pd.factorize(np.array(texts, dtype=object))
        return codes if len(distinct) == len(texts) else merged[codes], distinct.tolist()

    @cached_property
    def _decimal(self) -> str | None:
        """The decimal mark. A table has one, so any column of numbers can settle it."""
        marked: list[str] = []
        for name in self._layout.numeric:
            if name in self._cells and self._cells[name].dtype.kind not in "iuf":
                marked += [text for text in self._texts(name)[1] if "," in text or "." in text]
        # Semicolons are what spreadsheets use where the comma is the decimal mark.
        by_custom = self._delimiter == ";" and any("," in text for text in marked)
        return decimal_mark(marked) or ("," if by_custom else None)


def is_blank(cells: pd.Series) -> NDArray[np.bool_]:
    """Mark the cells that are missing or hold only spaces."""
    blank = cells.isna().to_numpy()
    if cells.dtype.kind != "O" or not len(cells):
        return blank
    if isinstance(cells.dtype, pd.CategoricalDtype):
        spaces = np.append(is_blank(cells.cat.categories.to_series()), True)
        return spaces[cells.cat.codes.to_numpy()]
    return blank | np.array([isinstance(c, str) and not c.strip() for c in cells.tolist()])
