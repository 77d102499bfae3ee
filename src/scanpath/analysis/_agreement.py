"""Inter-observer agreement and task influence (Mathe & Sminchisescu 2013, §5)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._checks import RandomState, check_float, fixed_seed
from .._errors import InputError
from .._execution import Checkpoint, Execution, Progress
from .._ragged import split_by
from .._types import Floats, Indices, PathLike
from ..aoi import (
    CONDITIONS,
    FALSE_ALARM_RATES,
    SCALES,
    AOIModel,
    aoi_scores,
    groups_of,
    pick_other_images,
    set_up,
    spatial_scores,
)
from ..data import Design, DesignError, GazeData, with_columns

METRICS = ("auc", "aoip", "aoit", "aois", "hmm_bits")


@dataclass(frozen=True)
class Agreement:
    """How well scanpaths match those of other observers.

    Scores are shares from 0 to 1, except `hmm_bits`, which is bits per fixation. Each observer's
    scanpaths are averaged first; `value` and `sd` are the mean and standard deviation of that over
    the observers. The column `task` has the name of `by` (with an underscore added if
    that is the name of another column).

    Attributes
    ----------
    table : DataFrame
        task, condition, metric, value, sd: the paper's Table 1 and Fig. 3a.
    influence : DataFrame
        scored, reference, metric, value, sd: one task's scanpaths under another's density and AOIs.
        Rows in which the two are the same are the agreement, for comparison.
    roc : DataFrame
        task, condition, false_alarm_rate, detection_rate.
    curves : DataFrame
        task, condition, scored, metric, scale, value, sd. The condition "cross_task" has the
        scanpaths of `scored` under the AOIs of `task`.
    scanpaths : DataFrame
        Each scanpath's agreement, for those that have another observer to match.
    by : str
    scale : float
    n_candidates : float
        With `equal_candidates`, the usual number of scanpaths that a best match is taken from.
    """

    table: pd.DataFrame
    influence: pd.DataFrame
    roc: pd.DataFrame
    curves: pd.DataFrame
    scanpaths: pd.DataFrame
    by: str
    scale: float
    n_candidates: float


def agreement(
    data: GazeData,
    *,
    by: str = "task",
    scale: float = 2.0,
    bandwidth: float = 1.0,
    equal_candidates: bool = True,
    aoi_model: AOIModel | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    checkpoint: PathLike | Checkpoint | None = None,
) -> Agreement:
    """Score each scanpath against the other observers of its image, with three controls.

    The density, the AOIs and their number never come from the scored observer.

    Parameters
    ----------
    data : GazeData
        The study.
    by : str
        The column whose values are analysed apart, and scored against each other.
    scale : float
        The radius of an AOI, in standard deviations.
    bandwidth : float
        The standard deviation, in degrees, of the Gaussian that smooths the density.
    equal_candidates : bool
        A best match grows with the number of candidates. If True, every group has as many as the
        smallest one on that image: the result is the mean over all ways of choosing them.
    aoi_model : AOIModel, optional
        The settings for fitting AOIs.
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
    Agreement
        The tables and curves, of which `consistency` and `task_influence` return one each.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems.
    """
    if aoi_model is not None and not isinstance(aoi_model, AOIModel):
        raise InputError(f"aoi_model must be an AOIModel; got {aoi_model!r}.")
    design, seed = Design(data, by), fixed_seed(random_state)
    scales = np.union1d(SCALES, check_float("scale", scale))
    bandwidth = check_float("bandwidth", bandwidth)
    elsewhere = pick_other_images(design, np.random.default_rng(seed))

    def score_scene(number: int) -> list[tuple[int, Indices, Indices, Floats]]:
        scene, rng = design.scenes[number], np.random.default_rng([seed, number])
        model = clone(aoi_model or AOIModel()).set_params(
            random_state=rng, n_jobs=1, progress=False
        )
        members, fewest = groups_of(design, scene)
        fewest, results = fewest if equal_candidates else None, []
        for own in members:
            group, tested, sources, conditions = set_up(design, scene, own, elsewhere, rng)
            spatial = spatial_scores(group, tested, bandwidth)
            values = np.hstack([spatial, aoi_scores(group, tested, model, scales, fewest)])
            results.append((design.level[own[0]], sources, conditions, values))
        return results

    totals = _Totals(design, scales, scale)
    identity = "agreement", by, scales, bandwidth, equal_candidates, aoi_model, seed, data
    with Execution(n_jobs, progress).job(checkpoint, *identity) as run:
        numbers = range(len(design.scenes))
        for results in run.map(score_scene, numbers, "Measuring agreement", keep=True):
            for result in results:
                totals.add(*result)
    fewest = [groups_of(design, scene)[1] for scene in design.scenes]
    return totals.summarize(list(filter(None, fewest)) if equal_candidates else [])


def consistency(
    data: GazeData,
    *,
    by: str = "task",
    scale: float = 2.0,
    bandwidth: float = 1.0,
    equal_candidates: bool = True,
    aoi_model: AOIModel | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    checkpoint: PathLike | Checkpoint | None = None,
) -> pd.DataFrame:
    """Measure how alike people look, as in the paper's Table 1.

    Parameters
    ----------
    data : GazeData
        The study.
    by : str
        The column whose values are analysed apart, and scored against each other.
    scale : float
        The radius of an AOI, in standard deviations.
    bandwidth : float
        The standard deviation, in degrees, of the Gaussian that smooths the density.
    equal_candidates : bool
        A best match grows with the number of candidates. If True, every group has as many as the
        smallest one on that image: the result is the mean over all ways of choosing them.
    aoi_model : AOIModel, optional
        The settings for fitting AOIs.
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
    DataFrame
        task, condition, metric, and the mean `value` and `sd` over observers. The conditions are
        agreement, random_order, cross_stimulus and random. The metrics are auc, aoip, aoit and
        aois, from 0 to 1, and hmm_bits, in bits per fixation.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((5, 5), n_stimuli=2, shift=2)
    >>> table = consistency(data).query("condition == 'agreement' and metric == 'auc'")
    >>> bool((table["value"] > 0.9).all())
    True
    """
    return agreement(
        data,
        by=by,
        scale=scale,
        bandwidth=bandwidth,
        equal_candidates=equal_candidates,
        aoi_model=aoi_model,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
        checkpoint=checkpoint,
    ).table


def task_influence(
    data: GazeData,
    *,
    by: str = "task",
    scale: float = 2.0,
    bandwidth: float = 1.0,
    equal_candidates: bool = True,
    aoi_model: AOIModel | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    checkpoint: PathLike | Checkpoint | None = None,
) -> pd.DataFrame:
    """Score each task's scanpaths under each task's density and AOIs.

    Parameters
    ----------
    data : GazeData
        The study.
    by : str
        The column whose values are analysed apart, and scored against each other.
    scale : float
        The radius of an AOI, in standard deviations.
    bandwidth : float
        The standard deviation, in degrees, of the Gaussian that smooths the density.
    equal_candidates : bool
        A best match grows with the number of candidates. If True, every group has as many as the
        smallest one on that image: the result is the mean over all ways of choosing them.
    aoi_model : AOIModel, optional
        The settings for fitting AOIs.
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
    DataFrame
        scored, reference, metric, value, sd. The metrics are those of `consistency`, and
        p_statistic.

    References
    ----------
    Mathe, S., & Sminchisescu, C. (2013). Action from still image dataset and inverse optimal
    control to learn task specific visual scanpaths. Advances in Neural Information Processing
    Systems.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((5, 5), n_stimuli=2, shift=2)
    >>> auc = task_influence(data).set_index(["metric", "scored", "reference"])["value"]["auc"]
    >>> bool(auc["a", "a"] > auc["a", "b"])
    True
    """
    Design(data, by).mixed_scenes()
    return agreement(
        data,
        by=by,
        scale=scale,
        bandwidth=bandwidth,
        equal_candidates=equal_candidates,
        aoi_model=aoi_model,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
        checkpoint=checkpoint,
    ).influence


class _Totals:
    """Running sums of the scores by reference level, condition and observer."""

    def __init__(self, design: Design, scales: Floats, scale: float) -> None:
        self._design, self._scales, self._scale = design, scales, float(scale)
        first = 2 + len(FALSE_ALARM_RATES)
        self._curves = {
            name: first + 1 + number * len(scales) + np.arange(len(scales))
            for number, name in enumerate(("aoip", "aoit", "aois"))
        }
        chosen = {name: int(at[scales == scale][0]) for name, at in self._curves.items()}
        self._columns = {"auc": 0, "p_statistic": 1, **chosen, "hmm_bits": first}
        self._sums: dict[tuple[int, int], Floats] = {}
        self._own = np.full((len(design.subject), len(METRICS)), np.nan)

    def add(self, level: int, sources: Indices, conditions: Indices, values: Floats) -> None:
        counted = np.column_stack([values, np.ones(len(values))])
        for part in split_by(conditions):
            key = level, conditions[part[0]]
            if key not in self._sums:
                self._sums[key] = np.zeros((len(self._design.data.subjects), counted.shape[1]))
            np.add.at(self._sums[key], self._design.subject[sources[part]], counted[part])
        own = conditions == 0
        self._own[sources[own]] = values[own][:, [self._columns[name] for name in METRICS]]

    def summarize(self, candidates: list[int]) -> Agreement:
        design, by = self._design, self._design.by
        if not self._sums:
            raise DesignError(f"No stimulus was seen by two observers with the same {by}.")
        table, influence, roc, curves = [], [], [], []
        for (level, code), sums in sorted(self._sums.items()):
            sums = sums[sums[:, -1] > 0]
            observers = pd.DataFrame(sums / sums[:, -1:])
            stats = np.column_stack([observers.mean(), observers.std()]).tolist()
            reference, cross = design.levels[level], code >= len(CONDITIONS)
            scored = design.levels[code - len(CONDITIONS)] if cross else reference
            condition = "cross_task" if cross else CONDITIONS[code]
            if cross or condition == "agreement":
                influence += [(scored, reference, m, *stats[i]) for m, i in self._columns.items()]
            if not cross:
                table += [(reference, condition, m, *stats[self._columns[m]]) for m in METRICS]
                rates = enumerate(FALSE_ALARM_RATES, 2)
                roc += [(reference, condition, rate, stats[i][0]) for i, rate in rates]
            curves += [
                (reference, condition, scored, metric, scale, *stats[i])
                for metric, columns in self._curves.items()
                for scale, i in zip(self._scales, columns, strict=True)
            ]

        def frame(rows: list[Any], names: str) -> pd.DataFrame:
            levels, *columns = zip(*rows, strict=True)
            return with_columns(
                pd.DataFrame({by: levels}), dict(zip(names.split(), columns, strict=True))
            )

        known = ~np.isnan(self._own[:, 0])
        labels = design.data.scanpaths.take(design.scanpaths[known]).reset_index(drop=True)
        return Agreement(
            frame(table, "condition metric value sd"),
            pd.DataFrame(influence, columns=["scored", "reference", "metric", "value", "sd"]),
            frame(roc, "condition false_alarm_rate detection_rate"),
            frame(curves, "condition scored metric scale value sd"),
            with_columns(labels, dict(zip(METRICS, self._own[known].T, strict=True))),
            by,
            self._scale,
            float(np.median(candidates)) if candidates else np.nan,
        )
