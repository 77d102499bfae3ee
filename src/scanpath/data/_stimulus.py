"""A stimulus: its size, its geometry and the way to its pixels."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import check_float, check_int
from .._errors import InputError, Option
from .._types import Bytes, Flags
from ._images import load_image

MAX_SIDE = 65_535


@dataclass(frozen=True)
class Stimulus:
    """An image that observers saw. Its pixels load on demand and are not kept.

    Attributes
    ----------
    name : str
        What the fixations call it, often its file's name.
    width, height : int
        In pixels.
    pixels_per_degree : float
        Its pixels in one degree of visual angle.
    split : str or None
        Such as "train" or "test".
    image : Path, ndarray or None
        None if no image was found. Equality ignores it.
    size_assumed, geometry_assumed : bool
        Whether the size, or `pixels_per_degree`, is a stand-in for an unknown value.
    looked_in : str or None
        Where the image was looked for, for messages.

    Examples
    --------
    >>> Stimulus("a.jpg", 800, 600, 24).contains([[0, 0], [800, 10]]).tolist()
    [True, False]
    """

    name: str
    width: int
    height: int
    pixels_per_degree: float
    split: str | None = None
    image: Path | NDArray[Any] | None = field(default=None, compare=False, repr=False)
    size_assumed: bool = False
    geometry_assumed: bool = False
    looked_in: str | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        for side in ("width", "height"):
            object.__setattr__(self, side, check_int(side, getattr(self, side), high=MAX_SIDE))
        geometry = check_float("pixels_per_degree", self.pixels_per_degree)
        object.__setattr__(self, "pixels_per_degree", geometry)

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) in pixels."""
        return self.width, self.height

    @property
    def center(self) -> tuple[float, float]:
        """The (x, y) at which viewing starts."""
        return self.width / 2, self.height / 2

    def contains(self, points: ArrayLike) -> Flags:
        """Mark the points that lie on the image.

        Parameters
        ----------
        points : (n, 2) array
            Positions `(x, y)` in pixels. Pixel i covers [i, i + 1).

        Returns
        -------
        (n,) array of bool
            False off the image, and for NaN.
        """
        array = np.asarray(points)
        return on_image(array[..., 0], array[..., 1], self.width, self.height)

    def load_image(self) -> Bytes:
        """Read the image's pixels.

        Returns
        -------
        (height, width, 3) uint8 array
            Red, green and blue, from 0 to 255.
        """
        if self.image is None:
            where = f"in {self.looked_in}" if self.looked_in else "because no images were given"
            raise InputError(
                f"No image was found for stimulus {self.name!r} {where}. Pass "
                + Option("images")
                + " as the folder that holds it (in Python, also a mapping from stimulus names to "
                "paths or arrays)."
            )
        pixels = load_image(self.image)
        height, width = pixels.shape[:2]
        if (width, height) != self.size:
            raise InputError(
                f"The image of stimulus {self.name!r} is {width}x{height}, but its stated size is "
                f"{self.width}x{self.height}. Correct stimuli.csv or "
                + Option("image_size")
                + ", or resize the image to the size in which the fixations were measured."
            )
        return pixels


def on_image(x: NDArray[Any], y: NDArray[Any], width: Any, height: Any) -> Flags:
    """Mark the points within one size, or each within its own."""
    return (x >= 0) & (y >= 0) & (x < width) & (y < height)
