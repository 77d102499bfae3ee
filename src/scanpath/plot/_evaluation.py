"""Figures of an evaluation."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from .._checks import check_choice
from ._axes import axes, expect, literal
from ._results import _of_group, _plain, metric_name

if TYPE_CHECKING:
    from ..evaluation import Evaluation

_MODEL_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b")
_REFERENCE_STYLES: dict[str, dict[str, Any]] = {
    "other_observers": {"color": "black", "linewidth": 2.2},
    "center_bias": {"color": "0.5", "linestyle": "--"},
    "uniform": {"color": "0.5", "linestyle": ":"},
    "(another image)": {"color": "0.5", "linestyle": "-."},
}


def scores(evaluation: "Evaluation", metric: str = "auc", *, ax: Axes | None = None) -> Axes:
    """One metric for every model and reference, with 95% intervals.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluation.assess` returned.
    metric : str
        One of those in `evaluation.table`, such as "auc" or "nss".
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("evaluation", evaluation, "saccades", "the result of evaluation.assess")
    check_choice("metric", metric, evaluation.table["metric"].unique().tolist())
    models, ax = evaluation.table["model"].unique().tolist(), axes(ax)
    for row in evaluation.table[evaluation.table["metric"] == metric].itertuples():
        y, color = models.index(row.model), _style(evaluation, row.model)["color"]
        ax.hlines(y, row.ci_low, row.ci_high, color=color)
        ax.plot(row.value, y, "o", color=color)
    ax.set_yticks(range(len(models)), map(literal, models))
    ax.set(ylim=(len(models) - 0.5, -0.5), title=metric_name(metric))
    ax.grid(axis="y", color="0.92")
    return _plain(ax)


def model_curves(
    evaluation: "Evaluation",
    metric: str = "aoip",
    task: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw how well predicted scanpaths agree with people's as the AOIs grow.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluation.assess` returned.
    metric : {"aoip", "aoit", "aois"}
        Agreement in the AOIs visited, in the transitions between them, or in their order.
    task : str, optional
        The task to show. Needed if there are several.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("evaluation", evaluation, "saccades", "the result of evaluation.assess")
    check_choice("metric", metric, ("aoip", "aoit", "aois"))
    rows, ax = _of_group(evaluation.curves, task), axes(ax)
    for model, curve in rows[rows["metric"] == metric].groupby("model", sort=False):
        label = f"people, {model[1:-1]}" if model.startswith("(") else model
        ax.plot(
            curve["scale"], 100 * curve["value"], label=literal(label), **_style(evaluation, model)
        )
    ax.set(xlabel="AOI radius (standard deviations)", ylabel=f"{metric.upper()} (%)")
    ax.set(ylim=(0, None), title=literal(rows.iloc[0, 0]))
    ax.legend(frameon=False, fontsize="small")
    return _plain(ax)


def saccades(
    evaluation: "Evaluation", measure: str = "amplitude", *, ax: Axes | None = None
) -> Axes:
    """The distribution of saccade amplitudes or directions, for each model and for people.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluation.assess` returned.
    measure : {"amplitude", "direction"}
        What to show. Both are in degrees.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("evaluation", evaluation, "saccades", "the result of evaluation.assess")
    check_choice("measure", measure, ("amplitude", "direction"))
    rows, ax = evaluation.saccades[evaluation.saccades["measure"] == measure], axes(ax)
    for model, histogram in rows.groupby("model", sort=False):
        degrees, shares = histogram[["degrees", "share"]].to_numpy().T
        if measure == "amplitude":  # bins of one degree
            degrees, shares = degrees.reshape(-1, 4).mean(axis=1), shares.reshape(-1, 4).sum(axis=1)
        else:
            degrees, shares = np.append(degrees, 360), np.append(shares, shares[0])
        ax.plot(degrees, 100 * shares, label=literal(model), **_style(evaluation, model))
    if measure == "amplitude":
        ax.set(xlim=(0, 25), xlabel="Saccade amplitude (degrees)")
    else:
        ax.set_xticks(range(0, 361, 90), ["right", "up", "left", "down", "right"])
        ax.set(xlim=(0, 360), xlabel="Saccade direction")
    ax.set(ylim=(0, None), ylabel="Share of saccades (%)")
    ax.legend(frameon=False, fontsize="small")
    return _plain(ax)


def _style(evaluation: "Evaluation", model: str) -> dict[str, Any]:
    """A model looks the same in every figure."""
    if model in _REFERENCE_STYLES:
        return _REFERENCE_STYLES[model]
    models = evaluation.table["model"].unique().tolist()
    if model in models:
        return {"color": _MODEL_COLORS[models.index(model) % len(_MODEL_COLORS)]}
    gap = 1 + [f"(task {task})" for task in evaluation.data.tasks].index(model)
    return {"color": "black", "linewidth": 1, "dashes": (8 / gap, 2)}
