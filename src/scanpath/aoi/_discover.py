"""AOIs for a whole study."""

import copy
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
    n_aois: int | None = None,
    max_aois: int = 10,
    prior_radius: float = 1.5,
    prior_weight: float = 2.0,
    transition_prior: float = 0.5,
    n_init: int = 2,
    max_iter: int = 100,
    tol: float = 1e-3,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    checkpoint: PathLike | Checkpoint | None = None,
) -> AOISet:
    """Fit an `AOIModel` to each stimulus and task.

    Each is the model that `AOIModel` finds on that selection alone, with the same settings.

    Parameters
    ----------
    data : GazeData
        The study.
    by : str or list of str
        The columns whose values get AOIs of their own. `()` pools all who saw a stimulus.
    n_aois : int, optional
        Fix the number of AOIs instead of choosing it.
    max_aois : int
        The largest number tried.
    prior_radius : float
        The standard deviation, in degrees, towards which each AOI is drawn.
    prior_weight, transition_prior, n_init, max_iter, tol : number
        As for `AOIModel`.
    random_state : int, numpy.random.Generator or None
        A seed for the random numbers.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.
    checkpoint : path, optional
        A folder through which an interrupted run goes on from where it stopped.

    Returns
    -------
    AOISet
        The models, by stimulus and value of `by`.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((5, 5), n_stimuli=2, shift=2)
    >>> list(discover_aois(data, by=(), n_aois=5))
    [('1',), ('2',)]
    """
    by = [by] if isinstance(by, str) else list(by or ())
    groups = check_data(data).groupby("stimulus", *by)
    template = AOIModel(
        n_aois,
        max_aois=max_aois,
        prior_radius=prior_radius,
        prior_weight=prior_weight,
        transition_prior=transition_prior,
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        random_state=fixed_seed(random_state),
        n_jobs=1 if len(groups) > 1 else n_jobs,
    )

    def fit(group: tuple[Any, GazeData]) -> AOIModel | None:
        runs, model = runs_of(group[1]), copy.copy(template)
        return model._fit_runs(runs, group[1]) if len(runs.points) else None

    with Execution(n_jobs, progress).job(checkpoint, "aois", by, template, data) as run:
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
