"""Writing a table."""

import pandas as pd

from .._storage import atomic_path
from .._types import PathLike
from ._cells import defuse


def write_csv(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table atomically as UTF-8 CSV, without its index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read`
    takes off again. Numbers are written in full and unchanged.

    Parameters
    ----------
    frame : DataFrame
        The table.
    path : path
        The file, which is replaced if it exists.
    """
    safe = frame.rename(columns=defuse)
    for i, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(i, frame.iloc[:, i].astype(object).map(defuse).to_numpy())
    with atomic_path(path) as temporary:
        # With this line end, cells that hold either of its characters are quoted.
        safe.to_csv(temporary, index=False, lineterminator="\r\n")
