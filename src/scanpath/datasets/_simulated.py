"""Simulated observers on the photographs that scikit-image bundles."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import data as bundled
from skimage.feature import peak_local_max

from .._checks import RandomState, check_int, check_random_state
from .._types import Bytes, Floats, Indices
from ..data import GazeData, Stimulus, load_image

_SPLITS = {
    "train": ("camera", "coffee", "rocket", "coins", "clock", "hubble_deep_field", "moon"),
    "test": ("astronaut", "chelsea"),
}
_WIDTH, _PIXELS_PER_DEGREE = 480, 20
_N_TARGETS = 5


def simulated_study(n_observers: int = 8, *, random_state: RandomState = 0) -> GazeData:
    """A small study with simulated observers. No person was recorded, and nothing is downloaded.

    One group has the task "detail" and moves between the places of highest contrast; another has
    the task "background" and visits the plainest ones. Both prefer short saccades. The `train`
    split holds seven photographs and their mirror images, and `test` holds two others.

    Parameters
    ----------
    n_observers : int
        Per task.
    random_state : int or numpy.random.Generator, optional
        The same number gives the same result.

    Returns
    -------
    GazeData
        A scanpath for each observer on each of 16 images, which it includes.

    Examples
    --------
    >>> simulated_study(n_observers=3).select(split="test").tasks
    ['background', 'detail']
    """
    n_observers = check_int("n_observers", n_observers, high=1000)
    rng = check_random_state(random_state)
    parts = []
    for stimulus in _stimuli():
        contrast = _contrast(stimulus.load_image())
        for task, appeal, spread in (("detail", contrast, 0.6), ("background", -contrast, 1.1)):
            targets = peak_local_max(
                appeal - appeal.min(), min_distance=45, num_peaks=_N_TARGETS, exclude_border=30
            )[:, ::-1]
            paths = [_scanpath(stimulus, targets, spread, rng) for _ in range(n_observers)]
            subjects = [f"simulated-{task}-{i + 1:02}" for i in range(n_observers)]
            parts.append(GazeData.from_paths(paths, stimulus, subjects=subjects, task=task))
    return GazeData.concat(parts)


def _stimuli() -> list[Stimulus]:
    stimuli = []
    for split, names in _SPLITS.items():
        for name in names:
            photo = Image.fromarray(load_image(getattr(bundled, name)()))
            size = _WIDTH, round(_WIDTH * photo.height / photo.width)
            versions = {name: np.asarray(photo.resize(size))}
            if split == "train":
                versions[f"{name}_mirrored"] = versions[name][:, ::-1]
            stimuli += [
                Stimulus(f"{label}.png", *size, _PIXELS_PER_DEGREE, split, pixels)
                for label, pixels in versions.items()
            ]
    return stimuli


def _contrast(image: Bytes) -> Floats:
    edges = ndimage.gaussian_gradient_magnitude(image.mean(axis=2), 1.5)
    return ndimage.gaussian_filter(edges, 0.7 * _PIXELS_PER_DEGREE)


def _scanpath(
    stimulus: Stimulus, targets: Indices, spread: float, rng: np.random.Generator
) -> Floats:
    """(n, 3) x, y, duration_ms. Earlier targets appeal more, and less so once seen."""
    position, appeal, rows = np.array(stimulus.center), 0.8 ** np.arange(len(targets)), []
    for _ in range(rng.integers(7, 13)):
        weights = appeal * np.exp(-np.hypot(*(targets - position).T) / _PIXELS_PER_DEGREE / 8)
        choice = rng.choice(len(targets), p=weights / weights.sum())
        appeal[choice] *= 0.25
        position = rng.normal(targets[choice], spread * _PIXELS_PER_DEGREE)
        rows.append([*position.round(1), round(rng.lognormal(np.log(240), 0.35))])
    return np.array(rows)
