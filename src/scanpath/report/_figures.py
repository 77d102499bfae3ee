"""The report's charts, as SVG in data URLs."""

import base64
import functools
import io
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from .. import plot
from ..analysis import Analysis
from ..evaluation import AOI_METRICS, Evaluation

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")

# matplotlib's settings and the warnings' filters are the whole process's, so changes take turns.
_lock = threading.Lock()


def charts(analysis: Analysis) -> dict[str, list[str]]:
    """The images of each section."""
    partial, found = functools.partial, {}
    if (agreement := analysis.agreement) is not None:
        groups = agreement.table.iloc[:, 0].unique()
        found["roc"] = [_svg([partial(plot.roc, agreement, group)], 3.5, 3.3) for group in groups]
        found["curves"] = [
            _svg(
                [partial(plot.scale_curves, agreement, m, group) for m in AOI_METRICS],
                11,
                3.1,
            )
            for group in groups
        ]
    if (table := analysis.comparison) is not None:
        metrics = table["metric"].unique()
        height = 1.1 + 0.3 * len(table) / len(metrics)
        panels = [partial(plot.comparison, table, metric) for metric in metrics]
        found["comparison"] = [
            _svg(panels[i : i + 3], 11, height, sharey=True) for i in range(0, len(panels), 3)
        ]
    if analysis.decoding is not None:
        side = 2.2 + 0.45 * len(analysis.decoding.confusion)
        found["confusion"] = [_svg([partial(plot.confusion, analysis.decoding)], side, side)]
    if analysis.clustering is not None:
        found["clusters"] = [_svg([partial(plot.clusters, analysis.clustering)], 7, 3.2)]
    return found


def evaluation_charts(evaluation: Evaluation) -> dict[str, list[str]]:
    partial, table = functools.partial, evaluation.table
    height = 1 + 0.28 * table["model"].nunique()
    headline = [partial(plot.scores, evaluation, m) for m in ("auc", "spatial_bits", "next_bits")]
    found = {"scores": [_svg(headline, 11, height, sharey=True)]}
    found["curves"] = [
        _svg([partial(plot.model_curves, evaluation, m, task) for m in AOI_METRICS], 11, 3.4)
        for task in evaluation.curves["task"].unique()
    ]
    shapes = [partial(plot.saccades, evaluation, m) for m in ("amplitude", "direction")]
    return found | {"saccades": [_svg(shapes, 11, 3.2)] if len(evaluation.saccades) else []}


def _svg(panels: Sequence[Callable[..., Any]], width: float, height: float, **layout: Any) -> str:
    """Draw the panels side by side. A legend that they share goes beside them."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(1, len(panels), squeeze=False, **layout)[0]
    for draw, ax in zip(panels, axes, strict=True):
        draw(ax=ax)
    if len(axes) > 1 and axes[0].get_legend():
        handles, labels = axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside right center", frameon=False, fontsize="small")
        for ax in axes:
            ax.get_legend().remove()
    buffer = io.BytesIO()
    # Leaving text as text lets the browser show the scripts that matplotlib's fonts lack.
    with (
        _lock,
        rc_context({"svg.fonttype": "none", "svg.hashsalt": "scanpath"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    svg = _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", buffer.getvalue().decode())
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
