"""AOIs that the user draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import check_array
from .._errors import InputError
from ..data import Stimulus
from ..data._labels import as_text
from ._areas import EVERY_STIMULUS, Areas, Key, Lookup
from ._selection import Floats, Indices


@dataclass(frozen=True, eq=False)
class Polygon:
    """A closed outline through (n, 2) vertices `(x, y)`, in pixels.

    Like a pixel, it holds its left and top edges but not its right and bottom ones, so that
    neighbouring AOIs never share a point.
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
        x, y = self.vertices.T
        return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2

    def contains(self, points: Floats) -> NDArray[np.bool_]:
        """Mark the (n, 2) points from which a ray to the right crosses an odd number of edges."""
        x, y = points.T
        inside = np.zeros(len(points), bool)
        corners = self.vertices.tolist()
        for edge in zip(corners, corners[1:] + corners[:1], strict=True):
            (x0, y0), (x1, y1) = sorted(edge, key=lambda corner: corner[1])
            inside ^= (y0 <= y) & (y < y1) & ((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0))
        return inside


class Rectangle(Polygon):
    """The pixels with `left <= x < right` and `top <= y < bottom`."""

    def __init__(self, left: float, top: float, right: float, bottom: float) -> None:
        sides = check_array("Rectangle", [left, top, right, bottom], (4,))
        if right <= left or bottom <= top:
            raise InputError(
                "A Rectangle is (left, top, right, bottom), with right > left and bottom > top; "
                f"got {sides.tolist()}."
            )
        super().__init__([(left, top), (right, top), (right, bottom), (left, bottom)])


class Regions(Areas):
    """Named rectangles and polygons. Where they overlap, a fixation goes to the smallest.

    Parameters
    ----------
    shapes : mapping
        `{stimulus: {name: shape}}`. The stimulus "*" stands for every one, so `{name: shape}`
        alone is short for `{"*": {name: shape}}`.

    Examples
    --------
    >>> regions = Regions({"face": Rectangle(0, 0, 50, 50), "eye": Rectangle(10, 10, 20, 20)})
    >>> data = sp.GazeData.from_paths([[(15, 15), (40, 40)]], Stimulus("a", 64, 64, 8))
    >>> regions.assign(data)["aoi"].tolist()
    ['eye', 'face']
    """

    _NONE = None

    def __init__(self, shapes: Mapping[str, Any]) -> None:
        if not isinstance(shapes, Mapping) or not shapes:
            raise InputError(f"shapes must map names to rectangles and polygons; got {shapes!r}.")
        if not all(isinstance(value, Mapping) for value in shapes.values()):
            shapes = {EVERY_STIMULUS: shapes}
        self.shapes: dict[str, dict[str, Polygon]] = {
            as_text(stimulus): {as_text(name): shape for name, shape in named.items()}
            for stimulus, named in shapes.items()
        }
        for named in self.shapes.values():
            for name, shape in named.items():
                if not isinstance(shape, Polygon):
                    raise InputError(f"AOI {name!r} must be a Rectangle or Polygon; got {shape!r}.")
        corners = [shape.vertices for named in self.shapes.values() for shape in named.values()]
        if not corners or np.abs(np.concatenate(corners)).max() <= 2:
            raise InputError(
                "AOIs must be given in pixels; got none, or only fractions of the image."
            )

    def of(self, stimulus: str) -> dict[str, Polygon]:
        """A stimulus's shapes by name, those for every stimulus included."""
        return self.shapes.get(EVERY_STIMULUS, {}) | self.shapes.get(stimulus, {})

    def _stimuli(self) -> set[str]:
        return set(self.shapes)

    def _lookup(self, key: Key, stimulus: Stimulus, scale: float) -> Lookup | None:
        named = self.of(key[0])
        shapes = list(named.values())

        def locate(points: Floats) -> Indices:
            codes = np.full(len(points), -1)
            for code in np.argsort([shape.area for shape in shapes], kind="stable")[::-1]:
                codes[shapes[code].contains(points)] = code
            return codes

        return Lookup(list(named), locate) if named else None
