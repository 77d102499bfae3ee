"""AOIs for a whole study."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._checks import RandomState, fixed_seed, listing
from .._errors import InputError, ScanpathWarning
from .._parallel import parallel_map
from .._progress import Progress
from ..data import GazeData, check_data, only_stimulus
from ._model import AOIModel, warn_few_observers
from ._selection import Runs

Key = tuple[str, str]


class AOISet(Mapping[Key, AOIModel]):
    """A fitted `AOIModel` for each `(stimulus, task)`.

    Attributes
    ----------
    skipped : list of (stimulus, task)
        Those without a fixation to fit.
    """

    def __init__(self, models: Mapping[Key, AOIModel], skipped: list[Key]) -> None:
        self._models = dict(models)
        self.skipped = skipped

    def __getitem__(self, key: Key) -> AOIModel:
        if key not in self._models:
            raise KeyError(
                f"Keys are (stimulus, task), such as {listing(self, most=2)}; got {key!r}"
            )
        return self._models[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def __repr__(self) -> str:
        return f"AOISet({len(self)} models, {sum(m.n_aois_ for m in self.values())} AOIs)"

    def to_frame(self, *, scale: float = 2.0) -> pd.DataFrame:
        """Every model's `to_frame`, under stimulus and task."""
        return self._stack(lambda model: model._aoi_columns(scale))

    def transitions(self) -> pd.DataFrame:
        """Every model's `transitions`, under stimulus and task."""
        return self._stack(AOIModel._transition_columns)

    def assign(self, data: GazeData, *, scale: float = 2.0) -> pd.DataFrame:
        """`data.to_frame()` with each fixation's `aoi`: -1 for none, as in `AOIModel.assign`."""
        frame = check_data(data).to_frame()
        points, aois = frame[["x", "y"]].to_numpy(), np.full(len(frame), -1)
        for key, rows in frame.groupby(["stimulus", "task"], observed=True).indices.items():
            if key in self._models:
                aois[rows] = self._models[key].assign(points[rows], scale=scale)
            elif key not in self.skipped:
                raise InputError(f"There are no AOIs for the stimulus and task {key}.")
        if "aoi" in frame:  # the user's own column is kept
            frame = frame.rename(columns={"aoi": "aoi_given"})
        return frame.assign(aoi=aois)

    def _stack(self, columns_of: Callable[[AOIModel], dict[str, Any]]) -> pd.DataFrame:
        tables = [columns_of(model) for model in self.values()]
        lengths = [len(next(iter(table.values()))) for table in tables]
        stimulus, task = np.array(list(self), object).repeat(lengths, axis=0).T
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return pd.DataFrame({"stimulus": stimulus, "task": task} | columns)


def discover_aois(
    data: GazeData,
    *,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    **options: Any,
) -> AOISet:
    """Fit an `AOIModel` to each stimulus and task.

    Each is the model that `AOIModel(random_state=...)` finds on that selection alone.

    Parameters
    ----------
    data : GazeData
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional
        By default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.
    **options
        Passed to `AOIModel`.
    """
    groups = check_data(data).groupby("stimulus", "task")
    options |= {"random_state": fixed_seed(random_state), "n_jobs": 1 if groups[1:] else n_jobs}

    def fit(group: tuple[Any, GazeData]) -> AOIModel | None:
        runs, model = Runs.of(group[1]), AOIModel(**options)
        return model._fit_runs(runs, only_stimulus(group[1])) if len(runs.points) else None

    fits = parallel_map(fit, groups, n_jobs=n_jobs, progress=progress, description="Finding AOIs")
    results: dict[Any, AOIModel | None] = dict(zip((key for key, _ in groups), fits, strict=True))
    models = {key: model for key, model in results.items() if model is not None}
    skipped = [key for key in results if key not in models]
    if not models:
        raise InputError("data has no fixation to fit: all are off the image or imposed.")
    if skipped:
        warnings.warn(
            f"Skipped {len(skipped):,} of {len(groups):,} stimulus-task pairs, whose fixations are "
            f"all off the image or imposed: {listing(skipped, most=3)}.",
            ScanpathWarning,
            stacklevel=2,
        )
    if n_few := sum(model.selection_ == "bic" for model in models.values()):
        warn_few_observers(f"{n_few:,} of {len(models):,} stimulus-task pairs have")
    return AOISet(models, skipped)
