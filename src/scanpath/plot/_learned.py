"""What a `GazePredictor` has learned."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._axes import axes, expect
from ._results import _plain
from ._stimulus import _heat

if TYPE_CHECKING:
    from ..models import GazePredictor, Prediction

_SPAN = 12  # degrees


def priority(prediction: "Prediction", *, ax: Axes | None = None) -> Axes:
    """The image's own pull, without centre bias or history, over the image.

    Parameters
    ----------
    prediction : Prediction
        What `GazePredictor.predict` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("prediction", prediction, "priority", "what GazePredictor.predict returns")
    logits = prediction.priority  # type: ignore[attr-defined]
    # The square root shows weaker places too.
    ax = _heat(np.exp((logits - logits.max()) / 2), prediction.stimulus, ax)
    ax.set_title("Priority")
    return ax


def saccade_preferences(
    model: "GazePredictor", task: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Where the eyes go next on a blank image, after a long saccade to the right.

    Parameters
    ----------
    model : GazePredictor
        A trained model.
    task : str, optional
        One of the tasks that the model was trained on.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("model", model, "preferences", "a GazePredictor")
    saccades, ax = model.preferences(task, span=_SPAN).after_rightward, axes(ax)
    extent = (-_SPAN, _SPAN, _SPAN, -_SPAN)
    picture = ax.imshow(
        (saccades - saccades.max()) / np.log(2), extent=extent, cmap="magma", vmin=-9
    )
    ax.annotate("", (0, 0), (-5, 0), arrowprops={"arrowstyle": "->", "color": "white"})
    ax.figure.colorbar(picture, ax=ax, label="Preference (bits)", shrink=0.8)
    ax.set(title="Next saccade, after the arrow", xlabel="Degrees right", ylabel="Degrees down")
    return ax


def returns(model: "GazePredictor", task: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The pull (above 0) or inhibition (below) around earlier fixations.

    Parameters
    ----------
    model : GazePredictor
        A trained model.
    task : str, optional
        One of the tasks that the model was trained on.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("model", model, "preferences", "a GazePredictor")
    learned, ax = model.preferences(task), axes(ax)
    ax.axhline(0, color="0.5", linewidth=0.8)
    for lag, terms in enumerate(learned.returns, 1):
        label = f"{lag} back" if lag < len(learned.returns) else f"{lag} or more back"
        ax.plot(learned.radii, terms / np.log(2), label=label)
    ax.set(title="Return to earlier fixations", xlabel="Distance (degrees)", ylabel="Pull (bits)")
    ax.legend(frameon=False, fontsize="small")
    return _plain(ax)


def learned(
    model: "GazePredictor",
    image: Any,
    *,
    task: str | None = None,
    pixels_per_degree: float | None = None,
) -> Figure:
    """A figure of the priority on `image`, the saccade preferences and the return terms.

    Parameters
    ----------
    model : GazePredictor
        A trained model.
    image : path, array, PIL image or Stimulus
        The image on which to show the priority.
    task : str, optional
        One of the tasks that the model was trained on.
    pixels_per_degree : float, optional
        The image's viewing geometry, as for the model's `predict`.

    Returns
    -------
    matplotlib.figure.Figure
        Three panels. Write it to a file with `savefig`.
    """
    expect("model", model, "preferences", "a GazePredictor")
    figure = Figure(figsize=(13, 3.8), layout="constrained")
    panels = figure.subplots(1, 3)
    priority(model.predict(image, task=task, pixels_per_degree=pixels_per_degree), ax=panels[0])
    saccade_preferences(model, task, ax=panels[1])
    returns(model, task, ax=panels[2])
    return figure
