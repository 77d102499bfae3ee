"""An ordered map over whichever cluster joblib has been given.

joblib's dask backend waits for ever if a task cannot be pickled or raises an error, and it loses
large arguments with the worker that holds them. So tasks are pickled here, carry their own data,
and return their errors.
"""

import io
import pickle
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

import cloudpickle
from joblib import Parallel, delayed, effective_n_jobs

_TASKS_PER_WORKER = 8  # few, as the function and all that it refers to travel with each


def over_cluster(
    function: Callable[[Any], Any], items: Sequence[Any], progress: Any
) -> Generator[Any, None, None]:
    """`progress` stays behind, even where an estimator that is sent holds it."""

    def pack(value: Any) -> bytes:
        buffer = io.BytesIO()
        (_Without(buffer, progress) if callable(progress) else cloudpickle.Pickler(buffer)).dump(
            value
        )
        return buffer.getvalue()

    packed, size = pack(function), -(-len(items) // (_TASKS_PER_WORKER * effective_n_jobs(-1))) or 1
    parts = [pack(items[first : first + size]) for first in range(0, len(items), size)]
    pool = Parallel(-1, batch_size=1, return_as="generator")
    for results in pool(delayed(partial(_run, packed, part))() for part in parts):
        if isinstance(results, Exception):
            raise results
        yield from results


class _Without(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, progress: Any) -> None:
        super().__init__(file)
        self._progress = progress

    def persistent_id(self, value: Any) -> str | None:
        return "progress" if value is self._progress else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> bool:
        return False


def _run(function: bytes, items: bytes) -> list[Any] | Exception:
    try:
        return list(map(*(_Unpickler(io.BytesIO(packed)).load() for packed in (function, items))))
    except Exception as error:
        return error
