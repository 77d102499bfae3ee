"""Codes in place of observers' names, for results that are passed on."""

import hashlib
import re

import pandas as pd

from .._checks import listing
from .._errors import InputError, warn
from ._gaze import GAP, KEYS, MEASURES, GazeData


class Names:
    """Shows names as they are."""

    def text(self, text: str) -> str:
        return text

    def label(self, column: str, value: str) -> str:
        return value

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table


def names_for(data: GazeData, anonymize: bool, by: str = "task") -> Names:
    return _Codes(data, by) if anonymize else Names()


class _Codes(Names):
    """The codes follow a digest of each observer's gaze, so their order tells nothing."""

    def __init__(self, data: GazeData, by: str) -> None:
        frame = data.to_frame()
        digests = {
            name: hashlib.sha256(own[["x", "y"]].to_numpy().tobytes()).digest()
            for name, own in frame.groupby("subject")
        }
        ordered = enumerate(sorted(digests, key=digests.__getitem__), 1)
        self._codes = {name: f"anon-{i:0{len(str(len(digests)))}}" for i, name in ordered}

        # A value that only one observer has may be made from their name, as "anna trial 3" is.
        self._values: dict[str, str] = {}
        self._dropped = []
        for column in frame.columns.difference(["subject", *MEASURES, GAP], sort=False):
            cells = frame[column].dropna()
            is_text = cells.dtype.kind not in "biuf"
            cells = cells.astype(str) if is_text else cells
            pairs = pd.DataFrame({"value": cells, "owner": frame["subject"]}, cells.index)
            pairs = pairs.drop_duplicates()
            private = pairs.drop_duplicates("value", keep=False)
            grouping = column.lower() in ("task", by.lower())
            if column not in KEYS and not grouping and len(private) == len(pairs) > 0:
                numbered = cells.dtype.kind in "iu" and pairs["owner"].is_unique
                self._dropped += [column] * (is_text or numbered)
            for value, owner in private.itertuples(index=False) if is_text else ():
                if (new := _whole([owner]).sub(self._codes[owner], value)) != value:
                    if grouping and not owner.isdigit():
                        raise InputError(f"Cannot hide the names: {column} {value!r} holds one.")
                    self._values |= {} if grouping else {value: new}
        # In a sentence, "1" or "a" is a name only if it is quoted.
        worded = {
            name: code for name, code in self._codes.items() if name[1:] and not name.isdigit()
        }
        quoted = {repr(name): repr(code) for name, code in self._codes.items()}
        self._in_text = self._values | worded | quoted
        self._pattern = _whole(sorted(self._in_text, key=len, reverse=True), flags=0)
        if self._dropped:
            warn(f"Left out the columns that single out observers: {listing(self._dropped)}.")

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._in_text[found[0]], text)

    def label(self, column: str, value: str) -> str:
        return (self._codes if column == "subject" else self._values).get(value, value)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        if "subject" in table:
            # A user's column gets an underscore where it has the name of one of ours.
            dropped = [f"{n}_" if f"{n}_" in table else n for n in self._dropped]
            table = table.drop(columns=dropped, errors="ignore")
            table = table.assign(subject=table["subject"].map(self._codes))
        if self._values:
            texts = [name for name in table if table[name].dtype.kind == "O"]
            table = table.assign(**{n: table[n].map(self._cell) for n in texts})
        # Rows in the order of the names would give them away.
        order = [name for name in ("stimulus", "subject") if name in table]
        return table.sort_values(order, kind="stable", ignore_index=True) if order else table

    def _cell(self, cell: object) -> object:
        return self._values.get(cell, cell) if isinstance(cell, str) else cell


def _whole(words: list[str], flags: int = re.IGNORECASE) -> re.Pattern[str]:
    """Matches the words where no letter or digit touches them."""
    return re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, words))})(?![^\W_])", flags)
