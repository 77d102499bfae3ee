"""Viewing geometry: how many pixels make a degree of visual angle."""

import math

from .._checks import check_float
from .._errors import Option, warn

ASSUMED_DEGREES = 30


def pixels_per_degree(screen_pixels: float, screen_size: float, distance: float) -> float:
    """Pixels in one degree of visual angle at the centre of a screen.

    Parameters
    ----------
    screen_pixels : float
        The screen's width in pixels.
    screen_size : float
        Its physical width, in any unit.
    distance : float
        From the eyes to the screen, in the same unit.

    Returns
    -------
    float
        Pixels per degree, as `read` takes it.

    Examples
    --------
    >>> round(pixels_per_degree(1920, 53, 60), 1)
    37.9
    """
    density = check_float("screen_pixels", screen_pixels) / check_float("screen_size", screen_size)
    return density * 2 * check_float("distance", distance) * math.tan(math.radians(0.5))


def resolve_pixels_per_degree(value: float | None, size: tuple[int, int]) -> float:
    """Check a viewing geometry, or assume one and warn.

    Parameters
    ----------
    value : float or None
        Pixels per degree, if known.
    size : (int, int)
        The image's width and height in pixels.

    Returns
    -------
    float
        `value`, or for None the pixels per degree at which the longer side spans 30 degrees.
    """
    if value is not None:
        return check_float("pixels_per_degree", value)
    warn_assumed_geometry("the image")
    return assumed_pixels_per_degree(size)


def assumed_pixels_per_degree(size: tuple[int, int]) -> float:
    """The geometry of an image whose viewing conditions are unknown."""
    return max(size) / ASSUMED_DEGREES


def warn_assumed_geometry(what: str, stacklevel: int = 3) -> None:
    """Say that the geometry of `what` was assumed."""
    warn(
        f"No viewing geometry is given for {what}, so the longer side is taken as "
        f"{ASSUMED_DEGREES} degrees. Pass " + Option("pixels_per_degree") + " to set it.",
        stacklevel=stacklevel,
    )
