"""Rows cut into consecutive parts of unequal length, such as fixations into scanpaths."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._types import Flags, Floats, Indices

Columns = Mapping[str, NDArray[Any]]


class Ragged:
    """Named columns, each with a value per row or a value per part.

    Part p has the rows `offsets[p]:offsets[p + 1]`. A column is also an attribute.

    Examples
    --------
    >>> paths = Ragged([2, 1], {"x": np.array([1.0, 3.0, 5.0])}, {"who": np.array(["a", "b"])})
    >>> paths.mean(paths.x), paths.take([1]).x
    (array([2., 5.]), array([5.]))
    """

    def __init__(self, lengths: Any, per_row: Columns, per_part: Columns | None = None) -> None:
        self.lengths: Indices = np.asarray(lengths, np.intp)
        self.offsets: Indices = np.zeros(len(self.lengths) + 1, np.intp)
        self.lengths.cumsum(out=self.offsets[1:])
        self.per_row, self.per_part = per_row, per_part or {}

    def __getattr__(self, name: str) -> NDArray[Any]:
        for columns in map(vars(self).get, ("per_row", "per_part")):
            if columns and name in columns:
                return columns[name]
        raise AttributeError(f"{type(self).__name__} has no column {name!r}")

    def __len__(self) -> int:
        return len(self.lengths)

    @staticmethod
    def join(pieces: Sequence["Ragged"]) -> "Ragged":
        """The parts of each piece in turn, with the columns that all of them have."""

        def joined(tables: list[Columns]) -> Columns:
            names = (name for name in tables[0] if all(name in table for table in tables))
            return {name: np.concatenate([table[name] for table in tables]) for name in names}

        lengths = np.concatenate([piece.lengths for piece in pieces])
        per_row, per_part = zip(*((piece.per_row, piece.per_part) for piece in pieces), strict=True)
        return Ragged(lengths, joined(list(per_row)), joined(list(per_part)))

    @property
    def starts(self) -> Indices:
        return self.offsets[:-1]

    def follows(self) -> Flags:
        """Mark every row but the first of each part."""
        follows = np.ones(self.offsets[-1], bool)
        follows[self.starts[self.lengths > 0]] = False
        return follows

    def rows_of(self, parts: Any) -> Indices:
        return ragged_range(self.starts[parts], self.lengths[parts])

    def take(self, parts: Any) -> "Ragged":
        """The parts at some positions, or those that a mask marks."""
        rows = self.rows_of(parts)
        per_part = {name: column[parts] for name, column in self.per_part.items()}
        return Ragged(self.lengths[parts], self._at(rows), per_part)

    def repeat(self, counts: NDArray[Any]) -> "Ragged":
        """Each row so many times. With a mask, that is the marked rows. Parts may become empty."""
        lengths = np.diff(np.append(0, counts.cumsum())[self.offsets])
        return Ragged(lengths, self._at(np.arange(len(counts)).repeat(counts)), self.per_part)

    def cut(self, firsts: Flags) -> "Ragged":
        """Smaller parts, which begin at the marked rows. Each keeps its larger part's values."""
        starts = np.flatnonzero(firsts)
        parents = self.offsets.searchsorted(starts, "right") - 1
        per_part = {name: column[parents] for name, column in self.per_part.items()}
        return Ragged(np.diff(starts, append=len(firsts)), self.per_row, per_part)

    def with_rows(self, **columns: NDArray[Any]) -> "Ragged":
        return Ragged(self.lengths, {**self.per_row, **columns}, self.per_part)

    def with_parts(self, **columns: NDArray[Any]) -> "Ragged":
        return Ragged(self.lengths, self.per_row, {**self.per_part, **columns})

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value per part to one per row."""
        return values.repeat(self.lengths, axis=0)

    def sum(self, values: NDArray[Any]) -> Floats:
        """From a value per row to one per part. No part may be empty."""
        return np.add.reduceat(values, self.starts, dtype=np.float64)

    def mean(self, values: NDArray[Any]) -> Floats:
        return (self.sum(values).T / self.lengths).T

    def _at(self, rows: Indices) -> Columns:
        return {name: column[rows] for name, column in self.per_row.items()}


def ragged_range(starts: Indices, lengths: Indices) -> Indices:
    """The ranges that begin at `starts`, end to end."""
    values = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    values += np.arange(len(values))
    return values


def split_by(*codes: Indices) -> list[Indices]:
    """The positions that share each combination of codes, in sorted order."""
    order = np.lexsort(codes[::-1])
    return np.split(order, np.flatnonzero(np.diff(np.array(codes)[:, order]).any(axis=0)) + 1)
