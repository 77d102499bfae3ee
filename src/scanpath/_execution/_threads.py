"""Thread counts, and an ordered map over threads."""

import contextlib
import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

from .._checks import check_int
from .._errors import InputError
from .._ext import runtime

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024
_FEWEST_USEFUL = 1  # tests raise this to thread small inputs
_RESULTS_PER_THREAD = 8  # that may wait in memory for their turn
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)

# OpenMP's idle threads do not survive a fork, and the child would wait for them forever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=runtime.stop_threads)


def count_threads(n_jobs: int | None, *, most: float = MAX_THREADS) -> int:
    """Threads for `n_jobs`: None or -1 is every usable core, -2 all but one.

    `most` is how many the work can keep busy.
    """
    wanted = -1 if n_jobs is None else n_jobs
    wanted = check_int("n_jobs", wanted, low=-MAX_THREADS, high=MAX_THREADS)
    if wanted == 0:
        raise InputError("n_jobs must be positive, negative or None; got 0.")
    most = max(most, _FEWEST_USEFUL)
    if wanted < 0 and most >= 2:
        usable = runtime.max_threads()
        if hasattr(os, "sched_getaffinity"):
            usable = min(usable, len(os.sched_getaffinity(0)))
        wanted += usable + 1
    return max(1, int(min(wanted, most)))


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (the controller only sees libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SerialBlas(contextlib.ContextDecorator):
    """Holds BLAS to one thread. Counted, as overlapping limits would restore the wrong value."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __reduce__(self) -> str:
        return "serial_blas"  # each process has its own

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _thread_pools().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()


def on_cluster(n_jobs: int | None) -> bool:
    """Whether the caller has given joblib a backend with processes of its own, such as dask."""
    if n_jobs == 1 or "joblib" not in sys.modules:
        return False
    from joblib.parallel import get_active_backend

    return not getattr(get_active_backend(prefer="threads")[0], "supports_sharedmem", False)


def over_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_threads: int,
    lent: ThreadPoolExecutor | None,
) -> Generator[Result, None, None]:
    """No item is still running once this ends: a thread in OpenCV would abort Python's exit."""
    abandoned, waiting = threading.Event(), deque[Future[Result]]()
    pool = lent or ThreadPoolExecutor(n_threads, initializer=_abandoned.set, initargs=(abandoned,))
    try:
        for item in interruptible(items):
            waiting.append(pool.submit(function, item))
            if len(waiting) >= _RESULTS_PER_THREAD * n_threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        abandoned.set()
        if not lent:  # whose owner waits for it
            pool.shutdown(cancel_futures=True)


def interruptible(items: Iterable[Item]) -> Iterator[Item]:
    """Lets a long loop within an item of `Execution.map` end soon after Ctrl-C or an error."""
    abandoned = _abandoned.get()
    for item in items:
        if abandoned and abandoned.is_set():
            raise CancelledError
        yield item
