"""Steps of a long job that survive its interruption, and results that do not fit in memory."""

import hashlib
import os
import pickle
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from .. import _ext
from .._errors import InputError
from .._storage import atomic_path
from .._types import PathLike

Result = TypeVar("Result")

_NO_EFFECT = ("n_jobs", "progress", "looked_in")
_ARRAY_PARTS = ("_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar")


class Checkpoint:
    """A folder with a subfolder for each job.

    Within `with`, finished jobs keep theirs until the outermost block succeeds, so that an
    interruption before the results are written loses nothing.
    """

    def __init__(self, folder: PathLike) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputError(f"checkpoint must be the path of a folder; got {folder!r}.")
        self._folder, self._depth = Path(folder).absolute(), 0
        self.finished: list[Path] = []

    def __enter__(self) -> "Checkpoint":
        self._depth += 1
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        self._depth -= 1
        while self.finished and not self._depth and error is None:
            shutil.rmtree(self.finished.pop(), ignore_errors=True)

    def folder_for(self, identity: Any) -> Path:
        """Named by a digest of everything on which the job's results depend."""
        digest = hashlib.sha256()
        for part in _describe((version("scanpath"), _ext.build, identity)):
            digest.update(b"%d:" % len(part) + part)
        return self._folder / digest.hexdigest()[:32]


def holding(checkpoint: PathLike | Checkpoint | None) -> AbstractContextManager[Checkpoint | None]:
    """A context in which several jobs share the user's `checkpoint` argument."""
    if checkpoint is None:
        return nullcontext()
    return checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint(checkpoint)


def _describe(value: Any) -> Iterator[bytes]:
    """Bytes that differ whenever a result could. What cannot be compared is never the same."""
    yield type(value).__name__.encode()
    if hasattr(value, "__fingerprint__"):
        yield from _describe(value.__fingerprint__())
    elif isinstance(value, str | os.PathLike):
        yield os.fsencode(value)
        if os.path.isfile(value):
            with open(value, "rb") as file:
                yield hashlib.file_digest(file, "sha256").digest()
    elif value is None or isinstance(value, int | float | np.generic):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, dict):
        yield from _describe([item for item in value.items() if item[0] not in _NO_EFFECT])
    elif isinstance(value, list | tuple):
        yield b"%d" % len(value)
        for part in value:
            yield from _describe(part)
    elif type(value).__module__.startswith("scanpath."):
        yield from _describe(vars(value))
    else:
        yield secrets.token_bytes(16)


class _Unpickler(pickle.Unpickler):
    """Builds arrays and our own classes, and refuses to call anything else."""

    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if (package == "numpy" and name in _ARRAY_PARTS) or (package, name[-4:]) == (
            "pathlib",
            "Path",
        ):
            return super().find_class(module, name)
        if package == "scanpath" and "__main__" not in module:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__.startswith("scanpath."):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not allowed")


def _load(path: Path) -> Any:
    with open(path, "rb") as file:
        return _Unpickler(file).load()


def save(path: Path, value: Any) -> None:
    with atomic_path(path) as temporary, open(temporary, "wb") as file:
        pickle.dump(value, file, protocol=5)


def load_or_compute(path: Path, compute: Callable[[], Result]) -> Result:
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # a power cut may leave half a file
        return _load(path)
    save(path, value := compute())
    return value


@dataclass
class KeptStep:
    """A function of numbered items, which keeps each result in a file."""

    function: Callable[[Any], Any]
    folder: Path
    returns: bool = True

    def __call__(self, numbered: tuple[int, Any]) -> Any:
        value = load_or_compute(self.folder / str(numbered[0]), lambda: self.function(numbered[1]))
        return value if self.returns else None


@dataclass
class Stored(Generic[Result]):
    """A value, or the file that holds it."""

    value: Result | None
    path: Path | None = None

    def load(self) -> Result:
        if self.value is not None:
            return self.value
        assert self.path is not None
        try:
            return _load(self.path)
        except FileNotFoundError:
            raise InputError(
                f"{self.path} is gone. On a cluster, pass checkpoint= as a folder that every "
                "worker shares. Two runs of the same job cannot share one."
            ) from None


def count_bytes(value: Any) -> int:
    return (
        sum(map(count_bytes, value))
        if isinstance(value, list | tuple)
        else getattr(value, "nbytes", 0)
    )
