"""HoG descriptors on several grids around a point."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .. import _ext
from .._checks import check_array, check_float, check_int
from .._errors import InputError, Option
from .._execution import Execution
from .._types import Floats, Indices, Singles
from ._hog import MAX_ORIENTATIONS, cell_histograms, check_image, count_pixel_threads, padded

if TYPE_CHECKING:
    from ._chi2 import Chi2Map

_POINTS_PER_THREAD = 300
_FARTHEST = 10**6


class MultiGridHOG:
    """Descriptors of one image: several square grids of HoG cells, centred on a point.

    The constructor does the per-image work, an integral histogram, after which a cell costs the
    same whatever its size. Each grid is divided by its total gradient (L1), and pixels off the
    image have none. Gradients and orientations are those of `hog`.

    Parameters
    ----------
    image : (height, width) or (height, width, 3) array
        uint8 and uint16 are scaled to [0, 1]; other numbers are taken as they are.
    grids : list of (int, int)
        For each grid, its cells per side and the side of a cell in pixels.
    step : int
        Points, and the grids' corners, are rounded to multiples of so many pixels. Cell sizes must
        be multiples of it. Memory falls with its square.
    n_orientations : int
        The bins that share 180 degrees.
    noise_floor : float
        A gradient per pixel that is added to each grid's total, so that flat regions stay near 0.
    n_jobs : int, optional
        Threads; by default every usable core.

    Attributes
    ----------
    n_features : int
        Descriptors are ordered by grid, cell row, cell column and orientation.

    References
    ----------
    Dalal & Triggs (2005). Histograms of oriented gradients for human detection. CVPR.

    Mathe & Sminchisescu (2013). Action from still image dataset and inverse optimal control to
    learn task specific visual scanpaths. NIPS.

    Examples
    --------
    >>> field = MultiGridHOG(np.eye(64), [(1, 16), (3, 8)], step=4)
    >>> field.describe([(32, 32)]).shape
    (1, 90)
    >>> field.describe(field.lattice(8)).shape
    (8, 8, 90)
    """

    def __init__(
        self,
        image: ArrayLike,
        grids: Sequence[tuple[int, int]],
        *,
        step: int = 1,
        n_orientations: int = 9,
        noise_floor: float = 0.01,
        n_jobs: int | None = None,
    ) -> None:
        pixels = check_image(image)
        self._height, self._width = pixels.shape[:2]
        self._step = step = check_int("step", step, high=1000)
        self._n_jobs = n_jobs
        n_bins = check_int("n_orientations", n_orientations, low=2, high=MAX_ORIENTATIONS)
        floor = check_float("noise_floor", noise_floor) * step**2
        sides, sizes = _check_grids(grids, step)
        self.n_features = int(sides @ sides) * n_bins

        rows, columns = -(-self._height // step), -(-self._width // step)
        n_threads = count_pixel_threads(pixels, n_jobs)
        cells = cell_histograms(pixels, step, np.ones(step), (rows, columns, n_bins), n_threads)
        integral = np.zeros((rows + 1, columns + 1, n_bins + -n_bins % _ext.hog.BIN_PADDING))
        _ext.hog.integrate(cells, integral)
        layout = np.column_stack([sides, sizes, -(sides * sizes // 2)])
        self._arguments = (integral, n_bins, layout, floor)

    def lattice(self, stride: int) -> Floats:
        """Lay evenly spaced points over the image.

        Parameters
        ----------
        stride : int
            Pixels between neighbouring points.

        Returns
        -------
        (rows, columns, 2) array
            The centres `(x, y)`, in pixels, of squares that tile the image.
        """
        stride = check_int("stride", stride)
        xs, ys = (np.arange(0, side, stride) + stride / 2 for side in (self._width, self._height))
        return np.stack(np.meshgrid(xs, ys), axis=-1)

    def describe(self, points: ArrayLike) -> Singles:
        """Describe the image around some points.

        Parameters
        ----------
        points : (..., 2) array
            Positions `(x, y)` in pixels.

        Returns
        -------
        (..., n_features) float32 array
            A descriptor for each point.
        """
        nodes, scratch = self._prepare(points)
        out = np.empty((len(nodes), self.n_features), np.float32)
        _ext.hog.describe(*self._arguments, nodes, scratch, out, len(scratch))
        return out.reshape(*np.shape(points)[:-1], self.n_features)

    def score(self, points: ArrayLike, feature_map: "Chi2Map", weights: ArrayLike) -> Singles:
        """Apply a linear model to the mapped descriptors at some points.

        This is `feature_map.transform(self.describe(points)) @ weights`, without either matrix.

        Parameters
        ----------
        points : (..., 2) array
            Positions `(x, y)` in pixels.
        feature_map : Chi2Map
            A fitted map with the rational method.
        weights : (n_terms * n_features,) array
            The model's coefficients.

        Returns
        -------
        (...) float32 array
            A score for each point.
        """
        if getattr(feature_map, "knots_", None) is None:
            raise InputError(
                "feature_map must be a fitted Chi2Map with " + Option("method", "rational") + "."
            )
        knots = feature_map.checked_knots()
        weights = check_array("weights", weights, (len(knots) * self.n_features,), np.float32)
        scaled = np.zeros((len(knots), padded(self.n_features)), np.float32)
        scaled[:, : self.n_features] = weights.reshape(len(knots), -1) * 2 * np.sqrt(knots[:, None])
        nodes, scratch = self._prepare(points)
        out = np.empty(len(nodes), np.float32)
        _ext.hog.score(
            *self._arguments, points=nodes, knots=knots, weights=scaled, scratch=scratch, out=out,
            n_threads=len(scratch),
        )  # fmt: skip
        return out.reshape(np.shape(points)[:-1])

    def _prepare(self, points: ArrayLike) -> tuple[Indices, Singles]:
        """The nearest nodes of the integral, and a scratch row for each thread."""
        leading = ("...",) * max(np.ndim(points) - 1, 0)
        flat = check_array("points", points, (*leading, 2)).reshape(-1, 2)
        nodes = np.floor(flat.clip(-1e9, 1e9) / self._step + 0.5).astype(np.intp)
        n_threads = Execution(self._n_jobs).threads(len(nodes) / _POINTS_PER_THREAD)
        scratch = np.zeros((n_threads, padded(self.n_features) + 2 * _ext.hog.PADDING), np.float32)
        return nodes, scratch


def _check_grids(grids: ArrayLike, step: int) -> tuple[Indices, Indices]:
    """Cells per side, and cell sizes in steps."""
    sides, sizes = check_array("grids", grids, ("n_grids", 2), np.intp).T
    most = _ext.hog.MAX_GRID_SIDE
    if not len(sides) or sides.min() < 1 or sides.max() > most:
        raise InputError(f"grids must each have 1 to {most} cells per side; got {sides.tolist()}.")
    if sizes.min() < 1 or sizes.max() > _FARTHEST or (sizes % step).any():
        raise InputError(
            f"Cell sizes must be positive multiples of step ({step}), up to {_FARTHEST:,}; "
            f"got {sizes.tolist()}."
        )
    return sides, sizes // step
