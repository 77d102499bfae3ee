"""The checked arguments of `read`."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._checks import check_array, check_choice, check_float, check_int
from .._errors import InputError
from ..data import FIRST_FIXATIONS, MAX_SIDE, pixels_per_degree
from ._columns import check_columns

_CHOICES = {
    "units": ("pixels", "fractions"),
    "origin": ("top-left", "bottom-left", "center", "center-y-down"),
    "eye": ("left", "right"),
    "at_onset": ("keep", "cut", "drop"),
    "first_fixation": FIRST_FIXATIONS,
}
_NUMBERS = ("pixels_per_degree", "screen_width_cm", "distance_cm", "min_duration_ms")


@dataclass
class Options:
    """See `read`. None means that the user did not say."""

    pixels_per_degree: float | None = None
    image_size: tuple[int, int] | None = None
    screen_size: tuple[int, int] | None = None
    placement: Any = None
    units: str | None = None
    origin: str | None = None
    screen_width_cm: float | None = None
    distance_cm: float | None = None
    columns: Any = None
    sheet: str | None = None
    samples: bool | None = None
    eye: str | None = None
    min_duration_ms: float | None = None
    at_onset: str | None = None
    keep_unshown: bool = False
    first_fixation: str | None = None
    encoding: str | None = None
    time_units: Mapping[str, float] = field(init=False)  # in milliseconds, by our column name

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None:
                folded = value.lower() if isinstance(value, str) else value
                folded = {"l": "left", "r": "right"}.get(str(folded), folded)
                setattr(self, name, check_choice(name, folded, choices))
        for name in _NUMBERS:
            if (value := getattr(self, name)) is not None:
                setattr(self, name, check_float(name, value, allow_zero=name == "min_duration_ms"))
        if (self.screen_width_cm is None) != (self.distance_cm is None):
            raise InputError("screen_width_cm= and distance_cm= must be given together.")
        if self.distance_cm and self.pixels_per_degree:
            raise InputError("Give either pixels_per_degree= or distance_cm=, not both.")
        self.image_size = _check_size("image_size", self.image_size)
        self.screen_size = _check_size("screen_size", self.screen_size)
        self.placement = _check_placement(self.placement)
        self.columns, self.time_units = check_columns(self.columns)
        self.encoding = _check_encoding(self.encoding)

    def screen_pixels_per_degree(self, screen_width: Any) -> Any:
        """For screens so many pixels wide, or None without a viewing distance."""
        if self.screen_width_cm and self.distance_cm:
            return screen_width * pixels_per_degree(1, self.screen_width_cm, self.distance_cm)
        return None


def _check_size(name: str, size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    if not isinstance(size, tuple | list | np.ndarray) or len(size) != 2:
        raise InputError(f"{name} must be (width, height) in pixels; got {size!r}.")
    width, height = (check_int(f"Each side of {name}", side, high=MAX_SIDE) for side in size)
    return width, height


def _check_placement(placement: Any) -> Any:
    if placement is None or isinstance(placement, str):
        return placement and check_choice("placement", placement, ("center", "fit", "fill"))
    box = check_array("placement", placement, ("n",))
    if len(box) not in (2, 4) or not ((box[2:] >= 1) & (box[2:] <= MAX_SIDE)).all():
        raise InputError(
            "placement must be 'center', 'fit', 'fill', (left, top) or (left, top, width, "
            f"height) in screen pixels; got {placement!r}."
        )
    return tuple(box.tolist())


def _check_encoding(encoding: str | None) -> str | None:
    try:
        return None if encoding is None else codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, TypeError):
        raise InputError(f"encoding must be a name such as 'cp1251'; got {encoding!r}.") from None
