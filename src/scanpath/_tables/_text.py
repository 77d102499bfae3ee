"""Text files, read as streams."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from .._errors import InputError

MAX_BYTES = 2**31  # of a file whose contents are all kept
MAX_STREAMED_BYTES = 2**35
MAX_JSON_BYTES = 2**29

_BLOCK = 2**20


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with open(path, "rb") as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def check_size(path: Path, most: int) -> None:
    if (size := path.stat().st_size) > most:
        raise InputError(f"{path} must be at most {most:,} bytes; got {size:,}. Split it up.")


class TextFile:
    """A file with its encoding settled. Every kind of line end reads as a line feed.

    Attributes
    ----------
    head : str
        The first part of the text, by which formats are recognised.
    is_plain : bool
        Whether it is UTF-8 with ordinary line ends.
    """

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self._named = path, encoding
        match = charset_normalizer.from_bytes(
            _telling_bytes(path),
            # A few accents among numbers cannot tell one code page from another.
            cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"],
            threshold=float("inf"),  # tables do not look like prose, and need not
            # Judging only the header's start keeps one odd name from outweighing valid UTF-8.
            steps=1,
            chunk_size=8,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise self.not_text()
        self._encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        with self.open() as file:
            self.head = file.read(_BLOCK)
            ends = getattr(file, "newlines", None)
        self.is_plain = match.encoding == "utf_8" and ends in ("\n", "\r\n")
        if "\0" in self.head:
            raise self.not_text()

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        try:
            with open(self.path, encoding=self._encoding) as file:
                yield file
        except UnicodeError:
            raise self.not_text() from None

    def may_hold(self, text: str) -> bool:
        """False if a search of the bytes rules out this ASCII text."""
        with open_bytes(self.path) as file:
            while self.is_plain and (block := file.read(_BLOCK) + file.readline()):
                # Single bytes are found far faster.
                if all(code in block for code in text.encode()) and text.encode() in block:
                    return True
        return not self.is_plain

    def ends_a_line(self) -> bool:
        with open_bytes(self.path) as file:
            file.seek(max(self.path.stat().st_size - 4, 0))
            return file.read().rstrip(b"\0").endswith((b"\n", b"\r"))

    def json(self) -> Any:
        check_size(self.path, MAX_JSON_BYTES)
        with self.open() as file:
            text = file.read()
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path} is not valid JSON: {error}.") from None

    def not_text(self) -> InputError:
        return InputError(
            f"{self.path} is not text in {self._named or 'UTF-8, UTF-16 or Windows-1252'}. Save "
            "it as CSV in UTF-8, or name its encoding with encoding=."
        )


def _telling_bytes(path: Path) -> bytes:
    """The first block that is not plain ASCII, which all of the encodings share."""
    with open_bytes(path) as file:
        check_size(path, MAX_STREAMED_BYTES)
        while block := file.read(_BLOCK):
            if not block.isascii() or b"\0" in block:
                rest = [block]
                while not rest[-1][-1:].isascii() and len(rest) < 1000:  # end between characters
                    rest.append(file.read(4))
                return b"".join(rest)
    return b""
