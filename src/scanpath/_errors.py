"""The error and the warning that users can catch or filter."""

import contextlib
import warnings
from collections.abc import Iterator


class InputError(ValueError):
    """An argument or a file cannot be used. The message names the cause."""


class ScanpathWarning(UserWarning):
    """A result rests on an assumption, or leaves something out."""


@contextlib.contextmanager
def recording_notes() -> Iterator[list[str]]:
    """Yield a list that gets the block's ScanpathWarnings. Each warning is then issued once."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ScanpathWarning)
        yield notes
    for message, category in dict.fromkeys((str(w.message), w.category) for w in caught):
        if category is ScanpathWarning:
            notes.append(message)
        warnings.warn(message, category, stacklevel=4)
