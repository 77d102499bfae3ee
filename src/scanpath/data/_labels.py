"""A column with one value for each scanpath, coded so that look-ups compare no strings."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._checks import as_text, listing
from .._errors import InputError
from .._types import Indices


def _sort_key(value: Any) -> tuple[int, Any]:
    if not isinstance(value, str) and pd.isna(value):
        return 2, 0
    return (0, value) if isinstance(value, int | float) else (1, str(value))


class Labels:
    """`values[codes]`, where the values are distinct, sorted and all in use."""

    def __init__(self, codes: Indices, values: NDArray[np.object_]) -> None:
        self.codes = codes
        self.values = values

    @classmethod
    def of(cls, column: Iterable[Any]) -> "Labels":
        """Code a column of any type."""
        column = column if isinstance(column, pd.Series) else np.array(column, dtype=object)
        codes, found = pd.factorize(column, use_na_sentinel=False)
        values = np.fromiter(found.tolist(), dtype=object)
        order = sorted(range(len(values)), key=lambda code: _sort_key(values[code]))
        return cls(np.argsort(order)[codes], values[order])

    def __getitem__(self, indices: Indices) -> "Labels":
        """The labels of some scanpaths. This lets them be a column of a Ragged."""
        codes = self.codes[indices]
        if len(self.values) == 1:
            return Labels(codes, self.values)
        used = np.unique(codes)
        return Labels(used.searchsorted(codes), self.values[used])

    def column(self, repeats: Indices | int = 1) -> pd.Index:
        """The values in full, with their natural dtype."""
        return pd.Index(self.values.tolist()).take(np.repeat(self.codes, repeats))

    def find(self, name: str, wanted: Any) -> Indices:
        """The sorted positions that hold a value, or any of several."""
        texts = texts_of(wanted)
        unknown = [text for text in texts if text not in self._positions]
        if unknown or not texts:
            raise InputError(
                f"{name} must be one or more of {listing(self._positions)}; "
                f"got {listing(unknown) or 'an empty list'}."
            )
        return np.unique(np.concatenate([self._positions[text] for text in texts]))

    @cached_property
    def _positions(self) -> dict[str, Indices]:
        groups = np.split(np.argsort(self.codes), np.cumsum(np.bincount(self.codes))[:-1])
        return dict(zip(map(as_text, self.values), groups, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels, (self.codes, self.values)


def texts_of(wanted: Any) -> list[str]:
    """One value or several, spelled as labels are compared."""
    return [as_text(value) for value in (wanted if pd.api.types.is_list_like(wanted) else [wanted])]


def with_columns(frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """Add ours to a user's columns. One of theirs with the same name gets a trailing underscore."""
    for name in columns.keys() & set(frame.columns):
        free = name + "_"
        while free in frame:
            free += "_"
        frame = frame.rename(columns={name: free})
    return frame.assign(**columns)
