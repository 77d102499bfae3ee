"""The `progress` argument: False, True for a bar on standard error, or a function."""

import contextlib
from collections.abc import Callable, Iterator

from .._errors import InputError

Progress = bool | Callable[[str, int, int], object]
Advance = Callable[[int], object]

_SILENT = contextlib.nullcontext[Advance](lambda steps: None)


def track(
    progress: Progress, description: str, total: int
) -> contextlib.AbstractContextManager[Advance]:
    """A context with a function that reports so many more steps of `total` as done."""
    return _reporting(progress, description, total) if progress or callable(progress) else _SILENT


@contextlib.contextmanager
def _reporting(progress: Progress, description: str, total: int) -> Iterator[Advance]:
    if callable(progress):
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            progress(description, done, total)

        yield advance
    elif progress is True:
        from rich import console, progress as bars

        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
        )
        stderr = console.Console(stderr=True)
        with bars.Progress(*columns, console=stderr, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=total)
            try:
                yield lambda steps: bar.advance(task, steps)
            except BaseException:
                bar.live.transient = True  # the error's message stands alone
                bar.update(task, visible=False)
                raise
            # A job that converges early is complete too.
            bar.update(task, total=bar.tasks[0].completed)
    else:
        raise InputError(f"progress must be True, False or a function; got {progress!r}.")
