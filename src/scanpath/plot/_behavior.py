"""What a behaviour learner has found."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..features import zernike_basis
from ._axes import axes, expect, literal

if TYPE_CHECKING:
    from ..behavior import BehaviorLearner

_MOST_STATES = 40


def behaviors(learner: "BehaviorLearner", *, figure: Figure | None = None) -> Figure:
    """A row for each behaviour, with the mean flow of each dynamics state of its largest HMM.

    For features that did not come from frames, the bars are each state's means.

    Parameters
    ----------
    learner : BehaviorLearner
        A fitted learner.
    figure : matplotlib.figure.Figure, optional
        An empty figure to draw in. By default a new one.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn in.
    """
    _check(learner)
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    n_models, n_states, _ = learner.chains_.start.shape
    means = learner.chains_.dynamics.means.reshape(n_models, n_states, -1)
    means = means[(learner.tables_.members * (1 + learner.component_counts_[:, None])).argmax(0)]
    figure.set_size_inches(1 + 1.3 * n_states, 0.5 + 1.3 * len(means))
    figure.set_layout_engine("constrained")
    grid = figure.subplots(*means.shape[:2], squeeze=False, sharex=True, sharey=True)
    if learner.flow_order_ is not None:
        basis = zernike_basis((7, 7), learner.flow_order_)
        coefficients, median = np.split(means, [2 * len(basis)], axis=2)
        flows = coefficients.reshape(*means.shape[:2], 2, -1) @ basis[:, basis[0] > 0]
        if median.size:  # which the plain projection sets apart
            flows += median[..., None]
        y, x = np.nonzero(basis[0])
    for (behavior, state), ax in np.ndenumerate(grid):
        if learner.flow_order_ is None:
            ax.bar(range(means.shape[2]), means[behavior, state])
        else:
            scale = abs(flows).max() or 1
            arrows: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": scale}
            ax.quiver(x, y, *flows[behavior, state], width=0.015, pivot="middle", **arrows)
            ax.set(xlim=(-1, 7), ylim=(7, -1), aspect=1, yticks=[])
        ax.set(xticks=[], title=f"State {state}" if behavior == 0 else "")
        ax.set_ylabel(f"Behaviour {behavior}" if state == 0 else "")
    return figure


def values(learner: "BehaviorLearner", *, ax: Axes | None = None) -> Axes:
    """The value of seeing each behaviour in each of the commonest states.

    Parameters
    ----------
    learner : BehaviorLearner
        A fitted learner.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    states, q = _commonest(learner)
    best = np.nanmax(q, axis=2)
    labels = [[f"{value:.3g}" for value in row] for row in best]
    return _cells(axes(ax), best, labels, states, "Value", cmap="Blues", alpha=0.6)


def policy(learner: "BehaviorLearner", *, ax: Axes | None = None) -> Axes:
    """The best action on seeing each behaviour in each of the commonest states.

    Parameters
    ----------
    learner : BehaviorLearner
        A fitted learner.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    states, q = _commonest(learner)
    best = np.nanargmax(q, axis=2)
    labels = [[literal(learner.actions_[action]) for action in row] for row in best]
    return _cells(axes(ax), colormaps["Set3"](best % 12), labels, states, "Policy")


def _check(learner: "BehaviorLearner") -> None:
    expect("learner", learner, "q_values_", "a fitted BehaviorLearner")


def _commonest(learner: "BehaviorLearner") -> tuple[list[str], Any]:
    _check(learner)
    rows = np.sort(np.argsort(-learner.start_)[:_MOST_STATES])
    return [literal(learner.states_[row]) for row in rows], learner.q_values_[rows]


def _cells(
    ax: Axes, colors: Any, labels: list[list[str]], states: list[str], title: str, **style: Any
) -> Axes:
    ax.imshow(colors, aspect="auto", **style)
    for (row, column), label in np.ndenumerate(np.array(labels)):
        ax.text(column, row, label, ha="center", va="center", size=8)
    ax.set(title=title, xlabel="Behaviour", xticks=range(len(labels[0])))
    ax.set_yticks(range(len(states)), states)
    return ax
