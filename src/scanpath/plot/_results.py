"""Figures of a study's results."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._checks import check_choice
from ._axes import axes, expect, literal

if TYPE_CHECKING:
    from ..analysis import Agreement, Clustering, Decoding

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_BLUE, _SKY, _GREEN, _GREY = "#0072b2", "#56b4e9", "#009e73", "#777777"
_OTHERS = ("#d55e00", "#cc79a7", "#e69f00", "#000000")
CONDITION_NAMES = {
    "agreement": "Agreement",
    "random_order": "Random order",
    "cross_stimulus": "Another image",
    "random": "Random scanpaths",
}
_CONDITION_STYLES: dict[str, dict[str, Any]] = {
    "agreement": {"color": _BLUE, "linewidth": 2.2},
    "random_order": {"color": _SKY, "linestyle": "--"},
    "cross_stimulus": {"color": _GREEN, "linestyle": "-."},
    "random": {"color": _GREY, "linestyle": ":"},
}


def roc(agreement: "Agreement", group: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw how well the other observers' density finds an observer's fixations.

    Parameters
    ----------
    agreement : Agreement
        What `analysis.agreement` returned.
    group : str, optional
        The group to show. Needed if there are several.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("agreement", agreement, "roc", "the result of analysis.agreement")
    rows, ax = _of_group(agreement.roc, group), axes(ax)
    for condition in ("agreement", "cross_stimulus", "random"):
        if len(curve := rows[rows["condition"] == condition]):
            style, label = _CONDITION_STYLES[condition], CONDITION_NAMES[condition]
            ax.plot(curve["false_alarm_rate"], curve["detection_rate"], label=label, **style)
    ax.set(xlim=(0, 1), ylim=(0, 1.01), title=literal(rows.iloc[0, 0]))
    ax.set(xlabel="Share of the image (false alarms)", ylabel="Share of fixations found")
    ax.legend(loc="lower right", frameon=False, fontsize="small")
    return _plain(ax)


def scale_curves(
    agreement: "Agreement", metric: str = "aoip", group: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Draw agreement as the AOIs grow, with other groups' scanpaths for comparison.

    Parameters
    ----------
    agreement : Agreement
        What `analysis.agreement` returned.
    metric : {"aoip", "aoit", "aois"}
        Agreement in the AOIs visited, in the transitions between them, or in their order.
    group : str, optional
        The group to show. Needed if there are several.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("agreement", agreement, "curves", "the result of analysis.agreement")
    check_choice("metric", metric, ("aoip", "aoit", "aois"))
    rows, ax = _of_group(agreement.curves, group), axes(ax)
    everyone = agreement.curves["scored"].unique().tolist()
    for (condition, scored), curve in rows[rows["metric"] == metric].groupby(
        ["condition", "scored"], sort=False
    ):
        label = CONDITION_NAMES.get(condition, f"Scanpaths of {literal(scored)}")
        color = _OTHERS[everyone.index(scored) % len(_OTHERS)]
        style = _CONDITION_STYLES.get(condition, {"color": color})
        ax.plot(curve["scale"], 100 * curve["value"], label=label, **style)
    ax.axvline(agreement.scale, color="0.85", zorder=0)
    ax.set(xlabel="AOI radius (standard deviations)", ylabel=f"{metric.upper()} (%)")
    ax.set(ylim=(0, None), title=literal(rows.iloc[0, 0]))
    ax.legend(frameon=False, fontsize="small")
    return _plain(ax)


def comparison(table: pd.DataFrame, metric: str = "spatial", *, ax: Axes | None = None) -> Axes:
    """One metric's effects from `compare`, with their intervals. Filled where p < 0.05.

    Parameters
    ----------
    table : DataFrame
        What `compare` returned.
    metric : str
        One of those in the table.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("table", table, "ci_low", "the result of compare")
    check_choice("metric", metric, table["metric"].unique().tolist())
    rows, ax = table[table["metric"] == metric], axes(ax)
    y = np.arange(len(rows))
    ax.axvline(0, color=_GREY, linewidth=0.8)
    ax.hlines(y, rows["ci_low"], rows["ci_high"], color=_BLUE)
    fill = np.where(rows["p_value"] < 0.05, _BLUE, "#ffffff").tolist()
    ax.scatter(rows["effect"], y, c=fill, edgecolors=_BLUE, zorder=3)
    ax.set_yticks(y, [f"{literal(a)} vs {literal(b)}" for a, b in rows[["a", "b"]].to_numpy()])
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Similarity within less between groups")
    ax.set_title(metric_name(metric))
    ax.locator_params(axis="x", nbins=5)
    return _plain(ax)


def confusion(decoding: "Decoding", *, ax: Axes | None = None) -> Axes:
    """The share of each class's scanpaths that `decode` gave to each class.

    Parameters
    ----------
    decoding : Decoding
        What `decode` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("decoding", decoding, "confusion", "the result of decode")
    counts, ax = decoding.confusion.to_numpy(), axes(ax)
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        color = "white" if share > 0.55 else "black"
        ax.text(column + 0.5, row + 0.5, f"{share:.0%}", ha="center", va="center", color=color)
    names, ticks = list(map(literal, decoding.confusion.index)), np.arange(len(counts)) + 0.5
    ax.set_xticks(ticks, names, rotation=30, ha="right")
    ax.set_yticks(ticks, names)
    ax.set(xlabel="Decoded as", ylabel="True", ylim=(len(counts), 0), aspect=1)
    return ax


def clusters(clustering: "Clustering", *, ax: Axes | None = None) -> Axes:
    """How much better each observer fits their own cluster than the next best one.

    Parameters
    ----------
    clustering : Clustering
        What `cluster_observers` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("clustering", clustering, "stability", "the result of cluster_observers")
    labels, ax = clustering.table["cluster"].to_numpy(), axes(ax)
    likelihoods = clustering.table.filter(like="log_likelihood").to_numpy() / np.log(2)
    own = labels[:, None] == np.arange(likelihoods.shape[1])
    margins = likelihoods[own] - np.where(own, -np.inf, likelihoods).max(axis=1)
    positions = np.lexsort((-margins, labels)).argsort()
    for cluster, members in enumerate(own.T):
        color = (_BLUE, *_OTHERS, _GREEN, _SKY)[cluster % 7]
        ax.bar(positions[members], margins[members], color=color, label=f"Cluster {cluster}")
    ax.axhline(0, color=_GREY, linewidth=0.8)
    ax.set(xticks=[], xlabel="Observers", ylabel="Lead of own cluster\n(bits per fixation)")
    ax.legend(frameon=False, fontsize="small")
    return _plain(ax)


def metric_name(metric: str) -> str:
    names = {"spatial": "Fixations", "saccades": "Saccades", "scanmatch": "ScanMatch", "auc": "AUC"}
    names |= {"hmm_bits": "HMM bits", "p_statistic": "p-statistic"}
    names |= {"shuffled_auc": "Shuffled AUC", "spatial_bits": "Map bits", "next_bits": "Next bits"}
    names |= {"information_gain": "Info. gain", "scanmatch_duration": "ScanMatch with durations"}
    if metric.endswith(("_distance", "_rate")):
        return metric.replace("_", " ").capitalize()
    if metric.startswith("multimatch_"):
        return metric.replace("multimatch_", "MultiMatch ")
    return names.get(metric, metric.upper())


def _of_group(table: pd.DataFrame, group: Any) -> pd.DataFrame:
    """The rows of one value of the first column."""
    names = table.iloc[:, 0].astype(str)
    choices = names.unique().tolist()
    chosen = choices[0] if group is None and len(choices) == 1 else str(group)
    return table[names == check_choice("group", chosen, choices)]


def _plain(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    return ax
