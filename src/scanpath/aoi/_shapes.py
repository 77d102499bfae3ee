"""The outlines of drawn AOIs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import check_array
from .._errors import InputError
from .._types import Floats


@dataclass(frozen=True, eq=False)
class Polygon:
    """A closed outline.

    Like a pixel, it holds its left and top edges but not its right and bottom ones, so that
    neighbouring AOIs never share a point.

    Parameters
    ----------
    vertices : array_like of shape (n, 2)
        The corners `(x, y)` in pixels, in order.
    """

    vertices: Floats

    def __init__(self, vertices: ArrayLike) -> None:
        object.__setattr__(self, "vertices", check_array("vertices", vertices, ("n", 2)).copy())
        if len(self.vertices) < 3 or not self.area:
            raise InputError(
                f"vertices must go round an area, in order; got {self.vertices[:6].tolist()}."
            )
        if self._crosses_itself():
            raise InputError("The outline crosses itself. Give each separate shape its own name.")

    def _crosses_itself(self) -> bool:
        starts = self.vertices @ (1, 1j)
        edges = np.roll(starts, -1) - starts
        for start, edge in zip(starts, edges, strict=True):
            # Two edges cross if each has the other's ends on opposite sides.
            theirs = [((ends - start) * edge.conjugate()).imag for ends in (starts, starts + edges)]
            own = [((end - starts) * edges.conj()).imag for end in (start, start + edge)]
            if ((theirs[0] * theirs[1] < -1e-6) & (own[0] * own[1] < -1e-6)).any():
                return True
        return False

    @property
    def area(self) -> float:
        """In square pixels."""
        x, y = self.vertices.T
        return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2

    def contains(self, points: Floats) -> NDArray[np.bool_]:
        """Mark the points that lie inside.

        Parameters
        ----------
        points : ndarray of shape (n, 2)
            `(x, y)` in pixels.

        Returns
        -------
        ndarray of bool, shape (n,)
            True where a ray to the right crosses an odd number of edges.
        """
        x, y = points.T
        inside = np.zeros(len(points), bool)
        corners = self.vertices.tolist()
        for edge in zip(corners, corners[1:] + corners[:1], strict=True):
            (x0, y0), (x1, y1) = sorted(edge, key=lambda corner: corner[1])
            inside ^= (y0 <= y) & (y < y1) & ((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0))
        return inside


class Rectangle(Polygon):
    """The points with `left <= x < right` and `top <= y < bottom`.

    Parameters
    ----------
    left, top, right, bottom : float
        The sides, in pixels from the image's top left corner.
    """

    def __init__(self, left: float, top: float, right: float, bottom: float) -> None:
        sides = check_array("Rectangle", [left, top, right, bottom], (4,))
        if right <= left or bottom <= top:
            raise InputError(
                "A Rectangle is (left, top, right, bottom), with right > left and bottom > top; "
                f"got {sides.tolist()}."
            )
        super().__init__([(left, top), (right, top), (right, bottom), (left, bottom)])
