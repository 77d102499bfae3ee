"""How work is run."""

import contextlib
import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from .._types import PathLike
from ._checkpoint import Checkpoint, KeptStep, Stored, count_bytes, holding, load_or_compute, save
from ._progress import Advance, Progress, track
from ._threads import (
    MAX_THREADS,
    count_threads,
    interruptible,
    on_cluster,
    over_threads,
    serial_blas,
)

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_BYTES_IN_MEMORY = 2**30


@dataclass(slots=True)
class Execution:
    """The threads, cluster, progress and checkpoint of one call.

    A public function makes one from its arguments, and hands it down. Every loop that takes time
    is a named step: the name labels its progress bar, and its files in a checkpoint.

    Examples
    --------
    >>> list(Execution(n_jobs=2).map(abs, [-1, 2, -3], "Measuring"))
    [1, 2, 3]
    """

    n_jobs: int | None = None
    progress: Progress = False
    folder: Path | None = None  # of the job, within `job`
    resumable: bool = False
    _root: Path = Path()
    _used: set[Path] = field(default_factory=set)
    _pool: ThreadPoolExecutor | None = None

    def threads(self, most: float = MAX_THREADS) -> int:
        """How many threads to give a kernel whose work can keep `most` of them busy."""
        return count_threads(self.n_jobs, most=most)

    def track(self, step: str, total: int) -> contextlib.AbstractContextManager[Advance]:
        """A context with a function that reports so many more of `total` as done."""
        return track(self.progress if step else False, step, total)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        step: str = "",
        *,
        local: bool = False,
        keep: bool = False,
    ) -> Iterator[Result]:
        """Yield `function(item)` in order, so that neither sums nor errors depend on `n_jobs`.

        `local` keeps the work off a cluster, for a function with side effects or much data behind
        it. `keep` puts each result in the checkpoint. A map without a name shows no progress.
        """
        if keep and self.resumable:
            yield from self.map(KeptStep(function, self._place(step)), [*enumerate(items)], step)
            return
        n_threads = self.threads(len(items))
        with serial_blas, self.track(step, len(items)) as advance:
            if not local and on_cluster(self.n_jobs):
                from ._cluster import over_cluster

                results = over_cluster(serial_blas(function), items, self.progress)
            elif n_threads == 1:
                results = (function(item) for item in interruptible(items))
            else:
                results = over_threads(function, items, n_threads, self._pool)
            with contextlib.closing(results):
                for result in results:
                    advance(1)
                    yield result

    @contextlib.contextmanager
    def keeping_threads(self, most: int) -> Iterator["Execution"]:
        """For many short maps, which would otherwise each start threads of their own."""
        with serial_blas, ThreadPoolExecutor(self.threads(most)) as pool:
            yield replace(self, _pool=pool)

    def store(
        self, function: Callable[[Any], Result], items: Sequence[Any], step: str
    ) -> list[Stored[Result]]:
        """`map` for large results, which go to disk on a cluster or once memory is full."""
        assert self.folder is not None
        folder, remote = self._place(step), on_cluster(self.n_jobs)
        if not self.resumable:
            # Others can look into the system's temporary folder.
            self._root.mkdir(mode=0o700, exist_ok=True)
        if written := self.resumable or remote:
            function, items = KeptStep(function, folder, not remote), [*enumerate(items)]
        stored, n_bytes = [], 0
        for number, value in enumerate(self.map(function, items, step)):
            n_bytes += count_bytes(value)
            if (spills := n_bytes > MOST_BYTES_IN_MEMORY) and not written:
                save(folder / str(number), value)
            stored.append(Stored(None if spills else value, folder / str(number)))
        return stored

    def once(self, step: str, compute: Callable[[], Result]) -> Result:
        """`compute()`, or what it gave before an interruption."""
        return load_or_compute(self._place(step), compute) if self.resumable else compute()

    def within(self, part: str) -> "Execution":
        """For a part of the job, such as one task, whose steps have the names of other parts'."""
        return replace(self, folder=self._place(part)) if self.folder else self

    @contextlib.contextmanager
    def job(
        self, checkpoint: PathLike | Checkpoint | None, *identity: Any
    ) -> Iterator["Execution"]:
        """Keep the block's steps under `identity`, which is all that their results depend on."""
        with holding(checkpoint) as kept:
            if kept is not None:
                folder = kept.folder_for(identity)
                yield Execution(self.n_jobs, self.progress, folder, resumable=True)
                kept.finished.append(folder)
                return
        folder = Path(tempfile.gettempdir(), f"scanpath-{secrets.token_hex(8)}")
        try:
            yield Execution(self.n_jobs, self.progress, folder, _root=folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _place(self, step: str) -> Path:
        assert self.folder is not None
        path = self.folder / re.sub(r"\W+", "-", step.lower())
        assert path not in self._used, f"two steps are named {step!r}"
        self._used.add(path)
        return path
