"""Running a feature function, and standardising what it returns."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._checks import check_array
from ..._errors import InputError
from ..._types import Bytes, Singles
from ...data import Stimulus
from .._grid import Grid
from ._classic import classic_features
from ._deep import DeepFeatures
from ._operators import CELL, grid_shape
from ._readout import LEVELS, Features

Extractor = Callable[[Bytes, float], Any]


def resolve(features: Any) -> Extractor:
    if isinstance(features, str) and features in ("classic", "deep"):
        return classic_features if features == "classic" else DeepFeatures()
    if not callable(features):
        raise InputError(
            "features must be 'classic', 'deep', a DeepFeatures, or a function of an image and its "
            f"pixels per degree; got {features!r}."
        )
    return features


def identity(extractor: Extractor) -> Any:
    """Which features these are, as JSON can hold it."""
    if isinstance(extractor, DeepFeatures):
        return {"backbone": str(extractor.backbone), "n_patches": int(extractor.n_patches)}
    return "classic" if extractor is classic_features else "custom"


def extract(extractor: Extractor, stimulus: Stimulus, *, mirrored: bool = False) -> list[Singles]:
    Grid.over(stimulus, CELL)  # refuses an impossible geometry
    image = stimulus.load_image()
    result = extractor(np.array(image[:, ::-1] if mirrored else image), stimulus.pixels_per_degree)
    grids = [
        check_array(
            "A feature grid", np.atleast_3d(grid), ("rows", "columns", "channels"), np.float32
        )
        for grid in (result if isinstance(result, list | tuple) else [result])
    ]
    if not grids or not all(grid.size for grid in grids):
        raise InputError("The feature function must return one or more non-empty grids.")
    return grids


class Standardizer(NamedTuple):
    """Each channel's mean and standard deviation: a (2, channels) array per grid."""

    moments: list[Singles]

    @classmethod
    def of(cls, images: Sequence[list[Singles]]) -> "Standardizer":
        channels, moments = [grid.shape[2] for grid in images[0]], []
        for grids in images:
            _check_channels(grids, channels)
        for alike in zip(*images, strict=True):
            values = np.concatenate([grid.reshape(-1, grid.shape[2]) for grid in alike])
            mean, spread = (
                values.mean(axis=0, dtype=np.float64),
                values.std(axis=0, dtype=np.float64),
            )
            moments.append(
                np.array([mean, np.where(spread > 1e-6 * np.abs(mean), spread, 1)], np.float32)
            )
        return cls(moments)

    @property
    def channels(self) -> list[int]:
        return [moments.shape[1] for moments in self.moments]

    def store(self, grids: list[Singles], stimulus: Stimulus) -> Features:
        """Values beyond four standard deviations are cut there."""
        _check_channels(grids, self.channels)
        stored = []
        for grid, (mean, spread) in zip(grids, self.moments, strict=True):
            levels = (grid - mean) * (LEVELS / spread)
            stored.append(np.rint(levels.clip(-127, 127, out=levels), out=levels).astype(np.int8))
        return Features(stored, grid_shape(stimulus))


def _check_channels(grids: list[Singles], channels: list[int]) -> None:
    if (found := [grid.shape[2] for grid in grids]) != channels:
        raise InputError(f"The feature grids must have {channels} channels; got {found}.")


def adjusted(extractor: Extractor, **settings: str | None) -> Extractor:
    """Deep features with those settings that are not None, and other features as they are."""
    if not isinstance(extractor, DeepFeatures):
        return extractor
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    return dataclasses.replace(extractor, **given)
