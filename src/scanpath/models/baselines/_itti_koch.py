"""Bottom-up saliency from centre-surround contrasts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..._checks import check_float
from ..._execution import Progress
from ..._types import Bytes, Singles
from ...data import Stimulus
from .._grid import resample, stretch
from .._winner import MEMORY, PROXIMITY, RADIUS, WinnerTakeAll
from ._calibrated import CalibratedPredictor

_PAIRS = [(center, center + delta) for center in (2, 3, 4) for delta in (3, 4)]
_OUTPUT_LEVEL = 4
_STRIP = 128  # rows
_BINOMIAL = np.array([1, 5, 10, 10, 5, 1]) / 32


class IttiKoch(CalibratedPredictor):
    """The saliency model of Itti, Koch & Niebur (PAMI 1998), with winner-take-all scanpaths.

    Nine-level pyramids of intensity, two colour opponencies and four Gabor orientations give 42
    centre-surround maps, which are normalised and summed. `fit` only learns how the sum becomes a
    probability. For the simplified attention stage, see `WinnerTakeAll`.

    Parameters
    ----------
    resolution : float
        Pixels per degree at the pyramids' base.
    radius : float
        Of the disc that is inhibited around a fixation, in degrees.
    memory : int
        How many fixations the inhibition lasts.
    proximity : float
        A place's weight falls by a factor of e over so many degrees from the current fixation.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    References
    ----------
    Itti, L., Koch, C., & Niebur, E. (1998). A model of saliency-based visual attention for rapid
    scene analysis. IEEE Transactions on Pattern Analysis and Machine Intelligence, 20, 1254-1259.

    Examples
    --------
    >>> data = sp.datasets.simulated_study(2).select(task="detail", split="test")
    >>> model = IttiKoch(resolution=20).fit(data)
    >>> model.predict(data.stimuli["astronaut.png"]).sample(2, 5).lengths.tolist()
    [5, 5]
    """

    kind = "itti_koch"

    def __init__(
        self,
        *,
        resolution: float = 56.0,
        radius: float = RADIUS,
        memory: int = MEMORY,
        proximity: float = PROXIMITY,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.resolution = resolution
        self.radius = radius
        self.memory = memory
        self.proximity = proximity
        self.n_jobs = n_jobs
        self.progress = progress

    def _scores(self, stimulus: Stimulus, task: int) -> Singles:
        image = resample(stimulus, min(check_float("resolution", self.resolution), 64))
        return conspicuities(image).mean(axis=0)

    def _predict(self, stimulus: Stimulus, task: int) -> WinnerTakeAll:
        weights = self._weights(stimulus, task, self._scores(stimulus, task))
        attention: dict[str, Any] = {n: getattr(self, n) for n in ("radius", "memory", "proximity")}
        return WinnerTakeAll(weights, stimulus, self.tasks_[task], **attention)


def conspicuities(image: Bytes) -> Singles:
    """(3, rows, columns) normalised maps of intensity, colour and orientation."""
    # In strips, since a long page has tens of millions of pixels at this resolution.
    strips = [slice(row, row + _STRIP) for row in range(0, len(image), _STRIP)]
    intensity = np.empty(image.shape[:2], np.float32)
    opponents = np.empty((2, *intensity.shape), np.float32)
    for rows in strips:
        intensity[rows] = _planes(image[rows]).mean(axis=0)
    dark = intensity.max() / 10
    for rows in strips:
        opponents[:, rows] = _opponents(_planes(image[rows]), intensity[rows], dark)
    intensities = _pyramid(intensity)
    shape = intensities[_OUTPUT_LEVEL].shape

    def across_scales(levels: dict[int, Singles]) -> Singles:
        contrasts = (np.abs(levels[c] - stretch(levels[s], levels[c].shape)) for c, s in _PAIRS)
        return np.sum([stretch(_normalize(contrast), shape) for contrast in contrasts], axis=0)

    color = across_scales(_pyramid(opponents[0])) + across_scales(_pyramid(opponents[1]))
    orientations = [
        _normalize(across_scales({n: _gabor(level, angle) for n, level in intensities.items()}))
        for angle in np.arange(4) * np.pi / 4
    ]
    channels = across_scales(intensities), color, np.sum(orientations, axis=0)
    return np.array([_normalize(channel) for channel in channels])


def _planes(image: Bytes) -> Singles:
    return np.moveaxis(image, 2, 0).astype(np.float32, order="C") / np.float32(255)


def _opponents(rgb: Singles, intensity: Singles, dark: float) -> tuple[Singles, Singles]:
    """Red less green, and blue less yellow."""
    # Hue is separated from brightness, and cannot be seen in the dark.
    r, g, b = rgb * np.where(intensity > dark, 1 / np.maximum(intensity, 1e-6), 0)
    red, green, blue, yellow = np.maximum(
        [r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, np.minimum(r, g) - b], 0
    )
    return red - green, blue - yellow


def _pyramid(plane: Singles) -> dict[int, Singles]:
    """Levels 2 to 8."""
    levels = {}
    for level in range(1, 9):
        for _ in range(2):
            plane = ndimage.correlate1d(plane, _BINOMIAL, origin=-1, mode="nearest")[:, ::2].T
        levels[level] = plane
    del levels[1]
    return levels


def _gabor(plane: Singles, angle: float) -> Singles:
    """The energy of a filter with a period of 7 pixels, which ignores the mean."""
    offsets = np.arange(-4, 5)
    envelope = np.exp(-0.5 * (offsets / 2.3) ** 2)
    envelope /= envelope.sum()
    waves = [envelope * np.exp(2j * np.pi / 7 * offsets * f(angle)) for f in (np.sin, np.cos)]

    def filtered(down: NDArray[Any], across: NDArray[Any]) -> NDArray[Any]:
        rows = ndimage.correlate1d(plane, across, mode="nearest")
        return ndimage.correlate1d(rows, down, axis=0, mode="nearest")

    return np.abs(filtered(*waves) - np.prod(np.sum(waves, axis=1)) * filtered(envelope, envelope))


def _normalize(plane: Singles) -> Singles:
    """Promote a map with one strong peak over one with many alike."""
    plane = plane - plane.min()
    plane = plane / plane.max() if plane.max() > 1e-5 else plane * 0
    peaks = plane[(plane == ndimage.maximum_filter(plane, 3)) & (plane > 0.1)]
    others = (peaks.sum() - 1) / (len(peaks) - 1) if len(peaks) > 1 else 0
    return plane * (1 - others) ** 2
