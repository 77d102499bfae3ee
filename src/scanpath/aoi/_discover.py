"""AOIs for a whole study."""

from collections.abc import Sequence
from typing import Any

from .._checks import RandomState, as_text, fixed_seed, listing
from .._errors import InputError, warn
from .._execution import Checkpoint, Execution, Progress
from .._types import PathLike
from ..data import GazeData, check_data
from ._fitted import AOISet
from ._model import AOIModel, warn_few_observers
from ._selection import runs_of


def discover_aois(
    data: GazeData,
    *,
    by: str | Sequence[str] = "task",
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    checkpoint: PathLike | Checkpoint | None = None,
    **options: Any,
) -> AOISet:
    """Fit an `AOIModel` to each stimulus and task.

    Each is the model that `AOIModel(random_state=...)` finds on that selection alone.

    Parameters
    ----------
    data : GazeData
    by : str or list of str
        The columns whose values get AOIs of their own. `()` pools all who saw a stimulus.
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional
        By default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.
    checkpoint : path, optional
        A folder through which an interrupted run goes on from where it stopped.
    **options
        Passed to `AOIModel`.
    """
    by = [by] if isinstance(by, str) else list(by or ())
    groups = check_data(data).groupby("stimulus", *by)
    options |= {"random_state": fixed_seed(random_state), "n_jobs": 1 if groups[1:] else n_jobs}

    def fit(group: tuple[Any, GazeData]) -> AOIModel | None:
        runs, model = runs_of(group[1]), AOIModel(**options)
        return model._fit_runs(runs, group[1]) if len(runs.points) else None

    with Execution(n_jobs, progress).job(checkpoint, "aois", by, options, data) as run:
        fits = list(run.map(fit, groups, "Finding AOIs", keep=True))
    results = dict(zip((tuple(map(as_text, key)) for key, _ in groups), fits, strict=True))
    models = {key: model for key, model in results.items() if model is not None}
    skipped = [key for key in results if key not in models]
    if not models:
        raise InputError("data has no fixation to fit: all are off the image or imposed.")
    if skipped:
        warn(
            f"Skipped {len(skipped):,} of {len(groups):,} stimuli or conditions, whose fixations "
            f"are all off the image or imposed: {listing(skipped, most=3)}.",
            stacklevel=2,
        )
    if n_few := sum(model.selection_ == "bic" for model in models.values()):
        warn_few_observers(f"{n_few:,} of {len(models):,} stimuli or conditions have")
    return AOISet(models, by, skipped)
