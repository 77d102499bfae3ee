"""Steps of a long job that survive its interruption, and results that do not fit in memory.

Within `resumable`, steps are numbered as they come, so a job must take the same ones each time.
"""

import hashlib
import os
import pickle
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from .. import _ext
from .._errors import InputError
from .._parallel import on_cluster, parallel_map
from ..data import GazeData
from ._files import PathLike, atomic_path

Result = TypeVar("Result")

MOST_BYTES_IN_MEMORY = 2**30
_NO_EFFECT = ("n_jobs", "progress", "looked_in")
_ARRAY_PARTS = ("_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar")


@dataclass
class _Scope:
    folder: Path
    durable: bool
    n_steps: int = 0

    def step(self) -> Path:
        self.n_steps += 1
        return self.folder / str(self.n_steps)


_scope: ContextVar[_Scope | None] = ContextVar("scope", default=None)
_finished: ContextVar[list[Path] | None] = ContextVar("finished", default=None)


@contextmanager
def _entered(scope: _Scope | None) -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)


@contextmanager
def resumable(checkpoint: PathLike | None, *identity: Any) -> Iterator[None]:
    """Keep the block's steps in a subfolder named by `identity`, until the block succeeds."""
    if checkpoint is None:
        folder = Path(tempfile.gettempdir(), f"scanpath-{secrets.token_hex(8)}")
    elif isinstance(checkpoint, str | os.PathLike):
        digest = hashlib.sha256()
        for part in _describe((version("scanpath"), _ext.build, identity)):
            digest.update(b"%d:" % len(part) + part)
        folder = Path(checkpoint).absolute() / digest.hexdigest()[:32]
    else:
        raise InputError(f"checkpoint must be the path of a folder; got {checkpoint!r}.")
    try:
        with keeping_checkpoints() as finished, _entered(_Scope(folder, checkpoint is not None)):
            yield
            finished.append(folder)
    finally:
        if checkpoint is None:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def keeping_checkpoints() -> Iterator[list[Path]]:
    """Delete the folders of jobs that finish in this block only once the outermost one succeeds."""
    if (finished := _finished.get()) is not None:
        yield finished
        return
    token = _finished.set(finished := [])
    try:
        yield finished
    finally:
        _finished.reset(token)
    for folder in finished:
        shutil.rmtree(folder, ignore_errors=True)


def _describe(value: Any) -> Iterator[bytes]:
    """Bytes that differ whenever a result could. What cannot be compared is never the same."""
    yield type(value).__name__.encode()
    if isinstance(value, GazeData):
        frame = value.to_frame()
        hashes = pd.util.hash_pandas_object(frame, index=False, categorize=False).to_numpy()
        stimuli = list(value.stimuli.values())
        yield from _describe((list(frame), hashes, stimuli, value.first_fixation))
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


def _save(path: Path, value: Any) -> None:
    with atomic_path(path) as temporary, open(temporary, "wb") as file:
        pickle.dump(value, file, protocol=5)


def _once(path: Path, compute: Callable[[], Result]) -> Result:
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # a power cut may leave half a file
        return _load(path)
    _save(path, value := compute())
    return value


def remembered(compute: Callable[[], Result]) -> Result:
    """One step, which may have steps of its own."""
    if (scope := _scope.get()) is None or not scope.durable:
        return compute()
    with _entered(_Scope(step := scope.step(), True)):
        return _once(step / "result", compute)


def remembered_map(
    function: Callable[[Any], Result], items: Sequence[Any], **running: Any
) -> Iterator[Result]:
    """`parallel_map`, with each item as a step."""
    if (scope := _scope.get()) is None or not scope.durable:
        return parallel_map(function, items, **running)
    return parallel_map(_Step(function, scope.step()), list(enumerate(items)), **running)


@dataclass
class _Step:
    function: Callable[[Any], Any]
    folder: Path
    returns: bool = True

    def __call__(self, numbered: tuple[int, Any]) -> Any:
        with _entered(None):
            value = _once(self.folder / str(numbered[0]), lambda: self.function(numbered[1]))
        return value if self.returns else None


@dataclass
class Shelved(Generic[Result]):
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


def shelved_map(
    function: Callable[[Any], Result], items: Sequence[Any], **running: Any
) -> list[Shelved[Result]]:
    """`remembered_map` for large results, kept on disk on a cluster or once memory is full."""
    scope, remote = _scope.get(), on_cluster(running["n_jobs"])
    assert scope is not None
    folder, written = scope.step(), scope.durable or remote
    if not scope.durable:
        scope.folder.mkdir(mode=0o700, exist_ok=True)
    if written:
        function, items = _Step(function, folder, not remote), list(enumerate(items))
    shelf, n_bytes = [], 0
    for number, value in enumerate(parallel_map(function, items, **running)):
        n_bytes += _n_bytes(value)
        if (spills := n_bytes > MOST_BYTES_IN_MEMORY) and not written:
            _save(folder / str(number), value)
        shelf.append(Shelved(None if spills else value, folder / str(number)))
    return shelf


def _n_bytes(value: Any) -> int:
    return (
        sum(map(_n_bytes, value))
        if isinstance(value, list | tuple)
        else getattr(value, "nbytes", 0)
    )
