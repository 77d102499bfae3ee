"""From a clip, a scanpath or any sequence of features to what the coupled HMM sees."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._checks import check_array, check_choice, check_int
from .._errors import InputError
from .._types import Floats
from ..data import GazeData, only_stimulus
from ..features import zernike
from ._clips import MAX_FRAMES, Clip, unpacked
from ._flow import plain_projection, probabilistic_projection

MAX_FEATURES = 200
_STILL = 0.001  # flow, in half-axes per frame, that is no more than noise
_FLAT = 4.0  # contrast, in grey levels, that is no more than noise


class Motion(NamedTuple):
    """What each step of a behaviour looks like.

    Attributes
    ----------
    dynamics : (n_steps, n_features) array
        How things move.
    configuration : (n_steps, n_others) array, optional
        How they stand.
    noise : (n_steps, n_features, n_features) array, optional
        The covariance of the error in `dynamics`.
    flow_order : int, optional
        Of the Zernike basis, if the dynamics are flow.
    """

    dynamics: Floats
    configuration: Any = None
    noise: Any = None
    flow_order: int | None = None


@dataclass(frozen=True)
class MotionFeatures:
    """Turns a clip into a `Motion` when called.

    It also takes an (n_steps, n_features) array as the dynamics, a `.npy` file of those or of
    frames, and a `GazeData` with one scanpath. A scanpath's dynamics are its saccades and their
    lengths in degrees, and its configuration is where they land, as fractions of the image.

    Attributes
    ----------
    flow_order : int
        Of the Zernike basis for flow. 0 is translation and 1 is affine.
    image_order : int or None
        Of the basis for the images, whose brightness and contrast are removed. None leaves out
        the configuration, which suits clips whose backgrounds differ.
    projection : {"plain", "probabilistic"}
        "plain" projects OpenCV's dense flow where the frames bear it out, with its median apart
        as the camera's motion. "probabilistic" works from image derivatives, and keeps each
        frame's uncertainty.
    rescale : bool
        Divide by the clip's typical speed, so that a behaviour is the same at any frame rate.
    """

    flow_order: int = 1
    image_order: int | None = None
    projection: str = "plain"
    rescale: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "flow_order", check_int("flow_order", self.flow_order, low=0, high=8)
        )
        if self.image_order is not None:
            order = check_int("image_order", self.image_order, high=12)
            object.__setattr__(self, "image_order", order)
        object.__setattr__(self, "rescale", bool(self.rescale))
        check_choice("projection", self.projection, ("plain", "probabilistic"))

    def __call__(self, clip: Any) -> Motion:
        clip = unpacked(clip)
        if isinstance(clip, GazeData):
            clip = _of_scanpath(clip)
        elif isinstance(clip, str | os.PathLike):
            clip = Clip(clip)
        if not isinstance(clip, Motion | Clip):
            try:
                clip = np.asarray(clip)
            except ValueError:
                raise InputError(
                    "A clip's frames, or its steps, must all have one shape."
                ) from None
            clip = Motion(clip) if clip.ndim in (1, 2) else Clip(clip)
        return self._of_frames(clip) if isinstance(clip, Clip) else _checked(clip)

    def _of_frames(self, clip: Clip) -> Motion:
        earlier, later = clip.pairs()
        noise = configuration = None
        if self.projection == "plain":
            flow = plain_projection(earlier, later, self.flow_order)
            if self.rescale:
                # Roots keep a few fast frames from outweighing the rest.
                flow = flow / np.sqrt(abs(flow) + _STILL)
                flow /= np.sqrt((flow**2).sum(axis=1).mean() + _STILL)
        else:
            flow, noise = probabilistic_projection(earlier, later, self.flow_order)
            if self.rescale:
                # Were a still clip's uncertainty magnified, it could be taken for any behaviour.
                floor = _STILL**2 + 10 * noise.trace(axis1=1, axis2=2).min()
                square = (flow**2).sum(axis=1).mean() + floor
                flow, noise = flow / np.sqrt(square), noise / square
        if self.image_order is not None:
            contrast = earlier.std(axis=(1, 2), dtype=np.float32)[:, None] + _FLAT
            configuration = zernike(earlier, self.image_order, n_jobs=1)[:, 1:] / contrast
        return _checked(Motion(flow, configuration, noise, self.flow_order))


def _of_scanpath(data: GazeData) -> Motion:
    if len(data) != 1:
        raise InputError(f"A clip must be one scanpath; got {len(data):,}. Use data.take(i).")
    stimulus, runs = only_stimulus(data), data.sequences()
    origins = np.roll(runs.points, 1, axis=0)
    origins[~runs.follows()] = runs.origins
    known = ~np.isnan(origins[:, 0])
    if not known.any():
        raise InputError(
            f"The scanpath of {data.subjects[0]!r} on {stimulus.name!r} has no saccade."
        )
    saccades = (runs.points - origins)[known] / stimulus.pixels_per_degree
    dynamics = np.column_stack([saccades, np.hypot(*saccades.T)])
    return Motion(dynamics, runs.points[known] / stimulus.size)


def _checked(motion: Motion) -> Motion:
    """With an empty configuration in place of None."""
    dynamics = np.asarray(motion.dynamics)
    dynamics = dynamics[:, None] if dynamics.ndim == 1 else dynamics
    dynamics = check_array("dynamics", dynamics, ("n_steps", "n_features"))
    n, width = dynamics.shape
    others = np.empty((n, 0)) if motion.configuration is None else motion.configuration
    others = check_array("configuration", others, (n, "n_others"))
    if (
        not 1 <= n <= 10 * MAX_FRAMES
        or not width >= 1
        or max(width, others.shape[1]) > MAX_FEATURES
    ):
        raise InputError(
            f"A sequence must have 1 to {10 * MAX_FRAMES:,} steps of 1 to {MAX_FEATURES} features; "
            f"got {n:,} of {max(width, others.shape[1]):,}."
        )
    if max(abs(dynamics).max(), abs(others).max(initial=0)) > 1e50:
        raise InputError("Features must be at most 1e50 in size.")
    noise = None if motion.noise is None else check_array("noise", motion.noise, (n, width, width))
    return Motion(dynamics, others, noise, motion.flow_order)
