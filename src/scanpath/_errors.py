"""The error and the warning that users can catch or filter."""

import contextlib
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

# Each thread has its own, whereas the filters of the warnings module belong to the whole process.
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@dataclass(frozen=True)
class Option:
    """An argument that a message advises. Join it to the text with `+`.

    Examples
    --------
    >>> "Pass " + Option("images") + " or " + Option("columns", {"x": ...}) + "."
    "Pass images= or columns={'x': ...}."
    """

    name: str
    value: Any = ...  # for the user to fill in

    def __str__(self) -> str:
        shown = "" if self.value is ... else repr(self.value).replace(repr(...), "...")
        return f"{self.name}={shown}"

    def __add__(self, other: "str | Option") -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


class Message(str):
    """Text that keeps its options as data, so that each interface can spell them its own way."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> "Message":
        self = super().__new__(cls, "".join(map(str, parts)))
        self.parts = tuple(inner for part in parts for inner in getattr(part, "parts", [part]))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, self.parts

    def __add__(self, other: str | Option) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


class _WithMessage(Exception):
    @property
    def message(self) -> Message:
        """The text, in its parts."""
        return Message(*self.args[:1])

    @property
    def options(self) -> list[Option]:
        """The arguments that the message advises, each with its `name` and `value`."""
        return [part for part in self.message.parts if isinstance(part, Option)]

    @property
    def option(self) -> str | None:
        """The name of the first of them."""
        return next((option.name for option in self.options), None)


class InputError(_WithMessage, ValueError):
    """An argument or a file cannot be used. The message names the cause, and `option` a remedy."""


class ScanpathWarning(_WithMessage, UserWarning):
    """A result rests on an assumption, or leaves something out."""


def warn(message: str, stacklevel: int = 1) -> None:
    """Issue a ScanpathWarning, or hand it to the `collecting_notes` that is open."""
    if (notes := _notes.get()) is None:
        warnings.warn(ScanpathWarning(message), stacklevel=stacklevel + 1)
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
