"""Drawings over a stimulus."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Ellipse, FancyArrowPatch

from .._checks import check_float, check_int
from ..data import GazeData, Stimulus, only_stimulus, smooth_counts
from ._axes import axes, expect

if TYPE_CHECKING:
    from ..aoi import AOIModel
    from ..models import Prediction

# Bright enough to stand out on photographs.
COLORS = (
    "#ffd21f", "#22c7f2", "#ff5c8a", "#5be05b", "#ff8c1a",
    "#b98cff", "#19e3c2", "#ff4f38", "#c8e64c", "#7fa6ff",
)  # fmt: skip
ARROW_PROBABILITY = 0.2
_MOST_PIXELS_ACROSS = 1200


def aois(
    model: "AOIModel",
    data: GazeData | None = None,
    *,
    scale: float = 2.0,
    min_probability: float = ARROW_PROBABILITY,
    ax: Axes | None = None,
) -> Axes:
    """Draw AOIs as numbered ellipses, and likely saccades as arrows.

    Parameters
    ----------
    model : AOIModel
        The fitted AOIs of one stimulus.
    data : GazeData, optional
        Fixations to show as dots in the colour of their AOI, or white if in none.
    scale : float
        The radius of the ellipses, in standard deviations.
    min_probability : float
        Less likely transitions get no arrow; likelier ones get wider arrows.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("model", model, "supports", "one AOIModel, such as found[stimulus, task]")
    supports = model.supports(scale=scale)
    min_probability = check_float("min_probability", min_probability, allow_zero=True)
    ax = _backdrop(model.stimulus_, ax)
    colors = [COLORS[aoi % len(COLORS)] for aoi in range(model.n_aois_)]
    if data is not None:
        dots = np.array([*colors, "#ffffff"])[model.assign(data, scale=scale)]
        x, y = np.concatenate(data.paths()).T
        ax.scatter(x, y, s=11, c=dots, edgecolors="k", linewidths=0.4)
    for aoi, (center, radii, angle) in enumerate(zip(*supports, strict=True)):
        style: Any = {"fill": False, "color": colors[aoi], "lw": 2, "path_effects": _outline(3.4)}
        ax.add_patch(Ellipse(center, *(2 * radii), angle=angle, **style))
        _badge(ax, center, aoi, colors[aoi])
    for source, target in np.argwhere(model.transmat_ >= min_probability):
        if source != target:
            width = 0.6 + 4 * model.transmat_[source, target]
            arrow = FancyArrowPatch(
                *model.means_[[source, target]],
                arrowstyle="-|>",
                connectionstyle="arc3,rad=0.2",
                mutation_scale=13,
                shrinkA=8,
                shrinkB=9,
                color="white",
                linewidth=width,
                path_effects=_outline(width + 1.4),
                zorder=3,
            )
            ax.add_patch(arrow)
    return ax


def saliency(prediction: "Prediction", *, ax: Axes | None = None) -> Axes:
    """A prediction's saliency map as a heat map over its image.

    Parameters
    ----------
    prediction : Prediction
        What a model's `predict` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("prediction", prediction, "saliency", "what a model's predict returns")
    return _heat(prediction.saliency, prediction.stimulus, ax)


def heatmap(data: GazeData, *, bandwidth: float = 1.0, ax: Axes | None = None) -> Axes:
    """Draw the density of the fixations over their stimulus.

    Parameters
    ----------
    data : GazeData
        Scanpaths on one stimulus, as from `data.select(stimulus=...)`.
    bandwidth : float
        The standard deviation of the smoothing, in degrees.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> data = sp.datasets.simulated_groups(n_stimuli=1)
    >>> heatmap(data, ax=Figure().subplots()).get_xlim() == (0, 800)
    True
    """
    stimulus = only_stimulus(data)
    sigma = check_float("bandwidth", bandwidth) * stimulus.pixels_per_degree
    xs, ys = ((np.arange(300) + 0.5) * side / 300 for side in stimulus.size)
    return _heat(smooth_counts(data.sequences().points, xs, ys, sigma), stimulus, ax)


def scanpaths(data: GazeData, *, max_scanpaths: int = 3, ax: Axes | None = None) -> Axes:
    """The first few scanpaths on one stimulus, with their fixations numbered from 1.

    Parameters
    ----------
    data : GazeData
        Scanpaths on one stimulus, as from `data.select(stimulus=...)`.
    max_scanpaths : int
        How many to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    expect("data", data, "paths", "GazeData, such as prediction.sample()")
    stimulus = only_stimulus(data)
    ax = _backdrop(stimulus, ax)
    for number, path in enumerate(
        data.paths(gaps=True)[: check_int("max_scanpaths", max_scanpaths)]
    ):
        color = COLORS[number % len(COLORS)]
        shown = np.where(stimulus.contains(path)[:, None], path, np.nan)  # no line across a gap
        ax.plot(*shown.T, color=color, linewidth=1.6, path_effects=_outline(2.8))
        for index, point in enumerate(path[~np.isnan(path[:, 0])], 1):
            _badge(ax, point, index, color)
    return ax


def alignment(data: GazeData, *, ax: Axes | None = None) -> Axes:
    """Every fixation on one stimulus, red if off it, to check that positions and image agree.

    Parameters
    ----------
    data : GazeData
        Scanpaths on one stimulus, as from `data.select(stimulus=...)`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    stimulus = only_stimulus(data)
    points = np.concatenate(data.paths())
    ax = _backdrop(stimulus, ax)
    colors = np.where(stimulus.contains(points), COLORS[0], COLORS[7])
    ax.scatter(points[:, 0], points[:, 1], s=14, c=colors, edgecolors="k", linewidths=0.4)
    width, height = stimulus.size
    ax.fill([0, width, width, 0], [0, 0, height, height], fill=False, color="k")
    ax.set(xlim=(-0.12 * width, 1.12 * width), ylim=(1.12 * height, -0.12 * height))
    return ax


def _heat(values: Any, stimulus: Stimulus, ax: Axes | None) -> Axes:
    """Overlay a map of any resolution that covers the stimulus."""
    ax = _backdrop(stimulus, ax)
    _show(ax, values, stimulus, cmap=ListedColormap(heat_colors()), vmin=0)
    return ax


def heat_colors() -> Any:
    """(256, 4) RGBA from no density, which dims the image a little, to the most."""
    colors = colormaps["inferno"](np.linspace(0, 1, 256) ** 0.8)
    colors[:, 3] = np.linspace(0.3**2, 0.85**2, 256) ** 0.5
    return colors


def _backdrop(stimulus: Stimulus, ax: Axes | None) -> Axes:
    """Axes in the stimulus's pixels, showing its image if there is one."""
    ax = axes(ax)
    if stimulus.image is None:
        ax.set_facecolor("0.35")
    else:
        _show(ax, stimulus.load_image(), stimulus)
    ax.set(xlim=(0, stimulus.width), ylim=(stimulus.height, 0), aspect=1, xticks=[], yticks=[])
    return ax


def _show(ax: Axes, pixels: Any, stimulus: Stimulus, **style: Any) -> None:
    step = max(1, max(pixels.shape[:2]) // _MOST_PIXELS_ACROSS)
    ax.imshow(pixels[::step, ::step], extent=(0, stimulus.width, stimulus.height, 0), **style)


def _badge(ax: Axes, point: Any, number: int, color: str) -> None:
    circle = {"boxstyle": "circle,pad=0.22", "facecolor": color, "linewidth": 0.7}
    ax.text(
        point[0],
        point[1],
        str(number),
        size=8,
        ha="center",
        va="center",
        bbox=circle,
        clip_on=True,
        zorder=4,
    )


def _outline(width: float) -> list[Any]:
    return [patheffects.withStroke(linewidth=width, foreground="black")]
