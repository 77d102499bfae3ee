"""From the scores of each image to tables with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_choice
from .._types import Floats
from ..aoi import SCALES
from ..data import Design, GazeData
from ..metrics import MultiMatch
from ..stats import distance_interval, mean_interval
from ._map_scores import PER_FIXATION
from ._named_model import CENTER_BIAS, HUMAN, REFERENCES
from ._path_scores import AMPLITUDE_STEP, N_DIRECTIONS, distribution_gaps
from ._scene import AOI_METRICS, Scores

MAP_METRICS = ("auc", "shuffled_auc", "nss", "cc", "sim", "kl", "spatial_bits", "information_gain")
PATH_METRICS = ("next_bits", *AOI_METRICS, "scanmatch", "scanmatch_duration")
MULTIMATCH_METRICS = tuple(f"multimatch_{name}" for name in MultiMatch._fields)
SACCADE_METRICS = ("amplitude_distance", "direction_distance", "return_rate")
METRICS = (*MAP_METRICS, *PATH_METRICS, *MULTIMATCH_METRICS, *SACCADE_METRICS)
SETTLED = 100  # images, from which the centre bias no longer improves
TABLES = {
    "scores": "table",
    "scores_by_task": "tasks",
    "scores_by_image": "images",
    "scores_by_fixation": "fixations",
    "scores_by_scale": "curves",
    "saccade_histograms": "saccades",
}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The scores of some models, and of "uniform", "center_bias" and "other_observers".

    Attributes
    ----------
    table : DataFrame
        model, metric, value, ci_low, ci_high. Intervals are 95%, for other images like these.
    tasks : DataFrame
        The same for each task.
    images : DataFrame
        stimulus, task, model, metric, value, and the weight that the value has in the mean.
    fixations : DataFrame
        A row per model and fixation, with the scores that are defined at a fixation.
    curves : DataFrame
        task, model, metric, scale, value: AOIP, AOIT and AOIS as the AOIs grow. The "models" in
        brackets are people's scanpaths from another image or task.
    saccades : DataFrame
        model, measure ("amplitude" or "direction"), degrees (a bin's centre), share.
    data : GazeData
        What was scored.
    settings : dict
    notes : list of str
    """

    table: pd.DataFrame
    tasks: pd.DataFrame
    images: pd.DataFrame
    fixations: pd.DataFrame
    curves: pd.DataFrame
    saccades: pd.DataFrame
    data: GazeData
    settings: dict[str, Any]
    notes: list[str]

    def difference(self, a: str, b: str) -> pd.DataFrame:
        """Model `a` less model `b`: metric, value, ci_low, ci_high.

        The images are paired, so this can be clear where the models' own intervals overlap.

        Parameters
        ----------
        a, b : str
            Names in the column `model` of `table`.

        Returns
        -------
        DataFrame
            A row for each metric that both have, with its 95% interval.
        """
        names = self.table["model"].unique().tolist()
        models = [check_choice(name, model, names) for name, model in (("a", a), ("b", b))]
        estimates = _means(self.images)
        shared = [m for m in METRICS if all((model, m) in estimates for model in models)]
        rows = [(m, *mean_interval(estimates[a, m] - estimates[b, m], m)) for m in shared]
        table = pd.DataFrame(rows, columns=["metric", "value", "ci_low", "ci_high"])
        if CENTER_BIAS in models and _has_rough_center_bias(self.images, self.settings):
            table[["ci_low", "ci_high"]] = np.nan
        return table

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, as `report.write` saves them.

        Returns
        -------
        dict of DataFrame
            By the name of the file.
        """
        return {name: getattr(self, attribute) for name, attribute in TABLES.items()}


def summarize(
    design: Design, scores: Sequence[Scores], names: Sequence[str], settings: dict[str, Any]
) -> Evaluation:
    models, stimuli = [*names, *REFERENCES], list(design.data.stimuli)
    images = pd.DataFrame(
        [
            (stimuli[s.stimulus], design.levels[s.task], *row)
            for s in scores
            for row in _image_rows(s)
        ],
        columns=["stimulus", "task", "model", "metric", "value", "weight"],
    )

    def table(task: str | None) -> pd.DataFrame:
        own = images if task is None else images[images["task"] == task]
        estimates = {key: mean_interval(means, key[1]) for key, means in _means(own).items()}
        views = [s for s in scores if task in (None, design.levels[s.task])]
        for model in models:
            if drawn := [s for s in views if model in s.saccades]:
                _, image = np.unique([s.stimulus for s in drawn], return_inverse=True)
                counts = np.zeros((image.max() + 1, *np.shape(drawn[0].saccades[model])))
                np.add.at(counts, image, [s.saccades[model] for s in drawn])
                for metric, gaps in distribution_gaps(*_totals(counts).swapaxes(0, 1)).items():
                    estimates[model, metric] = distance_interval(gaps)
        keys = [(model, m) for model in models for m in METRICS if (model, m) in estimates]
        rows = [(*key, *estimates[key]) for key in keys if not np.isnan(estimates[key][0])]
        table = pd.DataFrame(rows, columns=["model", "metric", "value", "ci_low", "ci_high"])
        if _has_rough_center_bias(own, settings):
            rough = (table["model"] == CENTER_BIAS) | (table["metric"] == "information_gain")
            table.loc[rough, ["ci_low", "ci_high"]] = np.nan
        return table

    tasks = pd.concat({task: table(task) for task in images["task"].unique()}, names=["task", None])
    return Evaluation(
        table(None),
        tasks.reset_index("task").reset_index(drop=True),
        images,
        _fixation_table(design, scores, models),
        _curves(design, scores),
        _saccades(scores, models),
        design.data,
        settings,
        [],
    )


def _has_rough_center_bias(images: pd.DataFrame, settings: dict[str, Any]) -> bool:
    """Whether more images would improve it, so that no interval could cover what rests on it."""
    return settings["center_bias"] == "other images" and images["stimulus"].nunique() < SETTLED


def _image_rows(scores: Scores) -> list[tuple[str, str, float, int]]:
    rows = []
    for model, (fixations, comparison) in scores.maps.items():
        means = zip(PER_FIXATION, fixations.mean(axis=0), strict=True)
        rows += [(model, metric, mean, len(fixations)) for metric, mean in means]
        rows += [(model, *item, 1) for item in (comparison._asdict() if comparison else {}).items()]
    rows += [(model, *item, 1) for model, values in scores.paths.items() for item in values.items()]
    return [row for row in rows if not np.isnan(row[2])]


def _totals(values: Floats) -> Floats:
    """The sum over the images along the first axis, and then the sum without each of them."""
    return values.sum(axis=0) - np.concatenate([np.zeros_like(values[:1]), values])


def _means(images: pd.DataFrame) -> dict[Any, Floats]:
    """By model and metric, over `_totals`. Leaving out an image that has no score gives NaN."""
    table = images.assign(value=images["value"] * images["weight"]).pivot_table(
        ["value", "weight"], "stimulus", ["model", "metric"], "sum", fill_value=0
    )
    sums, weights = (_totals(table[name].to_numpy(float)) for name in ("value", "weight"))
    usable = np.vstack([weights[0], table["weight"]]) * weights > 0
    return dict(zip(table["value"], (sums / np.where(usable, weights, np.nan)).T, strict=True))


def _fixation_table(design: Design, scores: Sequence[Scores], models: list[str]) -> pd.DataFrame:
    frame = design.data.to_frame().iloc[:, :7]
    rows = np.concatenate([s.rows for s in scores])
    order, parts = rows.argsort(), []
    for model in (model for model in models if model in scores[0].maps):
        values = np.concatenate([s.maps[model].fixations for s in scores])[order]
        parts.append(
            frame.iloc[rows[order]].assign(
                model=model, **dict(zip(PER_FIXATION, values.T, strict=True))
            )
        )
    return pd.concat(parts, ignore_index=True)


def _curves(design: Design, scores: Sequence[Scores]) -> pd.DataFrame:
    curves: dict[tuple[int, str], list[Floats]] = {}
    for view in sorted(scores, key=lambda view: view.task):
        for model, values in view.curves.items():
            curves.setdefault((view.task, model), []).append(values)
    rows = [
        (design.levels[task], model, AOI_METRICS[metric], SCALES[scale], value)
        for (task, model), values in curves.items()
        for (metric, scale), value in np.ndenumerate(np.mean(values, axis=0))
    ]
    return pd.DataFrame(rows, columns=["task", "model", "metric", "scale", "value"])


def _saccades(scores: Sequence[Scores], models: list[str]) -> pd.DataFrame:
    bins = {"amplitude": (0.5, AMPLITUDE_STEP), "direction": (0, 360 / N_DIRECTIONS)}
    rows = []
    for model in models:
        # The observers' two halves together are everyone.
        drawn = [s.saccades[model][: 1 + (model == HUMAN)] for s in scores if model in s.saccades]
        if np.any(drawn):
            parts = np.split(np.sum(drawn, axis=(0, 1)), [-N_DIRECTIONS])
            for (measure, (first, step)), counts in zip(bins.items(), parts, strict=True):
                degrees = (first + np.arange(len(counts))) * step
                rows += [
                    (model, measure, *pair)
                    for pair in zip(degrees, counts / counts.sum(), strict=True)
                ]
    return pd.DataFrame(rows, columns=["model", "measure", "degrees", "share"])
