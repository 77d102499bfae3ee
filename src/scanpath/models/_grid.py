"""Square cells laid over an image, measured in degrees."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._errors import InputError
from .._types import Bytes, Floats, Indices, Singles
from ..data import Stimulus

# A scrolled page is far longer than the eye can see. The area decides the work.
MAX_DEGREES, MAX_SQUARE_DEGREES = 1000, 50_000


@dataclass(frozen=True)
class Grid:
    """Cells of `cell` pixels from the top left. The last row and column may overhang."""

    width: int
    height: int
    cell: float

    @classmethod
    def over(cls, stimulus: Stimulus, degrees: float) -> Self:
        width, height = (side / stimulus.pixels_per_degree for side in stimulus.size)
        if max(width, height) > MAX_DEGREES or width * height > MAX_SQUARE_DEGREES:
            raise InputError(
                f"An image may span at most {MAX_DEGREES:,}° a side and {MAX_SQUARE_DEGREES:,} "
                f"square degrees; {stimulus.name} spans {width:,.0f}° by {height:,.0f}° at "
                f"{stimulus.pixels_per_degree:g} pixels per degree. Check the viewing geometry, "
                "or cut the image into parts."
            )
        return cls(stimulus.width, stimulus.height, degrees * stimulus.pixels_per_degree)

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, columns)"""
        rows, columns = (math.ceil(side / self.cell - 1e-9) for side in (self.height, self.width))
        return max(rows, 1), max(columns, 1)

    def centers(self) -> Floats:
        """(rows, columns, 2) positions `(x, y)` in pixels."""
        return (np.indices(self.shape)[::-1].transpose(1, 2, 0) + 0.5) * self.cell

    def cells_of(self, points: Floats) -> Indices:
        """The cell `(x, y)` that holds each point, or is nearest to it."""
        rows, columns = self.shape
        return (points / self.cell).clip(0, (columns - 1, rows - 1)).astype(np.intp)

    def count(self, points: Floats) -> Floats:
        """(rows, columns) number of points in each cell."""
        counts = np.zeros(self.shape)
        np.add.at(counts, tuple(self.cells_of(points).T[::-1]), 1)
        return counts

    def interpolate(self, values: Floats, x: NDArray[Any], y: NDArray[Any]) -> Floats:
        """Bilinear values at every pairing of the positions `y` and `x`, given in pixels."""
        rows, columns = self.shape
        return self._tents(y, rows) @ values @ self._tents(x, columns).T

    def to_pixels(self, values: Floats) -> Floats:
        """(height, width) interpolation of one value per cell."""
        return self.interpolate(values, np.arange(self.width) + 0.5, np.arange(self.height) + 0.5)

    def gather(self, values: NDArray[Any]) -> Floats:
        """A value per cell, from a plane of any resolution that covers the image."""
        rows, columns = self.shape
        # The last cells may overhang, so resize to the nearest whole number and then interpolate.
        shape = [max(round(side / self.cell), 1) for side in (self.height, self.width)]
        down, across = (
            Grid(1, 1, side / n)._tents((np.arange(count) + 0.5) * self.cell, n)
            for side, n, count in zip(
                (self.height, self.width), shape, (rows, columns), strict=True
            )
        )
        return down @ stretch(values, tuple(shape)) @ across.T

    def _tents(self, positions: Floats, n_cells: int) -> Floats:
        cells = (positions / self.cell - 0.5).clip(0, n_cells - 1)
        return np.maximum(1 - np.abs(cells[:, None] - np.arange(n_cells)), 0)


def resample(stimulus: Stimulus, pixels_per_degree: float) -> Bytes:
    """The image at another resolution."""
    image, size = stimulus.load_image(), Grid.over(stimulus, 1 / pixels_per_degree).shape[::-1]
    if size == stimulus.size:
        return image
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))


def stretch(values: NDArray[Any], shape: tuple[int, ...]) -> Singles:
    """A plane resized to (rows, columns), bilinearly and without aliasing."""
    plane = Image.fromarray(np.ascontiguousarray(values, np.float32))
    return np.asarray(plane.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
