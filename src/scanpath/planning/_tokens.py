"""The words of a file in Cassandra's formats, each with its line."""

import math
import os
from bisect import bisect_right
from pathlib import Path

import numpy as np

from .._errors import InputError
from .._tables import NUMBER, TextFile, check_size
from .._types import Floats, PathLike

MAX_BYTES = 2**28
SIGNS = ("+", "-")


class Tokens:
    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be the path of a file; got {path!r}.")
        file = TextFile(Path(path))
        check_size(file.path, MAX_BYTES)
        self.path, self.position = path, 0
        self.words: list[str] = []
        self._ends = []  # the number of words up to each line's end
        with file.open() as lines:
            for line in lines:
                self.words += line.partition("#")[0].replace(":", " : ").split()
                self._ends.append(len(self.words))

    def __bool__(self) -> bool:
        return self.position < len(self.words)

    def peek(self, ahead: int = 0) -> str:
        position = self.position + ahead
        return self.words[position] if position < len(self.words) else ""

    def take(self) -> str:
        self.position += 1
        return self.peek(-1)

    def accept(self, *words: str) -> str:
        """Take the next word if it is one of these, in any letter case."""
        return self.take().lower() if self.peek().lower() in words else ""

    def line(self, position: int) -> int:
        return bisect_right(self._ends, min(position, len(self.words) - 1)) + 1

    def fault(self, message: str, position: int | None = None) -> InputError:
        line = self.line(self.position if position is None else position)
        return InputError(f"{self.path}, line {line}: {message}.")

    def expected(self, what: str) -> InputError:
        found = repr(self.peek()[:60]) if self else "the end of the file"
        return self.fault(f"expected {what}; got {found}")

    def number(self, what: str = "a number", low: float = -1e100, high: float = 1e100) -> float:
        # In pomdp-solve's grammar a sign is a word of its own, so space may follow it.
        signed = (text := self.peek()) in SIGNS
        if signed:
            text += self.peek(1)
        value = float(text) if NUMBER.fullmatch(text) else math.nan
        if not low <= value <= high:
            raise self.expected(what)
        self.position += 2 if signed else 1
        return value

    def numbers(self, count: int, probabilities: bool = False) -> Floats:
        bounds = (0, 1.0001) if probabilities else ()
        what = "a probability" if probabilities else "a number"
        if count > 1:
            what += f", one of {count:,}"
        return np.array([self.number(what, *bounds) for _ in range(count)])
