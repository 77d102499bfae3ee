"""The error and the warning that users can catch or filter."""

import contextlib
import warnings
from collections.abc import Iterator
from contextvars import ContextVar

# Each thread has its own, whereas the filters of the warnings module belong to the whole process.
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class InputError(ValueError):
    """An argument or a file cannot be used. The message names the cause."""


class ScanpathWarning(UserWarning):
    """A result rests on an assumption, or leaves something out."""


def warn(message: str, stacklevel: int = 1) -> None:
    """Issue a ScanpathWarning, or hand it to the `collecting_notes` that is open."""
    if (notes := _notes.get()) is None:
        warnings.warn(message, ScanpathWarning, stacklevel=stacklevel + 1)
    elif message not in notes:
        notes.append(message)


@contextlib.contextmanager
def collecting_notes(*, issue: bool = True) -> Iterator[list[str]]:
    """Yield a list that gets the block's notes. Each is issued once, if the block succeeds."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)
    for message in notes if issue else ():
        warn(message, stacklevel=4)
